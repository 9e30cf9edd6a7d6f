"""What is relevant to a query: items with its label, or its true neighbours."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from .._runtime.checks import check_integer, check_label_matrix
from ..codes.packing import as_words
from ..data.dataset import Dataset
from ..parts.exact import Space, nearest_by_scan
from .protocol import SHARED_LABEL

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def nearest_neighbors(
    queries: ArrayLike, X: ArrayLike, k: int = 10, *, metric: str = "euclidean"
) -> np.ndarray:
    """Find each query's k nearest rows of X by exact search, a block of X at a time.

    Parameters
    ----------
    queries : array of shape (n_queries, n_features)
        The queries' features.
    X : array of shape (n, n_features)
        The features to search among.
    k : int, default 10
        The number of neighbours, at most n.
    metric : {"euclidean", "cosine"}, default "euclidean"
        The distance between features.

    Returns
    -------
    rows : int64 array of shape (n_queries, k)
        Row numbers in X, nearest first. Ties are ordered by row number.
    """
    queries, X = check_vectors(queries, X, metric)
    k = check_integer("k", k, 1, len(X))
    return nearest_by_scan(queries, X, k, Space.of(metric, X.shape[1]))[1]


def check_vectors(queries: Any, X: Any, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the queries and X as arrays of one width, in which every row has a distance."""
    queries, X = (check_array(side, ensure_all_finite=False) for side in (queries, X))
    if queries.shape[1] != X.shape[1]:
        raise ValueError(f"The queries have {queries.shape[1]} features, but X has {X.shape[1]}.")
    for name, side in (("The queries' array", queries), ("X", X)):
        Dataset(side, name=name, metric=metric).check_distances()
    return queries, X


class Relevance:
    """Which items are relevant to which query: by labels if there are any, else by neighbours.

    Attributes
    ----------
    wanted, classes : arrays or None
        The queries' and the items' labels, as class numbers (1-D) or packed sets of classes (2-D).
    listed, neighbors : int64 arrays of shape (n_queries, any) or None
        Without labels, the relevant rows; and the true neighbours that recall counts.
    rule : str
    """

    def __init__(
        self, n_queries: int, n_items: int, query_labels: Any, labels: Any, neighbors: Any
    ) -> None:
        if not n_queries or not n_items:
            raise ValueError(f"Nothing to score: {n_queries} queries and {n_items} items.")
        self.n_queries, self.n_items = n_queries, n_items
        self.neighbors: Any = None
        self.wanted: Any = None
        self.classes: Any = None
        if neighbors is not None:
            self.listed = self.neighbors = _check_neighbors(neighbors, n_queries, n_items)
            self.rule = f"the {self.neighbors.shape[1]:,} true neighbours"
        if query_labels is None and labels is None:
            if neighbors is None:
                raise ValueError(
                    "Say what is relevant: pass query_labels and labels, or neighbors."
                )
            return
        self.wanted, self.classes = _label_codes(query_labels, labels, n_queries, n_items)
        if self.classes.ndim == 1:
            self.rule, shared = "the same label", np.isin(self.wanted, self.classes)
        else:
            self.rule = SHARED_LABEL
            shared = (self.wanted & np.bitwise_or.reduce(self.classes)).any(axis=1)
        self.n_left_out = int(np.count_nonzero(~shared))
        if not shared.any():
            raise ValueError(
                "No query shares a label with any item. The first of each are "
                f"{_as_array(query_labels)[0]!r} and {_as_array(labels)[0]!r}."
            )

    def with_neighbors(self, neighbors: np.ndarray | None) -> Relevance:
        """Return the same relevance, with other true neighbours or none."""
        other = copy.copy(self)
        other.neighbors = None if neighbors is None else np.ascontiguousarray(neighbors)
        return other

    def checked_k(self, queries: np.ndarray, items: np.ndarray, k: int) -> int:
        """Return the list length for a ranking, which must be of these queries and items."""
        if (len(queries), len(items)) != (self.n_queries, self.n_items):
            raise ValueError(
                f"Expected {self.n_queries} queries and {self.n_items} items, got {len(queries)} "
                f"and {len(items)}."
            )
        return min(check_integer("k", k), self.n_items)

    def rows_for(self, query: int) -> np.ndarray:
        """Return the row numbers of the items that are relevant to one query."""
        if self.classes is None:
            return self.listed[query]
        if self.classes.ndim == 1:
            return np.flatnonzero(self.classes == self.wanted[query])
        return np.flatnonzero((self.classes & self.wanted[query]).any(axis=1))


