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
from .._runtime.store import Store
from ..codes.index import DISTANCES
from ..data import datasets
from ..data.dataset import Dataset
from ..methods.registry import is_supervised, make_model, parameter_paths
from ..metrics.rankings import ranking_of
from . import drawing
from .cells import Cell, measure_here, measure_on
from .references import Reference, resolved, row_name
from .splits import Split

_OF_THE_SPLIT = ("n_queries", "n_train", "relevance", "metric", "standardize", "k")


def sweep(
    data: Dataset | Split | str,
    methods: Any = ("IMH-tSNE", "Gemb + ITQ", "ITQ"),
    *,
    seeds: int | Sequence[int] = 3,
    split: str | None = None,
    distance: str = "hamming",
    shortlist: int | None = None,
    per_seed: bool = False,
    cache: bool | str | Path = True,
    progress: bool = True,
    scheduler: Any = None,
    **grid: Any,
) -> pd.DataFrame:
    """Fit and score methods over a grid of parameters and several seeds.

    One method with one setting and one seed is a cell. Cells share stages such as k-means and PCA.
    Finished cells are kept on disk, so the same call resumes after an interruption. A cell that
    fails leaves its message in the column ``error``.

    Parameters
    ----------
    data : Dataset, str or Split
        The items, the name of a data set, or a finished split.
    methods : list or dict
        Names (see `make_model`), or unfitted models of your own. The keys of a dict are the labels
        in the table. Some names give reference rows, which are not hashers: "exact" (search on the
        features), "sign" (one bit for each feature), "classifier" (the predicted class), and
        faiss's quantisers "PQ", "OPQ" and "RaBitQ", which store an item in ``n_bits``.
    seeds : int or list of int, default 3
        The number of seeds, or the seeds themselves. A seed is the models' ``random_state``. It
        also draws the split, unless ``data`` is a `Split`.
    split : str, optional
        The name of a protocol, such as "standard" or "cifar10-1"; see `split`.
    n_queries, n_train, relevance, metric, standardize, k : optional
        As for `split`. Not allowed if ``data`` is a `Split`, which has its own.
    distance : {"hamming", "asymmetric", "spherical", "euclidean", "cosine"}, default "hamming"
        What ranks the items, as for `Split.score`.
    shortlist : int, optional
        Also measure how each method would do in an `Index` that re-ranks this many results. That
        adds three columns. ``code_recall`` is the recall@10 by asymmetric distance alone,
        ``reranked_recall`` is the recall@10 after the shortlist is sorted by the features, and
        ``model_bytes`` is the size of the fitted model.
    per_seed : bool, default False
        Return a row for each seed, without averaging.
    cache : bool or folder, default True
        Whether to keep and reuse finished cells, or the folder in which to keep them.
    progress : bool, default True
        Show a progress bar on stderr.
    scheduler : address or dask.distributed.Client, optional
        Spread the cells over this cluster's workers.
    **grid
        A value or a list of values for any parameter, such as ``n_bits=[16, 32, 64]``. A method
        without that parameter runs once.

    Returns
    -------
    table : DataFrame
        A row for each method and setting. Each metric of `Scores.to_dict` has its mean over the
        seeds, and its standard deviation as ``<metric>_std``. ``bytes`` is the size of one item's
        code, and ``fit_seconds`` and ``encode_seconds`` are timings. ``supervised`` tells whether
        the method saw labels, ``k`` is the cut-off of the scores at k, and ``protocol`` describes
        the split. ``pandas.DataFrame(row.by_query)`` has the scores of each query under each seed.

    Examples
    --------
    >>> import hashlab as hl
    >>> len(hl.sweep("digits", ["IMH-tSNE", "ITQ"], n_bits=[16, 32], n_neighbors=[2, 5], seeds=1))
    6
    """
    data = datasets.load(data) if isinstance(data, str) else data
    ranking = ranking_of(distance)
    seeds = seeds if isinstance(seeds, Iterable) else range(check_integer("seeds", seeds))
    seeds = list(dict.fromkeys(check_integer("A seed", seed, 0) for seed in seeds))
    given = {"name": split} | {name: grid.pop(name, None) for name in _OF_THE_SPLIT}
    options: Any = {name: value for name, value in given.items() if value is not None}
    if shortlist is not None:
        check_integer("shortlist", shortlist)
        check_choice("distance, with a shortlist,", distance, DISTANCES)
    cells = [cell._replace(shortlist=shortlist) for cell in _plan(_named(methods), grid, seeds)]
    if isinstance(data, Split) and options:
        raise ValueError(f"A Split has its own protocol; give {min(options)}= when you make it.")
    first = data if isinstance(data, Split) else drawing.split(data, seed=seeds[0], **options)
    protocol = first.protocol_record._replace(
        ranking=ranking.title,
        other_rankings=_other_rankings(cells),
        seeds=tuple(seeds),
        shortlist=shortlist,
    )
    options |= {"relevance": first.relevance, "metric": first.metric, "k": first.k}
    del first  # it may hold a copy of the data

    store = Store(folder=None if isinstance(cache, bool) else cache)
    context = cache and (data.digest(), sorted(options.items()), distance, shortlist)
    paths = [store.path_of(context, cell.seed, cell.model) if cache else None for cell in cells]
    records = [*map(store.get, paths)]
    todo = {i: cell for i, cell in enumerate(cells) if records[i] is None}
    measure = measure_here if scheduler is None else partial(measure_on, scheduler)
    bar = {"leave": False, "unit": "fit", "delay": 1, "disable": not progress}
    for i, record in tqdm(measure(todo, data, options, distance), protocol.data, len(todo), **bar):
        records[i] = record
        store.put(None if "error" in record else paths[i], record)

    table = _tabulate(cells, records, per_seed).assign(k=protocol.k, protocol=str(protocol))
    if len(failed := table.dropna(subset="error")):
        cause = f"{failed.method.iloc[0]}: {failed.error.iloc[0]}"
        warnings.warn(f"{len(failed)} of {len(table)} rows failed; {cause}", stacklevel=2)
    return table


