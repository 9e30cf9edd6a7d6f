"""The Python behind the page, and downloads."""

from functools import partial

from markupsafe import escape

from ..browser.components import Button, Menu, Saver, box, text
from ..compute.jobs import Job, Request
from .compare import CompareView
from .files import figures_file, model_file, table_file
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

    def __init__(self, state: State, comparison: CompareView, saver: Saver) -> None:
        super().__init__(state)
        self._comparison, self._wanted = comparison, list[str]()
        self.code, self._saver = text("", "lead"), saver
        self.method = Menu(label="Method", css_classes=["inline"])
        self._downloading = Job(self._download, self._refuse)
        self.buttons = {
            kind: Button(f"Download the {kind}", on_click=partial(self._ask, kind))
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
            box("card stack", text("<h2>Downloads</h2>", "lead"), *rows, self._note),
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
        if kind == "model":
            return await model_file(request, self.state, self.method.value)

        def tell(_: object, doing: str) -> None:
            self._note.html = f"The download waits for the comparison. {doing}"

        table = await self._comparison.whole_table(request, tell)
        if kind == "table":
            return table_file(self.state, table)
        return await figures_file(request, self.state, table, self._comparison.specs_of(table))
