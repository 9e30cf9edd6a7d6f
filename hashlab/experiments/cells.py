"""Measuring the cells of a sweep, in this process or on a Dask cluster."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._runtime.cluster import connected
from .._runtime.stages import StageCache
from ..data.dataset import Dataset
from .drawing import split
from .footprint import as_an_index
from .running import run
from .splits import Split

Finished = Iterator[tuple[int, dict[str, Any]]]


class Cell(NamedTuple):
    """A method's name, the parameters that the sweep varies, a seed, and the unfitted model."""

    name: str
    params: dict[str, Any]
    seed: int
    model: Any
    shortlist: int | None = None  # with one, it is also measured as an index


def measure_here(
    cells: dict[int, Cell], data: Dataset | Split, options: dict[str, Any], distance: str
) -> Finished:
    """Yield each cell's number and record, a seed at a time."""
    for seed in dict.fromkeys(cell.seed for cell in cells.values()):
        shared = _shared(data, seed, options)
        for i, cell in cells.items():
            if cell.seed == seed:
                yield i, _measure(cell, shared, distance)


def measure_on(
    scheduler: Any, cells: dict[int, Cell], data: Dataset | Split, options: dict[str, Any],
    distance: str,
) -> Finished:  # fmt: skip
    """Yield each cell's number and record as a cluster's workers finish them."""
    with connected(scheduler) as client:
        from dask import delayed
        from distributed import as_completed

        # Part of the graph and not scattered, so that the data outlives any worker.
        source = delayed(data, traverse=False)
        seeds = {cell.seed for cell in cells.values()}
        shared = {seed: delayed(_shared)(source, seed, options) for seed in seeds}
        tasks = [
            delayed(_measure)(delayed(cell, traverse=False), shared[cell.seed], distance)
            for cell in cells.values()
        ]
        numbers = dict(zip(client.compute(tasks), cells, strict=True))
        for future in as_completed(numbers):
            failed = future.status == "error"
            yield numbers[future], {"error": str(future.exception())} if failed else future.result()


def _shared(data: Dataset | Split, seed: int, options: dict[str, Any]) -> tuple[Split, StageCache]:
    return data if isinstance(data, Split) else split(data, seed=seed, **options), StageCache()


def _measure(cell: Cell, shared: tuple[Split, StageCache], distance: str) -> dict[str, Any]:
    split, stages = shared
    try:
        with stages.use():  # on a copy, so that the cell does not hold on to a fitted model
            done = run(None if cell.model is None else clone(cell.model), split, distance)
        as_index = as_an_index(done, split, cell.shortlist) if cell.shortlist else {}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    scores, labels = done.scores, split.queries.labels
    record: dict[str, Any] = scores.to_dict() | as_index
    if split.relevance == "labels" and labels is not None and labels.ndim == 1:
        by_class = pd.Series(scores.average_precision).groupby(labels).mean()
        record["map_by_class"] = float(by_class.mean())
    # Curves of real-valued rankings have a group for each relevant item, and are costly.
    curves = np.round(scores.precision_recall_curve(12 if scores.radius is None else 30), 5)
    record["precision_curve"], record["recall_curve"] = curves.tolist()
    ids = split.queries.ids
    record["by_query"] = {"query": ids if ids.dtype.kind in "iu" else ids.astype(str)}
    record["by_query"] |= scores.by_query
    if done.model is None:
        return record | {"bytes": 4 * done.items.shape[1]}
    times = {"fit_seconds": done.fit_seconds, "encode_seconds": done.encode_seconds}
    return record | {"bytes": done.items[0].nbytes} | times
