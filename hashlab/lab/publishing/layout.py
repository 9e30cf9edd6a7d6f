"""A published page's layout: Explore's own views and controls, less those that need Python."""

from typing import Any

from markupsafe import Markup, escape

from ...experiments.references import EXACT
from ...methods.registry import METHODS
from ..browser.components import box, text
from ..compute.catalog import Catalog
from ..compute.settings import SLIDERS, SPACES
from ..views.controls import primer, select, slider
from ..views.explore import CurvesView, MapView
from ..views.results import ResultsView
from ..views.state import State
from ..views.view import lab_root

# Gemb's space has a map for each N. The others would need one for every stop of three sliders.
SPACE = SPACES[0]
# A reader of the file has no tab "How it works".
_INTRODUCTIONS = {
    "IMH-tSNE": "Inductive manifold hashing lays out m base points with t-SNE, and places each "
    "item among the k that are nearest to it.",
    "Gemb + ITQ": "Gaussian mixture embedding describes each item by how much each of N Gaussians "
    "claims it. ITQ then makes the bits.",
    "ITQ": "Iterative quantisation cuts the space with planes, and turns them until they pass "
    "between the items.",
    "LSH": "Locality-sensitive hashing cuts the space with random planes.",
}


class Explore:
    """The views, drawn once so that their notes are in place. `count` and `credit` are shown."""

    def __init__(self, catalog: Catalog, start: dict[str, str], count: str, credit: str) -> None:
        self._catalog, self._start = catalog, start
        self.state = state = self._fresh_state()
        results, curves = self._drawn(ResultsView), self._drawn(CurvesView)
        results.draw.visible = results.upload.visible = False  # a new picture needs the models
        maps = [self._drawn(MapView, fixed=fixed) for fixed in (True, False)]
        self.mapped_items = maps[0].figure.items
        # The page looks these up by itself.
        results.strips.html = curves.figure.drawing = ""
        for view in maps:
            view.figure.param.update(drawing="", items="")

        dials = [slider(state, name) for name in SLIDERS]
        for dial in dials:
            dial.live = True
        header = box(
            "row header",
            text("<h1>hashlab</h1>", "brand"),
            text(f"Learning to hash, on {escape(catalog.first)}: {count}.", "lead about"),
            select(state, "dark", "Theme"),
        )
        introduction = text(_introduction(state.methods, credit), "note introduction")
        sidebar = box("card sidebar", *dials, primer(), introduction)
        overview = box("columns fills overview", curves.layout, *(view.layout for view in maps))
        body = box("body", box("stack fills", overview, results.layout))
        self.layout = lab_root(box("frame", header, sidebar, body))

    def _fresh_state(self) -> State:
        state = State(self._catalog, self._start)
        state.param.space.objects = [SPACE]
        state.enter(self._catalog.workspace(), None)
        return state

    def _drawn(self, kind: Any, **options: Any) -> Any:
        view = kind(self._fresh_state(), **options)  # a shared state would set the others going
        view.job.finish()
        if view.state.message:
            raise ValueError(view.state.message)
        return view


def _introduction(methods: list[str], credit: str) -> str:
    known = {name: method.summary for name, method in METHODS.items()} | _INTRODUCTIONS
    told = {name: known.get(name, "") for name in methods}
    told |= {EXACT: "It compares the items' whole vectors, with no codes."}
    told |= {"Pictures": f"{credit}."} if credit else {}
    lines = "".join(Markup("<p><b>{}.</b> {}</p>").format(*entry) for entry in told.items())
    return f"<details><summary>The methods and the data</summary>{lines}</details>"
