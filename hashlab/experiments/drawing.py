"""Drawing a split from a data set, by the name of a protocol."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._runtime.checks import check_choice, check_integer
from ..data.dataset import Dataset
from .splits import Split, checked_dataset


class Published(NamedTuple):
    """A protocol of deep-hashing papers. With `apart`, the training set leaves the database."""

    n_queries: int
    n_train: int | None
    k: int = 1000
    apart: bool = False


# The most queries that each split takes. None takes more than a tenth of the items.
SPLITS = {"standard": 1000, "tenth": None}
PUBLISHED = {
    "cifar10": Published(1000, 5000, apart=True),
    "cifar10-1": Published(1000, 5000),
    "cifar10-2": Published(10_000, None),
    "cifar10-3": Published(10_000, 5000),
    "cifar10-official": Published(10_000, None),
    "nus-wide": Published(2100, 10_500, 5000),
    "coco": Published(5000, 10_000, 5000),
    "imagenet-100": Published(5000, 13_000),
    "mirflickr": Published(1000, 4000, apart=True),
}


def split(
    data: Dataset,
    name: str = "standard",
    seed: int = 0,
    *,
    n_queries: int | None = None,
    n_train: int | None = None,
    **rules: Any,
) -> Split:
    """Hold out queries from a data set, from each class in proportion to its size.

    Parameters
    ----------
    data : Dataset
        The items. If they bring their own queries or training set, those are used and the database
        stays whole.
    name : str, default "standard"
        The protocol. "standard" takes 1,000 queries, as IMH's paper does, or a tenth of the items
        if that is fewer. "tenth" always takes a tenth, as Gemb's does. A data set's own queries are
        all taken, except that "standard" takes at most 1,000 if they have no labels.

        The protocols of deep-hashing papers fix the sizes and the cut-off ``k``. They are
        "cifar10", "cifar10-1", "cifar10-2", "cifar10-3", "cifar10-official", "nus-wide", "coco",
        "imagenet-100" and "mirflickr". If the data comes as CIFAR-10's 50,000 training and 10,000
        test images, the CIFAR-10 protocols join both before they take their parts.
    seed : int, default 0
        Seeds the draw.
    n_queries : int, optional
        How many queries to take, in place of the number that "standard" or "tenth" gives.
    n_train : int, optional
        How many items to train on. They are drawn from the database, or from the data set's own
        training set. By default, all of that is used.
    **rules
        ``relevance``, ``metric``, ``standardize`` and ``k``, as for `Split`.

    Returns
    -------
    split : Split
        The queries, the database and the training set.
    """
    if isinstance(name, Split):
        raise TypeError(
            "split= takes a protocol's name. Pass a Split to sweep in place of the data."
        )
    check_choice("The split's name", name := str(name).lower(), [*SPLITS, *PUBLISHED])
    rng, apart = np.random.default_rng(check_integer("seed", seed, 0)), False
    if len(checked_dataset(data)) < 4:
        raise ValueError(f"A split needs at least 4 items, got {len(data)}.")
    if published := PUBLISHED.get(name):
        if (n_queries, n_train) != (None, None):
            raise ValueError(f"The protocol {name} has its own n_queries and n_train.")
        data, rules["k"] = _suited(data, name), rules.get("k") or published.k
        if data.queries is None:
            n_queries, apart = published.n_queries, published.apart and data.train is None
        n_train = published.n_train if data.train is None else None
    database, train, most = replace(data, queries=None, train=None), data.train, SPLITS.get(name)
    if (queries := data.own_parts().get("queries")) is None:
        count = max(1, min(len(data) // 10, most or len(data))) if n_queries is None else n_queries
        held_out = _draw(data, check_integer("n_queries", count, 1, len(data) - 2), rng)
        if name == "cifar10-official" and train is None:
            held_out = np.arange(len(data)) >= len(data) - count
        queries = database.take(rng.permutation(np.flatnonzero(held_out)))
        # Shuffled, so that a list of results with many ties is not in the order of the classes.
        database = database.take(rng.permutation(np.flatnonzero(~held_out)))
        if n_queries is not None and not (name.startswith("cifar10") and train is None):
            name = f"random, {name}-sized" if published else "random"
    else:
        name, queries = "own", replace(queries, name=data.name)
        if n_queries is not None:
            count = check_integer("n_queries", n_queries, 1, len(queries))
            queries = queries.take(np.flatnonzero(_draw(queries, count, rng)))
        elif queries.labels is None:
            queries = queries.take(np.sort(rng.permutation(len(queries))[:most]))
        if queries.labels is None and data.labels is not None and not rules.get("relevance"):
            rules["relevance"] = "neighbors"
            warnings.warn(
                f"The queries of {data.name} have no labels, so their nearest items count as "
                "relevant, and not their class. To score by labels, give the queries theirs.",
                stacklevel=2,
            )
    if n_train is not None:
        pool = database if train is None else train
        drawn = _draw(pool, check_integer("n_train", n_train, 2, len(pool)), rng)
        train = pool.take(np.flatnonzero(drawn))
        database = database.take(np.flatnonzero(~drawn)) if apart else database
    return Split(queries, database, train, name=name, seed=seed, drawn=name != "own", **rules)


def _suited(data: Dataset, name: str) -> Dataset:
    """Return data that a published protocol can take, so that its name does not mislead."""
    queries, sizes = data.own_parts().get("queries"), PUBLISHED[name]
    if data.labels is None or (queries is not None and queries.labels is None):
        raise ValueError(f"The protocol {name} needs labels for all items of {data.name}.")
    is_official = queries is not None and (len(data), len(queries)) == (50_000, 10_000)
    is_whole = data.train is None and (queries is None or is_official)
    if not (name.startswith("cifar10") and is_whole):
        least = (sizes.n_train or 0) * (data.train is None) + sizes.n_queries * (queries is None)
        if len(data) <= least:
            raise ValueError(f"The protocol {name} needs over {least:,} items, got {len(data):,}.")
        return data
    if queries is not None:  # the test images, which the protocols draw from too
        joined: Any = dict.fromkeys(["images", "ids", "queries"])
        for field in ("features", "labels"):
            joined[field] = np.concatenate([getattr(data, field), getattr(queries, field)])
        data = replace(data, **joined)
    labels: Any = data.labels
    if labels.ndim == 2 and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.ndim > 1 or np.unique_counts(labels).counts.tolist() != [6000] * 10:
        raise ValueError(
            f"The protocol {name} takes CIFAR-10's ten classes of 6,000, which the {len(data):,} "
            f"items of {data.name} are not. Give n_queries and n_train instead."
        )
    if name == "cifar10-official" and set(np.unique_counts(labels[50_000:]).counts) != {1000}:
        raise ValueError(f"The protocol {name} takes the 10,000 test images as the last rows.")
    return replace(data, labels=labels)


def _draw(data: Dataset, count: int, rng: np.random.Generator) -> np.ndarray:
    """Mark `count` random items, of each class in proportion to its size."""
    order, drawn = rng.permutation(len(data)), np.zeros(len(data), bool)
    if data.labels is not None and data.labels.ndim == 1:
        order = order[np.argsort(pd.factorize(data.labels)[0][order], kind="stable")]
    drawn[order[((np.arange(count) + 0.5) * len(data) / count).astype(int)]] = True
    return drawn
