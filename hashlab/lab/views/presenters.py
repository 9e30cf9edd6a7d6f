"""The results and the curves that the dashboard and the notebook widget both show."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ... import plots
from ...codes.packing import unpack
from ...data.images import ImageFiles, thumbnail
from ...experiments.references import EXACT
from ...methods.registry import is_supervised
from ...plots.pictures import Strip, Tile, data_uri, tile_of
from ...plots.theme import Spec
from ..compute.jobs import Request
from ..compute.queries import N_RESULTS, Query, search, verdicts
from ..compute.workspace import Workspace, settings_of

_N_LISTED, _LARGE_PIXELS = 10, 300


def item_tile(workspace: Workspace, item: int, large: bool = False, **more: Any) -> Tile:
    """Return an item's tile. A `large` one shows all of a photo, and not its central square."""
    part, row = workspace.locate(item)

    def encode() -> str:
        is_whole = large and isinstance(part.images, ImageFiles)
        image = thumbnail(part.images.paths[row], _LARGE_PIXELS) if is_whole else part.images[row]
        return "" if image is None else data_uri(image, _LARGE_PIXELS)

    tile = Tile(None, str(part.ids[row]), label=part.label_name(row), **more)
    if part.images is not None:
        tile.image = workspace.shared(("picture", workspace.id, item, large), encode) or None
        tile.is_missing = tile.image is None
    return tile


def query_tile(workspace: Workspace, query: Query, large: bool = False) -> Tile:
    """Return the query's tile. A visitor's picture is shown as it is searched with."""
    if query.item is None:
        return tile_of(query.data, 0, f"As searched, among all {workspace.n_items:,} items")
    tile = item_tile(workspace, query.item, large)
    tile.caption = "" if large or tile.image is None else tile.label or tile.name
    return tile


def results_strip(
    workspace: Workspace, method: str, settings: Mapping[str, Any], query: Query,
    large: bool = False,
) -> Strip:  # fmt: skip
    """Return a method's results for a query, or its error."""
    try:
        run = None if method == EXACT else workspace.run(method, settings)
    except ValueError as error:
        return Strip(method, error=str(error))
    count = N_RESULTS if workspace.has_pictures else _N_LISTED
    distances, items = search(workspace, run, query, count)
    # A caption has room for three digits.
    farthest = distances.max(initial=0)
    power = 0 if run or not farthest or 1 <= farthest < 999 else -int(np.floor(np.log10(farthest)))
    tiles = []
    found = zip(
        distances * 10.0**power, items.tolist(), verdicts(workspace, query, items), strict=True
    )
    for distance, item, right in found:
        caption = f"{distance:.0f}" if run or distance >= 9.95 else f"{distance:.1f}"
        caption = "d=" * (right is None) + caption  # on its own, it could be read as a class
        tiles.append(item_tile(workspace, item, large, caption=caption, right=right, key=str(item)))
    if run is None:
        score, note = workspace.known_exact_map(), f"{4 * query.data.features.size:,} bytes an item"
        note += f"\nDistances \N{MULTIPLICATION SIGN} {10.0**power:g}" if power else ""
        return Strip(method, tiles, "" if score is None else f"mAP {score:.3f}", note)
    code, first = run.model.transform(query.data.features)[0], workspace.n_queries
    packed = np.array([run.queries[i] if i < first else run.items[i - first] for i in items])
    for tile, bits in zip(tiles, unpack(packed, len(code)), strict=True):
        tile.differing = np.flatnonzero(bits != code).tolist()
    note = f"{run.scores.n_distinct:,} "
    note += "codes, saw labels" if is_supervised(run.model) else "distinct codes"
    is_scored = query.item is not None and query.item < first
    own = run.scores.average_precision[query.item] if is_scored else np.nan
    aside = "" if np.isnan(own) else f"here {own:.2f}"
    return Strip(method, tiles, f"mAP {run.scores.map:.3f}", note, aside=aside, code=code.tolist())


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
    outcomes: dict[tuple[str, float], dict[str, Any]] = {}
    for method, value in points:
        if run := workspace.known_run(method, settings | {axis: value}):
            outcomes[method, value] = {"map": run.scores.map}
    chance = await request.now(workspace.chance)

    def curves() -> tuple[pd.DataFrame, Spec, int]:
        # Rows without a score yet keep their places, from which the colours follow.
        rows = [
            {"method": m, axis: v if axis in settings_of(m, settings) else None}
            | outcomes.get((m, v), {})
            for m, v in sorted(points, key=lambda point: (methods.index(point[0]), point[1]))
        ]
        exact = workspace.known_exact_map()
        frame = pd.DataFrame(
            [*rows, {"method": EXACT, "map": exact}], columns=["method", axis, "map", "error"]
        )
        table = frame.astype({axis: float, "map": float})
        marks = {"mark": settings[axis], "ticks": workspace.ladder(axis), "chance": chance}
        spec = plots.curves.spec(table, axis, **marks)
        for side in ("xaxis", "yaxis"):  # the heading names both, and room is short
            spec["layout"][side] |= {"title": None, "fixedrange": True, "tickangle": 0}
        spec["layout"]["margin"] |= {"l": 2, "t": 2, "b": 2}
        spec["layout"]["font"]["size"] = 12
        return table, spec, len(points) - len(outcomes) + (exact is None)

    yield curves()
    for method, value in [point for point in points if point not in outcomes]:
        try:
            run = await request.later(workspace.run, method, settings | {axis: value})
            outcomes[method, value] = {"map": run.scores.map}
        except ValueError as error:  # an impossible setting leaves a gap in that method's line
            outcomes[method, value] = {"error": str(error)}
        yield curves()
    if workspace.known_exact_map() is None:
        await request.later(workspace.exact_map)
        yield curves()
