"""The maps that the dashboard and the notebook widget both show, with their items' pictures."""

import json
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from ... import plots
from ..._runtime.threads import run_all, spans
from ...data.images import central_square
from ...plots.pictures import Tile, data_uri, mosaic
from ...plots.theme import Spec
from ..compute.item_maps import base_features, class_names, map_of, mapped_rows
from ..compute.jobs import Request
from ..compute.queries import Query, search
from ..compute.settings import DEFAULT_METHODS
from ..compute.workspace import Workspace
from .presenters import item_tile

N_MARKED = 10
# Large photos are slow to decode, so other work gets its turn after this many.
_AT_A_TIME = 64


def map_spec(
    workspace: Workspace, name: str, methods: Sequence[str], settings: dict[str, Any], query: Query,
    show_base: bool,
) -> Spec:  # fmt: skip
    """Return the map of a space, with the query and each method's first results on it."""
    runs = workspace.runs(methods, settings)
    space = map_of(workspace, name, next(iter(runs or DEFAULT_METHODS)), settings)
    found = {method: search(workspace, run, query, N_MARKED)[1] for method, run in runs.items()}
    # A method that cannot run keeps its place, from which the others' colours follow.
    marks = dict.fromkeys(methods, np.empty((0, 2)))
    marks |= {method: space.place(workspace.features_of(items)) for method, items in found.items()}
    spec = plots.scatter_map.spec(
        space.map.points,
        class_names(workspace, mapped_rows(workspace)),
        marks=marks,
        query=space.place(query.data.features),
        base=space.place(base_features(workspace, settings)) if show_base else None,
    )
    spec["data"][0]["customdata"] = workspace.n_queries + mapped_rows(workspace)
    marked = [trace for trace in spec["data"] if trace["meta"] == "marks"]
    for method, trace in zip(methods, marked, strict=True):
        trace["customdata"] = found.get(method, [])
    spec["layout"]["uirevision"] = f"{workspace.id} {name}"
    return spec


def live_map(workspace: Workspace, *arguments: Any) -> Spec:
    """Return `map_spec`, with the names and the pictures of the results on it."""
    spec = map_spec(workspace, *arguments)
    found = {int(item) for trace in spec["data"][1:] for item in trace.get("customdata", ())}
    tiles = {item: item_tile(workspace, item) for item in found}
    results = {str(item): {"name": tile.title, "uri": tile.image} for item, tile in tiles.items()}
    return spec | {"source": workspace.id, "results": results}


async def mapped_items(request: Request, workspace: Workspace) -> AsyncIterator[str]:
    """Yield the mapped items as JSON: their names and then, if they have any, their pictures."""
    key, database, rows = ("items", workspace.id), workspace.split.database, mapped_rows(workspace)
    if known := workspace.known(key):
        yield known
        return
    names = [
        Tile(None, str(database.ids[row]), label=database.label_name(row)).title for row in rows
    ]
    items: dict[str, Any] = {"source": workspace.id, "names": names}
    if (images := database.images) is not None:
        yield json.dumps(items)
        side = min([64 if len(rows) <= 500 else 48, *getattr(images, "shape", ())[1:3]])

        def cell(row: int) -> np.ndarray | None:
            image = images[int(row)]
            return (
                None if image is None else np.asarray(central_square(Image.fromarray(image), side))
            )

        cells = []
        for part in spans(len(rows), len(rows) if hasattr(images, "shape") else _AT_A_TIME):
            shrink = partial(run_all, cell, rows[part].tolist())
            cells += await request.later(workspace.shared, (*key, part.start), shrink)
        sheet = await request.later(
            workspace.shared, (*key, "sheet"), lambda: data_uri(mosaic(cells), 2**14)
        )
        items |= {"sheet": sheet, "side": side}
    yield workspace.shared(key, lambda: json.dumps(items))
