"""The base class of the dashboard's views."""

from typing import Any, ClassVar

import panel as pn

from ..components import STYLE
from ..jobs import Job, Request
from ..state import MODEL_INPUTS, State


class View(pn.viewable.Viewer):
    """A part of the page that redraws when its inputs change, but only while it can be seen."""

    tab: ClassVar[str]
    inputs: ClassVar[tuple[str, ...]] = MODEL_INPUTS
    layout: Any

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.job = state, Job(self.refresh, self._report)
        self.always_shown = False
        state.param.watch(
            self.job.cancel, list(MODEL_INPUTS) if "results_shown" in self.inputs else []
        )
        state.param.watch(self.update, [*self.inputs, "tab"])

    def update(self, *_: object) -> None:
        """Redraw, dropping any redraw under way."""
        self.job.cancel()
        if self.state.workspace is not None and (self.always_shown or self.state.tab == self.tab):
            self.job.start()

    async def refresh(self, request: Request) -> None:
        """Compute through `request`, then change the panes."""
        raise NotImplementedError

    def _report(self, message: str) -> None:
        self.state.message = message

    def __panel__(self) -> Any:
        # Displayed on its own, as in a notebook cell, it does not belong to a tab.
        self.always_shown = True
        self.job.finish()
        look = {"css_classes": ["lab"], "stylesheets": [STYLE], "styles": {"padding": "8px"}}
        fills = self.layout.sizing_mode == "stretch_both"
        return pn.Column(
            self.layout, sizing_mode="stretch_width", height=520 if fills else None, **look
        )
