"""Running a sweep's cells, in this process or on a Dask cluster."""

from collections.abc import Iterator
from typing import Any

from .._runtime.cluster import connected
from .._runtime.stages import StageCache
from ..data.dataset import Dataset
from .cells import Cell, measure
from .splits import Split, split

Finished = Iterator[tuple[int, dict[str, Any]]]


def run_here(
    data: Dataset, cells: dict[int, Cell], options: dict[str, Any], distance: str
) -> Finished:
    """Yield each cell's number and record, a seed at a time."""
    for seed in dict.fromkeys(cell.seed for cell in cells.values()):
        shared = _prepare(data, seed, options)
        for i, cell in cells.items():
            if cell.seed == seed:
                yield i, _run_cell(cell, shared, distance)


def run_on_cluster(
    scheduler: Any, data: Dataset, cells: dict[int, Cell], options: dict[str, Any], distance: str
) -> Finished:
    """Yield each cell's number and record as the workers finish them."""
    with connected(scheduler) as client:
        from dask import delayed
        from distributed import as_completed

        # Part of the graph and not scattered, so that the data outlives any worker.
        source = delayed(data, traverse=False)
        seeds = {cell.seed for cell in cells.values()}
        shared = {seed: delayed(_prepare)(source, seed, options) for seed in seeds}
        tasks = [
            delayed(_run_cell)(delayed(cell, traverse=False), shared[cell.seed], distance)
            for cell in cells.values()
        ]
        numbers = dict(zip(client.compute(tasks), cells, strict=True))
        for future in as_completed(numbers):
            failed = future.status == "error"
            yield numbers[future], {"error": str(future.exception())} if failed else future.result()


def _prepare(data: Dataset, seed: int, options: dict[str, Any]) -> tuple[Split, StageCache]:
    return split(data, seed=seed, **options), StageCache()


def _run_cell(cell: Cell, shared: tuple[Split, StageCache], distance: str) -> dict[str, Any]:
    try:
        return measure(cell.model(), *shared, distance)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
