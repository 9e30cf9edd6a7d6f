"""Figures on the page. Each takes a Plotly figure as a plain dict, and fills its place.

Plotly's script takes a browser over a second to start, and a tenth of one to draw a map. So the
first screen draws its own curves and maps, and Plotly is fetched when another figure is shown.
"""

import json
from typing import Any

import param
from panel.io.resources import DIST_DIR, LOCAL_DIST

from ..plots.theme import axis, layout
from .bundle import SYMBOLS, drawing_of, script
from .components import Pane, is_served

BLANK = {"data": [], "layout": layout(axis(visible=False), axis(visible=False))}


class Drawing(Pane):
    """What the kinds of figure share."""

    drawing = param.String("")

    __abstract = True

    def __init__(self, **params: Any) -> None:
        super().__init__(sizing_mode="stretch_both", min_height=120, **params)

    def draw(self, spec: dict[str, Any]) -> None:
        """Draw a figure, given as a plain dict."""
        self.drawing = drawing_of(spec)

    def spec(self) -> dict[str, Any] | None:
        """Return what is drawn."""
        return json.loads(self.drawing or "null")


class Figure(Drawing):
    """Any figure, drawn by Plotly. Panel's own pane redraws on every change to the page."""

    library = param.String("", doc="Plotly's address; in a notebook, pn.extension brings it.")
    legend = param.Boolean(True)

    _esm = script("dim", "figure")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        if is_served():
            path = next(DIST_DIR.glob("bundled/plotlyplot/plotly-*.min.js"))
            self.library = LOCAL_DIST + path.relative_to(DIST_DIR).as_posix()


class CurveFigure(Drawing):
    """A `plots.curves` figure. Clicking it sends the nearest value of x."""

    _esm = SYMBOLS + script("dim", "shapes", "curves")


class MapFigure(Drawing):
    """A `plots.scatter_map` figure, whose points glide to new places.

    If the points have ``customdata``, pointing at one sends that, and `tip` is shown beside it.
    """

    tip = param.String("")

    _esm = SYMBOLS + script("dim", "shapes", "scatter", "map")


class ReplayFigure(Drawing):
    """A `plots.scatter_map` figure with ``frames``, which can be played or stepped through."""

    _esm = SYMBOLS + script("dim", "shapes", "scatter", "replay")
