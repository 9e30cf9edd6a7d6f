"""Maps of the items. Clicking a point makes it the query."""

from collections.abc import AsyncIterator

import panel as pn
from markupsafe import escape

from ...plots.pictures import render_strips
from ..bundle import drawing_of
from ..components import card, row, text
from ..controls import checkbox, select
from ..figures import MapFigure
from ..jobs import Request
from ..settings import DESCRIPTORS
from ..state import MODEL_CHOICES, RESULT_INPUTS, State
from .view import Content, OpeningView

_TITLE = '<span class="roomy">Map of the descriptors</span><span class="tight">Descriptors</span>'


class MapView(OpeningView):
    """The map of the descriptors if `fixed`, else that of the space which the visitor chooses."""

    inputs = (*RESULT_INPUTS, "space", "show_base")
    follows_results = True

    def __init__(self, state: State, fixed: bool) -> None:
        super().__init__(state)
        self.fixed, self._drawn_for = fixed, None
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
        self.recall(name, (*MODEL_CHOICES, "item", "upload", "show_base", *["space"] * (not fixed)))

    async def drafts(self, request: Request) -> AsyncIterator[Content]:
        from ..presenters import map_spec

        state, workspace = self.state, self.state.workspace
        name, settings = DESCRIPTORS if self.fixed else state.space, state.settings()
        yield {"note": "Drawing the map…"}
        methods = list(await request.later(workspace.runs, state.methods, settings))
        spec = await request.later(
            map_spec, workspace, name, methods, settings, state.query(), state.show_base
        )
        shown, total = len(spec["data"][0]["x"]), len(workspace.split.database)
        if self.fixed:
            sample = f"{shown:,} of {total:,}" if shown < total else f"all {total:,}"
            note = f"t-SNE of {sample} items. Click one."
        elif name == "Hamming codes":
            note = f"t-SNE of the codes of {escape((methods or ['ITQ'])[0])}."
        else:
            note = "Lines: the query ☆ to each method's top 10."
        yield {"note": note, "drawing": drawing_of(spec), "data": self._chosen_data()}

    def display(self, content: Content) -> None:
        self._note.html = content["note"]
        if "drawing" in content:
            self.figure.param.update(drawing=content["drawing"], busy=False)
            self._drawn_for = content["data"]

    def _chosen_data(self) -> list[str]:
        return [self.state.data, self.state.descriptor]

    def _pick(self, kind: str, item: int) -> None:
        if self._drawn_for != self._chosen_data():
            return
        if kind == "click":
            self.state.choose(item)
        elif workspace := self.state.workspace:
            from ..presenters import query_tile

            self.figure.tip = str(render_strips([], query_tile(workspace.query(item))))
