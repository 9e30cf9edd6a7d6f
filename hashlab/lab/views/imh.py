"""IMH from base points to bits, on the tab How it works."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ... import plots
from ...methods.registry import first_of
from ...parts.tsne import replay
from ...plots.pictures import Tile, data_uri, render_strips, templates
from ...plots.theme import BLUE, GREY, ORANGE
from ..browser.components import Html, MapFigure, box, text
from ..compute.item_maps import base_members, class_names, map_of, mapped_features, mapped_rows
from ..compute.jobs import Request
from ..compute.queries import Query
from ..compute.settings import DESCRIPTORS
from ..compute.workspace import Workspace
from .player import Player
from .presenters import query_tile
from .results import another_query_button
from .state import RESULT_INPUTS, State
from .view import View

_METHOD = first_of("IMH")
_INTRO = (
    "<h2>IMH: borrow a place from the nearest base points</h2>t-SNE embeds only the m base points. "
    "An item takes the weighted mean of its k nearest, and the signs are its code. Choose a bit to "
    "see how it cuts the map."
)
_PICTURED = " A base point is shown by the pictures nearest to it."
_CUT_TITLE = (
    'How bit {} cuts the map into <span class="swatch">0</span> and '
    '<span class="swatch one">1</span>'
)
_REPLAY_TITLE = "The base under t-SNE, run in two dimensions"


class ImhView(View):
    """The base points, their weights and the bits; one bit's cut; the base's t-SNE."""

    tab = "How it works"
    inputs = RESULT_INPUTS

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.bit, self._query, self.blend = 0, Html(), Html(css_classes=["grows", "most"])
        self.blend.param.watch(self._choose_bit, "pressed")
        self.cut, self.replay = MapFigure("cut"), MapFigure("replay")
        self._intro, self._cut_title = text(_INTRO, "lead grows"), text("", "heading")
        self.player = Player("Replay", "t-SNE step", self.replay.draw, self._report)
        self.panes = [self._query, self.blend, self.cut, self.replay]
        replaying = text(_REPLAY_TITLE, "heading"), self.player.layout, self.replay
        self.layout = box(
            "card stack",
            box("row", self._intro, another_query_button(state)),
            box("row", self._query, self.blend),
            box("columns tall", box("", self._cut_title, self.cut), box("", *replaying)),
        )

    def _choose_bit(self, event: Any) -> None:
        self.bit = int(event.new)
        self.update()

    async def refresh(self, request: Request) -> None:
        workspace, settings = self.state.workspace, self.state.settings()
        query, bit = await self.state.query(request), self.bit % settings["n_bits"]
        self.blend.html = await request.now(_blend, workspace, settings, query, bit)
        self._query.html = str(render_strips([], query_tile(workspace, query)))
        self._intro.html = _INTRO + _PICTURED * workspace.has_pictures
        self.blend.busy = self._query.busy = False
        self.cut.draw(await request.later(_cut, workspace, settings, query, bit))
        self._cut_title.html = _CUT_TITLE.format(bit + 1)
        key, compute = ("replay", settings["n_base"]), partial(_settling, workspace, settings)
        self.player.load(await request.later(workspace.shared, key, compute))


def _blend(workspace: Workspace, settings: dict[str, Any], query: Query, bit: int) -> str:
    model, vector = workspace.bare_model(_METHOD, settings), workspace.prepared(query.data.features)
    (indices,), (weights,) = model.base_weights(vector)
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
        total=model.project(vector)[0].tolist(),
        scale=2 * float(model.embedding_.std()) or 1,
        bit=bit,
        uri=data_uri,
    )


def _cut(workspace: Workspace, settings: dict[str, Any], query: Query, bit: int) -> dict[str, Any]:
    bits = workspace.run(_METHOD, settings).model.transform(mapped_features(workspace))[:, bit]
    space = map_of(workspace, DESCRIPTORS, "", settings)
    labels = class_names(workspace, mapped_rows(workspace))
    spec = plots.scatter_map.spec(space.map.points, labels, query=space.place(query.data.features))
    spec["data"][0]["marker"] |= {"color": bits, "colorscale": [[0, ORANGE], [1, BLUE]]}
    for name in spec["layout"]["annotations"]:
        name["bordercolor"] = GREY
    return spec


def _settling(workspace: Workspace, settings: dict[str, Any]) -> dict[int, Any]:
    """Return the map of the base at some steps of t-SNE, coloured by its items' usual class."""
    model = workspace.bare_model(_METHOD, settings)
    rows, nearest = base_members(workspace, settings)
    shown, labels = np.unique(nearest), None
    if names := class_names(workspace, rows):
        usual = pd.Series(names).groupby(nearest).agg(lambda group: group.mode().iloc[0])
        labels = usual.to_numpy(str)
    steps = replay(model.base_.T, model.perplexity)
    return {step: plots.scatter_map.spec(points[shown], labels) for step, points in steps.items()}
