"""What Gemb makes of the query."""

from typing import Any

import panel as pn
from markupsafe import escape

from ... import plots
from ...methods.registry import first_of
from ..browser.components import Figure, card, row, text
from ..compute.item_maps import mapped_features
from ..compute.jobs import Request
from .controls import slider
from .state import RESULT_INPUTS, State
from .view import View

_INTRO = (
    "<h2>Gemb: describe an item by the Gaussians that claim it</h2>Posteriors are nearly all "
    "0 or 1. Raising them to a small power &alpha; brings the runners-up back, and a "
    "hasher works on the result."
)


class GembView(View):
    """The query's posteriors and everyone's, before and after the power."""

    tab = "How it works"
    inputs = RESULT_INPUTS

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.own, self.everyone, self.score = Figure(), Figure(), text("", "heading")
        self._protocol = text()
        self.panes = [self.own, self.everyone, self.score]
        self.layout = card(
            row(text(_INTRO, "lead"), pn.Column(slider(state, "alpha"), self.score, width=240)),
            row(
                pn.Column(text("The query", "heading"), self.own, sizing_mode="stretch_both"),
                pn.Column(
                    text("All mapped items", "heading"), self.everyone, sizing_mode="stretch_both"
                ),
                height=260,
            ),
            self._protocol,
            sizing_mode="stretch_width",
        )

    async def refresh(self, request: Request) -> None:
        workspace, settings, query = self.state.workspace, self.state.settings(), self.state.query()
        method = first_of("Gemb")

        def draw() -> tuple[Any, Any, str]:
            gemb, alpha = workspace.bare_model(method, settings)[0], settings["alpha"]
            sides = query.data.features, mapped_features(workspace)
            own, everyone = (gemb.predict_log_proba(workspace.prepared(X)) for X in sides)
            return (
                plots.posteriors.spec(own[0], alpha),
                plots.posterior_histogram.spec(everyone, alpha),
                f"{method}: mAP {workspace.run(method, settings).scores.map:.3f}",
            )

        own, everyone, self.score.html = await request.now(draw)
        self._protocol.html = f"{escape(workspace.split.protocol_record.for_map)}."
        self.own.draw(own)
        self.everyone.draw(everyone)
