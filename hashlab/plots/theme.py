"""Colours, names and the common layout."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import update_wrapper
from html import escape
from typing import Any

import plotly.graph_objects as go

Spec = dict[str, Any]

# Okabe and Ito's and Paul Tol's palettes for colour-blind readers, less what fails on dark pages.
BLUE, ORANGE, GREEN, PINK, RED, SKY, GREY = (
    "#0077BB", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#888888",
)  # fmt: skip
CLASS_COLORS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, "#7766DD", "#AAAA00", "#AA3377", "#99A3AD")
# Plotly's names for some symbols, with outlines of about unit radius for where we draw them.
SYMBOL_PATHS = {
    "circle": "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    "square": "M-.9-.9h1.8v1.8h-1.8z",
    "diamond": "M0-1.25 1.25 0 0 1.25-1.25 0z",
    "triangle-up": "M0-1.2 1.2 .9H-1.2z",
    "triangle-down": "M0 1.2 1.2-.9H-1.2z",
    "hourglass": "M-1-1H1L-1 1H1z",
    "cross": "M-.4-1.2h.8v.8h.8v.8h-.8v.8h-.8v-.8h-.8v-.8h.8z",
    "x": "M0-.55l.55-.55.55.55-.55.55.55.55-.55.55-.55-.55-.55.55-.55-.55.55-.55-.55-.55.55-.55z",
    "triangle-left": "M-1.2 0 .9-1.2V1.2z",
    "triangle-right": "M1.2 0-.9-1.2V1.2z",
    "star": "M0-1.3.33-.45 1.24-.4.53.17.76 1.05 0 .56-.76 1.05-.53.17-1.24-.4-.33-.45z",
}
_SYMBOLS = tuple(SYMBOL_PATHS)[:8]  # the methods' own; the star is the query's
_N_COLORS = len(CLASS_COLORS) - 1  # the last, grey, is for exact search
# A figure with more series than this has its legend at the side.
CROWDED = 6
_MORE_COLORS = ("#332288", "#8C510A", "#117733", "#EE3377", "#222222", "#00C2C7", "#B2182B")
_MORE_SYMBOLS = (
    "triangle-left", "triangle-right", "pentagon", "bowtie", "star", "diamond-wide", "triangle-ne",
    "diamond-tall",
)  # fmt: skip

TITLES = {
    "code_recall": "Recall@10, codes alone",
    "reranked_recall": "Recall@10, re-ranked",
    "disk_mb": "MB on disk",
    "disk_mb_with_features": "MB with features",
    "n_bits": "Code length (bits)",
    "n_base": "Base size m",
    "n_neighbors": "Neighbours k",
    "n_gaussians": "Gaussians N",
    "alpha": "Power \N{GREEK SMALL LETTER ALPHA}",
    "map": "mAP",
    "map_by_class": "mAP, mean of the classes",
    "map_at_k": "mAP@k",
    "precision_at_k": "Precision@k",
    "radius_precision": "Radius-2 precision",
    "radius_recall": "Radius-2 recall",
    "radius_f1": "Radius-2 F1",
    "empty_lookups": "Empty lookups",
    "neighbor_recall": "Neighbour recall",
    "n_distinct": "Distinct codes",
    "fit_seconds": "Fit (s)",
    "encode_seconds": "Encode (s)",
    "bytes": "Bytes an item",
}


def _style(method: str) -> tuple[int, int]:
    """Number a method's colour and symbol. Both cycle, so the first 72 pairs are all different."""
    from ..methods.registry import METHODS  # a page is shown before the methods have loaded

    if method == "Exact search":
        return _N_COLORS, 1
    if method not in METHODS:  # it never gets the colours of the usual three baselines
        return divmod(24 + zlib.crc32(method.encode()) % 48, len(_SYMBOLS))
    place = list(METHODS).index(method)
    return place % _N_COLORS, place % len(_SYMBOLS)


def color_of(method: str) -> str:
    """Return the colour in which a method is drawn.

    Parameters
    ----------
    method : str
        The method's name as a table shows it, such as "ITQ".

    Returns
    -------
    color : str
        As "#RRGGBB". A figure takes another if an earlier method in it has the same.
    """
    return CLASS_COLORS[_style(method)[0]]


def marker_of(method: str) -> Spec:
    """Return a method's Plotly marker."""
    return {"color": color_of(method), "symbol": _SYMBOLS[_style(method)[1]], "size": 8}


def markers_of(methods: Iterable[str]) -> dict[str, Spec]:
    """Return markers that differ in both colour and symbol, for up to 16 methods shown together.

    Each keeps its own unless an earlier one has it, so a method added at the end changes no other.
    """
    spare = {
        "color": [RED, SKY, *reversed(CLASS_COLORS[:_N_COLORS]), *_MORE_COLORS],
        "symbol": [*reversed(_SYMBOLS), *_MORE_SYMBOLS],
    }
    markers: dict[str, Spec] = {}
    for method in dict.fromkeys(methods):
        marker = marker_of(method)
        for part, values in spare.items():
            taken = {other[part] for other in markers.values()}
            marker[part] = next(
                (v for v in [marker[part], *values] if v not in taken), marker[part]
            )
        markers[method] = marker
    return markers


def outline_of(marker: Mapping[str, Any]) -> str:
    """Return a marker's symbol as an SVG path."""
    return SYMBOL_PATHS.get(marker["symbol"], SYMBOL_PATHS["circle"])


def as_text(value: Any) -> str:
    """Keep users' text from being read as Plotly's markup."""
    return escape(str(value), quote=False).replace("%{", "%\u200b{")


def axis(title: str = "", **more: Any) -> Spec:
    """Return an axis, titled by a column's name or by any text."""
    line = "rgba(128,128,128,0.18)"
    text = {"text": TITLES.get(title, title), "standoff": 6, "font": {"size": 13}}
    return {"title": text, "gridcolor": line, "zeroline": False, "automargin": True} | more


def layout(x: Spec, y: Spec, **more: Any) -> Spec:
    """Return the layout that all figures start from."""
    return {
        "template": {},
        "font": {"family": "system-ui, sans-serif", "size": 13},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0},
        "hovermode": "closest",
        "xaxis": x,
        "yaxis": y,
    } | more


class figure[**Arguments]:
    """Turn a function that builds a plain dict into one that returns a Figure.

    The dict stays available as ``.spec``: live views use it, as validating costs many milliseconds.
    """

    def __init__(self, build: Callable[Arguments, Spec]) -> None:
        self.spec = build
        update_wrapper(self, build)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> go.Figure:
        return go.Figure(_standalone(self.spec(*args, **kwargs)))


def _standalone(spec: Spec) -> Spec:
    """Give a figure the size, legend and background for use outside the dashboard."""
    in_legend = len(spec["data"]) if spec["layout"].get("showlegend") else 0
    spec["layout"] = {"height": max(400, 60 + 24 * min(in_legend, 40))} | spec["layout"]
    if in_legend > CROWDED:
        spec["layout"]["legend"] = {"x": 1.01, "y": 1, "font": {"size": 12}}
    spec["layout"] |= {"paper_bgcolor": "white", "plot_bgcolor": "white"}
    return spec


def to_json(spec: Spec) -> str:
    """Return a figure as JSON, for a browser."""
    from plotly.io.json import to_json_plotly  # slow to import

    return to_json_plotly(spec)
