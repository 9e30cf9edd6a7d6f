"""Named, seeded divisions of a data set into queries and a database."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.checks import check_choice, check_integer
from ..data.dataset import Dataset, share_a_label
from ..methods.encoding import encode
from ..methods.registry import fit_fairly
from .metrics import evaluate, evaluate_exact
from .neighbors import nearest_neighbors
from .scores import Scores

# The most queries that each split takes. None takes more than a tenth of the items.
SPLITS = {"standard": 1000, "tenth": None}
N_TRUE_NEIGHBORS = 10


@dataclass(frozen=True, eq=False)
class Split:
    """Queries, and the database that is also the training set. Made by `split`.

    Attributes
    ----------
    queries, database : Dataset
    name : str
    seed : int
    relevance : {"labels", "neighbors"}
    metric : {"euclidean", "cosine"}
    k : int
        The list length for the scores at k.
    """

    queries: Dataset
    database: Dataset
    name: str
    seed: int
    relevance: str
    metric: str
    k: int

    def fit(self, model: Any) -> Any:
        """Fit a model to the database, with its labels only if the model is supervised."""
        return fit_fairly(model, self.database.features, self.database.labels)

    def score(self, model: Any, **options: Any) -> Scores:
        """Encode both sides with a fitted model, and `evaluate` the codes."""
        query_codes = encode(model, self.queries.features)
        return self.evaluate(query_codes, encode(model, self.database.features), **options)

    def evaluate(
        self, query_codes: np.ndarray, codes: np.ndarray, *, recall: bool = True, **options: Any
    ) -> Scores:
        """Score packed codes. ``recall=False`` spares the exact search behind neighbour recall."""
        options.setdefault("k", self.k)
        scores = evaluate(query_codes, codes, **self._truth(recall), **options)
        if self.relevance == "labels":
            return scores
        near = evaluate(query_codes, codes, neighbors=self.neighbors, **options) if recall else None
        return replace(scores, neighbor_recall=near.neighbor_recall if near else None)

    def score_exact(self, transform: Any = None, *, recall: bool = True) -> Scores:
        """Score exact search on the features, or on what the function `transform` makes of them."""
        sides = [self.queries.features, self.database.features]
        queries, X = sides if transform is None else map(transform, sides)
        metric = self.metric if transform is None else "euclidean"
        scores = evaluate_exact(queries, X, **self._truth(recall), k=self.k, metric=metric)
        if self.relevance == "labels" or not recall:
            return scores
        near = evaluate_exact(queries, X, neighbors=self.neighbors, k=self.k, metric=metric)
        return replace(scores, neighbor_recall=near.neighbor_recall)

    @property
    def neighbors(self) -> np.ndarray:
        """Each query's 10 true neighbours, of shape (n_queries, 10); fewer in a tiny database."""
        return self._nearest[:, : min(N_TRUE_NEIGHBORS, self.k)]

    def is_relevant(self, query: int, rows: np.ndarray) -> np.ndarray:
        """Tell for each of the database's `rows` whether it is relevant to one query."""
        if (
            self.queries.labels is None
            or self.database.labels is None
            or self.relevance != "labels"
        ):
            return np.isin(rows, self._nearest[query, : self._n_relevant])
        return share_a_label(self.database.labels[rows], self.queries.labels[query])

    @property
    def protocol(self) -> str:
        """The split and the scores' definitions, in words."""
        metric = {"euclidean": "Euclidean"}.get(self.metric, self.metric)
        rule = f"the {self._n_relevant:,} nearest by {metric} distance"
        data = ", ".join(filter(None, [self.database.name, self.database.descriptor]))
        return (
            f"{data}; {self.name} split: {len(self.queries):,} held-out queries against "
            f"{len(self.database):,} items; relevant: "
            f"{'the same label' if self.relevance == 'labels' else rule}; tie-aware mAP over the "
            f"whole database; mAP@{self.k} divided by the hits found; recall: the share of the "
            f"{min(N_TRUE_NEIGHBORS, self.k)} {metric} neighbours in the top {self.k}"
        )

    @property
    def _n_relevant(self) -> int:
        return max(len(self.database) // 50, min(N_TRUE_NEIGHBORS, len(self.database) // 2), 1)

    @cached_property
    def _nearest(self) -> np.ndarray:
        k = max(min(N_TRUE_NEIGHBORS, self.k), self._n_relevant * (self.relevance != "labels"))
        return nearest_neighbors(
            self.queries.features, self.database.features, k, metric=self.metric
        )

    def _truth(self, recall: bool) -> dict[str, Any]:
        if self.relevance != "labels":
            return {"neighbors": self._nearest[:, : self._n_relevant]}
        labels = {"query_labels": self.queries.labels, "labels": self.database.labels}
        return labels | {"neighbors": self.neighbors if recall else None}


def split(
    data: Dataset,
    name: str = "standard",
    seed: int = 0,
    *,
    relevance: str | None = None,
    metric: str | None = None,
    k: int | None = None,
) -> Split:
    """Hold out queries from a data set, evenly from each class.

    Parameters
    ----------
    data : Dataset
        If it brings its own queries, they are used and the database stays whole.
    name : {"standard", "tenth"}
        "standard" takes 1,000 queries, as IMH's paper does, or a tenth of the items if that is
        fewer. "tenth" always takes a tenth, as Gemb's does.
    seed : int, default 0
    relevance : {"labels", "neighbors"}, optional
        Items with the query's label, or its nearest 2 % (at least 10). By default labels, if the
        data has any.
    metric : {"euclidean", "cosine"}, optional
        What makes a true neighbour; by default the data set's own, which is mostly Euclidean.
    k : int, optional
        The list length for the scores at k: 1,000, or a tenth of the database (at least 10).

    Returns
    -------
    split : Split
    """
    if not isinstance(data, Dataset):
        raise TypeError(f"Expected a Dataset, got {type(data).__name__}; use hl.Dataset(X, y).")
    check_choice("The split's name", name, SPLITS)
    metric = metric or data.metric
    replace(data, metric=metric).check_distances()
    labelled = data.labels is not None and data.queries is None
    relevance = relevance or ("labels" if labelled else "neighbors")
    check_choice("relevance", relevance, ["labels", "neighbors"] if labelled else ["neighbors"])
    if len(data) < 4:
        raise ValueError(f"A split needs at least 4 items, got {len(data)}.")
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    if data.queries is not None:
        rows = np.sort(rng.permutation(len(data.queries))[: SPLITS[name]])
        queries, database = Dataset(np.asarray(data.queries[rows]), name=data.name), data
    else:
        order = rng.permutation(len(data))
        if data.labels is not None and data.labels.ndim == 1:
            order = order[np.argsort(pd.factorize(data.labels)[0][order], kind="stable")]
        count = max(1, min(len(data) // 10, SPLITS[name] or len(data)))
        held_out = np.zeros(len(data), bool)
        held_out[order[((np.arange(count) + 0.5) * len(data) / count).astype(int)]] = True
        queries = data.take(rng.permutation(np.flatnonzero(held_out)))
        # Shuffled, so that a list of results with many ties is not in the order of the classes.
        database = data.take(rng.permutation(np.flatnonzero(~held_out)))
    k = min(1000, max(10, len(database) // 10)) if k is None else check_integer("k", k)
    return Split(queries, database, name, seed, relevance, metric, min(k, len(database)))
