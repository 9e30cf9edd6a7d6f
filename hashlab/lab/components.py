"""Small building blocks of the page. Each works by keyboard and loads nothing from another host."""

from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent

from .bundle import STYLE, script

MAX_UPLOAD_BYTES = 10_000_000


def is_served() -> bool:
    """Tell whether a server is building a page for a visitor, as opposed to a notebook's cell."""
    return pn.state.curdoc is not None and pn.state.curdoc.session_context is not None


class Component(JSComponent):
    """A piece of the page in its own style."""

    _stylesheets: ClassVar = [STYLE]
    _debounce: ClassVar = 0  # Panel waits 50 ms for more changes; ours report only on release
    __abstract = True

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"margin": 0} | params)


class Pane(Component):
    """A component that shows something computed. While `busy`, that is out of date, and dimmed."""

    busy = param.Boolean(False)

    __abstract = True


class Html(Pane):
    """HTML that the server has escaped. Pressing an element with ``data-key`` sets `pressed`."""

    html = param.String("")
    pressed = param.String("")

    _esm = script("dim", "html")

    def _handle_msg(self, data: Any) -> None:
        with param.discard_events(self):
            self.pressed = ""
        self.pressed = str(data)


class Line(Component):
    """Keeps the address at `search`, and covers the page if the server goes away."""

    search = param.String("")

    _esm = script("line")


class Slider(Component):
    """A slider over a short list of values, which reports on release."""

    label = param.String()
    help = param.String()
    unused = param.Boolean(False)
    options = param.List()
    value = param.Number(0)

    _esm = script("slider")


class Select(Component):
    """A menu. With `help` it stands under its label, and else beside it.

    Bokeh's menus and checkboxes give screen readers no name.
    """

    label = param.String()
    help = param.String()
    options = param.List()
    titles = param.Dict({}, doc="The text for those options that should not show as they are.")
    value = param.Parameter()

    _esm = script("select")

    def offer(self, options: list[Any]) -> None:
        """Replace the options, keeping the choice if it is among them."""
        self.param.update(
            options=options, value=self.value if self.value in options else options[0]
        )


class Checkbox(Component):
    """A box to tick."""

    label = param.String()
    value = param.Boolean(False)

    _esm = script("checkbox")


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
