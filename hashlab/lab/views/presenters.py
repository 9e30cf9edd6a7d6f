"""What the dashboard and the notebook widgets both show, built from a workspace."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ... import plots
from ...codes.packing import unpack
from ...experiments.references import EXACT
from ...methods.registry import is_supervised
from ...plots.pictures import Strip, Tile, render_strips, tile_of
from ...plots.theme import Spec
from ..compute.item_maps import base_features, class_names, map_of, mapped_rows
from ..compute.jobs import Request
from ..compute.settings import DEFAULT_METHODS
from ..compute.workspace import Query, Workspace, settings_of

N_RESULTS, N_MARKED = 18, 10


def results_strip(
    workspace: Workspace, method: str, settings: Mapping[str, Any], query: Query
) -> Strip:
    """Return a method's results for a query, or its error."""
    try:
        run = None if method == EXACT else workspace.run(method, settings)
    except ValueError as error:
        return Strip(method, error=str(error))
    distances, rows = workspace.search(run, query, N_RESULTS)
    # A caption has room for three digits.
    farthest = distances.max(initial=0)
    power = 0 if run or not farthest or 1 <= farthest < 999 else -int(np.floor(np.log10(farthest)))
    distances = distances * 10.0**power
    tiles, database = [], workspace.split.database
    for distance, row, right in zip(distances, rows, workspace.verdicts(query, rows), strict=True):
        caption = f"{distance:.0f}" if run or distance >= 9.95 else f"{distance:.1f}"
        tiles.append(
            tile_of(database, row, caption, right=right, key=str(workspace.n_queries + row))
        )
    if run is None:
        score, note = workspace.known_exact_map(), f"{4 * query.data.features.size:,} bytes an item"
        note += f"\nDistances \N{MULTIPLICATION SIGN} {10.0**power:g}" if power else ""
        return Strip(method, tiles, "" if score is None else f"mAP {score:.3f}", note)
    code = run.model.transform(query.data.features)[0]
    for tile, bits in zip(tiles, unpack(run.items[rows], len(code)), strict=True):
        tile.differing = np.flatnonzero(bits != code).tolist()
    note = f"{run.scores.n_distinct:,} "
    note += "codes, saw labels" if is_supervised(run.model) else "distinct codes"
    return Strip(method, tiles, f"mAP {run.scores.map:.3f}", note, code=code.tolist())


def query_tile(query: Query) -> Tile:
    """Return the query's picture, captioned with its class."""
    data = query.data
    return tile_of(data, 0, "" if data.images is None else data.label_name(0) or str(data.ids[0]))


def query_html(query: Query) -> str:
    """Return the query's picture on its own."""
    return str(render_strips([], query_tile(query)))


def map_spec(
    workspace: Workspace, name: str, methods: list[str], settings: dict[str, Any], query: Query,
    show_base: bool,
) -> dict[str, Any]:  # fmt: skip
    """Return the map of a space, with the query and each method's first results on it."""
    space, marks = map_of(workspace, name, (methods or DEFAULT_METHODS)[0], settings), {}
    for method in methods:
        _, rows = workspace.search(workspace.run(method, settings), query, N_MARKED)
        marks[method] = space.place(workspace.split.database.features[rows])
    spec = plots.scatter_map.spec(
        space.map.points,
        class_names(workspace, mapped_rows(workspace)),
        marks=marks,
        query=space.place(query.data.features),
        base=space.place(base_features(workspace, settings)) if show_base else None,
    )
    spec["data"][0]["customdata"] = workspace.n_queries + mapped_rows(workspace)
    spec["layout"]["uirevision"] = f"{workspace.data.name} {workspace.data.descriptor} {name}"
    return spec


async def growing_curves(
    request: Request,
    workspace: Workspace,
    methods: Sequence[str],
    settings: dict[str, Any],
    axis: str,
) -> AsyncIterator[tuple[pd.DataFrame, Spec, int]]:
    """Yield the growing table of mAP along a slider, its figure, and how many points it lacks."""
    ladder = sorted(workspace.ladder(axis), key=lambda value: abs(np.log(value / settings[axis])))
    points = [
        (method, value)
        for value in ladder
        for method in methods
        if axis in settings_of(method, settings) or value == ladder[0]
    ]
    maps: dict[tuple[str, float], float] = {}
    for method, value in points:
        if run := workspace.known_run(method, settings | {axis: value}):
            maps[method, value] = run.scores.map

    def curves() -> tuple[pd.DataFrame, Spec, int]:
        varies = {method: axis in settings_of(method, settings) for method in methods}
        rows = [(m, v if varies[m] else None, maps[m, v]) for m, v in points if (m, v) in maps]
        exact = workspace.known_exact_map()
        rows += [] if exact is None else [(EXACT, None, exact)]
        frame = pd.DataFrame(rows, columns=["method", axis, "map"])
        table = frame.astype({axis: float, "map": float})
        spec = plots.curves.spec(table, axis, mark=settings[axis], ticks=workspace.ladder(axis))
        for side in ("xaxis", "yaxis"):  # the heading names both, and room is short
            spec["layout"][side] |= {"title": None, "fixedrange": True, "tickangle": 0}
        spec["layout"]["margin"] |= {"l": 2, "t": 2, "b": 2}
        spec["layout"]["font"]["size"] = 12
        return table, spec, len(points) - len(maps) + (exact is None)

    yield curves()
    for method, value in [point for point in points if point not in maps]:
        try:
            run = await request.later(workspace.run, method, settings | {axis: value})
            maps[method, value] = run.scores.map
        except ValueError:  # an impossible setting leaves a gap in that method's line
            maps[method, value] = np.nan
        yield curves()
    if workspace.known_exact_map() is None:
        await request.later(workspace.exact_map)
        yield curves()
