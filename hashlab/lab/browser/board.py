"""The dashboard's results, curves and map as one notebook widget."""

import json

import anywidget
from plotly.offline import get_plotlyjs
from traitlets import Bool, List, Unicode

from .scripts import FIGURE, HTML, MAP, STYLE, renderers, script

_PARTS = renderers({"results": HTML, "curves": FIGURE, "map": MAP})
# Plotly is packed for several module systems, and takes the global scope where it finds none.
_PLOTLY = f"if (!window.Plotly) ((module, define) => {{ {get_plotlyjs()}\n }})()"


class Board(anywidget.AnyWidget):
    """All that is shown is state, never a change to it, so any view of it is whole at any time.

    `results` is HTML, and `curves` and `map` are figures as JSON. `stale` names those of the three
    that are out of date.
    """

    _esm = f"const STYLE = {json.dumps(STYLE)}, PARTS = {_PARTS};\n{script('board')}"
    # anywidget drops a module that takes two seconds to load, as Plotly can on a busy machine.
    _plotly = Unicode(_PLOTLY).tag(sync=True)

    results = Unicode('<p class="waiting">Fitting…</p>').tag(sync=True)
    curves = Unicode().tag(sync=True)
    map = Unicode().tag(sync=True)
    stale = List(Unicode()).tag(sync=True)
    items = Unicode().tag(sync=True)
    pictures = Bool(False).tag(sync=True)
    curves_note = Unicode("Computing the curves…").tag(sync=True)
    map_note = Unicode("Drawing the map…").tag(sync=True)
    protocol = Unicode().tag(sync=True)
    message = Unicode().tag(sync=True)

    def show(self, part: str, content: str, note: str | None = None) -> None:
        """Put new content into a part, in one message."""
        with self.hold_sync():
            self.set_trait(part, content)
            self.stale = [name for name in self.stale if name != part]
            if note is not None:
                self.set_trait(f"{part}_note", note)
