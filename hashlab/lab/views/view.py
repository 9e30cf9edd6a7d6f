"""The base class of the dashboard's views."""

from typing import Any, ClassVar

import panel as pn

from ..browser.components import Component, box, text
from ..compute.jobs import Job, Request
from .state import MODEL_INPUTS, RESULT_INPUTS, State


def lab_root(content: pn.Column) -> pn.Column:
    """Return the outermost box, which sets the colours and whose width the layout follows."""
    root = box("lab", content)
    root.sizing_mode = "stretch_width"
    return root


class View(pn.viewable.Viewer):
    """A part of the page that redraws when its inputs change, but only while it can be seen.

    Its `panes` are dimmed from that change until they are drawn again. Explore is on
    screen while scikit-learn and Numba still load, so its views import what needs those late.
    """

    tab: ClassVar[str] = "Explore"
    inputs: ClassVar[tuple[str, ...]] = MODEL_INPUTS
    follows_results: ClassVar[bool] = False
    layout: Any
    panes: list[Component]

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.job = state, Job(self._redraw, self._report)
        self.always_shown = False
        self._note = text("&nbsp;")  # for a view that tells of its progress
        state.param.watch(self._outdate, [*self.inputs, "data", "descriptor"])
        starts = set(self.inputs)
        if self.follows_results:
            starts = starts - set(RESULT_INPUTS) | {"results_shown"}
        state.param.watch(self.update, [*starts, "tab"])

    def update(self, *_: object) -> None:
        """Redraw, dropping any redraw under way."""
        self.job.cancel()
        if self.state.workspace is not None and (self.always_shown or self.state.tab == self.tab):
            self.job.start()

    def close(self) -> None:
        """Stop this view's jobs."""
        for part in vars(self).values():
            if isinstance(job := getattr(part, "job", part), Job):
                job.cancel()

    async def refresh(self, request: Request) -> None:
        """Compute through `request`, then change the panes."""
        raise NotImplementedError

    def dim(self, busy: bool) -> None:
        """Mark the panes as out of date, or as current."""
        for pane in self.panes:
            pane.busy = busy

    def _outdate(self, *_: object) -> None:
        self.job.cancel()
        self.dim(True)
        if self.follows_results and self.state.tab != self.tab:
            self.update()  # for a view on its own, as no results are coming

    async def _redraw(self, request: Request) -> None:
        await self.refresh(request)
        self.dim(False)

    def _report(self, message: str) -> None:
        self.state.message = message
        self._note.html = "This could not be drawn."

    def __panel__(self) -> Any:
        # Displayed on its own, as in a notebook cell, it does not belong to a tab.
        self.always_shown = True
        self.job.finish()
        return lab_root(box("alone", self.layout))
