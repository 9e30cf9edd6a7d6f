"""Exact neighbours in the original space: the truth that codes are judged by."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from .._runtime.checks import check_integer
from ..data.dataset import Dataset
from ..parts.exact import Space, nearest_by_scan


def nearest_neighbors(
    queries: ArrayLike, X: ArrayLike, k: int = 10, *, metric: str = "euclidean"
) -> np.ndarray:
    """Find each query's k nearest rows of X by exact search, a block of X at a time.

    Parameters
    ----------
    queries : array of shape (n_queries, n_features)
    X : array of shape (n, n_features)
    k : int, default 10
    metric : {"euclidean", "cosine"}

    Returns
    -------
    rows : int64 array of shape (n_queries, k)
        Nearest first, and ties in the order of the rows.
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


def comparable(X: np.ndarray, origin: np.ndarray, metric: str) -> np.ndarray:
    """Return float64 rows whose Euclidean distances rank as `metric` does, without cancellation."""
    if metric == "euclidean":
        return X - origin
    X = X.astype(np.float64)
    return X / np.maximum(np.linalg.norm(X, axis=-1, keepdims=True), 1e-300)
