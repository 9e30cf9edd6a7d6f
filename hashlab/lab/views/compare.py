"""The chosen methods over several seeds."""

from typing import Any

import pandas as pd
import panel as pn
from markupsafe import escape

from ... import plots
from ...experiments.sweeps import sweep
from ...methods.registry import make_model
from ...plots.pictures import templates
from ...plots.report import readable
from ...plots.theme import BLANK, TITLES
from ..browser.components import Figure, Html, button, card, label, menu, row, text
from ..compute.jobs import Request
from ..compute.messages import in_page_words
from ..compute.settings import LETTERS
from ..compute.workspace import settings_of
from .controls import select
from .state import MODEL_INPUTS, State
from .view import View

_SCORES = ("map", "radius_f1", "neighbor_recall", "n_distinct")
_COSTS = ("fit_seconds", "encode_seconds", "bytes")
_FIGURES = ("Bars", "Precision and recall", "Classes against neighbours")


class CompareView(View):
    """A table with spreads and three figures. A pinned run stays beside the next."""

    tab = "Compare"
    inputs = (*MODEL_INPUTS, "seeds")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.current = self.pinned = self.table = pd.DataFrame()
        self.numbers = Html(sizing_mode="stretch_width")
        self.figures, self.specs = [Figure() for _ in _FIGURES], dict[str, Any]()
        self.measure = menu("Bars of", {TITLES[name]: name for name in (*_SCORES, *_COSTS)})
        self.measure.param.watch(lambda _: None if self.table.empty else self._draw(), "value")
        self.pin = button("Pin this run", disabled=True)
        self.pin.on_click(self._toggle_pin)
        intro = "Each seed draws new queries and fits. Pin a run to set it beside the next."
        header = row(text(intro, "lead"), select(state, "seeds", "Seeds"), self.pin)
        titles = [self.measure, *(row(label(title), height=26) for title in _FIGURES[1:])]
        cards = [card(*parts) for parts in zip(titles, self.figures, strict=True)]
        self.panes = [self.numbers, *self.figures]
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
                workspace.data, {method: make_model(method, **own)}, seeds=seeds, progress=False,
                standardize=workspace.split.standardize,
            )  # fmt: skip
            shown = ", ".join(f"{LETTERS[name]} {value}" for name, value in own.items())
            shown += ", saw labels" * bool(table["supervised"].any())
            table["error"] = table["error"].map(in_page_words, na_action="ignore")
            data = workspace.split.protocol_record.data
            return table.drop(columns="n_bits").assign(data=data, settings=shown)

        measured, self.pin.disabled = [], self.pinned.empty
        for method in list(self.state.methods):
            self._note.html = f"Running {escape(method)} with {seeds} seeds…"
            measured.append(await request.later(measure, method))
            self.current = pd.concat(measured, ignore_index=True)
            self.dim(False)
            self._draw()
        if not measured:
            self.current = pd.DataFrame()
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
            for figure in self.figures:
                figure.draw(BLANK)
            self.numbers.html, self._note.html = "", "Choose at least one method."
            return
        self.numbers.html = _table_html(table)
        protocols = table.drop_duplicates("protocol")
        notes = [
            f"{row['run'].capitalize()}: " * (len(protocols) > 1) + f"{escape(row['protocol'])}."
            for row in protocols.assign(run=protocols.get("run", "")).to_dict("records")
        ]
        pinned = "" if self.pinned.empty else " Pinned runs are paler, dashed or hollow."
        self._note.html = "<br>".join(notes) + pinned
        plotted = table.drop(columns="protocol")  # it stands under the table
        bars = plots.bars.spec(plotted, self.measure.value)
        specs = bars, plots.precision_recall.spec(plotted), plots.frontier.spec(plotted)
        self.specs = dict(zip(_FIGURES, specs, strict=True))
        for figure, spec in zip(self.figures, specs, strict=True):
            # The table's symbols are the figures' legend.
            figure.draw(spec | {"layout": spec["layout"] | {"showlegend": False}})


def _table_html(table: pd.DataFrame) -> str:
    """Return the table with each method's symbol, and the best of each score in bold."""
    same_data = table["data"].nunique() == 1
    names = ["method", "run", *["data"] * (not same_data), "settings"]
    shown = readable(table, [*names, *_SCORES, *_COSTS])
    scored = [
        name for name in _SCORES[:3] if TITLES[name] in shown and len(table) > 1 and same_data
    ]
    return templates.get_template("comparison.html").render(
        titles=shown.columns,
        rows=shown.to_dict("records"),
        errors=table["error"].fillna("").tolist(),
        words=("Run", "Data", "Settings"),
        best={TITLES[name]: table[name].idxmax() for name in scored},
    )
