"""The scripts and the style that the dashboard and the notebook widget both draw with."""

import json
from pathlib import Path
from typing import Any

from ..plots.theme import SYMBOL_PATHS

_ASSETS = Path(__file__).with_name("assets")
STYLE = (_ASSETS / "lab.css").read_text("utf-8")
SYMBOLS = f"const SYMBOLS = {json.dumps(SYMBOL_PATHS)}\n"


def script(*names: str) -> str:
    """Join some of the page's scripts into one module."""
    return "\n".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in names)


def drawing_of(spec: dict[str, Any]) -> str:
    """Return a figure as JSON."""
    from plotly.io.json import to_json_plotly

    return to_json_plotly(spec)
