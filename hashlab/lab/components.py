"""Small building blocks of the page. Each works by keyboard and loads nothing from another host."""

import json
from pathlib import Path
from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent
from plotly.io.json import to_json_plotly

_ASSETS = Path(__file__).with_name("assets")
STYLE = (_ASSETS / "lab.css").read_text()
MAX_UPLOAD_BYTES = 10_000_000


class Html(JSComponent):
    """HTML that the server has escaped. Pressing an element with ``data-key`` sets `pressed`."""

    html = param.String("")
    busy = param.Boolean(False)
    pressed = param.String("")

    _esm = (_ASSETS / "html.js").read_text()
    _stylesheets: ClassVar = [STYLE]

    def _handle_msg(self, data: Any) -> None:
        with param.discard_events(self):
            self.pressed = ""
        self.pressed = str(data)


class Slider(JSComponent):
    """A slider over a short list of values, which reports on release."""

    label = param.String()
    help = param.String()
    unused = param.Boolean(False)
    options = param.List()
    value = param.Number(0)

    _esm = (_ASSETS / "slider.js").read_text()
    _stylesheets: ClassVar = [STYLE]


class Upload(JSComponent):
    """A button for one picture. It checks the size first, as a large one would cut the line."""

    max_bytes = param.Integer(MAX_UPLOAD_BYTES)

    _esm = (_ASSETS / "upload.js").read_text()
    _stylesheets: ClassVar = [STYLE]


class Figure(JSComponent):
    """A Plotly figure that fills its place. If `pickable`, it reports points of its first trace.

    Panel's own pane draws every figure again whenever anything on the page changes.
    """

    drawing = param.String("")
    tip = param.String("")
    pickable = param.Boolean(False)

    _esm = (_ASSETS / "figure.js").read_text()
    _stylesheets: ClassVar = [STYLE]

    def __init__(self, **params: Any) -> None:
        super().__init__(sizing_mode="stretch_both", margin=0, min_height=120, **params)

    def draw(self, spec: dict[str, Any]) -> None:
        """Draw a figure, given as a plain dict."""
        self.drawing = to_json_plotly(spec)

    def spec(self) -> dict[str, Any] | None:
        """Return what is drawn."""
        return json.loads(self.drawing or "null")


def text(html: str = "", css_class: str = "note", **layout: Any) -> Html:
    """Return a line or paragraph of trusted HTML."""
    return Html(
        html=html, css_classes=[css_class], **{"sizing_mode": "stretch_width", "margin": 0} | layout
    )


def label(html: str) -> Html:
    """Return a heading that is only as wide as its text."""
    return text(html, "heading", sizing_mode=None)


def styled(widget: type, *args: Any, **options: Any) -> Any:
    """Build a Panel widget in the page's style; given a parameter, it is tied to it."""
    options = {"stylesheets": [STYLE], "margin": 0} | options
    return widget.from_param(*args, **options) if args else widget(**options)  # type: ignore[attr-defined]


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
