"""mAP along one slider."""

from ..browser.components import Figure, card
from ..compute.jobs import Request
from .controls import select
from .state import MODEL_INPUTS, State
from .view import View

_HINT = "Higher is better. A click moves the slider."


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
        hint = _HINT if state.methods else "Add a method on the left."
        shown = state.workspace, state.methods, state.settings(), state.axis
        async for _, spec, waiting in growing_curves(request, *shown):
            self.figure.draw(spec)
            self._note.html = f"Computing {waiting} more…" if waiting else hint

    def _pick(self, value: float) -> None:
        ladder = self.state.ladder(self.state.axis)
        if value in ladder:
            setattr(self.state, self.state.axis, ladder[ladder.index(value)])
