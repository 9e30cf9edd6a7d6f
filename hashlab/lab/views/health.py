"""Whether a method's bits are balanced, independent and telling."""

from typing import Any

import panel as pn
from markupsafe import escape

from ... import plots
from ...codes.packing import unpack
from ...plots.theme import BLANK
from ..browser.components import Figure, card, menu, offer, row, text
from ..compute.jobs import Request
from ..compute.settings import DEFAULT_METHODS
from .state import State
from .view import View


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
        titles = ["Balance: half ones is best", "Correlation: none is best"]
        titles += ["Distances: apart is best"]
        columns = (
            pn.Column(text(title, "heading"), figure, sizing_mode="stretch_both")
            for title, figure in zip(titles, self.figures, strict=True)
        )
        self.panes = [self._intro, *self.figures]
        self.layout = card(
            row(self._intro, self.method), row(*columns, height=270), sizing_mode="stretch_width"
        )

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
