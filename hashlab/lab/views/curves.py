"""mAP along one slider."""

from collections.abc import AsyncIterator

from ... import plots
from ...plots.theme import TITLES
from ..components import card, text
from ..controls import select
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
        self.figure, self._note = CurveFigure(css_classes=["curves"]), text("&nbsp;")
        self.figure.on_msg(lambda event: self._pick(event.data))
        axis = select(state, "axis", "mAP against", titles={name: TITLES[name] for name in SLIDERS})
        self.layout = card(axis, self.figure, self._note)
        self.recall("curves", (*MODEL_CHOICES, "axis"))

    async def drafts(self, request: Request) -> AsyncIterator[Content]:
        from ..presenters import curve_tables

        state, workspace = self.state, self.state.workspace
        settings, axis = state.settings(), state.axis
        async for table, waiting in curve_tables(request, workspace, state.methods, settings, axis):
            spec = plots.curves.spec(table, axis, mark=settings[axis], ticks=workspace.ladder(axis))
            yield {"drawing": drawing_of(spec), "waiting": waiting}

    def display(self, content: Content) -> None:
        self.figure.drawing = content["drawing"]
        waiting, done = content["waiting"], "Higher is better. A click moves the slider."
        self._note.html = f"Computing {waiting} more…" if waiting else done

    def _pick(self, value: float) -> None:
        state = self.state
        ladder = state.workspace.ladder(state.axis) if state.workspace else LADDERS[state.axis]
        if value in ladder:
            setattr(state, state.axis, ladder[ladder.index(value)])
