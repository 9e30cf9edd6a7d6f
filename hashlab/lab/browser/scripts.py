"""The scripts and the style that the dashboard, the widget and a published page draw with."""

import json
from collections.abc import Mapping
from pathlib import Path

from ...plots.theme import SYMBOL_PATHS


def script(*names: str) -> str:
    """Join some of the scripts in this folder into one module."""
    return "\n".join(Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in names)


def renderers(modules: Mapping[str, str]) -> str:
    """Return a JavaScript object with the ``render`` of each module, in a scope of its own."""
    scoped = (
        f"{name}: (() => {{ {module.replace('export function', 'return function')} }})()"
        for name, module in modules.items()
    )
    return f"{{ {', '.join(scoped)} }}"


STYLE = "\n".join(
    Path(__file__).with_name(f"{name}.css").read_text("utf-8")
    for name in ("theme", "layout", "controls", "figures")
)
HTML, FIGURE = script("common", "html"), script("common", "figure")
MAP = (
    f"const SYMBOLS = {json.dumps(SYMBOL_PATHS)}\n{script('common', 'pictures', 'scatter', 'map')}"
)