def _named(methods: Any) -> dict[str, Any]:
    if not isinstance(methods, Mapping):
        single = isinstance(methods, str) or hasattr(methods, "fit")
        listed, methods = [methods] if single else list(methods), {}
        for method in listed:
            name = row_name(method)
            methods[name if name not in methods else f"{name} ({len(methods) + 1})"] = method
    return {name: resolved(method) for name, method in methods.items()}


def _other_rankings(cells: list[Cell]) -> tuple[tuple[str, str], ...]:
    rules = {cell.name: cell.model.ranks_by for cell in cells if isinstance(cell.model, Reference)}
    return tuple(
        (", ".join(str(name) for name in rules if rules[name] == rule), rule)
        for rule in dict.fromkeys(rules.values())
    )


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
        paths = [] if model is None or "n_bits" in own else parameter_paths(model, "n_bits")
        own |= {"n_bits": [model.get_params()[paths[-1]]]} if model is not None and paths else {}
        for *values, seed in itertools.product(*own.values(), seeds):
            params = dict(zip(own, values, strict=True))
            made = None if method is None else make_model(method, random_state=seed, **params)
            cells.append(Cell(name, params, seed, made))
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
        cell = group[0][0]
        good = {one.seed: record for one, record in group if "error" not in record}
        row = {"method": cell.name, **cell.params}
        row |= {"seed": cell.seed} if per_seed else {"n_seeds": len(good)}
        row |= _averaged(good, with_spread=not per_seed) if good else {}
        row["supervised"] = is_supervised(cell.model)
        rows.append(row | {"error": next((r["error"] for _, r in group if "error" in r), None)})
    table = pd.DataFrame(rows)
    params = list(dict.fromkeys(name for cell in cells for name in cell.params))
    table[params] = table[params].convert_dtypes()
    last = ["supervised", "precision_curve", "recall_curve", "by_query", "error"]
    last = [name for name in last if name in table]
    middle = [name for name in table if name not in ("method", *params, *last)]
    return table[["method", *params, *middle, *last]]


def _averaged(by_seed: dict[int, dict[str, Any]], with_spread: bool) -> dict[str, Any]:
    records = list(by_seed.values())
    queries = pd.concat(pd.DataFrame(r["by_query"]).assign(seed=s) for s, r in by_seed.items())
    row: dict[str, Any] = {"by_query": {name: queries[name].to_numpy() for name in queries}}
    for name in [name for name in records[0] if name not in row]:
        values = np.array([record[name] for record in records])
        row[name] = values.mean(axis=0)
        if with_spread and values.ndim == 1 and name != "bytes":
            row[f"{name}_std"] = values.std(ddof=1) if len(values) > 1 else np.nan
    return row
