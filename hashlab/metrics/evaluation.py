"""Scoring codes against labels or true neighbours."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_choice, check_integer
from .._runtime.threads import spans
from ..codes.index import DISTANCES
from ..codes.packing import as_words, check_codes, count_distinct
from ..codes.spherical import spherical_distances
from .average_precision import expected_hits
from .histograms import distance_counts, listed_counts, shared_label_counts
from .neighbors import check_vectors, comparable
from .protocol import METRIC_NAMES
from .ranking import score_ranking
from .relevance import Relevance
from .scores import Scores


def evaluate(
    query_codes: ArrayLike,
    codes: ArrayLike,
    query_labels: Any = None,
    labels: Any = None,
    *,
    neighbors: ArrayLike | None = None,
    k: int = 1000,
    radius: int = 2,
    distance: str = "hamming",
) -> Scores:
    """Score the Hamming ranking of a database for some queries.

    Parameters
    ----------
    query_codes : uint8 array of shape (n_queries, n_bytes)
    codes : uint8 array of shape (n, n_bytes)
        Packed codes.
    query_labels, labels : optional
        An item is relevant if it shares a label with the query. Give one label an item, a set of
        labels an item, or a matrix of 0 and 1 with a column for each class.
    neighbors : int array of shape (n_queries, n_neighbors), optional
        Each query's true neighbours, as from `nearest_neighbors`. They give ``neighbor_recall``,
        and without labels they are the relevant items.
    k : int, default 1000
        The list length for the scores at k; at most the database's size is used.
    radius : int, default 2
    distance : {"hamming", "spherical"}
        The second is the ranking that belongs to `SpH`.

    Returns
    -------
    scores : Scores
    """
    check_choice("distance", distance, DISTANCES)
    query_codes, codes = _check_both(query_codes, codes)
    truth = Relevance(len(query_codes), len(codes), query_labels, labels, neighbors)
    score = score_hamming if distance == "hamming" else score_spherical
    return score(query_codes, codes, truth, k, radius)


def evaluate_exact(
    queries: ArrayLike,
    X: ArrayLike,
    query_labels: Any = None,
    labels: Any = None,
    *,
    neighbors: ArrayLike | None = None,
    k: int = 1000,
    metric: str = "euclidean",
) -> Scores:
    """Score exact search on real-valued features, to set beside the scores of codes.

    Parameters
    ----------
    queries : array of shape (n_queries, n_features)
    X : array of shape (n, n_features)
    query_labels, labels, neighbors, k
        As for `evaluate`.
    metric : {"euclidean", "cosine"}

    Returns
    -------
    scores : Scores
    """
    truth = Relevance(np.shape(queries)[0], np.shape(X)[0], query_labels, labels, neighbors)
    return score_vectors(queries, X, truth, k, metric=metric)


def score_hamming(query_codes: Any, codes: Any, truth: Relevance, k: int, radius: int) -> Scores:
    """Score the ranking of packed codes by the number of bits that differ."""
    query_codes, codes = _check_both(query_codes, codes)
    k, radius = truth.checked_k(query_codes, codes, k), check_integer("radius", radius, 0)
    queries, words, n_bins = as_words(query_codes), as_words(codes), 8 * codes.shape[1] + 1
    counts, recall = distance_counts(queries, words, None, n_bins), None
    if truth.neighbors is not None:
        near = listed_counts(queries, words, truth.neighbors, n_bins)
        recall = float(expected_hits(counts, near, k).mean() / truth.neighbors.shape[1])
    relevant = _relevant_counts(queries, words, truth, n_bins)
    return Scores(counts, relevant, k, "Hamming", truth.rule, recall, radius, count_distinct(codes))


def score_spherical(query_codes: Any, codes: Any, truth: Relevance, k: int, _: int) -> Scores:
    """Score the ranking of packed codes by spherical Hamming distance."""
    query_codes, codes = _check_both(query_codes, codes)
    queries, words = as_words(query_codes), as_words(codes)
    scores = score_ranking(
        lambda block: np.array([spherical_distances(query, words) for query in queries[block]]),
        truth, truth.checked_k(queries, words, k), "spherical Hamming",
    )  # fmt: skip
    return replace(scores, n_distinct=count_distinct(codes))


def score_vectors(queries: Any, X: Any, truth: Relevance, k: int, *_: int, metric: str) -> Scores:
    """Score the ranking of real vectors by their exact distance."""
    queries, X = check_vectors(queries, X, metric)
    origin = np.median(queries, axis=0).astype(np.float64)

    def distances_of(block: slice) -> np.ndarray:
        points, out = comparable(queries[block], origin, metric), []
        for rows in spans(len(X), max(1, 2**21 // X.shape[1])):
            items = comparable(X[rows], origin, metric)
            out.append(np.einsum("ij,ij->i", items, items) - 2 * points @ items.T)
        return np.hstack(out)

    return score_ranking(distances_of, truth, truth.checked_k(queries, X, k), METRIC_NAMES[metric])


def _check_both(query_codes: Any, codes: Any) -> tuple[np.ndarray, np.ndarray]:
    codes = check_codes(codes, "codes")
    return check_codes(query_codes, "query_codes", codes.shape[1]), codes


def _relevant_counts(
    queries: np.ndarray, words: np.ndarray, truth: Relevance, n_bins: int
) -> np.ndarray:
    wanted, classes = truth.wanted, truth.classes
    if classes is None:
        return listed_counts(queries, words, truth.listed, n_bins)
    if classes.ndim == 2:
        return shared_label_counts(queries, words, wanted, classes, n_bins)
    # The narrowest type lets NumPy sort by radix.
    order = np.argsort(classes.astype(np.min_scalar_type(classes.max())), kind="stable")
    ranges = np.searchsorted(classes[order], wanted[:, None] + [0, 1])
    return distance_counts(queries, as_words(words[order].view(np.uint8)), ranges, n_bins)
