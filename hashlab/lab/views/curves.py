"""mAP along one slider."""

import pandas as pd
import panel as pn

from ... import plots
from ...plots.theme import TITLES
from ..components import Figure, card, label, row, styled, text
from ..jobs import Request
from ..presenters import curve_tables
from ..state import SLIDERS, State
from .view import View


class CurvesView(View):
    """A line a method. Points appear as they are computed."""

    tab = "Explore"
    inputs = ("results_shown", "axis")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.table = pd.DataFrame(columns=["method", "n_bits", "map"])
        self.figure, self._note = Figure(css_classes=["curves"]), text("&nbsp;")
        options = {TITLES[name]: name for name in SLIDERS}
        axis = styled(pn.widgets.Select, state.param.axis, options=options, label="", width=150)
        self.layout = card(row(label("mAP against"), axis), self.figure, self._note)

    async def refresh(self, request: Request) -> None:
        state, workspace = self.state, self.state.workspace
        settings, axis = state.settings(), state.axis
        async for table, waiting in curve_tables(request, workspace, state.methods, settings, axis):
            self.table = table.assign(protocol=f"{workspace.split.protocol}; seed 0")
            spec = plots.curves.spec(table, axis, mark=settings[axis], ticks=workspace.ladder(axis))
            spec["layout"]["xaxis"]["title"]["text"] = spec["layout"]["yaxis"]["title"]["text"] = ""
            spec["layout"]["legend"] |= {"font": {"size": 11}, "x": 1, "xanchor": "right"}
            self.figure.draw(spec)
            self._note.html = (
                f"Computing {waiting} more…" if waiting else "The band marks the current setting."
            )
