"""The dashboard: its views, tabs and header."""

from collections.abc import Mapping
from typing import Any

import panel as pn
from markupsafe import escape

from ..data.datasets import DEFAULT
from ..plots.report import Section
from .catalog import Catalog
from .components import STYLE, Html, row, styled, text
from .controls import sidebar
from .jobs import Job, Request
from .state import MODEL_INPUTS, TABS, State
from .views.compare import CompareView
from .views.curves import CurvesView
from .views.gemb import GembView
from .views.health import HealthView
from .views.imh import ImhView
from .views.maps import MapView
from .views.results import ResultsView
from .views.takeaway import TakeawayView

_GAP = {"gap": "10px"}


class Dashboard(pn.viewable.Viewer):
    """One visitor's dashboard. In a notebook, call ``pn.extension("plotly")`` and display it.

    Parameters
    ----------
    data : Dataset, name or path, default "mnist-5k"
    url : dict of str, optional
        Starting settings, as in the page's address.

    Attributes
    ----------
    state : State
        The settings; ``dashboard.state.n_bits = 64`` moves the slider.
    results, curves, descriptor_map, space_map, imh, gemb, health, compare
        The views, each of which also displays on its own.
    """

    def __init__(self, data: Any = DEFAULT, url: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.state = state = State(data if isinstance(data, Catalog) else Catalog(data), url or {})
        self.results, self.curves = ResultsView(state), CurvesView(state)
        self.descriptor_map, self.space_map = (
            MapView(state, fixed=True),
            MapView(state, fixed=False),
        )
        self.imh, self.gemb, self.health = ImhView(state), GembView(state), HealthView(state)
        self.compare, self.takeaway = CompareView(state), TakeawayView(state, self._sections)

        top = (self.curves.layout, self.descriptor_map.layout, self.space_map.layout)
        top_row = pn.Row(*top, sizing_mode="stretch_both", styles=_GAP, min_height=230)
        self._tabs = dict(
            zip(
                TABS,
                (
                    [top_row, self.results.layout],
                    [self.imh.layout, self.gemb.layout, self.health.layout],
                    [self.compare.layout],
                    [self.takeaway.layout],
                ),
                strict=True,
            )
        )
        self._body = pn.Column(
            sizing_mode="stretch_both",
            styles=_GAP | {"overflow": "hidden auto", "min-width": "0"},
            stylesheets=[STYLE],
        )
        self._nav, self._message = Html(margin=0), text()
        self._nav.param.watch(lambda event: setattr(state, "tab", event.new), "pressed")
        header = row(
            text("<h1>hashlab</h1>", "lead", sizing_mode=None, width=252, margin=(0, 0, 0, 12)),
            self._nav,
            self._message,
            styled(pn.widgets.Checkbox, state.param.dark, label="Dark", align="center"),
            height=44,
        )
        main = pn.Row(
            sidebar(state),
            self._body,
            sizing_mode="stretch_both",
            styles=_GAP | {"min-height": "0"},
        )
        self.layout = pn.Column(
            header, main, sizing_mode="stretch_width", height=760, stylesheets=[STYLE],
            styles={"padding": "0 12px 12px", "gap": "4px"},
        )  # fmt: skip

        self._loading = Job(self._load, lambda message: setattr(state, "message", message))
        state.param.watch(self._loading.start, ["data", "descriptor"])
        state.param.watch(self._show_tab, "tab")
        state.param.watch(self._show_frame, ["dark", "message"])
        state.param.watch(lambda *_: setattr(state, "message", ""), [*MODEL_INPUTS, "item", "tab"])
        self._show_tab()
        self._show_frame()
        if pn.state.curdoc is not None and pn.state.curdoc.session_context is not None:
            pn.state.onload(self._loading.start)
        else:
            self._loading.finish()

    def close(self, *_: object) -> None:
        """Stop all work for this page."""
        for part in vars(self).values():
            if isinstance(job := getattr(part, "job", part), Job):
                job.cancel()

    async def _load(self, request: Request) -> None:
        state = self.state
        self.results.strips.busy = True
        self._message.html = f"Loading {escape(state.data)}…"
        state.enter(await request.now(state.catalog.workspace, state.data, state.descriptor))
        self.results.strips.busy = False
        self._show_frame()

    def _show_tab(self, *_: object) -> None:
        buttons = (
            f'<button data-key="{tab}" aria-current="{current}">{tab}</button>'
            for tab in TABS
            for current in [str(tab == self.state.tab).lower()]
        )
        self._nav.html = f"<nav>{''.join(buttons)}</nav>"
        self._body.objects = self._tabs[self.state.tab]

    def _show_frame(self, *_: object) -> None:
        self.layout.css_classes = ["lab", "dark"] if self.state.dark else ["lab"]
        self._message.html = f'<div class="message" role="alert">{escape(self.state.message)}</div>'

    def _sections(self) -> list[Section]:
        def section(title: str, figures: dict[str, Any], table: Any = None) -> Section:
            drawn = {name: figure.spec() for name, figure in figures.items() if figure.drawing}
            return Section(title, "", drawn, table)

        maps = {"Descriptors": self.descriptor_map.figure, self.state.space: self.space_map.figure}
        sections = [
            section("Curves", {"mAP": self.curves.figure}, self.curves.table),
            section("Maps", maps),
            section("Comparison", self.compare.figures, self.compare.table),
        ]
        return [part for part in sections if part.figures]

    def __panel__(self) -> Any:
        for view in (self.results, self.descriptor_map, self.space_map, self.curves):
            view.job.finish()
        return self.layout
