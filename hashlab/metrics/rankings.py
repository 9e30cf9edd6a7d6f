"""The ways of ranking a database, and scoring them against labels or true neighbours."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_choice, check_integer
from .._runtime.threads import spans
from ..codes.asymmetric import asymmetric_distances, check_values
from ..codes.encoding import encode, project
from ..codes.index import DISTANCES
from ..codes.packing import as_words, check_codes, count_distinct
from ..codes.spherical import spherical_distances
from ..parts.exact import Space
from .average_precision import expected_hits
from .histograms import distance_counts, listed_counts, score_ranking
from .protocol import METRIC_NAMES
from .relevance import Relevance, check_vectors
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
        The queries' packed codes.
    codes : uint8 array of shape (n, n_bytes)
        The database's packed codes.
    query_labels : array of shape (n_queries,) or (n_queries, n_classes), optional
        One label for each query, a set of labels for each, or a matrix of 0 and 1 with a column for
        each class.
    labels : array of shape (n,) or (n, n_classes), optional
        The database's labels, in the same form. An item is relevant if it shares a label with the
        query.
    neighbors : int array of shape (n_queries, n_neighbors), optional
        Each query's true neighbours, as from `nearest_neighbors`. They give ``neighbor_recall``,
        and without labels they are the relevant items.
    k : int, default 1000
        How many results the scores at k look at. It is limited to the database's size.
    radius : int, default 2
        The Hamming distance for the scores within a radius.
    distance : {"hamming", "asymmetric", "spherical"}, default "hamming"
        As for `HammingIndex.search`. For "asymmetric", ``query_codes`` are real values of shape
        (n_queries, n_bits), from `project`.

    Returns
    -------
    scores : Scores
        The metrics, such as ``scores.map``.
    """
    check_choice("distance", distance, DISTANCES)
    query_codes, codes = np.atleast_1d(query_codes), check_codes(codes, "codes")
    if distance != "asymmetric":
        _check_both(query_codes, codes)
    truth = Relevance(len(query_codes), len(codes), query_labels, labels, neighbors)
    return RANKINGS[distance].score(query_codes, codes, truth, k, radius)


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
        The queries' features.
    X : array of shape (n, n_features)
        The database's features.
    query_labels, labels, neighbors, k
        As for `evaluate`.
    metric : {"euclidean", "cosine"}, default "euclidean"
        The distance that ranks the items.

    Returns
    -------
    scores : Scores
        The metrics, except those within a radius.
    """
    truth = Relevance(np.shape(queries)[0], np.shape(X)[0], query_labels, labels, neighbors)
    return score_vectors(queries, X, truth, k, metric=metric)


def score_hamming(query_codes: Any, codes: Any, truth: Relevance, k: int, radius: int) -> Scores:
    """Score the ranking of packed codes by the number of bits that differ."""
    query_codes, codes = _check_both(query_codes, codes)
    k, radius = truth.checked_k(query_codes, codes, k), check_integer("radius", radius, 0)
    queries, words, n_bins = as_words(query_codes), as_words(codes), 8 * codes.shape[1] + 1
    counts, recall = distance_counts(queries, words, n_bins), None
    if truth.neighbors is not None:
        near = listed_counts(queries, words, n_bins, truth.neighbors)
        recall = float(expected_hits(counts, near, k).mean() / truth.neighbors.shape[1])
    relevant = distance_counts(queries, words, n_bins, truth)
    return Scores(counts, relevant, k, "Hamming", truth.rule, recall, radius, count_distinct(codes))


def score_asymmetric(values: Any, codes: Any, truth: Relevance, k: int, _: int) -> Scores:
    """Score the ranking of packed codes by their asymmetric distance from real values."""
    codes = check_codes(codes, "codes")
    values = check_values(values, "The queries", codes.shape[1])
    scores = score_ranking(
        lambda block: asymmetric_distances(values[block], codes),
        truth, truth.checked_k(values, codes, k), "asymmetric",
    )  # fmt: skip
    return replace(scores, n_distinct=count_distinct(codes))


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
    space = Space.of(metric, X.shape[1])
    origin = np.median(space.asked(queries), axis=0)  # near the data, or the squares would cancel

    def distances_of(block: slice) -> np.ndarray:
        points, out = space.asked(queries[block]) - origin, []
        for rows in spans(len(X), max(1, 2**21 // X.shape[1])):
            items = space.asked(X[rows]) - origin
            out.append(np.einsum("ij,ij->i", items, items) - 2 * points @ items.T)
        return np.hstack(out)

    return score_ranking(distances_of, truth, truth.checked_k(queries, X, k), METRIC_NAMES[metric])


def _check_both(query_codes: Any, codes: Any) -> tuple[np.ndarray, np.ndarray]:
    codes = check_codes(codes, "codes")
    return check_codes(query_codes, "query_codes", codes.shape[1]), codes


class Ranking(NamedTuple):
    """One way to rank a database: how queries and items are encoded, and how that is scored.

    `of_queries` and `of_items` take a model and features. `score` takes their two results, the
    `Relevance`, k and the lookup radius.
    """

    title: str
    of_queries: Callable[[Any, np.ndarray], np.ndarray]
    of_items: Callable[[Any, np.ndarray], np.ndarray]
    score: Callable[..., Scores]


RANKINGS = {
    "hamming": Ranking("Hamming", encode, encode, score_hamming),
    "asymmetric": Ranking("asymmetric", project, encode, score_asymmetric),
    "spherical": Ranking("spherical Hamming", encode, encode, score_spherical),
    # Exact search: on a model's real values or, without a model, on the features.
    **{
        metric: Ranking(title, project, project, partial(score_vectors, metric=metric))
        for metric, title in METRIC_NAMES.items()
    },
}


def ranking_of(distance: str | Ranking) -> Ranking:
    """Return a ranking, which may be given by its name."""
    if isinstance(distance, Ranking):
        return distance
    check_choice("distance", distance, RANKINGS)
    return RANKINGS[distance]
