"""One self-contained HTML page of sections."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import plotly.io
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from .pictures import templates
from .tables import readable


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
