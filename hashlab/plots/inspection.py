"""Figures of what happens inside a method, and of the health of its codes."""

from typing import Any

import numpy as np

from ..metrics.scores import Scores
from .theme import BLUE, GREEN, GREY, ORANGE, PINK, Spec, axis, figure, layout


def _bar(x: Any, y: Any, name: str, color: str, **more: Any) -> Spec:
    points = {"x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    return {"type": "bar", "name": name, "marker": {"color": color}} | points | more


@figure
def cuts(points: np.ndarray, normals: np.ndarray, corners: np.ndarray | None = None) -> Spec:
    """Draw how two bits cut the plane, with each point in the colour of its code.

    Parameters
    ----------
    points : array of shape (n, 2)
        The points in the plane.
    normals : array of shape (2, 2)
        A column for each bit. The bit is 1 where a point's dot product with that column is
        positive.
    corners : array of shape (4, 2), optional
        The four places that the codes stand for, in order around their square, to draw them too.

    Returns
    -------
    figure : plotly Figure
        The points, and each bit's line.
    """

    def trace(places: np.ndarray, **look: Any) -> Spec:
        x, y = np.transpose(places).astype(float).round(4).tolist()
        return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip", "showlegend": False} | look

    codes, reach = (points @ normals > 0) @ [2, 1], 1.05 * float(abs(points).max()) or 1
    traces = []
    for code, color in enumerate((BLUE, ORANGE, GREEN, PINK)):
        look = {"mode": "markers", "marker": {"color": color, "size": 5}, "showlegend": True}
        name = f"{code:02b}: {np.mean(codes == code):.0%}"
        traces.append(trace(points[codes == code], name=name, **look))
    for angle in np.arctan2(normals[0], -normals[1]):
        ends = 4 * reach * np.outer([-1, 1], [np.cos(angle), np.sin(angle)])
        traces.append(trace(ends, mode="lines", line={"color": GREY, "width": 2}))
    if corners is not None:
        ring = {"symbol": "square", "size": 11, "color": "white"}
        ring["line"] = {"color": "#111", "width": 2}
        look = {"mode": "lines+markers", "marker": ring, "line": {"color": GREY, "dash": "dot"}}
        traces.append(trace(corners[[0, 1, 2, 3, 0]], **look))
    square: Spec = {"visible": False, "range": [-reach, reach], "constrain": "domain"}
    page = layout(axis(**square), axis(scaleanchor="x", **square), showlegend=True)
    page["legend"] = {"x": 0, "y": 1, "title": {"text": "Code"}, "itemclick": False}
    return {"data": traces, "layout": page | {"margin": dict.fromkeys("lrtb", 0)}}


@figure
def posteriors(log_posteriors: np.ndarray, alpha: float) -> Spec:
    """Draw one item's posteriors under Gemb's mixture, before and after the power.

    Parameters
    ----------
    log_posteriors : array of shape (n_gaussians,)
        One row of `Gemb.predict_log_proba`.
    alpha : float
        The power to which the posteriors are raised.

    Returns
    -------
    figure : plotly Figure
        Two bars for each Gaussian.
    """
    gaussians = np.arange(1, len(log_posteriors) + 1)
    traces = [
        _bar(gaussians, np.exp(alpha * log_posteriors), f"After the power {alpha:g}", ORANGE),
        _bar(gaussians, np.exp(log_posteriors), "Posteriors", BLUE, width=0.4, legendrank=0),
    ]
    return {"data": traces, "layout": layout(axis("Gaussian"), axis("Value"), barmode="overlay")}


@figure
def posterior_histogram(log_posteriors: np.ndarray, alpha: float) -> Spec:
    """Draw how many items' posteriors under Gemb's mixture spread, before and after the power.

    Parameters
    ----------
    log_posteriors : array of shape (n, n_gaussians)
        From `Gemb.predict_log_proba`.
    alpha : float
        The power to which the posteriors are raised.

    Returns
    -------
    figure : plotly Figure
        Two histograms, with a logarithmic y axis.
    """
    edges, traces = np.linspace(0, 1, 21), []
    stages = ("Posteriors", 1, BLUE), (f"After the power {alpha:g}", alpha, ORANGE)
    for name, power, color in stages:
        counts = np.histogram(np.exp(power * log_posteriors), edges)[0]
        traces.append(_bar(edges[:-1] + 0.025, counts / log_posteriors.size, name, color))
    shares = axis("Share of all values", type="log", dtick=1, tickformat="~%")
    return {"data": traces, "layout": layout(axis("Value"), shares)}


@figure
def bit_balance(bits: np.ndarray) -> Spec:
    """Draw the share of the items in which each bit is 1. Half is best.

    Parameters
    ----------
    bits : array of shape (n, n_bits)
        Unpacked bits of 0 and 1, as from `Hasher.transform`.

    Returns
    -------
    figure : plotly Figure
        A bar for each bit.
    """
    half = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5}
    half["line"] = {"dash": "dot", "color": GREY}
    trace = _bar(np.arange(1, bits.shape[1] + 1), bits.mean(axis=0), "Share of ones", BLUE)
    page = layout(axis("Bit"), axis("Share of ones", range=[0, 1]), shapes=[half])
    return {"data": [trace], "layout": page}


@figure
def bit_correlation(bits: np.ndarray) -> Spec:
    """Draw the correlation between each pair of bits.

    Parameters
    ----------
    bits : array of shape (n, n_bits)
        Unpacked bits of 0 and 1, as from `Hasher.transform`.

    Returns
    -------
    figure : plotly Figure
        A heat map of n_bits by n_bits.
    """
    centred = bits - bits.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    scale = [[0, ORANGE], [0.5, "#F2F2F2"], [1, BLUE]]
    trace = {"type": "heatmap", "z": (centred.T @ centred).round(2).tolist(), "x0": 1, "y0": 1}
    trace |= {"zmin": -1, "zmax": 1, "colorscale": scale, "colorbar": {"thickness": 10}}
    square = {"constrain": "domain", "showgrid": False}
    down = axis("Bit", autorange="reversed", scaleanchor="x", **square)
    return {"data": [trace], "layout": layout(axis("Bit", **square), down)}


@figure
def distance_histogram(scores: Scores) -> Spec:
    """Draw the Hamming distances from the queries to relevant items, and to the others.

    Parameters
    ----------
    scores : Scores
        The scores of a ranking by Hamming distance.

    Returns
    -------
    figure : plotly Figure
        Two histograms, each of which sums to 1.
    """
    relevant = scores.relevant.sum(axis=0)
    groups = (("Relevant", relevant, BLUE), ("Other", scores.counts.sum(axis=0) - relevant, ORANGE))
    traces = [
        _bar(np.arange(len(counts)), counts / max(counts.sum(), 1), name, color, opacity=0.7)
        for name, counts, color in groups
    ]
    page = layout(axis("Hamming distance"), axis("Share of pairs"), barmode="overlay")
    return {"data": traces, "layout": page}
