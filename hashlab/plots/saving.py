"""Figures as files for a paper or a slide."""

import textwrap
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from .._runtime.checks import check_choice
from .._runtime.extras import require
from .._runtime.outputs import check_ours, writing

_LINE_HEIGHT = 13


def save(
    figure: go.Figure, path: str | Path, *, width: int = 760, height: int | None = None,
    protocol: bool = True,
) -> Path:  # fmt: skip
    """Write a figure as PDF, SVG or PNG. It needs the ``figures`` extra, and Chrome or Chromium.

    Parameters
    ----------
    figure : plotly Figure
        The figure to write. It is not changed.
    path : str or Path
        The file, whose ending gives the format. An existing file is replaced only if hashlab wrote
        it.
    width : int, default 760
        In pixels, at 96 to the inch. A smaller size makes the lettering larger in proportion.
    height : int, optional
        In pixels; by default the figure's own. It grows to hold the legend and the protocol.
    protocol : bool, default True
        Print below the plot how the scores were measured. Pass False if your caption says that.

    Returns
    -------
    path : Path
        The file that was written.
    """
    path = Path(path).expanduser()
    check_choice("The file's ending", ending := path.suffix.lower(), [".pdf", ".svg", ".png"])
    check_ours(path)  # before the browser starts
    require("figures", "Saving a figure")
    import kaleido

    figure = go.Figure(figure)
    page, height = figure.layout, height or figure.layout.height or 400
    if (page.legend.x or 0) > 1:  # a legend at the side would scroll, which paper cannot
        height = max(height, 70 + 20 * len(figure.data))
    hovered = [note.hovertext for note in page.annotations if note.name == "protocol"]
    page.annotations = [note for note in page.annotations if note.name != "protocol"]
    if hovered and protocol:
        texts = [text.replace("<br>", "; ") for text in hovered[0].split("<br><br>")]
        lines = [line for text in texts for line in textwrap.wrap(f"{text}.", width * 2 // 11)]
        room = _LINE_HEIGHT * len(lines) + 12
        page.title = {
            "text": "<br>".join(lines), "font": {"size": 10, "color": "#555"}, "x": 0.015,
            "xanchor": "left", "y": (room - 16) / (height + room), "yanchor": "top",
        }  # fmt: skip
        page.margin.b, height = room + 52, height + room
    page.font.family = "Helvetica, Arial, sans-serif"  # which other programs know
    options: dict[str, Any] = {"format": ending[1:], "width": width, "height": height}
    options["scale"] = 2 if ending == ".png" else 1
    # Plotly's write_image would fetch MathJax from another host.
    content = kaleido.calc_fig_sync(figure, opts=options, kopts={"mathjax": False})
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path) as file:
        file.write(content)
    return path
