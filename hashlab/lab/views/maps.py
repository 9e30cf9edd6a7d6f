"""Maps of the items. Clicking a point makes it the query."""

from typing import Any

import panel as pn
from markupsafe import escape

from ..browser.components import MapFigure, card, row, text
from ..compute.jobs import Request
from ..compute.settings import DEFAULT_METHODS, DESCRIPTORS
from .controls import checkbox, select
from .state import RESULT_INPUTS, State
from .view import View

_TITLE = '<span class="roomy">Map of the descriptors</span><span class="tight">Descriptors</span>'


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
