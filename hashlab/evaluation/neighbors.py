"""Exact neighbours in the original space: the truth that codes are judged by."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array

from .._runtime.checks import check_choice, check_integer
from .._runtime.stages import stage
from .._runtime.threads import run_all, spans

VECTOR_METRICS = ("euclidean", "cosine")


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
        Nearest first.
    """
    queries, X = check_vectors(queries, X, metric)
    return _nearest(queries, X, check_integer("k", k, 1, len(X)), metric)


def check_vectors(queries: Any, X: Any, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the queries and X as finite arrays of one width."""
    check_choice("metric", metric, VECTOR_METRICS)
    queries, X = check_array(queries, input_name="queries"), check_array(X, input_name="X")
    if queries.shape[1] != X.shape[1]:
        raise ValueError(f"The queries have {queries.shape[1]} features, but X has {X.shape[1]}.")
    return queries, X


@stage
def _nearest(queries: np.ndarray, X: np.ndarray, k: int, metric: str) -> np.ndarray:
    origin = np.median(queries, axis=0).astype(np.float64)
    queries = comparable(queries, origin, metric)
    distances, rows = np.empty((len(queries), 0)), np.empty((len(queries), 0), np.int64)
    for block in spans(len(X), max(4 * k, 2**24 // X.shape[1])):
        search = NearestNeighbors(algorithm="brute").fit(comparable(X[block], origin, metric))
        near, found = search.kneighbors(queries, min(k, block.stop - block.start))
        distances, rows = np.hstack([distances, near]), np.hstack([rows, found + block.start])
        best = np.argsort(distances, axis=1, kind="stable")[:, :k]
        distances, rows = np.take_along_axis(distances, best, 1), np.take_along_axis(rows, best, 1)
    return rows


def distances_between(vectors: np.ndarray, others: np.ndarray, metric: str) -> np.ndarray:
    """Return Euclidean or cosine distances along the last axis, of arrays that broadcast."""
    vectors = np.asarray(vectors, float)
    gaps = comparable(others, vectors, metric)
    gaps -= comparable(vectors, vectors, metric)
    squares = np.einsum("...d,...d->...", gaps, gaps)
    return squares / 2 if metric == "cosine" else np.sqrt(squares)


def nearest_to(
    vector: np.ndarray, X: np.ndarray, k: int, metric: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and the rows of the k nearest to one vector."""
    blocks = spans(len(X), 2**16 // X.shape[1] + 1)
    distances = np.hstack(run_all(lambda rows: distances_between(vector, X[rows], metric), blocks))
    rows = np.argsort(distances, kind="stable")[:k]
    return distances[rows], rows


def comparable(X: np.ndarray, origin: np.ndarray, metric: str) -> np.ndarray:
    """Return float64 rows whose Euclidean distances rank as `metric` does, without cancellation."""
    if metric == "euclidean":
        return X - origin
    X = X.astype(np.float64)
    return X / np.maximum(np.linalg.norm(X, axis=-1, keepdims=True), 1e-300)
