"""The chosen methods over several seeds."""

from typing import Any

import pandas as pd
import panel as pn
from markupsafe import escape

from ... import plots
from ...evaluation.sweeps import sweep
from ...methods.registry import make_model
from ...plots.tables import readable
from ..components import Figure, Html, card, row, styled, text
from ..jobs import Request
from ..state import MODEL_INPUTS, State
from ..workspace import settings_of
from .view import View

_COLUMNS = ["method", "run", "settings", "map", "radius_f1", "neighbor_recall", "n_distinct"]
_COSTS = ["fit_seconds", "encode_seconds", "bytes", "error"]
_FIGURES: dict[str, Any] = {
    "mAP": plots.bars,
    "Precision and recall": plots.precision_recall,
    "Classes against neighbours": plots.frontier,
}
_LETTERS = {
    "n_base": "m",
    "n_neighbors": "k",
    "n_gaussians": "N",
    "n_bits": "bits",
    "alpha": "\N{GREEK SMALL LETTER ALPHA}",
}


class CompareView(View):
    """A table with spreads and three figures. A pinned run stays beside the next."""

    tab = "Compare"
    inputs = (*MODEL_INPUTS, "seeds")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.current = self.pinned = self.table = pd.DataFrame()
        self.numbers, self._note = Html(sizing_mode="stretch_width", margin=0), text()
        self.figures = {title: Figure() for title in _FIGURES}
        self.pin = styled(pn.widgets.Button, label="Pin this run", disabled=True)
        self.pin.on_click(self._toggle_pin)
        options = {f"{n} seeds": n for n in state.param.seeds.objects}
        seeds = styled(pn.widgets.Select, state.param.seeds, options=options, label="", width=100)
        intro = "Each seed draws new queries and fits. Pin a run to set it beside the next."
        header = row(text(intro, "lead"), seeds, self.pin)
        cards = [card(text(title, "heading"), figure) for title, figure in self.figures.items()]
        self.layout = pn.Column(
            card(header, self.numbers, self._note, sizing_mode="stretch_width"),
            row(*cards, sizing_mode="stretch_both", min_height=320),
            sizing_mode="stretch_both",
            styles={"gap": "10px"},
        )

    async def refresh(self, request: Request) -> None:
        workspace, settings, seeds = self.state.workspace, self.state.settings(), self.state.seeds

        def measure(method: str) -> pd.DataFrame:
            own = settings_of(method, settings)
            table = sweep(
                workspace.data, {method: make_model(method, **own)}, seeds=seeds, progress=False
            )
            shown = ", ".join(f"{_LETTERS[name]} {value}" for name, value in own.items())
            return table.drop(columns="n_bits").assign(settings=shown)

        self.current, self.pin.disabled = pd.DataFrame(), self.pinned.empty
        for method in list(self.state.methods):
            self._note.html = f"Running {escape(method)} with {seeds} seeds…"
            self.current = pd.concat(
                [self.current, await request.later(measure, method)], ignore_index=True
            )
            self._draw()
        self.pin.disabled = False
        self._draw()

    def _toggle_pin(self, _: object) -> None:
        self.pinned = self.current if self.pinned.empty else pd.DataFrame()
        self.pin.label = "Pin this run" if self.pinned.empty else "Unpin"
        self._draw()

    def _draw(self) -> None:
        runs = [self.current.assign(run="now"), self.pinned.assign(run="pinned")]
        self.table = table = (
            self.current if self.pinned.empty else pd.concat(runs, ignore_index=True)
        )
        if table.empty:
            self.numbers.html, self._note.html = "", "Choose at least one method."
            return
        self.numbers.html = readable(table, _COLUMNS + _COSTS).to_html(index=False, border=0)
        self._note.html = "<br>".join(
            f"{escape(protocol)}." for protocol in table["protocol"].unique()
        )
        # Columns in front of n_seeds are the settings by which figures tell series apart.
        plotted = table[
            sorted(table.columns.drop("protocol"), key=lambda name: name not in ("method", "run"))
        ]
        for title, draw in _FIGURES.items():
            self.figures[title].draw(draw.spec(plotted))
