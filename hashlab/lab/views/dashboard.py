"""The dashboard: its views, tabs and header."""

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from typing import Any

import panel as pn
import param
from markupsafe import escape

from ...data.datasets import DEFAULT
from ..browser.components import Button, Html, Saver, box, is_served, text
from ..compute.catalog import Catalog
from ..compute.jobs import Job, Request
from ..compute.messages import without_paths
from ..compute.settings import TABS
from .controls import select, sidebar
from .explore import CurvesView, MapView
from .results import ResultsView
from .state import MODEL_INPUTS, State
from .tour import Tour
from .view import View, lab_root

_THEMES = {None: [], False: ["light"], True: ["dark"]}
_LATER_TABS = {
    "How it works": ("baselines", "imh", "gemb", "health"),
    "Compare": ("compare",),
    "Python and downloads": ("takeaway",),
}


def _view(name: str) -> Any:
    return import_module(f".{name}", __package__)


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
    results, curves, descriptor_map, space_map, baselines, imh, gemb, health, compare
        The views, each of which also displays on its own.
    """

    # The other tabs are imported and built when they are first asked for.
    baselines = cached_property(lambda self: _view("baselines").BaselinesView(self.state))
    imh = cached_property(lambda self: _view("imh").ImhView(self.state))
    gemb = cached_property(lambda self: _view("how_it_works").GembView(self.state))
    health = cached_property(lambda self: _view("how_it_works").HealthView(self.state))
    compare = cached_property(lambda self: _view("compare").CompareView(self.state))
    takeaway = cached_property(
        lambda self: _view("takeaway").TakeawayView(self.state, self.compare, self._saver)
    )

    def __init__(self, data: Any = DEFAULT, url: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._for_reader = without_paths if is_served() else str
        catalog = data if isinstance(data, Catalog) else Catalog(data)
        self.state = state = State(catalog, url or {})
        self.tour = Tour(state, url or {})
        self.results, self.curves = ResultsView(state), CurvesView(state)
        self.descriptor_map = MapView(state, fixed=True)
        self.space_map = MapView(state, fixed=False)
        top = (self.curves.layout, self.descriptor_map.layout, self.space_map.layout)
        self._overview, self._body = box("columns fills overview", *top), box("stack fills")
        self._nav = Html(css_classes=["tabs"])
        self._status, self._message = text(), Html()
        self._nav.param.watch(lambda event: setattr(state, "tab", event.new), "pressed")
        header = box(
            "row header",
            text("<h1>hashlab</h1>", "brand"),
            self._nav,
            self._status,
            Button("Tour", on_click=lambda _: self.tour.go(1)),
            select(state, "dark", "Theme"),
        )
        self._saver = Saver(css_classes=["unseen"])  # on no tab, as one may move on while waiting
        notices = box("notices", self.tour.bar, self._message, self._saver)
        (controls := sidebar(state)).insert(0, self.tour.above_sliders)
        body = box("body", self.tour.above_tab, self._body)
        self.layout = lab_root(box("frame", header, notices, controls, body))

        self._loading = Job(self._load, lambda message: setattr(state, "message", message))
        state.param.watch(self._loading.start, ["data", "descriptor"])
        state.param.watch(self._show_tab, ["tab", "workspace"])
        state.param.watch(self._show_frame, ["dark", "message"])
        state.param.watch(self._clear_message, [*MODEL_INPUTS, "item", "tab"])
        self._show_tab()
        self._show_frame()
        if is_served():
            pn.state.onload(self._loading.start)
        else:
            self._loading.finish()

    def close(self, *_: object) -> None:
        """Stop all work for this page, and let go of its data and its upload."""
        self._loading.cancel()
        for part in vars(self).values():
            if isinstance(part, View):
                part.close()
        with param.discard_events(self.state):
            self.state.param.update(workspace=None, upload=None)

    async def _load(self, request: Request) -> None:
        state = self.state
        state.param.update(workspace=None, message="")
        self._status.html = f"Loading {escape(state.data)}, {escape(state.descriptor)}…"
        try:
            workspace = await request.now(state.catalog.workspace, state.data, state.descriptor)
        finally:
            self._status.html = self._status.html if request.stale else ""
        upload, message = None, ""
        if state.upload:  # a picture outlives its descriptor
            from ..compute.queries import picture_query

            try:
                upload = await request.now(picture_query, workspace, state.upload.picture)
            except ValueError as error:
                message = str(error)
        state.enter(workspace, upload)
        state.message = message

    def _clear_message(self, *_: object) -> None:
        if self.state.workspace is not None:  # why a load failed stays until the next
            self.state.message = ""

    def _show_tab(self, *_: object) -> None:
        buttons = (
            f'<button data-key="{tab}" aria-current="{current}">{tab}</button>'
            for tab in TABS
            for current in [str(tab == self.state.tab).lower()]
        )
        self._nav.html = f"<nav>{''.join(buttons)}</nav>"
        if self.state.tab not in _LATER_TABS:
            layouts = [self._overview, self.results.layout]
        elif self.state.workspace is None:
            layouts = [text('<p class="waiting">This tab waits for the data.</p>')]
        else:
            names = _LATER_TABS[self.state.tab]
            for name in [name for name in names if name not in vars(self)]:
                getattr(self, name).update()
            layouts = [getattr(self, name).layout for name in names]
        if layouts != self._body.objects:
            self._body.objects = layouts

    def _show_frame(self, *_: object) -> None:
        self.layout.css_classes = ["lab", *_THEMES[self.state.dark]]
        message = escape(self._for_reader(self.state.message))
        self._message.html = f'<div class="notice message" role="alert">{message}</div>'

    def __panel__(self) -> Any:
        for view in (self.results, self.descriptor_map, self.space_map, self.curves):
            view.job.finish()
        return self.layout
