"""Gemb's posteriors and the health of a method's codes, on the tab How it works."""

from typing import Any

import panel as pn
from markupsafe import escape

from ... import plots
from ...codes.packing import unpack
from ...methods.registry import first_of
from ..browser.components import Figure, Menu, box, text
from ..compute.item_maps import mapped_features
from ..compute.jobs import Request
from ..compute.settings import DEFAULT_METHODS
from .controls import slider
from .state import RESULT_INPUTS, State
from .view import View

_GEMB_INTRO = (
    "<h2>Gemb: describe an item by the Gaussians that claim it</h2>Posteriors are nearly all "
    "0 or 1. Raising them to a small power &alpha; brings the runners-up back, and a "
    "hasher works on the result."
)
_HEALTH = "Balance: half ones is best", "Correlation: none is best", "Distances: apart is best"


def _titled(titles: Any, figures: Any) -> pn.Column:
    pairs = zip(titles, figures, strict=True)
    return box("columns", *(box("", text(title, "heading"), figure) for title, figure in pairs))


class GembView(View):
    """The query's posteriors and everyone's, before and after the power."""

    tab = "How it works"
    inputs = RESULT_INPUTS

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.own, self.everyone, self.score = Figure(), Figure(), text("", "heading")
        self._protocol = text()
        self.panes = [self.own, self.everyone, self.score]
        power = box("narrow", slider(state, "alpha"), self.score)
        figures = _titled(["The query", "All mapped items"], [self.own, self.everyone])
        header = box("row", text(_GEMB_INTRO, "lead grows"), power)
        self.layout = box("card tall", header, figures, self._protocol)

    async def refresh(self, request: Request) -> None:
        workspace, settings = self.state.workspace, self.state.settings()
        query, method = await self.state.query(request), first_of("Gemb")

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
        self.method = Menu(label="Method", css_classes=["inline"])
        self._offer()
        state.param.watch(self._offer, "methods")
        self.method.param.watch(self._outdate, "value")
        self.method.param.watch(self.update, "value")
        self._intro, self.figures = text("", "lead grows"), [Figure() for _ in _HEALTH]
        self._charts = box("", _titled(_HEALTH, self.figures))
        self.panes = [self._intro, *self.figures]
        self.layout = box("card tall", box("row", self._intro, self.method), self._charts)

    def _offer(self, *_: object) -> None:
        self.method.offer(self.state.methods or DEFAULT_METHODS[:1])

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
            specs = []
            summary = f'<span class="message" role="alert">{escape(str(error))}</span>'
        self._intro.html = f"<h2>Health of the codes</h2>{summary}"
        self._charts.visible = bool(specs)
        for figure, spec in zip(self.figures, specs, strict=False):
            figure.draw(spec)
