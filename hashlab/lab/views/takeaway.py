"""The Python behind the page, and downloads."""

import io
from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
from markupsafe import escape

from ..._runtime.spreadsheets import to_csv
from ...plots.report import Section, render_report
from ...storage.saving import write
from ..components import card, row, styled, text
from ..controls import method_choice
from ..jobs import Request
from ..menu import settings_of
from ..presenters import python_for
from ..state import State
from ..workspace import Run
from .view import View


class TakeawayView(View):
    """A script that gives the numbers on screen; the table, the figures and a model as files.

    Parameters
    ----------
    state : State
    sections : callable
        Returns the other views' figures and tables, as they stand.
    """

    tab = "Python and downloads"

    def __init__(self, state: State, sections: Callable[[], list[Section]]) -> None:
        super().__init__(state)
        self._sections, self._table = sections, pd.DataFrame()
        self._runs: dict[str, Run] = {}
        self.code, self.method = text("", "lead"), method_choice(state)
        self.downloads = [
            styled(
                pn.widgets.FileDownload,
                label=label,
                filename=name,
                callback=make,
                disabled=True,
                width=190,
            )
            for label, name, make in (
                ("Download the table", "hashlab-scores.csv", self._table_file),
                ("Download the figures", "hashlab-figures.html", self._figures_file),
                ("Download the model", "model.hashlab", self._model_file),
            )
        ]
        notes = (
            "Every score of the current setting, with its protocol.",
            "One page with the curves, maps and comparison as you last saw them.",
            "Open it with <code>hl.load</code>.",
        )
        self.layout = pn.Column(
            card(
                text(
                    "<h2>Show the Python</h2>This prints the mAP figures of the Explore tab.",
                    "lead",
                ),
                self.code,
                sizing_mode="stretch_width",
            ),
            card(
                text("<h2>Downloads</h2>", "lead"),
                row(self.downloads[0], text(notes[0])),
                row(self.downloads[1], text(notes[1])),
                row(self.downloads[2], self.method, text(notes[2])),
                sizing_mode="stretch_width",
                styles={"gap": "8px", "padding-bottom": "14px"},
            ),
            sizing_mode="stretch_width",
            styles={"gap": "10px"},
        )

    async def refresh(self, request: Request) -> None:
        workspace, settings, methods = (
            self.state.workspace,
            self.state.settings(),
            list(self.state.methods),
        )
        self.code.html = f"<pre>{escape(python_for(workspace, methods, settings))}</pre>"
        for button in self.downloads:
            button.disabled = True

        def gather() -> tuple[dict[str, Run], pd.DataFrame]:
            runs = {method: workspace.run(method, settings) for method in methods}
            rows = [
                {"method": m, **settings_of(m, settings), **run.scores.to_dict()}
                for m, run in runs.items()
            ]
            return runs, pd.DataFrame(rows).assign(protocol=f"{workspace.split.protocol}; seed 0")

        self._runs, self._table = await request.now(gather)
        for button in self.downloads:
            button.disabled = not methods

    def _table_file(self) -> Any:
        return io.BytesIO(to_csv(self._table).encode())

    def _figures_file(self) -> Any:
        sections = [Section("Scores", table=self._table), *self._sections()]
        return io.BytesIO(render_report("hashlab", "Saved from the dashboard.", sections).encode())

    def _model_file(self) -> Any:
        write(self._runs[self.method.value].model, file := io.BytesIO())
        file.seek(0)
        return file
