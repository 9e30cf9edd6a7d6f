"""How IMH arrives at the query's code."""

import asyncio
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from ... import plots
from ...methods.registry import first_of
from ...parts.tsne import replay
from ...plots.pictures import Tile, data_uri, templates
from ...plots.theme import BLUE, GREY, ORANGE
from ..browser.components import Html, MapFigure, Slider, button, card, row, text
from ..compute.item_maps import base_members, class_names, map_of, mapped_features, mapped_rows
from ..compute.jobs import Job, Request
from ..compute.settings import DESCRIPTORS
from ..compute.workspace import Query, Workspace
from .presenters import query_html
from .results import another_query_button
from .state import RESULT_INPUTS, State
from .view import View

_METHOD, _SECONDS_A_STEP = first_of("IMH"), 0.15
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
        self.cut, self.replay = MapFigure(css_classes=["cut"]), MapFigure(css_classes=["replay"])
        self._cut_title = text("", "heading")
        replay_title = text("The base under t-SNE, run in two dimensions", "heading")
        self._frames: dict[Any, Any] = {}
        self.step = Slider(label="t-SNE step", live=True, sizing_mode="stretch_width")
        self.step.param.watch(self._show_step, "value")
        self._playing = Job(self._play, self._report)
        self.play = button("Replay", on_click=self._toggle_play, width=72)
        self.panes = [self._query, self.blend, self.cut, self.replay]
        self.layout = card(
            row(text(_INTRO, "lead"), another_query_button(state)),
            row(self._query, self.blend, margin=(8, 0)),
            row(
                pn.Column(self._cut_title, self.cut, sizing_mode="stretch_both"),
                pn.Column(
                    replay_title, row(self.play, self.step), self.replay, sizing_mode="stretch_both"
                ),
                height=340,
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
        self._query.html = query_html(query)
        self.blend.busy = self._query.busy = False
        self.cut.draw(await request.later(_cut, workspace, settings, query, bit))
        self._cut_title.html = _CUT_TITLE.format(bit + 1)
        key, compute = ("replay", settings["n_base"]), partial(_settling, workspace, settings)
        if (frames := await request.later(workspace.shared, key, compute)) is not self._frames:
            self._frames = frames
            self.step.param.update(options=list(frames), value=max(frames))
            self._show_step()

    def _show_step(self, *_: object) -> None:
        if self.step.value in self._frames:
            self.replay.draw(self._frames[self.step.value])

    def _toggle_play(self, _: object) -> None:
        self.play.label = "Pause" if self.play.label == "Replay" else "Replay"
        self._playing.start() if self.play.label == "Pause" else self._playing.cancel()

    async def _play(self, request: Request) -> None:
        for step in [step for step in self._frames if step > self.step.value] or [*self._frames]:
            self.step.value = step
            await asyncio.sleep(_SECONDS_A_STEP)
            if request.stale:
                return
        self.play.label = "Replay"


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
    model, (rows, nearest) = (
        workspace.bare_model(_METHOD, settings),
        base_members(workspace, settings),
    )
    shown, labels = np.unique(nearest), None
    if names := class_names(workspace, rows):
        usual = pd.Series(names).groupby(nearest).agg(lambda group: group.mode().iloc[0])
        labels = usual.to_numpy(str)
    steps = replay(model.base_.T, model.perplexity)
    return {step: plots.scatter_map.spec(points[shown], labels) for step, points in steps.items()}
