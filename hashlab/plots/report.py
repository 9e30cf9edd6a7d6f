"""Tables of results for reading, and one self-contained HTML page of sections."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import plotly.io
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from .pictures import templates
from .theme import TITLES

_HIDDEN = ("precision_curve", "recall_curve", "by_query", "protocol", "n_seeds", "supervised", "k")
_FORMATS = {"n_distinct": ",.0f", "bytes": ",.0f", "fit_seconds": ".2f", "encode_seconds": ".3f"}
_FORMATS |= {"disk_mb": ",.2f", "disk_mb_with_features": ",.2f"}


def readable(table: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
    """Return a table from `sweep` as text, with titled columns and "mean ± deviation"."""
    shown = {}
    for name in columns or table.columns:
        is_hidden = name in _HIDDEN or name.endswith("_std")
        if is_hidden or name not in table or table[name].isna().all():
            continue
        is_setting = name.startswith("n_") or name == "alpha"  # floats once a row lacks one
        spec = _FORMATS.get(
            name, "" if table[name].dtype != float else "g" if is_setting else ".3f"
        )
        cells = ["" if pd.isna(value) else format(value, spec) for value in table[name]]
        if f"{name}_std" in table and name not in _FORMATS:
            spreads = ["" if pd.isna(std) else f" ± {std:.3f}" for std in table[f"{name}_std"]]
            cells = [cell + spread for cell, spread in zip(cells, spreads, strict=True)]
        title = {"n_bits": "Bits"}.get(name) or TITLES.get(
            name, name.replace("_", " ").capitalize()
        )
        shown[title] = cells
    return pd.DataFrame(shown)


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table's numbers with the digits that `readable` shows."""
    floats = table.select_dtypes(float)
    specs = {name: _FORMATS.get(name.removesuffix("_std"), ".3f").lstrip(",") for name in floats}
    digits = {
        n: floats[n].map(f"{{:{spec}}}".format, na_action="ignore") for n, spec in specs.items()
    }
    return table.assign(**digits)


@dataclass
class Section:
    """A title, a paragraph, figures by caption, blocks of HTML, and the table behind them."""

    title: str
    text: str = ""
    figures: dict[str, Any] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    html: Sequence[Markup] = ()

    @property
    def protocols(self) -> list[str]:
        """The different protocols in the table."""
        known = self.table is not None and "protocol" in self.table
        return list(self.table["protocol"].dropna().unique()) if known else []  # type: ignore[index]


def render_report(title: str, summary: str, sections: Sequence[Section]) -> str:
    """Return a page that needs no other file and no network."""

    def draw(figure: Any) -> Markup:
        options = {"full_html": False, "include_plotlyjs": False, "default_height": "400px"}
        return Markup(plotly.io.to_html(figure, {"displaylogo": False}, auto_play=False, **options))

    return templates.get_template("report.html").render(
        title=title,
        summary=summary,
        sections=sections,
        plotly=Markup(get_plotlyjs()) if any(section.figures for section in sections) else "",
        draw=draw,
        tabulate=lambda table: Markup(readable(table).to_html(index=False, border=0)),
    )
