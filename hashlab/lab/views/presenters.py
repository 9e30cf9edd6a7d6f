"""The results and the curves that the dashboard, the widget and a published page all show."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ... import plots
from ...codes.packing import unpack
from ...data.images import ImageFiles, thumbnail
from ...experiments.references import EXACT
from ...experiments.running import Run
from ...methods.registry import is_supervised
from ...plots.pictures import Strip, Tile, bars_of, data_uri, tile_of
from ...plots.theme import Spec
from ..compute.jobs import Request
from ..compute.queries import N_RESULTS, Query, search, verdicts
from ..compute.workspace import Workspace, settings_of

_N_LISTED = 10
LONGEST_SIDE = 300  # of a tile's picture, in pixels


def item_tile(workspace: Workspace, item: int, large: bool = False) -> Tile:
    """Return an item's tile. A `large` one shows all of a photo, and not its central square."""
    part, row = workspace.locate(item)

    def encode() -> str:
        is_whole = large and isinstance(part.images, ImageFiles)
        image = thumbnail(part.images.paths[row], LONGEST_SIDE) if is_whole else part.images[row]
        return "" if image is None else data_uri(image, LONGEST_SIDE)

    tile = Tile(None, str(part.ids[row]), label=part.label_name(row))
    if part.images is not None:
        tile.image = workspace.shared(("picture", workspace.id, item, large), encode) or None
        tile.is_missing = tile.image is None
    return tile


def query_tile(workspace: Workspace, query: Query, large: bool = False) -> Tile:
    """Return the query's tile. A visitor's picture is shown as it is searched with."""
    if query.item is None:
        return tile_of(query.data, 0, f"As searched, among all {workspace.n_items:,} items")
    return as_query(item_tile(workspace, query.item, large), large)


def as_query(tile: Tile, large: bool) -> Tile:
    """Caption an item's tile with its class, unless the tile shows that anyway."""
    return replace(tile, caption="" if large or tile.image is None else tile.label or tile.name)


def as_result(tile: Tile, item: str, distance: str, right: bool | None) -> Tile:
    """Make an item's tile a button, with its distance from the query."""
    caption = "d=" * (right is None) + distance  # on its own, it could be read as a class
    return replace(tile, key=item, caption=caption, right=right)


def n_shown(workspace: Workspace) -> int:
    """Return how many results a method shows."""
    return N_RESULTS if workspace.has_pictures else _N_LISTED


def run_heading(method: str, run: Run) -> Strip:
    """Return what a method's strip says whatever the query is."""
    note = f"{run.scores.n_distinct:,} "
    note += "codes, saw labels" if is_supervised(run.model) else "distinct codes"
    return Strip(method, headline=f"mAP {run.scores.map:.3f}", note=note)


def own_score(run: Run, item: int | None) -> str:
    """Return a query's own average precision in words, if it is among the scored ones."""
    scores = run.scores.average_precision
    is_scored = item is not None and item < len(scores) and not np.isnan(scores[item])
    return f"here {scores[item]:.2f}" if is_scored else ""


def exact_heading(workspace: Workspace, distances: np.ndarray) -> tuple[Strip, list[str]]:
    """Return the strip of exact search without its tiles, and their distances in three digits."""
    farthest, score = distances.max(initial=0), workspace.known_exact_map()
    power = 0 if not farthest or 1 <= farthest < 999 else -int(np.floor(np.log10(farthest)))
    note = f"{4 * workspace.data.features.shape[1]:,} bytes an item"
    note += f"\nDistances \N{MULTIPLICATION SIGN} {10.0**power:g}" if power else ""
    strip = Strip(EXACT, headline="" if score is None else f"mAP {score:.3f}", note=note)
    return strip, [f"{d:.0f}" if d >= 9.95 else f"{d:.1f}" for d in distances * 10.0**power]


def results_strip(
    workspace: Workspace, method: str, settings: Mapping[str, Any], query: Query,
    large: bool = False,
) -> Strip:  # fmt: skip
    """Return a method's results for a query, or its error."""
    try:
        run = None if method == EXACT else workspace.run(method, settings)
    except ValueError as error:
        return Strip(method, error=str(error))
    distances, items = search(workspace, run, query, n_shown(workspace))
    if run is None:
        strip, captions = exact_heading(workspace, distances)
    else:
        strip, captions = run_heading(method, run), [*map(str, distances)]
    found = zip(items.tolist(), captions, verdicts(workspace, query, items), strict=True)
    for item, caption, right in found:
        strip.tiles.append(as_result(item_tile(workspace, item, large), str(item), caption, right))
    if run is None:
        return strip
    code, first = run.model.transform(query.data.features)[0], workspace.n_queries
    packed = np.array([run.queries[i] if i < first else run.items[i - first] for i in items])
    for tile, bits in zip(strip.tiles, unpack(packed, len(code)), strict=True):
        tile.differing = bars_of(bits != code)
    strip.n_bits, strip.code, strip.ones = len(code), "".join(map(str, code)), bars_of(code)
    return replace(strip, aside=own_score(run, query.item))


def curves_spec(
    workspace: Workspace, rows: list[dict[str, Any]], axis: str, mark: float
) -> tuple[pd.DataFrame, Spec]:
    """Return the table and the figure of rows that have a "method", an `axis` and a "map"."""
    exact = {"method": EXACT, "map": workspace.known_exact_map()}
    frame = pd.DataFrame([*rows, exact], columns=["method", axis, "map", "error"])
    table = frame.astype({axis: float, "map": float})
    ticks, chance = workspace.ladder(axis), workspace.chance()
    spec = plots.curves.spec(table, axis, mark=mark, ticks=ticks, chance=chance)
    for side in ("xaxis", "yaxis"):  # the heading names both, and room is short
        spec["layout"][side] |= {"title": None, "fixedrange": True, "tickangle": 0}
    spec["layout"]["margin"] |= {"l": 2, "t": 2, "b": 2}
    spec["layout"]["font"]["size"] = 12
    return table, spec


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
    await request.now(workspace.chance)  # so that `curves_spec` finds it ready

    def curves() -> tuple[pd.DataFrame, Spec, int]:
        # Rows without a score yet keep their places, from which the colours follow.
        rows = [
            {"method": m, axis: v if axis in settings_of(m, settings) else None}
            | outcomes.get((m, v), {})
            for m, v in sorted(points, key=lambda point: (methods.index(point[0]), point[1]))
        ]
        waiting = len(points) - len(outcomes) + (workspace.known_exact_map() is None)
        return *curves_spec(workspace, rows, axis, settings[axis]), waiting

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
