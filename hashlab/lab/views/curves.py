"""mAP along one slider."""

from collections.abc import AsyncIterator

from ... import plots
from ...plots.theme import TITLES
from ..bundle import drawing_of
from ..components import card
from ..controls import select
from ..figures import CurveFigure
from ..jobs import Request
from ..settings import SLIDERS
from ..state import MODEL_CHOICES, MODEL_INPUTS, State
from .view import Content, OpeningView

_HINT = "Higher is better. A click moves the slider."


class CurvesView(OpeningView):
    """A line a method. Points appear as they are computed; clicking one moves the slider there."""

    inputs = (*MODEL_INPUTS, "axis")
    follows_results = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.figure = CurveFigure(css_classes=["curves"])
        self.figure.on_msg(lambda event: self._pick(event.data))
        axis = select(
            state,
            "axis",
            "mAP against",
            titles={name: TITLES[name] for name in SLIDERS},
            sizing_mode="stretch_width",
        )
        self.layout = card(axis, self.figure, self._note)
        self.panes = [self.figure]
        self.recall("curves", (*MODEL_CHOICES, "axis"))

    async def drafts(self, request: Request) -> AsyncIterator[Content]:
        from ..presenters import curve_tables

        state, workspace = self.state, self.state.workspace
        settings, axis = state.settings(), state.axis
        async for table, waiting in curve_tables(request, workspace, state.methods, settings, axis):
            spec = plots.curves.spec(table, axis, mark=settings[axis], ticks=workspace.ladder(axis))
            note = _HINT if state.methods else "Add a method on the left."
            note = f"Computing {waiting} more…" if waiting else note
            yield {"drawing": drawing_of(spec), "note": note}

    def display(self, content: Content) -> None:
        self.figure.param.update(drawing=content["drawing"], busy=False)
        self._note.html = content["note"]

    def _pick(self, value: float) -> None:
        state = self.state
        ladder = state.ladder(state.axis)
        if value in ladder:
            setattr(state, state.axis, ladder[ladder.index(value)])
