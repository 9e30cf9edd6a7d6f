"""What each method finds for the query, and the ways to change the query."""

import base64
from dataclasses import replace
from typing import TYPE_CHECKING

from markupsafe import escape

from ...plots.pictures import Strip, Tile, render_strips
from ..browser.components import MAX_UPLOAD_BYTES, Button, Html, Pad, Upload, box, text
from ..compute.jobs import Job, Request
from .controls import checkbox, only_with_pictures
from .state import RESULT_INPUTS, State
from .view import View

if TYPE_CHECKING:
    from ..compute.queries import Picture

_HINT = "Nearest first, with distances. ✓ relevant, ✗ not. Choose one to make it the query."
_WAITING = (
    '<p class="waiting">Loading and fitting… After an install, the methods are compiled first, '
    "which takes up to a minute.</p>"
)


def another_query_button(state: State) -> Button:
    """Return a button that goes on to the next held-out query."""
    return Button("Another query", on_click=state.next_query, repeats=True)


class ResultsView(View):
    """The retrieved items of each method. Pressing one makes it the query."""

    inputs = (*RESULT_INPUTS, "large")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.strips = Html(html=_WAITING, css_classes=["results"])
        self.strips.param.watch(lambda event: state.choose(int(event.new)), "pressed")
        self.upload, self.pad = Upload(), Pad(css_classes=["pad"], visible=False)
        self.upload.on_msg(lambda event: self.receive(event.data.get("content"), "upload"))
        self.pad.param.watch(self._take_drawing, "picture")
        self.draw = Button(
            "Draw", visible=False, on_click=lambda _: self._open_pad(not self.pad.visible)
        )
        self._describing, self._protocol = Job(self._describe, self._report), text("&nbsp;")
        self._picture: Picture | None = None  # one that has come, and is not the query yet
        self._shown: dict[str, Strip] = {}
        self._query: Tile | None = None
        header = box(
            "row",
            text("Results", "heading"),
            text(_HINT, "note grows"),
            only_with_pictures(state, checkbox(state, "large", "Larger")),
            another_query_button(state),
            self.draw,
            only_with_pictures(state, self.upload, described=True),
        )
        self.layout = box("card", header, box("found", self.pad, self.strips), self._protocol)
        self.panes = [self.strips]
        state.param.watch(self._describing.start, "workspace")

    async def refresh(self, request: Request) -> None:
        from ...experiments.references import EXACT
        from .presenters import query_tile, results_strip

        state, workspace = self.state, self.state.workspace
        settings, large, names = state.settings(), state.large, [*state.methods, EXACT]
        missing = [name for name in state.methods if not workspace.known_run(name, settings)]
        strips = {name: replace(self._shown.get(name, Strip(name)), stale=True) for name in names}
        strips |= {
            name: replace(strips[name], headline="", note="Fitting…", aside="") for name in missing
        }

        def render() -> str:
            return str(render_strips(list(strips.values()), self._query, large))

        def show(html: str | None = None) -> None:
            self.strips.param.update(html=html or render(), busy=False)
            self._shown = dict(strips)

        query = await state.query(request, if_slow=show if self._shown else None)
        self._query = query_tile(workspace, query, large)

        def draw(methods: list[str]) -> str:
            for name in methods:
                strips[name] = results_strip(workspace, name, settings, query, large)
            return render()

        # What is known comes with the first new result; each further one appears when it is ready.
        known = [name for name in names if name not in missing]
        for methods in [known + missing[:1], *([name] for name in missing[1:])]:
            show(await request.now(draw, methods, if_slow=show))
            self._protocol.html = f"{escape(workspace.split.protocol_record.for_map)}."
        state.param.trigger("results_shown")
        self.draw.visible = await request.later(lambda: workspace.form) is not None
        self._open_pad(self.pad.visible and self.draw.visible)
        if not strips[EXACT].headline:
            await request.later(workspace.exact_map)
            show(await request.later(draw, [EXACT]))

    def receive(self, content: str | None, kind: str) -> None:
        """Take an upload or a drawing, in base 64. It stays in this page's memory."""
        from ..compute.queries import Picture

        if content is None or len(content) > MAX_UPLOAD_BYTES * 4 / 3 + 4:
            self._report(f"That file is over the limit of {MAX_UPLOAD_BYTES // 10**6} MB.")
        else:
            self._picture = Picture(base64.b64decode(content), kind)
            self._describing.start()

    def _take_drawing(self, _: object) -> None:
        if self.pad.picture:  # clearing the pad leaves the query as it is
            self.receive(self.pad.picture, "drawing")

    async def _describe(self, request: Request) -> None:
        if (workspace := self.state.workspace) is None or self._picture is None:
            return
        from ..compute.queries import picture_query

        try:
            query = await request.now(picture_query, workspace, self._picture)
        finally:
            self._picture = self._picture if request.stale else None
        self.state.param.update(upload=query, message="")

    def _open_pad(self, is_open: bool) -> None:
        self.pad.visible, self.draw.label = is_open, "Close the pad" if is_open else "Draw"
