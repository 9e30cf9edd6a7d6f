"""The tab How it works: IMH's steps, Gemb's posteriors, and the health of a method's codes."""

import asyncio
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from markupsafe import escape

from ... import plots
from ...codes.packing import unpack
from ...methods.registry import first_of
from ...parts.tsne import replay
from ...plots.pictures import Tile, data_uri, templates
from ...plots.theme import BLANK, BLUE, GREY, ORANGE
from ..browser.components import (
    Figure,
    Html,
    MapFigure,
    Slider,
    button,
    card,
    menu,
    offer,
    row,
    text,
)
from ..compute.item_maps import base_members, class_names, map_of, mapped_features, mapped_rows
from ..compute.jobs import Job, Request
from ..compute.settings import DEFAULT_METHODS, DESCRIPTORS
from ..compute.workspace import Query, Workspace
from .controls import slider
from .explore import another_query_button
from .presenters import query_html
from .state import RESULT_INPUTS, State
from .view import View

_METHOD, _SECONDS_A_STEP = first_of("IMH"), 0.15
_IMH_INTRO = (
    "<h2>IMH: borrow a place from the nearest base points</h2>t-SNE embeds only the m base points. "
    "An item takes the weighted mean of its k nearest, and the signs are its code. A base point is "
    "shown by the items nearest to it. Click a bit to see how it cuts the map."
)
_CUT_TITLE = (
    'How bit {} cuts the map into <span class="swatch">0</span> and '
    '<span class="swatch one">1</span>'
)
_GEMB_INTRO = (
    "<h2>Gemb: describe an item by the Gaussians that claim it</h2>Posteriors are nearly all "
    "0 or 1. Raising them to a small power &alpha; brings the runners-up back, and a "
    "hasher works on the result."
)
_REPLAY_TITLE = "The base under t-SNE, run in two dimensions"
_HEALTH = "Balance: half ones is best", "Correlation: none is best", "Distances: apart is best"


def _side_by_side(height: int, *columns: Any) -> pn.Row:
    """Lay out columns of parts, in which plain text is a heading."""
    parts = ([text(p, "heading") if isinstance(p, str) else p for p in one] for one in columns)
    return row(*(pn.Column(*column, sizing_mode="stretch_both") for column in parts), height=height)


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
        self._frames: dict[Any, Any] = {}
        self.step = Slider(label="t-SNE step", live=True, sizing_mode="stretch_width")
        self.step.param.watch(self._show_step, "value")
        self._playing = Job(self._play, self._report)
        self.play = button("Replay", on_click=self._toggle_play, width=72)
        replaying = [_REPLAY_TITLE, row(self.play, self.step), self.replay]
        self.panes = [self._query, self.blend, self.cut, self.replay]
        self.layout = card(
            row(text(_IMH_INTRO, "lead"), another_query_button(state)),
            row(self._query, self.blend, margin=(8, 0)),
            _side_by_side(340, [self._cut_title, self.cut], replaying),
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
    model = workspace.bare_model(_METHOD, settings)
    rows, nearest = base_members(workspace, settings)
    shown, labels = np.unique(nearest), None
    if names := class_names(workspace, rows):
        usual = pd.Series(names).groupby(nearest).agg(lambda group: group.mode().iloc[0])
        labels = usual.to_numpy(str)
    steps = replay(model.base_.T, model.perplexity)
    return {step: plots.scatter_map.spec(points[shown], labels) for step, points in steps.items()}


class GembView(View):
    """The query's posteriors and everyone's, before and after the power."""

    tab = "How it works"
    inputs = RESULT_INPUTS

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.own, self.everyone, self.score = Figure(), Figure(), text("", "heading")
        self._protocol = text()
        self.panes = [self.own, self.everyone, self.score]
        header = row(
            text(_GEMB_INTRO, "lead"), pn.Column(slider(state, "alpha"), self.score, width=240)
        )
        figures = _side_by_side(260, ["The query", self.own], ["All mapped items", self.everyone])
        self.layout = card(header, figures, self._protocol, sizing_mode="stretch_width")

    async def refresh(self, request: Request) -> None:
        workspace, settings, query = self.state.workspace, self.state.settings(), self.state.query()
        method = first_of("Gemb")

        def compute() -> tuple[Any, ...]:
            gemb = workspace.bare_model(method, settings)[0]
            sides = map(workspace.prepared, [query.data.features, mapped_features(workspace)])
            return workspace.run(method, settings).scores.map, *map(gemb.predict_log_proba, sides)

        score, (own,), everyone = await request.now(compute)
        self.score.html = f"{method}: mAP {score:.3f}"
        self._protocol.html = f"{escape(workspace.split.protocol_record.for_map)}."
        self.own.draw(plots.posteriors.spec(own, settings["alpha"]))
        self.everyone.draw(plots.posterior_histogram.spec(everyone, settings["alpha"]))


class HealthView(View):
    """Bit balance, bit correlation, distinct codes and distances, for one method."""

    tab = "How it works"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.method = menu("Method")
        self._offer()
        state.param.watch(self._offer, "methods")
        self.method.param.watch(self._outdate, "value")
        self.method.param.watch(self.update, "value")
        self._intro, self.figures = text("", "lead"), [Figure() for _ in range(3)]
        figures = _side_by_side(270, *zip(_HEALTH, self.figures, strict=True))
        self.panes = [self._intro, *self.figures]
        self.layout = card(row(self._intro, self.method), figures, sizing_mode="stretch_width")

    def _offer(self, *_: object) -> None:
        offer(self.method, self.state.methods or DEFAULT_METHODS[:1])

    async def refresh(self, request: Request) -> None:
        workspace, settings, method = self.state.workspace, self.state.settings(), self.method.value

        def draw() -> tuple[list[Any], str]:
            run = workspace.run(method, settings)
            bits = unpack(run.items[:: len(run.items) // 20_000 + 1], settings["n_bits"])
            specs = [plots.bit_balance.spec(bits), plots.bit_correlation.spec(bits)]
            count = f"{len(run.items):,} items have {run.scores.n_distinct:,} distinct codes."
            count += " Items with one code cannot be ranked."
            return [*specs, plots.distance_histogram.spec(run.scores)], count

        try:
            specs, summary = await request.now(draw)
        except ValueError as error:
            specs = [BLANK] * len(self.figures)
            summary = f'<span class="message" role="alert">{escape(str(error))}</span>'
        self._intro.html = f"<h2>Health of the codes</h2>{summary}"
        for figure, spec in zip(self.figures, specs, strict=True):
            figure.draw(spec)
