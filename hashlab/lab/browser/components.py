"""Small building blocks of the page. Each works by keyboard and loads nothing from another host."""

from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent
from panel.io.resources import DIST_DIR, LOCAL_DIST

from ...plots.theme import to_json
from .scripts import FIGURE, HTML, MAP, STYLE, script

MAX_UPLOAD_BYTES = 10_000_000


def is_served() -> bool:
    """Tell whether a server is building a page for a visitor, as opposed to a notebook's cell."""
    return pn.state.curdoc is not None and pn.state.curdoc.session_context is not None


class Component(JSComponent):
    """A piece of the page in its own style. While `busy`, what it shows is out of date."""

    busy = param.Boolean(False)

    _stylesheets: ClassVar = [STYLE]
    _debounce: ClassVar = 0  # Panel waits 50 ms for more changes; ours report only on release
    __abstract = True

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"margin": 0} | params)


class Html(Component):
    """HTML that the server has escaped. Pressing an element with ``data-key`` sets `pressed`."""

    html = param.String("")
    pressed = param.String("")

    _esm = HTML

    def _handle_msg(self, data: Any) -> None:
        with param.discard_events(self):
            self.pressed = ""
        self.pressed = str(data)


class Drawing(Component):
    """A figure that fills its place. `drawing` is a Plotly figure as JSON."""

    drawing = param.String("")

    __abstract = True

    def __init__(self, **params: Any) -> None:
        super().__init__(sizing_mode="stretch_both", min_height=120, **params)

    def draw(self, spec: dict[str, Any]) -> None:
        """Draw a figure, given as a plain dict."""
        self.param.update(drawing=to_json(spec), busy=False)


class Figure(Drawing):
    """Any figure, drawn by Plotly. A click sends the x of the nearest point."""

    library = param.String("", doc="Plotly's address; in a notebook, pn.extension brings it.")

    _esm = FIGURE

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        if is_served():
            path = next(DIST_DIR.glob("bundled/plotlyplot/plotly-*.min.js"))
            self.library = LOCAL_DIST + path.relative_to(DIST_DIR).as_posix()


class MapFigure(Drawing):
    """A `plots.scatter_map` figure on a canvas of our own, where points glide to new places.

    If the points have ``customdata``, pointing at one sends that, and `tip` is shown beside it.
    """

    tip = param.String("")

    _esm = MAP


class Line(Component):
    """Keeps the address at `search`, and covers the page if the server goes away."""

    search = param.String("")

    _esm = script("line")


class Slider(Component):
    """A slider over a short list of values, which reports on release unless it is `live`.

    Bokeh's sliders give a screen reader neither their name nor their value.
    """

    label = param.String()
    help = param.String()
    unused = param.Boolean(False)
    live = param.Boolean(False)
    options = param.List()
    value = param.Number(0)

    _esm = script("slider")


class Upload(Component):
    """A button for one picture. It checks the size first, as a large one would cut the line."""

    max_bytes = param.Integer(MAX_UPLOAD_BYTES)
    disabled = param.Boolean(True)

    _esm = script("upload")


def text(html: str = "", css_class: str = "note", **layout: Any) -> Html:
    """Return a line or paragraph of trusted HTML."""
    return Html(html=html, css_classes=[css_class], **{"sizing_mode": "stretch_width"} | layout)


def label(html: str) -> Html:
    """Return a heading that is only as wide as its text."""
    return text(html, "heading", sizing_mode=None)


def button(label: str, kind: type = pn.widgets.Button, **options: Any) -> Any:
    """Return one of Panel's buttons in the page's style."""
    return kind(label=label, stylesheets=[STYLE], margin=0, **options)


def menu(label: str, options: Any = (), inline: bool = True, **layout: Any) -> pn.widgets.Select:
    """Return one of Panel's menus in the page's style, beside its label or under it."""
    look = {"stylesheets": [STYLE], "css_classes": ["menu", *["inline"] * inline], "margin": 0}
    return pn.widgets.Select(label=label, options=options or [], **look | {"width": None} | layout)


def offer(menu: pn.widgets.Select, options: list[str]) -> None:
    """Replace a menu's options, keeping the choice if it is among them."""
    menu.param.update(options=options, value=menu.value if menu.value in options else options[0])


def row(*items: Any, **layout: Any) -> pn.Row:
    """Lay items out side by side."""
    for item in items:
        item.align = ("start", "center")
    options = {"sizing_mode": "stretch_width", "styles": {"gap": "10px"}}
    return pn.Row(*items, **options | layout)


def card(*items: Any, **layout: Any) -> pn.Column:
    """Put items on a panel with a border."""
    options = {"sizing_mode": "stretch_both", "css_classes": ["card"], "stylesheets": [STYLE]}
    return pn.Column(*items, **options | layout)
