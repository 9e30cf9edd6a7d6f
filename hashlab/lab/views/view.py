"""The base classes of the dashboard's views."""

from collections.abc import AsyncIterator
from typing import Any, ClassVar

import panel as pn

from ..components import STYLE, Pane, text
from ..jobs import Job, Request
from ..state import MODEL_INPUTS, RESULT_INPUTS, State

Content = dict[str, Any]


class View(pn.viewable.Viewer):
    """A part of the page that redraws when its inputs change, but only while it can be seen.

    Its `panes` are dimmed from that change until they are drawn again.
    """

    tab: ClassVar[str]
    inputs: ClassVar[tuple[str, ...]] = MODEL_INPUTS
    follows_results: ClassVar[bool] = False
    layout: Any
    panes: list[Pane]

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
        look = {"css_classes": ["lab"], "stylesheets": [STYLE], "styles": {"padding": "8px"}}
        fills = self.layout.sizing_mode == "stretch_both"
        return pn.Column(
            self.layout, sizing_mode="stretch_width", height=520 if fills else None, **look
        )


class OpeningView(View):
    """A view of the first screen. It starts with what it showed last time for these settings.

    That is computed again all the same, and replaced should it differ. The view must be built
    without scikit-learn, Numba and pandas, so `drafts` imports what it needs itself.
    """

    tab = "Explore"

    def recall(self, name: str, shaped_by: tuple[str, ...]) -> None:
        """Show what was kept, given the state's parameters that shape this view's content."""
        url, openings = self.state.to_url(), self.state.openings
        self._shaped_by, self._key = shaped_by, (name, [url.get(part) for part in shaped_by])
        self._kept = openings.get(self._key) if openings else None
        if self._kept:
            self.display(self._kept)

    @property
    def as_opened(self) -> bool:
        """Whether the visitor has changed nothing that this view shows."""
        return self.state.touched.isdisjoint(self._shaped_by)

    @property
    def recalled(self) -> bool:
        """Whether what was kept is on show, and still applies."""
        return bool(self._kept) and self.as_opened

    def drafts(self, request: Request) -> AsyncIterator[Content]:
        """Yield plain values for `display`, ever more complete."""
        raise NotImplementedError

    def display(self, content: Content) -> None:
        """Put content on the page."""
        raise NotImplementedError

    def dim(self, busy: bool) -> None:
        super().dim(busy and not self.as_opened)

    async def refresh(self, request: Request) -> None:
        async for content in self.drafts(request):
            if not self.recalled:
                self.display(content)
        self.display(content)
        if self.state.openings and self.as_opened and content != self._kept:
            self._kept = content
            await request.now(self.state.openings.put, self._key, content)
