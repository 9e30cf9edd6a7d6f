"""All that a published page can show, computed by the dashboard's own functions."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ...experiments.references import EXACT
from ...plots.pictures import Strip, bars_of, form_of
from ...plots.theme import Spec, markers_of
from ..compute.item_maps import base_features, map_of
from ..compute.queries import item_query, search_all_exactly, verdicts
from ..compute.settings import DEFAULTS, DESCRIPTORS, LADDERS, SLIDERS
from ..compute.workspace import Workspace, settings_of
from ..views import presenters
from ..views.map_presenters import N_MARKED, map_spec
from . import patterns


def grid(method: str, ladder_of: Any = LADDERS.get) -> list[dict[str, Any]]:
    """Return the settings at every stop of the sliders that change a method."""
    # Sorted, k comes last. Runs that differ only in k then follow each other, and share stages.
    names = sorted(set(SLIDERS) & set(settings_of(method, DEFAULTS)))
    return [dict(zip(names, stop, strict=True)) for stop in product(*map(ladder_of, names))]


def run_tables(workspace: Workspace, methods: Sequence[str]) -> tuple[list[Any], bytes]:
    """Fit each method at every stop. Return a table a method, and all codes one after another.

    A stop at which a method fails shows its error. A method that fails at all of them is refused.
    """
    tables: dict[str, Any] = {method: [] for method in methods}
    causes = {}
    start, markers, codes = workspace.allowed(DEFAULTS), markers_of(methods), bytearray()
    stops = [(method, stop) for method in methods for stop in grid(method, workspace.ladder)]
    for method, stop in tqdm(stops, "Fitting", unit="fit", leave=False, delay=1):
        entry: dict[str, Any] = {"stop": stop}
        try:
            run = workspace.run(method, start | stop)
        except ValueError as error:
            heading, causes[method] = Strip(method, error=str(error)), str(error)
        else:
            n_bits = run.model.transform(workspace.split.queries.features[:1]).shape[1]
            heading = replace(presenters.run_heading(method, run), n_bits=n_bits)
            asides = [presenters.own_score(run, item) for item in range(workspace.n_queries)]
            entry |= {"map": run.scores.map, "asides": asides, "n_bits": n_bits, "at": len(codes)}
            codes += np.vstack([run.queries, run.items]).tobytes()
        tables[method].append(entry | {"strip": patterns.strip_pattern(heading, markers[method])})
    for method, entries in tables.items():
        if not any("map" in entry for entry in entries):
            raise ValueError(causes[method])
    return [*tables.values()], bytes(codes)


def result_tables(workspace: Workspace, methods: Sequence[str]) -> dict[str, Any]:
    """Return each item with its exact results and its verdicts, and the patterns to show them."""
    items, n_shown = range(workspace.n_items), presenters.n_shown(workspace)
    tiles = [presenters.item_tile(workspace, item) for item in items]
    blanks, blank_of = _numbered(map(patterns.blank_of, tiles))
    searched = np.arange(workspace.n_queries, workspace.n_items)
    judged = (verdicts(workspace, item_query(workspace, item), searched) for item in items)
    rows, row_of = _numbered("".join(map(patterns.VERDICTS.__getitem__, row)) for row in judged)
    workspace.exact_map()
    listed = []
    for item, (distances, found) in enumerate(search_all_exactly(workspace, n_shown)):
        tile, (heading, captions) = tiles[item], presenters.exact_heading(workspace, distances)
        listed.append(
            {"name": tile.name, "label": tile.label, "image": tile.image}
            | {"blank": blank_of[item], "verdicts": row_of[item]}
            | {"exact": {"found": found.tolist(), "distances": captions, "note": heading.note}}
        )
    marker, missing = markers_of([*methods, EXACT])[EXACT], any(t.is_missing for t in tiles)
    forms = [
        {
            "frame": patterns.frame_pattern(form, missing),
            "tiles": [patterns.tile_patterns(blank, form) for blank in blanks],
        }
        for form in (form_of(tiles, large=False), form_of(tiles, large=True))
    ]
    return {
        "items": listed,
        "verdicts": rows,
        "forms": forms,
        "exact": patterns.strip_pattern(replace(heading, note="{{note}}"), marker),
        "bars": [bars_of(bit) for bit in np.eye(int(max(LADDERS["n_bits"])))],
        "n_queries": workspace.n_queries,
        "n_shown": n_shown,
        "n_marked": N_MARKED,
    }


def curve_figures(workspace: Workspace, methods: Sequence[str]) -> dict[str, Spec]:
    """Return the figure for each slider, in which a page has only the scores left to put."""
    figures = {}
    for axis in SLIDERS:
        rows = [
            {"method": method, axis: value, "map": 0}
            for method in methods
            for value in (workspace.ladder(axis) if axis in grid(method)[0] else [None])
        ]
        figures[axis] = spec = presenters.curves_spec(workspace, rows, axis, DEFAULTS[axis])[1]
        spec["layout"]["showlegend"] = False
    return figures


def map_tables(workspace: Workspace, methods: Sequence[str], space: str) -> list[dict[str, Any]]:
    """Return a space's maps, each with the places of all items and of each size of base."""
    start, query = workspace.allowed(DEFAULTS), item_query(workspace, 0)
    features = workspace.features_of(np.arange(workspace.n_items))
    bases = {m: base_features(workspace, start | {"n_base": m}) for m in workspace.ladder("n_base")}
    stops = [{"n_gaussians": n} for n in workspace.ladder("n_gaussians")]
    tables = []
    for stop in [{}] if space == DESCRIPTORS else stops:
        spec = map_spec(workspace, space, methods, start | stop, query, show_base=True)
        place = map_of(workspace, space, methods[0], start | stop).place
        base_places = {str(m): place(base) for m, base in bases.items()}
        tables.append({"stop": stop, "spec": spec, "places": place(features), "bases": base_places})
    return tables


def _numbered[Value: Hashable](values: Iterable[Value]) -> tuple[list[Value], list[int]]:
    """Return the distinct values, and each value's place among them."""
    places: dict[Value, int] = {}
    numbers = [places.setdefault(value, len(places)) for value in values]
    return list(places), numbers
