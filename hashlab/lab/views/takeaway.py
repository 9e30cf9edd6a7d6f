"""The Python behind the page, and downloads."""

import io
import re
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
from markupsafe import escape

from ... import plots
from ..._runtime.outputs import to_csv
from ...experiments.references import EXACT
from ...index.saving import write
from ...methods.registry import is_supervised, make_model
from ...plots.report import Section, render_report, rounded
from ..browser.components import Menu, Saver, box, button, text
from ..compute.jobs import Job, Request
from ..compute.settings import DESCRIPTORS, LADDERS, LETTERS
from ..compute.workspace import settings_of
from .compare import CompareView, on_screen
from .map_presenters import map_spec
from .presenters import growing_curves
from .script import python_for
from .state import MODEL_INPUTS, RESULT_INPUTS, State
from .view import View

_INTRO = "<h2>Show the Python</h2>This prints the numbers of the tabs Explore and Compare."
_FILES = {
    "table": "Compare's table as CSV, with any pinned run.",
    "figures": "One page with Explore's scores, curves and maps, and the comparison.",
    "model": "Open it with <code>hl.load</code>.",
}


class TakeawayView(View):
    """A script that gives the numbers on screen; the table, the figures and a model as files.

    A file is made when it is asked for, from the settings of that moment. If they change before
    it is ready, it is begun again.
    """

    tab = "Python and downloads"
    inputs = (*MODEL_INPUTS, "axis", "seeds", "pinned")

    def __init__(self, state: State, comparison: CompareView) -> None:
        super().__init__(state)
        self._comparison, self._wanted = comparison, list[str]()
        self.code, self._saver = text("", "lead"), Saver(css_classes=["unseen"])
        self.method = Menu(label="Method", css_classes=["inline"])
        self._downloading = Job(self._download, self._refuse)
        self.buttons = {
            kind: button(f"Download the {kind}", width=170, on_click=partial(self._ask, kind))
            for kind in _FILES
        }
        rows = [
            box(
                "row",
                self.buttons[kind],
                *[self.method] * (kind == "model"),
                text(note, "note grows"),
            )
            for kind, note in _FILES.items()
        ]
        self.panes = [self.code]
        self.layout = box(
            "stack",
            box("card stack", text("<h2>Downloads</h2>", "lead"), *rows, self._note, self._saver),
            box("card", text(_INTRO, "lead"), self.code),
        )
        state.param.watch(self._withdraw, [*self.inputs, "data", "descriptor"])
        state.param.watch(
            self._downloading.start, [*{*self.inputs, *RESULT_INPUTS}, "space", "show_base"]
        )
        self._withdraw()

    def _withdraw(self, *_: object) -> None:
        """Take the old script away, so that it cannot be copied."""
        self.code.html = '<p class="waiting">The script waits for the fits.</p>'
        for one in self.buttons.values():
            one.disabled = not self.state.methods
        if self.state.methods:
            self.method.offer(self.state.methods)

    async def refresh(self, request: Request) -> None:
        state = self.state
        runs = await request.now(state.workspace.runs, state.methods, state.settings())
        script = escape(await request.now(python_for, state, list(runs)))
        self.code.html = f'<button data-copy class="plain">Copy</button><pre>{script}</pre>'

    def _refuse(self, message: str) -> None:
        self.state.message, self._note.html = message, "&nbsp;"
        self._downloading.start()  # for any other file that waits

    def _ask(self, kind: str, _: object) -> None:
        if kind not in self._wanted:
            self._wanted.append(kind)
            self._downloading.start()

    async def _download(self, request: Request) -> None:
        while self._wanted and self.state.workspace and self.state.methods:
            self._note.html = f"Preparing the {self._wanted[0]}…"
            try:
                self._saver.deliver(*await self.file(request, self._wanted[0]))
            finally:
                self._wanted = self._wanted if request.stale else self._wanted[1:]
            self._note.html = "&nbsp;"

    async def file(self, request: Request, kind: str) -> tuple[str, bytes]:
        """Return the name and the content of the "table", the "figures" or the "model"."""
        state = self.state
        if kind == "model":
            run = await request.now(state.workspace.run, self.method.value, state.settings())
            await request.now(write, run.model, file := io.BytesIO())
            return self._name([self.method.value], "model.hashlab"), file.getvalue()

        def tell(_: object, doing: str) -> None:
            self._note.html = f"The download waits for the comparison. {doing}"

        table = await self._comparison.whole_table(request, tell)
        if kind == "table":
            shown = rounded(on_screen(table))
            settings = table.filter(list(LADDERS)).convert_dtypes()
            shown = shown.join([settings, table[["chance"]].round(3)])
            # A spreadsheet may guess the wrong encoding for a Greek letter.
            shown["settings"] = shown["settings"].str.replace(LETTERS["alpha"], "alpha")
            last = ["error", "protocol"]
            content = to_csv(shown.drop(columns=last).join(shown[last]))
            end = f"{state.seeds}seeds-comparison.csv"
        else:
            comparison = Section(
                "Comparison", "", self._comparison.specs_of(table), on_screen(table)
            )
            sections = [*await self._explored(request), comparison]
            content = await request.now(
                render_report, "hashlab", "Saved from the dashboard.", sections
            )
            end = "figures.html"
        return self._name(state.methods, end), content.encode()

    def _name(self, methods: list[str], end: str) -> str:
        """Name a file after its data, its methods and their code length."""
        data = self.state.workspace.split.protocol_record.data
        parts = data[:60], "-".join(methods)[:100], f"{self.state.n_bits}bits"
        return "_".join(
            [*(re.sub(r"[^\w+]+", "-", p.replace(" + ", "+")).strip("-") for p in parts), end]
        )

    async def _explored(self, request: Request) -> list[Section]:
        """Return Explore's scores, curves and maps."""
        state, workspace = self.state, self.state.workspace
        settings, methods = state.settings(), list(state.methods)
        protocol = workspace.split.protocol_record.for_map

        def score(method: str) -> dict[str, Any]:
            row = {"method": method, **settings_of(method, settings)}
            try:
                scores = workspace.run(method, settings).scores
            except ValueError as error:
                return row | {"error": str(error)}
            return row | {"map": scores.map, "n_distinct": scores.n_distinct}

        rows = [await request.later(score, method) for method in methods]
        rows.append({"method": EXACT, "map": await request.later(workspace.exact_map)})
        scores = pd.DataFrame(rows, columns=["method", *LADDERS, "map", "n_distinct", "error"])
        drafts = growing_curves(request, workspace, methods, settings, state.axis)
        curves = [table async for table, _, _ in drafts][-1]
        marks = {"mark": settings[state.axis], "chance": workspace.chance()}
        maps, shown = {}, (methods, settings, await state.query(request), state.show_base)
        for name in (DESCRIPTORS, state.space):
            with suppress(ValueError):  # the method behind a space may be unable to run
                maps[name] = await request.later(map_spec, workspace, name, *shown)
                maps[name]["layout"]["showlegend"] = True
        taught = ", ".join(method for method in methods if is_supervised(make_model(method)))
        caveat = f"These saw the labels of the items that they search: {taught}." * bool(taught)
        figure = plots.curves.spec(curves, state.axis, **marks)
        return [
            Section("Scores", caveat, table=scores.assign(protocol=protocol)),
            Section("Curves", caveat, {"mAP": figure}, curves.assign(protocol=protocol)),
            Section("Maps", "", maps),
        ]
