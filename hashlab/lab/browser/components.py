"""Small building blocks of the page. Each works by keyboard and loads nothing from another host."""

import base64
from collections.abc import Callable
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

    def reveal(self) -> None:
        """Scroll the page to this component."""
        self._send_msg("reveal")

    def _handle_msg(self, data: Any) -> None:
        with param.discard_events(self):
            self.pressed = ""
        self.pressed = str(data)


class Button(Html):
    """A button that calls `on_click`. Unless it `repeats`, a double click counts once."""

    label = param.String("")
    disabled = param.Boolean(False)

    def __init__(
        self, label: str, on_click: Callable[[Any], Any], repeats: bool = False, **params: Any
    ) -> None:
        super().__init__(label=label, **params)

        def draw(*_: object) -> None:
            flags = " data-repeats" * repeats + " disabled" * self.disabled
            self.html = f'<button class="plain" data-key="press"{flags}>{self.label}</button>'

        self.param.watch(draw, ["label", "disabled"])
        self.param.watch(on_click, "pressed")
        draw()


class Drawing(Component):
    """A figure that fills its place. `drawing` is a Plotly figure as JSON."""

    drawing = param.String("")

    __abstract = True

    def __init__(self, css_classes: str = "") -> None:
        super().__init__(css_classes=["drawing", *css_classes.split()])

    def draw(self, spec: dict[str, Any]) -> None:
        """Draw a figure, given as a plain dict."""
        self.param.update(drawing=to_json(spec), busy=False)


class Figure(Drawing):
    """Any figure, drawn by Plotly. A click sends the x of the nearest point."""

    library = param.String("", doc="Plotly's address; in a notebook, pn.extension brings it.")

    _esm = FIGURE

    def __init__(self, css_classes: str = "") -> None:
        super().__init__(css_classes)
        if is_served():
            path = next(DIST_DIR.glob("bundled/plotlyplot/plotly-*.min.js"))
            self.library = LOCAL_DIST + path.relative_to(DIST_DIR).as_posix()


class MapFigure(Drawing):
    """A `plots.scatter_map` figure on a canvas of our own, where points glide to new places.

    If the points have ``customdata``, a click on one sends that. `items` is JSON with their names
    and pictures, for previews and, with `pictures`, to draw in place of the points.
    """

    items = param.String("")
    pictures = param.Boolean(False)

    _esm = MAP


class Line(Component):
    """Keeps the address at `search`, and covers the page if the server goes away."""

    search = param.String("")

    _esm = script("line")


class Control(Component):
    """A choice of one `value` among `options`. `setting` names what it is tied to, if anything."""

    label = param.String()
    help = param.String()
    options = param.Parameter([])
    value = param.Parameter()
    setting = param.String()

    __abstract = True


class Slider(Control):
    """A slider over a short list of values, which reports on release unless it is `live`.

    Bokeh's sliders give a screen reader neither their name nor their value.
    """

    unused = param.Boolean(False)
    live = param.Boolean(False)
    value = param.Number(0)

    _esm = script("slider")


class Menu(Control):
    """A choice among `options`, which are values by their titles.

    Bokeh's menu throws an error if its value changes while its tab is being drawn.
    """

    options = param.Dict({})

    _esm = script("menu")

    def offer(self, options: list[str]) -> None:
        """Replace the options, keeping the choice if it is among them."""
        value = self.value if self.value in options else options[0]
        self.param.update(options={option: option for option in options}, value=value)


class Checkbox(Control):
    """A labelled box to tick. Panel's own has no spoken name, and needs Bokeh to be drawn."""

    _esm = script("checkbox")


class Upload(Component):
    """A button for one picture. It checks the size first, as a large one would cut the line."""

    max_bytes = param.Integer(MAX_UPLOAD_BYTES)

    _esm = script("upload")


class Pad(Component):
    """A square to draw on. After each stroke, `picture` is all of it as a PNG in base 64."""

    picture = param.String("")

    _esm = script("pad")


class Saver(Component):
    """Hands files to the browser when they are ready, which may be long after the click."""

    _esm = script("saver")

    def deliver(self, name: str, content: bytes) -> None:
        """Have the browser download a file."""
        self._send_msg({"name": name, "content": base64.b64encode(content).decode()})


def text(html: str = "", css_classes: str = "note") -> Html:
    """Return a line or paragraph of trusted HTML."""
    return Html(html=html, css_classes=css_classes.split())


def box(css_classes: str, *items: Any) -> pn.Column:
    """Group some items. Where they go and how large they are is left to the style sheet."""
    return pn.Column(*items, css_classes=css_classes.split(), stylesheets=[STYLE], margin=0)
