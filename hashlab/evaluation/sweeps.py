"""Methods x parameters x seeds, as one table."""

import itertools
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from .._runtime.checks import check_choice, check_integer
from ..codes.index import DISTANCES
from ..data import datasets
from ..data.dataset import Dataset
from ..methods.registry import label_of, make_model, parameter_paths
from . import splits
from .cell_cache import CellCache
from .cells import Cell
from .runners import run_here, run_on_cluster

EXACT = "Exact search"


def sweep(
    data: Dataset | str,
    methods: Any = ("IMH-tSNE", "Gemb + ITQ", "ITQ"),
    *,
    seeds: int | Sequence[int] = 3,
    split: str = "standard",
    relevance: str | None = None,
    metric: str | None = None,
    k: int | None = None,
    distance: str = "hamming",
    per_seed: bool = False,
    cache: bool | str | Path = True,
    progress: bool = True,
    scheduler: Any = None,
    **grid: Any,
) -> pd.DataFrame:
    """Fit and score methods over a grid of parameters and several seeds.

    Cells share their common stages, and finished ones are kept on disk, so the same call resumes
    after an interruption. A cell that fails leaves its message in the column ``error``.

    Parameters
    ----------
    data : Dataset or the name of one
    methods : list or dict
        Names (see `make_model`), "exact" for search on the features, or unfitted models of your
        own. A dict gives each its label.
    seeds : int or list of int, default 3
        How many, or which. A seed draws the split and is the models' ``random_state``.
    split, relevance, metric, k
        The protocol; see `split`.
    distance : {"hamming", "spherical"}
    per_seed : bool, default False
        Return a row for each seed, without averaging.
    cache : bool or folder, default True
    progress : bool, default True
    scheduler : address or dask.distributed.Client, optional
        Spread the cells over this cluster's workers.
    **grid
        A value or a list of values for any parameter, such as ``n_bits=[16, 32, 64]``. A method
        without that parameter runs once.

    Returns
    -------
    table : DataFrame
        A row for each method and setting: the mean of each metric of `Scores`, its standard
        deviation as ``<metric>_std``, bytes an item, timings, ``error`` and ``protocol``.

    Examples
    --------
    >>> table = sweep("mnist-5k", ["IMH-tSNE", "ITQ"], n_bits=[16, 32], n_neighbors=[2, 5])
    """
    data = datasets.load(data) if isinstance(data, str) else data
    check_choice("distance", distance, DISTANCES)
    seeds = seeds if isinstance(seeds, Iterable) else range(check_integer("seeds", seeds))
    seeds = list(dict.fromkeys(check_integer("A seed", seed, 0) for seed in seeds))
    cells = _plan(_named(methods), grid, seeds)
    options: dict[str, Any] = {
        "name": split,
        "relevance": relevance,
        "metric": metric or data.metric,
        "k": k,
    }
    protocol = splits.split(data, seed=seeds[0], **options).protocol

    store, records = None, {}
    if cache is not False:
        folder = None if cache is True else Path(cache)
        store = CellCache(folder, data.features, data.labels, data.queries, options, distance)
        records = {i: store.get(cell.model(), cell.seed) for i, cell in enumerate(cells)}
    todo = {i: cell for i, cell in enumerate(cells) if records.get(i) is None}
    run = run_here if scheduler is None else partial(run_on_cluster, scheduler)
    finished = run(data, todo, options, distance)
    bar = tqdm(
        finished, data.name, len(todo), leave=False, unit="fit", delay=1, disable=not progress
    )
    for i, record in bar:
        records[i] = record
        if store and "error" not in record:
            store.put(cells[i].model(), cells[i].seed, record)

    table = _tabulate(cells, [records[i] or {} for i in range(len(cells))], per_seed)
    table["protocol"] = f"{protocol}; {distance.capitalize()} ranking; seeds {seeds}"
    if len(failed := table.dropna(subset="error")):
        first = f"{failed.method.iloc[0]}: {failed.error.iloc[0]}"
        warnings.warn(f"{len(failed)} of {len(table)} rows failed; {first}", stacklevel=2)
    return table


def _named(methods: Any) -> dict[str, Any]:
    if not isinstance(methods, Mapping):
        single = isinstance(methods, str) or hasattr(methods, "fit")
        listed, methods = [methods] if single else list(methods), {}
        for method in listed:
            name = _label(method)
            methods[name if name not in methods else f"{name} ({len(methods) + 1})"] = method
    return {
        name: None if _label(method) == EXACT else method() if isinstance(method, type) else method
        for name, method in methods.items()
    }


def _label(method: Any) -> str:
    return EXACT if str(method).lower() in ("exact", EXACT.lower()) else label_of(method)


def _plan(methods: dict[str, Any], grid: dict[str, Any], seeds: list[int]) -> list[Cell]:
    if "random_state" in grid:
        raise ValueError("Give seeds=[...] in place of random_state.")
    grid = {
        name: list(v) if isinstance(v, list | tuple | range | np.ndarray) else [v]
        for name, v in grid.items()
    }
    cells, unused = [], set(grid) - {"n_bits"}
    for name, method in methods.items():
        model = None if method is None else make_model(method)
        own = {key: grid[key] for key in grid if model is not None and parameter_paths(model, key)}
        unused -= set(own)
        if (
            model is not None
            and "n_bits" not in own
            and (paths := parameter_paths(model, "n_bits"))
        ):
            own["n_bits"] = [model.get_params()[paths[-1]]]
        for values in itertools.product(*own.values()):
            cells += [
                Cell(name, method, dict(zip(own, values, strict=True)), seed) for seed in seeds
            ]
    if unused:
        raise ValueError(f"None of the methods has the parameter {min(unused)!r}.")
    if not cells:
        raise ValueError(f"Nothing to run: methods {list(methods)}, seeds {seeds}, grid {grid}.")
    return cells


def _tabulate(cells: list[Cell], records: list[dict[str, Any]], per_seed: bool) -> pd.DataFrame:
    rows = []
    pairs = zip(cells, records, strict=True)
    n_seeds = 1 if per_seed else len({cell.seed for cell in cells})
    while group := list(itertools.islice(pairs, n_seeds)):
        cell, good = group[0][0], [record for _, record in group if "error" not in record]
        row = {"method": cell.name, **cell.params}
        row |= {"seed": cell.seed} if per_seed else {"n_seeds": len(good)}
        for name in good[0] if good else []:
            values = np.array([record[name] for record in good])
            row[name] = values.mean(axis=0)
            if not per_seed and values.ndim == 1 and name != "bytes":
                row[f"{name}_std"] = values.std(ddof=1) if len(values) > 1 else np.nan
        rows.append(row | {"error": next((r["error"] for _, r in group if "error" in r), None)})
    table = pd.DataFrame(rows)
    params = list(dict.fromkeys(name for cell in cells for name in cell.params))
    table[params] = table[params].convert_dtypes()
    last = [name for name in ("precision_curve", "recall_curve", "error") if name in table]
    middle = [name for name in table if name not in ("method", *params, *last)]
    return table[["method", *params, *middle, *last]]
