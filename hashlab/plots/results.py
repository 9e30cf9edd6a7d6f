"""Figures of the tables that `sweep` returns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .theme import CROWDED, GREY, TITLES, Spec, as_text, axis, figure, layout, markers_of


def variants(table: pd.DataFrame, *plotted: str) -> Iterator[tuple[str, str, int, pd.DataFrame]]:
    """Yield the name, method, number and rows of each setting that is not on an axis.

    The dashboard's column "run", of "now" and "pinned", stands for all settings.
    """
    columns = list(table.columns)
    end = next((i for i, name in enumerate(columns) if name in ("n_seeds", "seed", "map")), 0)
    settings = [name for name in columns[columns.index("method") + 1 : end] if name not in plotted]
    for method, rows in table.groupby("method", sort=False):
        varied = [name for name in settings if len({*map(str, rows[name])}) > 1]
        varied = ["run"] if "run" in table else varied
        labels = [", ".join(_setting(n, row[n]) for n in varied) for _, row in rows.iterrows()]
        for i, (label, part) in enumerate(rows.groupby(np.array(labels), sort=False)):
            name = f"{method}, {label}" if label else str(method)
            yield name, str(method), 1 if label == "pinned" else i, part


def _setting(name: str, value: Any) -> str:
    return value if isinstance(value, str) else f"{name}={None if value is pd.NA else value}"


def _series(table: pd.DataFrame, *plotted: str) -> Iterator[tuple[str, Spec, pd.DataFrame]]:
    """Yield the name, style and rows of each of the `variants` that has a result."""
    markers = markers_of(table["method"].map(str))  # of all rows, as in a table beside the figure
    table = table.dropna(subset=plotted[-1]) if plotted[-1] in table else table.iloc[:0]
    table = table[table["error"].isna()] if "error" in table else table  # also under one seed
    for name, method, number, rows in variants(table, *plotted):
        marker, dash = markers[method], ("solid", "dash", "dot", "dashdot")[number % 4]
        style = {"marker": marker, "line": {"color": marker["color"], "dash": dash}}
        yield as_text(name), {"type": "scatter", "name": as_text(name)} | style, rows


def _numbers(rows: pd.DataFrame, column: str) -> list[float | None]:
    return [None if pd.isna(value) else float(value) for value in rows[column]]


def _spread(rows: pd.DataFrame, column: str, color: str) -> Spec:
    if f"{column}_std" not in rows:
        return {"visible": False}
    return {"array": _numbers(rows, f"{column}_std"), "thickness": 1, "width": 3, "color": color}


def _add_chance(page: Spec, side: str, chance: float, name_at: int = 1) -> None:
    """Draw a line across a figure where its axis `side`, which then starts at 0, reads `chance`."""
    other = "x" if side == "y" else "y"
    line = {f"{side}0": chance, f"{side}1": chance, f"{other}0": 0, f"{other}1": 1}
    look = {"type": "line", f"{other}ref": "paper", "line": {"color": GREY, "dash": "dash"}}
    page.setdefault("shapes", []).append(line | look | {"name": "chance"})
    place = {side: chance, other: name_at, f"{other}ref": "paper", "yanchor": "bottom"}
    label = {"text": f"Chance {chance:.3f}", "name": "chance", "showarrow": False}
    page.setdefault("annotations", []).append(place | label | {"font": {"size": 12}})
    page[f"{side}axis"]["rangemode"] = "tozero"


def _captioned(spec: Spec, table: pd.DataFrame, yshift: int = 0) -> Spec:
    """Show the protocol on hover, where the table carries one."""
    if "protocol" in table and len(table):
        hover = "<br><br>".join(
            as_text(text).replace("; ", "<br>") for text in table["protocol"].unique()
        )
        note = {
            "text": "<i>hover for the protocol</i>",
            "name": "protocol",
            "hovertext": hover,
            "showarrow": False,
            "font": {"size": 11},
        }
        place = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "yshift": yshift, "opacity": 0.7}
        spec["layout"].setdefault("annotations", []).append(note | place)
    return spec


@figure
def curves(
    table: pd.DataFrame, x: str = "n_bits", y: str = "map", *, mark: float | None = None,
    ticks: Any = None, chance: float | None = None,
) -> Spec:  # fmt: skip
    """Draw a metric against a parameter, as one line for each method.

    Parameters
    ----------
    table : DataFrame
        From `sweep`. A method without the parameter ``x`` is drawn as a level, dotted line.
    x : str, default "n_bits"
        The column of a numeric parameter.
    y : str, default "map"
        The column of a metric.
    mark : float, optional
        A value of ``x`` to point out with a grey band.
    ticks : list of numbers, optional
        The values on the x axis, by default those in the table.
    chance : float, optional
        The score of a random ranking, such as ``split.score_chance().map``, to draw as a line.

    Returns
    -------
    figure : plotly Figure
        Its error bars are the standard deviations over the seeds.
    """
    if x not in table:
        raise ValueError(f"The table has no column {x!r}; it has {', '.join(table.columns)}.")
    ticks = sorted(map(float, table[x].dropna().unique() if ticks is None else ticks)) or [1.0]
    traces: list[Spec] = []
    for name, style, rows in _series(table, x, y):
        hover = {"hovertemplate": "%{y:.3f}"}
        if rows[x].isna().all():
            level = {"x": ticks, "y": len(ticks) * [float(rows[y].mean())], "mode": "lines"}
            if name != "Exact search":  # colour alone would not tell level lines apart
                level |= {"mode": "lines+markers", "marker": style["marker"] | {"maxdisplayed": 2}}
            traces.append(style | hover | level | {"line": style["line"] | {"dash": "dot"}})
            continue
        rows = rows.sort_values(x)
        points = {"x": _numbers(rows, x), "y": _numbers(rows, y), "mode": "lines+markers"}
        traces.append(
            style | hover | points | {"error_y": _spread(rows, y, style["line"]["color"])}
        )
    if len(traces) > CROWDED:  # the legend then follows the lines' right ends, from the top
        for rank, trace in enumerate(sorted(traces, key=lambda trace: -trace["y"][-1])):
            trace |= {"legendrank": rank, "mode": "lines+markers"}
    texts = [f"{tick:g}" if tick % 1000 or not tick else f"{tick / 1000:g}k" for tick in ticks]
    along = axis(x, tickvals=ticks, ticktext=texts)
    if ticks[0] > 0:
        along |= {"type": "log", "range": [np.log10(ticks[0]) - 0.06, np.log10(ticks[-1]) + 0.06]}
    band: Spec = {"type": "line", "x0": mark, "x1": mark, "yref": "paper", "y0": 0, "y1": 1}
    band |= {"layer": "below", "line": {"width": 18, "color": "rgba(128,128,128,0.2)"}}
    shapes = [] if mark is None else [band]
    page = layout(along, axis(y), shapes=shapes, showlegend=True, hovermode="x unified")
    told = (f"{t['name']}: {', '.join(f'{v:.2f}' for v in t['y'])}" for t in traces)
    if chance is not None:
        _add_chance(page, "y", chance)
    page |= {"hoverdistance": -1, "meta": f"{TITLES.get(y, y)} at {ticks}. {'; '.join(told)}"}
    return _captioned({"data": traces, "layout": page}, table)


@figure
def bars(table: pd.DataFrame, y: str = "map", *, chance: float | None = None) -> Spec:
    """Draw a metric as one bar for each method and setting.

    Parameters
    ----------
    table : DataFrame
        From `sweep`.
    y : str, default "map"
        The column of the metric.
    chance : float, optional
        The score of a random ranking, to draw as a line.

    Returns
    -------
    figure : plotly Figure
        Its error bars are the standard deviations over the seeds.
    """
    traces, labels = [], []
    for name, style, rows in _series(table, y):
        value, spread = rows[y].mean(), _spread(rows, y, "#888")
        first = style["line"]["dash"] == "solid"
        marker = {"color": style["line"]["color"], "opacity": 1 if first else 0.5}
        bar = {"type": "bar", "orientation": "h", "y": [name], "x": [value], "name": name}
        traces.append(bar | {"marker": marker, "error_x": spread, "hoverinfo": "skip"})
        end = value + (spread.get("array", [0])[0] or 0)
        text = f"{value:,.0f}" if y in ("bytes", "n_distinct") else f"{value:.3f}"
        labels.append(
            {"x": end, "y": name, "text": text, "xanchor": "left", "xshift": 4, "showarrow": False}
        )
    names = axis(autorange="reversed", showgrid=False, ticksuffix=" ", dtick=1, type="category")
    page = layout(axis(y), names, showlegend=False, annotations=labels)
    page |= {"bargap": 0.3, "height": 70 + 36 * len(traces)}
    if chance is not None:
        _add_chance(page, "x", chance)
        page["margin"]["t"] = 22
    return _captioned({"data": traces, "layout": page}, table, yshift=-40)  # clear of the last bar


@figure
def precision_recall(table: pd.DataFrame, *, chance: float | None = None) -> Spec:
    """Draw the precision-recall curve of each method and setting.

    Parameters
    ----------
    table : DataFrame
        From `sweep`.
    chance : float, optional
        The precision of a random ranking, to draw as a line. That is the share of the items that
        are relevant.

    Returns
    -------
    figure : plotly Figure
        A curve for each row of the table.
    """
    traces = [
        style
        | {"x": list(rows["recall_curve"].iloc[0]), "y": list(rows["precision_curve"].iloc[0])}
        | {"mode": "lines+markers", "marker": style["marker"] | {"maxdisplayed": 5, "size": 7}}
        for _, style, rows in _series(table, "precision_curve")
    ]
    page = layout(axis("Recall", range=[0, 1]), axis("Precision", rangemode="tozero"))
    if chance is not None:
        _add_chance(page, "y", chance, name_at=0)  # the curves end on it
    return _captioned({"data": traces, "layout": page | {"showlegend": True}}, table)


@figure
def frontier(table: pd.DataFrame, along: str = "balance") -> Spec:
    """Draw mAP against neighbour recall, to show how methods trade one for the other.

    Parameters
    ----------
    table : DataFrame
        From `sweep`.
    along : str, default "balance"
        A parameter that the sweep varied.

    Returns
    -------
    figure : plotly Figure
        A line for each method that has several values of that parameter, and points for the others.
    """
    traces = []
    for name, style, rows in _series(table, along, "map"):
        swept = along in rows and rows[along].notna().sum() > 1
        rows = rows.sort_values(along) if swept else rows
        texts = [f"{value:g}" for value in rows[along]] if swept else [name] * len(rows)
        points = {"x": _numbers(rows, "neighbor_recall"), "y": _numbers(rows, "map"), "text": texts}
        mode = {"mode": "lines+markers+text" if swept else "markers", "textposition": "top right"}
        marker = style["marker"] | {"size": 11}
        marker["symbol"] += "" if style["line"]["dash"] == "solid" else "-open"
        spreads = {
            f"error_{side}": _spread(rows, column, marker["color"])
            for side, column in (("x", "neighbor_recall"), ("y", "map"))
        }
        traces.append(style | points | mode | spreads | {"marker": marker})
    page = layout(axis("neighbor_recall"), axis("map"), showlegend=True)
    return _captioned({"data": traces, "layout": page}, table)
