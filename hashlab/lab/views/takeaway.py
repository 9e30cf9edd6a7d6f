"""The Python behind the page, and downloads."""

import io
from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
from markupsafe import escape

from ... import plots
from ..._runtime.outputs import to_csv
from ...experiments.running import Run
from ...index.saving import write
from ...plots.report import Section, render_report
from ..browser.components import button, card, menu, offer, row, text
from ..compute.jobs import Request
from ..compute.settings import DESCRIPTORS
from ..compute.workspace import settings_of
from .compare import CompareView
from .presenters import growing_curves, map_spec
from .script import python_for
from .state import State
from .view import View

_INTRO = "<h2>Show the Python</h2>This prints the numbers of the tabs Explore and Compare."


class TakeawayView(View):
    """A script that gives the numbers on screen; the table, the figures and a model as files."""

    tab = "Python and downloads"

    def __init__(self, state: State, comparison: CompareView) -> None:
        super().__init__(state)
        self._comparison, self._table = comparison, pd.DataFrame()
        self._runs: dict[str, Run] = {}
        self._sections: list[Section] = []
        self.code, self.method = text("", "lead"), menu("Method")

        def download(what: str, name: str, make: Callable[[], io.BytesIO]) -> Any:
            options = {"filename": name, "callback": make, "disabled": True, "width": 190}
            return button(f"Download the {what}", pn.widgets.FileDownload, **options)

        self.table = download("table", "hashlab-scores.csv", self._table_file)
        self.figures = download("figures", "hashlab-figures.html", self._figures_file)
        self.model = download("model", "model.hashlab", self._model_file)
        self.panes = [self.code]
        self.layout = pn.Column(
            card(
                text("<h2>Downloads</h2>", "lead"),
                row(self.table, text("Every score of the current setting, with its protocol.")),
                row(self.figures, text("One page with the curves, the maps and any comparison.")),
                row(self.model, self.method, text("Open it with <code>hl.load</code>.")),
                sizing_mode="stretch_width",
                styles={"gap": "6px", "padding-bottom": "12px"},
            ),
            card(text(_INTRO, "lead"), self.code, sizing_mode="stretch_width"),
            sizing_mode="stretch_width",
            styles={"gap": "10px"},
        )

    async def refresh(self, request: Request) -> None:
        state, workspace = self.state, self.state.workspace
        settings, methods = state.settings(), list(state.methods)
        self.table.disabled = self.figures.disabled = self.model.disabled = True
        protocol = str(workspace.split.protocol_record._replace(ranking="Hamming", seeds=(0,)))

        def gather() -> tuple[dict[str, Run], pd.DataFrame]:
            runs, outcomes = {}, []
            for method in methods:
                try:
                    runs[method] = workspace.run(method, settings)
                    outcomes.append(runs[method].scores.to_dict())
                except ValueError as error:
                    outcomes.append({"error": str(error)})
            taken = pd.DataFrame([{"method": m, **settings_of(m, settings)} for m in methods])
            table = taken.convert_dtypes().join(pd.DataFrame(outcomes))
            return runs, table.assign(protocol=protocol)

        self._runs, self._table = await request.now(gather)
        methods = list(self._runs)
        script = escape(python_for(state, methods))
        self.code.html = f'<button data-copy class="plain">Copy</button><pre>{script}</pre>'
        self.code.busy = False
        if not methods:
            return
        offer(self.method, methods)
        self.table.disabled = self.model.disabled = False

        shown = (methods, settings, state.query(), state.show_base)
        maps = {
            name: await request.later(map_spec, workspace, name, *shown)
            for name in (DESCRIPTORS, state.space)
        }
        for spec in maps.values():
            spec["layout"]["showlegend"] = True
        drafts = growing_curves(request, workspace, methods, settings, state.axis)
        curves = [table async for table, _, _ in drafts][-1]
        figure = plots.curves.spec(curves, state.axis, mark=settings[state.axis])
        self._sections = [
            Section("Curves", "", {"mAP": figure}, curves.assign(protocol=protocol)),
            Section("Maps", "", maps),
        ]
        self.figures.disabled = False

    def _table_file(self) -> io.BytesIO:
        return io.BytesIO(to_csv(self._table).encode())

    def _figures_file(self) -> io.BytesIO:
        sections = [Section("Scores", table=self._table), *self._sections]
        if not self._comparison.table.empty:
            sections.append(
                Section("Comparison", "", self._comparison.specs, self._comparison.table)
            )
        return io.BytesIO(render_report("hashlab", "Saved from the dashboard.", sections).encode())

    def _model_file(self) -> io.BytesIO:
        write(self._runs[self.method.value].model, file := io.BytesIO())
        file.seek(0)
        return file
