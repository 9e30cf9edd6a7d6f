"""A data set in three parts: queries, a database and a training set."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.checks import check_choice, check_integer
from .._runtime.fingerprints import fingerprint
from ..data.dataset import Dataset
from ..metrics.protocol import METRIC_NAMES, Protocol
from ..metrics.rankings import Ranking, ranking_of
from ..metrics.relevance import Relevance, nearest_neighbors
from ..metrics.scores import Scores
from .preparation import Steps, fit_behind, preparation, prepared

N_TRUE_NEIGHBORS = 10


class Split:
    """Queries, a database and a training set, with the rules by which a ranking is scored.

    Build one from parts of your own, or let `split` draw them. The parameters become attributes.

    Parameters
    ----------
    queries : Dataset
        The items to search for.
    database : Dataset
        The items to search among.
    train : Dataset, optional
        The items that models are fitted to; by default the database. Any that has the same features
        as a query is left out.
    relevance : {"labels", "neighbors"}, optional
        Which items are right answers to a query: those that share a label with it, or the nearest 2
        % of the database (at least 10). By default labels, if there are any.
    metric : {"euclidean", "cosine"}, optional
        What makes two items near; by default the database's own, which is mostly Euclidean.
    standardize : bool, default False
        Bring each column to mean 0 and standard deviation 1 over the database.
    k : int, optional
        How many results the scores at k look at. By default a tenth of the database, but at least
        10 and at most 1,000.
    name : str, default "given"
        The split's name in `protocol`.
    seed : int, optional
        The seed that drew the parts, if one did.
    drawn : bool, default False
        `split` sets this for parts that it drew from one data set. They share no row, so an item
        that equals a query is a true copy, and stays in the training set.

    Attributes
    ----------
    protocol_record : Protocol
        The fields from which `protocol` is written.
    """

    def __init__(
        self, queries: Dataset, database: Dataset, train: Dataset | None = None, *,
        relevance: str | None = None, metric: str | None = None, standardize: bool = False,
        k: int | None = None, name: str = "given", seed: int | None = None, drawn: bool = False,
    ) -> None:  # fmt: skip
        self.metric = metric or checked_dataset(database).metric
        self.standardize = bool(standardize)
        self.name, self.seed, self.database = name, seed, self._usable(database, database, "")
        self.queries = self._usable(queries, database, "query set")
        train = self.database if train is None else self._usable(train, database, "training set")
        self.train, n_among_items = train, 0
        if not drawn:
            if (seen := _twins(train.features, self.queries.features)).all():
                raise ValueError("Every training item is a query too, and no fit may see those.")
            self.train = train.take(np.flatnonzero(~seen)) if seen.any() else train
            if train is not self.database:
                seen = _twins(database.features, self.queries.features)
            n_among_items = int(_twins(self.queries.features, database.features[seen]).sum())

        lacking = [n for n in ("queries", "database") if getattr(self, n).labels is None]
        self.relevance = relevance or ("neighbors" if len(lacking) == 2 else "labels")
        check_choice("relevance", self.relevance, ["labels", "neighbors"])
        if self.relevance == "labels" and lacking:
            raise ValueError(
                f"There are no labels for the {' and the '.join(lacking)}. Give them, or pass "
                'relevance="neighbors".'
            )
        n = len(database)
        self.k = min(min(1000, max(10, n // 10)) if k is None else check_integer("k", k), n)
        self._n_relevant = max(n // 50, min(N_TRUE_NEIGHBORS, n // 2), 1)
        nearest = f"the {self._n_relevant:,} nearest by {METRIC_NAMES[self.metric]} distance"
        truth = self._relevance if self.relevance == "labels" else None
        rule, n_left_out = (truth.rule, truth.n_left_out) if truth else (nearest, 0)
        data = ", ".join(filter(None, [database.name, database.descriptor]))
        self.protocol_record = Protocol(
            len(queries), n, rule, self.k, min(N_TRUE_NEIGHBORS, self.k), data, name,
            len(self.train), self.metric, self.standardize, n_among_items, n_left_out,
        )  # fmt: skip

    def fit(self, model: Any) -> Any:
        """Fit a model to the training set, with its labels only if the model is supervised.

        Parameters
        ----------
        model : hasher or pipeline
            The model to fit.

        Returns
        -------
        model : hasher or pipeline
            The same model, fitted. Under cosine or with standardised columns, it is instead a new
            pipeline that scales the rows and ends in a fitted copy of the model. So always use the
            returned one.
        """
        return fit_behind(self.preparation, model, self.train.features, self.train.labels)

    def score(self, model: Any, *, distance: str = "hamming", **options: Any) -> Scores:
        """Encode the queries and the database with a fitted model, and score the ranking.

        Parameters
        ----------
        model : fitted hasher or pipeline
            As `fit` returns it.
        distance : {"hamming", "asymmetric", "spherical", "euclidean", "cosine"}, default "hamming"
            What ranks the items. The first three are as for `HammingIndex.search`. The last two
            compare the model's real values, before they become bits.
        **options
            ``recall``, ``k`` and ``radius``, as for `Split.evaluate`.

        Returns
        -------
        scores : Scores
            The metrics, with this split's protocol.
        """
        ranking = ranking_of(distance)
        queries = ranking.of_queries(model, self.queries.features)
        items = ranking.of_items(model, self.database.features)
        scores = self.evaluate(queries, items, distance=distance, **options)
        lacks = self.preparation.keys() - dict(getattr(model, "steps", ())).keys()
        return replace(scores, setting=self.protocol_record._replace(unprepared=bool(lacks)))

    def score_exact(
        self, transform: Callable[[np.ndarray], Any] | None = None, *, recall: bool = True
    ) -> Scores:
        """Score exact search on the features, without any hashing.

        Parameters
        ----------
        transform : callable, optional
            A function from features of shape (n, n_features) to other vectors of shape (n, d). If
            it is given, those vectors are ranked by Euclidean distance instead.
        recall : bool, default True
            Whether to measure ``neighbor_recall``.

        Returns
        -------
        scores : Scores
            The metrics, with this split's protocol.
        """
        if transform is None:
            return self.evaluate(*self._measured(), distance=self.metric, recall=recall)
        sides = transform(self.queries.features), transform(self.database.features)
        return self.evaluate(*sides, distance="euclidean", recall=recall)

    def score_chance(self) -> Scores:
        """Score a random ranking.

        Returns
        -------
        scores : Scores
            The expected metrics when the database comes in random order.
        """
        codes = (np.zeros((len(side), 1), np.uint8) for side in (self.queries, self.database))
        scores = self.evaluate(*codes, recall=False)
        return replace(scores, ranking="random", radius=None, n_distinct=None)

    def evaluate(
        self, query_codes: np.ndarray, codes: np.ndarray, *, distance: str | Ranking = "hamming",
        recall: bool = True, k: int | None = None, radius: int = 2,
    ) -> Scores:  # fmt: skip
        """Score codes that you have made for this split's queries and database.

        Parameters
        ----------
        query_codes : uint8 array of shape (n_queries, n_bytes)
            The queries' packed codes, or for the asymmetric distance their real values.
        codes : uint8 array of shape (n, n_bytes)
            The database's packed codes.
        distance : str, default "hamming"
            As for `score`. With "euclidean" or "cosine", both sides are real vectors.
        recall : bool, default True
            Whether to measure ``neighbor_recall``, which needs an exact search of the features.
        k : int, optional
            How many results the scores at k look at; by default the split's ``k``.
        radius : int, default 2
            The Hamming distance for the scores within a radius.

        Returns
        -------
        scores : Scores
            The metrics, with this split's protocol.
        """
        score, k = ranking_of(distance).score, self.k if k is None else k
        scores = score(query_codes, codes, self._truth(recall), k, radius)
        return replace(scores, setting=self.protocol_record)

    @cached_property
    def preparation(self) -> Steps:
        """The fitted steps that `fit` puts in front of a model, by name; mostly there are none."""
        return preparation(self.database.features, self.metric, self.standardize)

    @property
    def neighbors(self) -> np.ndarray:
        """The database rows of each query's 10 true neighbours, of shape (n_queries, 10).

        There are fewer if ``k`` is below 10, as in a tiny database.
        """
        return self._nearest[:, : self.protocol_record.n_neighbors]

    def is_relevant(self, query: int, rows: np.ndarray) -> np.ndarray:
        """Tell which of some database items are right answers to one query.

        Parameters
        ----------
        query : int
            The query's number, from 0.
        rows : int array of shape (m,)
            Row numbers in the database.

        Returns
        -------
        relevant : bool array of shape (m,)
            True for each relevant row.
        """
        return np.isin(rows, self._truth(False).rows_for(query))

    @property
    def protocol(self) -> str:
        """The split and the scores' definitions, in words."""
        return str(self.protocol_record)

    def digest(self) -> str:
        """Return a fingerprint of all that a score on this split depends on."""
        digests = {part: part.digest() for part in {self.queries, self.database, self.train}}
        rules = self.relevance, self.metric, self.standardize, self.k
        return fingerprint(*map(digests.get, (self.queries, self.database, self.train)), *rules)

    def __repr__(self) -> str:
        return f"Split({self.protocol})"

    def _usable(self, part: Dataset, database: Dataset, role: str) -> Dataset:
        """Return a part with the database's columns, if each of its rows has a distance."""
        name = f"The {role} of {checked_dataset(part).name}" if role else part.name
        if set(part.feature_names) == set(checked_dataset(database).feature_names):
            part = part.with_columns(database.feature_names)
        elif part.feature_names and database.feature_names:
            odd = min(set(part.feature_names) ^ set(database.feature_names))
            raise ValueError(f"{name} and the database differ in the column {odd!r}.")
        if part.class_names and database.class_names not in ((), part.class_names):
            raise ValueError(f"{name} and the database have other classes, or another order.")
        width = database.features.shape[1]
        if not part.features.size or part.features.shape[1] != width:
            raise ValueError(
                f"{name} has features of shape {part.features.shape}, but needs at least one row "
                f"of the database's {width}."
            )
        replace(part, name=name).check_distances(self.metric, self.standardize)
        return part

    def _measured(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the queries' and the items' features, in the units in which distance counts."""
        scaling = {name: step for name, step in self.preparation.items() if name == "standardize"}
        return prepared(scaling, self.queries.features), prepared(scaling, self.database.features)

    @cached_property
    def _nearest(self) -> np.ndarray:
        k = max(min(N_TRUE_NEIGHBORS, self.k), self._n_relevant * (self.relevance != "labels"))
        return nearest_neighbors(*self._measured(), k, metric=self.metric)

    @cached_property
    def _relevance(self) -> Relevance:
        sizes = len(self.queries), len(self.database)
        if self.relevance == "labels":
            return Relevance(*sizes, self.queries.labels, self.database.labels, None)
        return Relevance(*sizes, None, None, self._nearest[:, : self._n_relevant])

    def _truth(self, recall: bool) -> Relevance:
        return self._relevance.with_neighbors(self.neighbors if recall else None)


def checked_dataset(data: Any) -> Dataset:
    """Return `data` if it is a Dataset."""
    if not isinstance(data, Dataset):
        raise TypeError(f"Expected a Dataset, got {type(data).__name__}; use hl.Dataset(X, y).")
    return data


def _twins(X: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the rows of X that `others` has too."""
    sums, known = others.sum(axis=1, dtype=float), {row.tobytes() for row in others.astype(float)}
    marked = np.isin(X.sum(axis=1, dtype=float).astype("f4"), sums.astype("f4"))  # the suspects
    marked[marked] = [X[row].astype(float).tobytes() in known for row in np.flatnonzero(marked)]
    return marked
