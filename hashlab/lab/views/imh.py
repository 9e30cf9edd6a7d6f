"""How IMH arrives at the query's code."""

from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from ... import plots
from ...methods.embeddings.tsne import replay
from ...plots.pictures import Tile, data_uri, render_strips, templates
from ...plots.theme import BLUE, GREY, ORANGE
from ..components import Html, card, row, text
from ..figures import MapFigure, ReplayFigure
from ..jobs import Request
from ..presenters import query_tile
from ..settings import DESCRIPTORS
from ..spaces import base_members, mapped_features, mapped_labels, space_of
from ..state import RESULT_INPUTS, State
from ..workspace import Query, Workspace, results
from .results import another_query_button
from .view import View

_INTRO = (
    "<h2>IMH: borrow a place from the nearest base points</h2>t-SNE embeds only the m base points. "
    "An item takes the weighted mean of its k nearest, and the signs are its code. A base point is "
    "shown by the items nearest to it. Click a bit to see how it cuts the map."
)
_CUT_TITLE = (
    'How bit {} cuts the map into <span class="swatch">0</span> and '
    '<span class="swatch one">1</span>'
)


class ImhView(View):
    """The base points, their weights and the bits; one bit's cut; the base's t-SNE."""

    tab = "How it works"
    inputs = RESULT_INPUTS

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.bit, self._query = 0, Html(width=130)
        self.blend = Html(sizing_mode="stretch_width")
        self.blend.param.watch(self._choose_bit, "pressed")
        self.cut, self.replay = MapFigure(css_classes=["cut"]), ReplayFigure(css_classes=["replay"])
        self._cut_title = text("", "heading")
        replay_title = text("The base under t-SNE, run in two dimensions", "heading")
        self.panes = [self._query, self.blend, self.cut, self.replay]
        self.layout = card(
            row(text(_INTRO, "lead"), another_query_button(state)),
            row(self._query, self.blend, margin=(8, 0)),
            row(
                pn.Column(self._cut_title, self.cut, sizing_mode="stretch_both"),
                pn.Column(replay_title, self.replay, sizing_mode="stretch_both"),
                height=310,
            ),
            sizing_mode="stretch_width",
        )

    def _choose_bit(self, event: Any) -> None:
        self.bit = int(event.new)
        self.update()

    async def refresh(self, request: Request) -> None:
        workspace, settings, query = self.state.workspace, self.state.settings(), self.state.query()
        bit = self.bit % settings["n_bits"]
        self.blend.html = await request.now(_blend, workspace, settings, query, bit)
        self._query.html = str(render_strips([], query_tile(query)))
        self.blend.busy = self._query.busy = False
        self.cut.draw(await request.later(_cut, workspace, settings, query, bit))
        self._cut_title.html = _CUT_TITLE.format(bit + 1)
        key = (workspace.key, "replay", settings["n_base"])
        self.replay.draw(
            await request.later(results.get, key, lambda: _settling(workspace, settings))
        )


def _blend(workspace: Workspace, settings: dict[str, Any], query: Query, bit: int) -> str:
    model = workspace.run("IMH-tSNE", settings).model
    (indices,), (weights,) = model.base_weights(query.data.features)
    rows, nearest = base_members(workspace, settings)
    images, points = workspace.split.database.images, []
    for j, weight in zip(indices, weights, strict=True):
        members, image = rows[nearest == j][:40], None
        if images is not None and len(members):
            small = isinstance(images, np.ndarray)
            image = images[members].mean(axis=0).astype(np.uint8) if small else images[members[0]]
        points.append((Tile(image, f"No. {j + 1}"), weight, model.embedding_[j].tolist()))
    return templates.get_template("blend.html").render(
        points=points,
        total=model.project(query.data.features)[0].tolist(),
        scale=2 * float(model.embedding_.std()) or 1,
        bit=bit,
        uri=data_uri,
    )


def _cut(workspace: Workspace, settings: dict[str, Any], query: Query, bit: int) -> dict[str, Any]:
    bits = workspace.run("IMH-tSNE", settings).model.transform(mapped_features(workspace))[:, bit]
    space = space_of(workspace, DESCRIPTORS, "", settings)
    spec = plots.scatter_map.spec(
        space.map.points, mapped_labels(workspace), query=space.place(query.data.features)
    )
    spec["data"][0]["marker"] |= {"color": bits, "colorscale": [[0, ORANGE], [1, BLUE]]}
    for name in spec["layout"]["annotations"]:
        name["bordercolor"] = GREY
    return spec


def _settling(workspace: Workspace, settings: dict[str, Any]) -> dict[str, Any]:
    model, database = workspace.run("IMH-tSNE", settings).model, workspace.split.database
    steps, labels = replay(model.base_.T, model.perplexity), None
    if database.labels is not None:
        rows, nearest = base_members(workspace, settings)
        names = pd.Series([database.label_name(row) for row in rows])
        usual = names.groupby(nearest).agg(lambda group: group.mode().iloc[0])
        labels = usual.to_numpy(str)
        steps = {step: points[usual.index] for step, points in steps.items()}
    frames = [
        {
            "name": step,
            "data": [dict(zip("xy", (points / points.std()).round(2).T.copy(), strict=True))],
        }
        for step, points in steps.items()
    ]
    return plots.scatter_map.spec(steps[max(steps)], labels) | {"frames": frames}
