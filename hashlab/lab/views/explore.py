"""The tab Explore: curves of mAP, maps of the items, and what each method finds for the query."""

import base64
from dataclasses import replace
from typing import Any

import panel as pn
from markupsafe import escape

from ...plots.pictures import Strip, render_strips
from ..browser.components import (
    MAX_UPLOAD_BYTES,
    Figure,
    Html,
    MapFigure,
    Upload,
    button,
    card,
    label,
    row,
    text,
)
from ..compute.jobs import Job, Request
from ..compute.settings import DEFAULT_METHODS, DESCRIPTORS
from .controls import checkbox, select
from .state import MODEL_INPUTS, RESULT_INPUTS, State
from .view import View

_HINT = "Nearest first, with distances. ✓ relevant, ✗ not. Click one to make it the query."
_WAITING = (
    '<p class="waiting">Loading and fitting… After an install, the methods are compiled first, '
    "which takes up to a minute.</p>"
)
_CURVES_HINT = "Higher is better. A click moves the slider."
_TITLE = '<span class="roomy">Map of the descriptors</span><span class="tight">Descriptors</span>'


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
        from ...experiments.references import EXACT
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


class CurvesView(View):
    """A line a method. Points appear as they are computed; clicking one moves the slider there."""

    inputs = (*MODEL_INPUTS, "axis")
    follows_results = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.figure = Figure(css_classes=["curves"])
        self.figure.on_msg(lambda event: self._pick(event.data))
        axis = select(state, "axis", "mAP against", sizing_mode="stretch_width")
        self.layout, self.panes = card(axis, self.figure, self._note), [self.figure]

    async def refresh(self, request: Request) -> None:
        from .presenters import growing_curves

        state = self.state
        hint = _CURVES_HINT if state.methods else "Add a method on the left."
        shown = state.workspace, state.methods, state.settings(), state.axis
        async for _, spec, waiting in growing_curves(request, *shown):
            self.figure.draw(spec)
            self._note.html = f"Computing {waiting} more…" if waiting else hint

    def _pick(self, value: float) -> None:
        ladder = self.state.ladder(self.state.axis)
        if value in ladder:
            setattr(self.state, self.state.axis, ladder[ladder.index(value)])


class MapView(View):
    """The map of the descriptors if `fixed`, else that of the space which the visitor chooses."""

    inputs = (*RESULT_INPUTS, "space", "show_base")
    follows_results = True

    def __init__(self, state: State, fixed: bool) -> None:
        super().__init__(state)
        self.fixed = fixed
        self._drawn_for: Any = None
        name = "descriptor-map" if fixed else "space-map"
        self.figure = MapFigure(css_classes=["map", name])
        self.figure.on_msg(lambda event: self._pick(**event.data))
        header: pn.viewable.Viewable
        if fixed:
            overlay = checkbox(state, "show_base", "Base points")
            header = row(text(_TITLE, "heading"), overlay, height=26)
        else:
            header = select(state, "space", "Map of the", sizing_mode="stretch_width")
        self.layout = card(header, self.figure, self._note)
        self.panes = [self.figure]

    async def refresh(self, request: Request) -> None:
        from .presenters import map_spec

        state, workspace = self.state, self.state.workspace
        name, settings = DESCRIPTORS if self.fixed else state.space, state.settings()
        self._note.html = "Drawing the map…"
        methods = list(await request.later(workspace.runs, state.methods, settings))
        spec = await request.later(
            map_spec, workspace, name, methods, settings, state.query(), state.show_base
        )
        shown, total = len(spec["data"][0]["x"]), len(workspace.split.database)
        if self.fixed:
            sample = f"{shown:,} of {total:,}" if shown < total else f"all {total:,}"
            note = f"t-SNE of {sample} items. Click one."
        elif name == "Hamming codes":
            note = f"t-SNE of the codes of {escape((methods or DEFAULT_METHODS)[0])}."
        else:
            note = "Lines: the query ☆ to each method's top 10."
        self.figure.draw(spec)
        self._note.html, self._drawn_for = note, workspace

    def _pick(self, kind: str, item: int) -> None:
        from .presenters import query_html

        if (workspace := self.state.workspace) is None or workspace is not self._drawn_for:
            return
        if kind == "click":
            self.state.choose(item)
        else:
            self.figure.tip = query_html(workspace.query(item))
