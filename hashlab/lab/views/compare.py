"""The chosen methods over several seeds."""

import pandas as pd
import panel as pn
from markupsafe import escape

from ... import plots
from ...evaluation.sweeps import sweep
from ...methods.registry import make_model
from ...plots.pictures import templates
from ...plots.tables import readable
from ...plots.theme import TITLES, axis, layout
from ..components import Html, Select, button, card, label, row, text
from ..controls import select
from ..figures import Figure
from ..jobs import Request
from ..menu import settings_of
from ..state import MODEL_INPUTS, State
from .view import View

_SCORES = ("map", "radius_f1", "neighbor_recall", "n_distinct")
_COSTS = ("fit_seconds", "encode_seconds", "bytes")
_FIGURES = ("One measure", "Precision and recall", "Classes against neighbours")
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
        self.numbers, self._note = Html(sizing_mode="stretch_width"), text()
        # The table's symbols are the figures' legend.
        self.figures = {title: Figure(legend=False) for title in _FIGURES}
        self.measure = Select(
            label="Bars of", options=[*_SCORES, *_COSTS], titles=TITLES, value="map"
        )
        self.measure.param.watch(self._draw, "value")
        self.pin = button("Pin this run", disabled=True)
        self.pin.on_click(self._toggle_pin)
        intro = "Each seed draws new queries and fits. Pin a run to set it beside the next."
        header = row(text(intro, "lead"), select(state, "seeds", "Seeds"), self.pin)
        titles = [
            self.measure,
            *(row(label(t), height=26) for t in _FIGURES[1:]),
        ]
        cards = [card(*parts) for parts in zip(titles, self.figures.values(), strict=True)]
        self.layout = pn.Column(
            card(header, self.numbers, self._note, sizing_mode="stretch_width"),
            row(*cards, sizing_mode="stretch_both", min_height=280),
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
        self.numbers.busy = True
        for method in list(self.state.methods):
            self._note.html = f"Running {escape(method)} with {seeds} seeds…"
            measured = await request.later(measure, method)
            self.current = pd.concat([self.current, measured], ignore_index=True)
            self._draw()
        self.pin.disabled = False
        self._draw()

    def _toggle_pin(self, _: object) -> None:
        self.pinned = self.current if self.pinned.empty else pd.DataFrame()
        self.pin.label = "Pin this run" if self.pinned.empty else "Unpin"
        self._draw()

    def _draw(self, *_: object) -> None:
        runs = [self.current.assign(run="now"), self.pinned.assign(run="pinned")]
        self.table = table = (
            self.current if self.pinned.empty else pd.concat(runs, ignore_index=True)
        )
        self.numbers.busy = False
        if table.empty:
            for figure in self.figures.values():
                figure.draw(
                    {"data": [], "layout": layout(axis(visible=False), axis(visible=False))}
                )
            self.numbers.html, self._note.html = "", "Choose at least one method."
            return
        self.numbers.html = _table_html(table)
        self._note.html = "<br>".join(
            f"{escape(protocol)}." for protocol in table["protocol"].unique()
        ) + ("" if self.pinned.empty else " Pinned runs are paler, dashed or hollow.")
        plotted = table.drop(columns="protocol")  # it stands under the table
        bars, curves, frontier = self.figures.values()
        bars.draw(plots.bars.spec(plotted, self.measure.value))
        curves.draw(plots.precision_recall.spec(plotted))
        frontier.draw(plots.frontier.spec(plotted))


def _table_html(table: pd.DataFrame) -> str:
    """Return the table with each method's symbol, and the best of each score in bold."""
    shown = readable(table, ["method", "run", "settings", *_SCORES, *_COSTS, "error"])
    scored = [name for name in _SCORES[:3] if TITLES[name] in shown and len(table) > 1]
    return templates.get_template("comparison.html").render(
        titles=shown.columns,
        rows=shown.to_dict("records"),
        words=("Run", "Settings", "Error"),
        best={TITLES[name]: table[name].idxmax() for name in scored},
    )
