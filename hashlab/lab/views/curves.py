"""mAP along one slider."""

from collections.abc import AsyncIterator

import panel as pn

from ... import plots
from ...plots.theme import TITLES
from ..components import card, label, row, styled, text
from ..figures import CurveFigure, drawing_of
from ..jobs import Request
from ..settings import LADDERS, SLIDERS
from ..state import MODEL_CHOICES, State
from .view import Content, OpeningView


class CurvesView(OpeningView):
    """A line a method. Points appear as they are computed; clicking one moves the slider there."""

    inputs = ("results_shown", "axis")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.rows: list[Content] = []
        self.figure, self._note = CurveFigure(css_classes=["curves"]), text("&nbsp;")
        self.figure.on_msg(lambda event: self._pick(event.data))
        options = {TITLES[name]: name for name in SLIDERS}
        axis = styled(pn.widgets.Select, state.param.axis, options=options, label="", width=160)
        self.layout = card(row(label("mAP against"), axis), self.figure, self._note)
        self.recall("curves", (*MODEL_CHOICES, "axis"))

    async def drafts(self, request: Request) -> AsyncIterator[Content]:
        from ..presenters import curve_tables

        state, workspace = self.state, self.state.workspace
        settings, axis = state.settings(), state.axis
        async for table, waiting in curve_tables(request, workspace, state.methods, settings, axis):
            spec = plots.curves.spec(table, axis, mark=settings[axis], ticks=workspace.ladder(axis))
            rows = table.assign(protocol=f"{workspace.split.protocol}; seed 0").to_dict("records")
            yield {"drawing": drawing_of(spec), "rows": rows, "waiting": waiting}

    def show(self, content: Content) -> None:
        self.figure.drawing, self.rows = content["drawing"], content["rows"]
        waiting, done = content["waiting"], "Higher is better. A click moves the slider."
        self._note.html = f"Computing {waiting} more…" if waiting else done

    def _pick(self, value: float) -> None:
        state = self.state
        ladder = state.workspace.ladder(state.axis) if state.workspace else LADDERS[state.axis]
        if value in ladder:
            setattr(state, state.axis, ladder[ladder.index(value)])
