"""Two-dimensional maps of items."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .theme import CLASS_COLORS, GREY, Spec, as_text, axis, figure, layout, markers_of

_MOST_NAMES = 15


@figure
def scatter_map(
    points: np.ndarray,
    labels: Any = None,
    *,
    marks: Mapping[str, np.ndarray] | None = None,
    query: np.ndarray | None = None,
    base: np.ndarray | None = None,
    title: str = "",
) -> Spec:
    """Draw items as points, coloured by class, with the 15 largest classes' names on them.

    Parameters
    ----------
    points : array of shape (n, 2)
        The items' places, such as the ``points`` from `project_2d`.
    labels : array of shape (n,) or (n, n_classes), optional
        The items' classes. Without them, all points are grey.
    marks : dict of arrays of shape (m, 2), optional
        For each method's name, some places to mark in its colour and symbol, such as its results.
    query : array of shape (2,), optional
        A place to mark with a star.
    base : array of shape (m, 2), optional
        Base points, drawn as crosses.
    title : str, optional
        The text above the map.

    Returns
    -------
    figure : plotly Figure
        Its first trace holds the points, in their order.
    """

    def trace(places: np.ndarray, marker: Spec, name: str, role: str) -> Spec:
        x, y = np.array(np.reshape(places, (-1, 2)).T, np.float32, order="C")
        more = {"name": as_text(name), "meta": role, "hoverinfo": "skip", "marker": marker}
        return {"type": "scatter", "mode": "markers", "x": x, "y": y} | more

    dots: Spec = {"size": 5, "opacity": 0.75, "color": GREY}
    names = []
    if labels is not None:
        if np.ndim(labels) == 2:  # each set of labels is drawn as a class
            labels = [", ".join(map(str, np.flatnonzero(row))) or "none" for row in labels]
        classes, numbers = np.unique(np.asarray(labels), return_inverse=True)
        colors, last = CLASS_COLORS, len(CLASS_COLORS) - 1
        scale = [[i / last, color] for i, color in enumerate(colors)]
        dots |= {"color": (numbers % (last + 1)).astype(np.uint8), "colorscale": scale}
        dots |= {"cmin": 0, "cmax": last}
        largest = np.sort(np.argsort(-np.bincount(numbers), kind="stable")[:_MOST_NAMES])
        for i, name in zip(largest, classes[largest], strict=True):
            x, y = _densest(points[numbers == i])
            look: Spec = {"bgcolor": "rgba(255,255,255,0.8)", "font": {"color": "#222", "size": 12}}
            look |= {"bordercolor": colors[i % (last + 1)], "showarrow": False}
            names.append({"x": x, "y": y, "text": f"<b>{as_text(name)}</b>"} | look)
    traces = [trace(points, dots, "Items", "items") | {"hoverinfo": "none"}]
    if base is not None:
        cross = {"symbol": "x-thin", "size": 8, "line": {"width": 1.8, "color": "#222"}}
        traces.append(trace(base, cross, "Base points", "base"))
    marks = marks or {}
    for method, marker in markers_of(marks).items():
        ring = marker | {"size": 9, "line": {"width": 1.5, "color": "#222"}}
        traces.append(trace(marks[method], ring, method, "marks"))
    if query is not None:
        star = {
            "symbol": "star",
            "size": 19,
            "color": "white",
            "line": {"width": 2, "color": "#111"},
        }
        traces.append(trace(query, star, "Query", "query"))
    across, up = axis(visible=False), axis(visible=False, scaleanchor="x")
    page = layout(across, up, showlegend=False, annotations=names)
    page["margin"] = dict.fromkeys("lrb", 0) | {"t": 30 if title else 0}
    page["title"] = {"text": as_text(title), "font": {"size": 14}}
    return {"data": traces, "layout": page}


def _densest(points: np.ndarray) -> list[float]:
    """Return a point in the largest clump; the mean of a split class could lie in another."""
    points = points[:300]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return points[np.quantile(distances, 0.4, axis=1).argmin()].tolist()