def _label_codes(
    query_labels: Any, labels: Any, n_queries: int, n_items: int
) -> tuple[np.ndarray, np.ndarray]:
    if query_labels is None or labels is None:
        raise ValueError("Pass both query_labels and labels, or neither.")
    sides = [_as_array(query_labels), _as_array(labels)]
    for side, name, size in zip(
        sides, ("query_labels", "labels"), (n_queries, n_items), strict=True
    ):
        if side.ndim not in (1, 2) or len(side) != size:
            raise ValueError(
                f"{name} must have one entry for each of {size} codes, got {side.shape}."
            )
    if sides[0].shape[1:] != sides[1].shape[1:]:
        raise ValueError(
            f"query_labels of shape {sides[0].shape} do not go with labels of {sides[1].shape}."
        )
    if len(kinds := {side.dtype.kind for side in sides}) > 1 and "U" in kinds:
        sides = [side.astype(object) for side in sides]
    both = np.concatenate(sides)
    if both.ndim == 2:
        check_label_matrix(both)
        coded = as_words(np.packbits(both.astype(bool), axis=1))
    elif both.dtype == object and any(isinstance(entry, _COLLECTIONS) for entry in both):
        coded = _pack_sets(both)
    else:
        coded = _factorize(both)
    return coded[:n_queries], coded[n_queries:]


def _as_array(labels: Any) -> np.ndarray:
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    if isinstance(labels, list | tuple) and _are_lists_of_classes(labels):
        return np.fromiter(labels, object, len(labels))
    labels = np.asarray(labels)
    return labels[:, 0] if labels.shape[1:] == (1,) else labels


def _are_lists_of_classes(entries: Any) -> bool:
    """Tell nested classes from plain labels, and from the rows of a matrix of 0 and 1."""
    if not any(isinstance(entry, _COLLECTIONS) for entry in entries):
        return False
    if not all(isinstance(entry, list | tuple | np.ndarray) for entry in entries):
        return True
    lengths = {len(entry) for entry in entries}
    values = {value for entry in entries for value in entry}
    return len(lengths) > 1 or lengths == {1} or not values <= {0, 1}


def _factorize(values: np.ndarray) -> np.ndarray:
    numbers = pd.factorize(values)[0]
    if (numbers < 0).any():
        raise ValueError(f"Labels must not be missing, got {values[numbers.argmin()]}.")
    return numbers


def _pack_sets(entries: np.ndarray) -> np.ndarray:
    sets = [list(entry) if isinstance(entry, _COLLECTIONS) else [entry] for entry in entries]
    classes = _factorize(np.fromiter((label for entry in sets for label in entry), object))
    packed = np.zeros((len(sets), classes.max(initial=0) // 8 + 1), np.uint8)
    rows = np.repeat(np.arange(len(sets)), [len(entry) for entry in sets])
    np.bitwise_or.at(packed, (rows, classes // 8), (1 << classes % 8).astype(np.uint8))
    return as_words(packed)


def _check_neighbors(neighbors: Any, n_queries: int, n_items: int) -> np.ndarray:
    """Return `neighbors` as distinct row numbers, of shape (n_queries, n_neighbors)."""
    rows = np.asarray(neighbors)
    if rows.ndim != 2 or len(rows) != n_queries or not rows.size or rows.dtype.kind not in "iu":
        raise ValueError(
            f"neighbors must be row numbers of shape ({n_queries}, n_neighbors), "
            f"got {rows.dtype} of shape {rows.shape}."
        )
    rows = np.sort(rows, axis=1).astype(np.int64, order="C")
    if (outside := (rows < 0) | (rows >= n_items)).any():
        raise ValueError(f"neighbors must lie from 0 to {n_items - 1}, got {rows[outside][0]}.")
    if (repeated := rows[:, 1:] == rows[:, :-1]).any():
        raise ValueError(f"neighbors lists row {rows[:, 1:][repeated][0]} twice for one query.")
    return rows
