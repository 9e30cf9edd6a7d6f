"""The query, and what each method finds for it."""

import base64
from dataclasses import replace
from typing import Any

from markupsafe import escape

from ...plots.pictures import Strip, render_strips
from ..browser.components import MAX_UPLOAD_BYTES, Html, Upload, button, card, label, row, text
from ..compute.jobs import Job, Request
from .state import RESULT_INPUTS, State
from .view import View

_HINT = "Nearest first, with distances. ✓ relevant, ✗ not. Click one to make it the query."
_WAITING = (
    '<p class="waiting">Loading and fitting… After an install, the methods are compiled first, '
    "which takes up to a minute.</p>"
)


def another_query_button(state: State) -> Any:
    """Return a button that goes on to the next held-out query."""
    return button("Another query", on_click=state.next_query)


class ResultsView(View):
    """Rows of retrieved items. Pressing one makes it the query."""

    inputs = RESULT_INPUTS

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.strips = Html(html=_WAITING, sizing_mode="stretch_width", css_classes=["results"])
        self.strips.param.watch(lambda event: state.choose(int(event.new)), "pressed")
        self.upload, self._protocol = Upload(), text("&nbsp;")
        self.upload.on_msg(lambda event: self.receive(event.data))
        self._uploading = Job(self._describe_upload, self._report)
        self._shown: dict[str, Strip] = {}
        self.layout = card(
            row(label("Results"), text(_HINT), another_query_button(state), self.upload),
            self.strips,
            self._protocol,
            sizing_mode="stretch_width",
        )
        self.panes = [self.strips]
        state.param.watch(
            lambda event: setattr(self.upload, "disabled", not event.new), "workspace"
        )

    async def refresh(self, request: Request) -> None:
        from ...experiments.sweeps import EXACT
        from .presenters import query_tile, results_strip

        state, workspace = self.state, self.state.workspace
        settings, query, names = state.settings(), state.query(), [*state.methods, EXACT]
        strips = {name: replace(self._shown.get(name, Strip(name)), stale=True) for name in names}
        missing = [name for name in state.methods if not workspace.known_run(name, settings)]

        def draw(methods: list[str]) -> str:
            for name in methods:
                strips[name] = results_strip(workspace, name, settings, query)
            return str(render_strips(list(strips.values()), query_tile(query)))

        # What is known comes with the first new result; each further one appears when it is ready.
        known = [name for name in names if name not in missing]
        for methods in [known + missing[:1], *([name] for name in missing[1:])]:
            self.strips.param.update(html=await request.now(draw, methods), busy=False)
            self._shown = dict(strips)
            self.upload.visible = workspace.data.descriptor is not None
            self._protocol.html = f"{escape(workspace.split.protocol_record.for_map)}."
        state.param.trigger("results_shown")
        if not strips[EXACT].headline:
            await request.later(workspace.exact_map)
            self.strips.html = await request.later(draw, [EXACT])
            self._shown = dict(strips)

    def receive(self, message: dict[str, Any]) -> None:
        """Take an upload: its size and its content in base 64. It stays in this page's memory."""
        self._content = message.get("content")
        if self._content is None or len(self._content) > MAX_UPLOAD_BYTES * 4 / 3 + 4:
            self._report(f"That file is over the limit of {MAX_UPLOAD_BYTES // 10**6} MB.")
        else:
            self._uploading.start()

    async def _describe_upload(self, request: Request) -> None:
        workspace, encoded, self._content = self.state.workspace, self._content, None
        if workspace is None:
            raise ValueError("The data is still loading; upload the picture again.")
        query = await request.now(workspace.picture_query, base64.b64decode(encoded or ""))
        if workspace is self.state.workspace:
            self.state.param.update(upload=query, message="")
