"""The chosen methods over several seeds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import escape

from ... import plots
from ...plots.pictures import templates
from ...plots.report import readable
from ...plots.theme import TITLES, Spec, markers_of
from ..browser.components import Button, Figure, Html, Menu, box, text
from ..compute.comparison import Comparison
from ..compute.jobs import Request
from ..compute.workspace import known_methods
from .controls import select
from .state import MODEL_INPUTS, State
from .view import View

_SCORES = ("map", "radius_f1", "neighbor_recall", "n_distinct")
_COSTS = ("fit_seconds", "encode_seconds", "bytes")
_FIGURES = ("Bars", "Precision and recall", "mAP against neighbour recall")
_INTRO = "Each seed draws new queries and fits. Pin a run to set it beside the next."


class CompareView(View):
    """A table with spreads and three figures. A pinned run stays beside the next."""

    tab = "Compare"
    inputs = (*MODEL_INPUTS, "seeds", "pinned")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._comparison, self.table = Comparison(state.catalog), pd.DataFrame()
        self.numbers, self.figures = Html(), [Figure() for _ in _FIGURES]
        measures = {TITLES[name]: name for name in (*_SCORES, *_COSTS)}
        self.measure = Menu(label="Bars of", options=measures, value="map", css_classes=["inline"])
        self.measure.param.watch(self.update, "value")
        self.pin = Button("", on_click=self._toggle_pin)
        state.param.watch(self._label_pin, "pinned")
        self._label_pin()
        header = box("row", text(_INTRO, "lead grows"), select(state, "seeds", "Seeds"), self.pin)
        titles = [self.measure, *(text(title, "heading") for title in _FIGURES[1:])]
        pairs = zip(titles, self.figures, strict=True)
        cards = (box("card", box("row", title), figure) for title, figure in pairs)
        self._charts = box("fills", box("columns fills tall bars-first", *cards))
        self.panes = [self.numbers, *self.figures]
        self.layout = box(
            "stack fills", box("card", header, self.numbers, self._note), self._charts
        )

    async def refresh(self, request: Request) -> None:
        def show_progress(table: pd.DataFrame, doing: str) -> None:
            if not table.empty:
                self._draw(table)
            self._note.html = doing

        self._draw(await self.whole_table(request, show_progress))

    async def whole_table(
        self, request: Request, if_slow: Callable[[pd.DataFrame, str], None]
    ) -> pd.DataFrame:
        """Return the current run's rows and any pinned ones. `if_slow` gets those so far."""
        setups, table = {"now": self.state.setup()}, pd.DataFrame()
        setups |= {"pinned": self.state.pinned} if self.state.pinned else {}
        for run, setup in setups.items():
            for method in known_methods(setup.methods):
                doing = f"Running {escape(method)} with {setup.seeds} seeds…"
                tell = partial(if_slow, table, doing)
                row = await request.later(self._comparison.row, setup, method, if_slow=tell)
                row = row.assign(run=run) if len(setups) > 1 else row
                table = pd.concat([table, row], ignore_index=True)
        return table

    def specs_of(self, table: pd.DataFrame) -> dict[str, Spec]:
        """Return a table's figures by their titles; none if every row has failed."""
        if table.empty or table["error"].notna().all():
            return {}
        plotted, measure = table.drop(columns="protocol"), self.measure.value
        chance = table["chance"][0] if table["chance"].nunique() == 1 else None
        bars = plots.bars.spec(plotted, measure, chance=chance if measure == "map" else None)
        bars["layout"]["height"] = 70 + 24 * len(table)
        # Any ranking's precision ends at the share of relevant items, where a random one's stays.
        share = chance and np.mean([curve[-1] for curve in table["precision_curve"].dropna()])
        curves = plots.precision_recall.spec(plotted, chance=share)
        specs = bars, curves, plots.frontier.spec(plotted)
        return dict(zip(_FIGURES, specs, strict=True))

    def _toggle_pin(self, _: object) -> None:
        self.state.pinned = None if self.state.pinned else self.state.setup()

    def _label_pin(self, *_: object) -> None:
        self.pin.label = "Unpin" if self.state.pinned else "Pin this run"

    def _draw(self, table: pd.DataFrame) -> None:
        self.table, specs = table, self.specs_of(table)
        self._charts.visible = bool(specs)
        for figure, spec in zip(self.figures, specs.values(), strict=False):
            # The table's symbols are the figures' legend.
            figure.draw(spec | {"layout": spec["layout"] | {"showlegend": False}})
        self.numbers.param.update(html="" if table.empty else _table_html(table), busy=False)
        if table.empty:
            self._note.html = "Choose at least one method."
            return
        protocols = table.drop_duplicates("protocol")
        notes = [
            f"{row['run'].capitalize()}: " * (len(protocols) > 1) + f"{escape(row['protocol'])}."
            for row in protocols.assign(run=protocols.get("run", "")).to_dict("records")
        ]
        pinned = " Pinned runs are paler, dashed or hollow." * bool(specs and "run" in table)
        self._note.html = "<br>".join(notes) + pinned


def on_screen(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that the page shows. A row that failed under any seed has no scores."""
    names = ["method", "run", *["data"] * (table["data"].nunique() > 1), "settings"]
    numbers = [name + end for name in (*_SCORES, *_COSTS) for end in ("", "_std")]
    scores = table.filter(numbers)[table["error"].isna()]
    return table.filter(names).join([scores, table[["error", "protocol"]]])


def _table_html(table: pd.DataFrame) -> str:
    """Return the table with each method's symbol, and the best of each score in bold."""
    table = on_screen(table)
    shown = readable(table.drop(columns="error"))
    is_a_contest = "data" not in table and len(table) > 1
    best: dict[str, Any] = {
        TITLES[name]: table[name].idxmax()
        for name in _SCORES[:3]
        if is_a_contest and TITLES[name] in shown
    }
    return templates.get_template("comparison.html").render(
        titles=shown.columns,
        rows=shown.to_dict("records"),
        errors=table["error"].fillna("").tolist(),
        markers=markers_of(table["method"]),
        words=("Run", "Data", "Settings"),
        best=best,
    )
