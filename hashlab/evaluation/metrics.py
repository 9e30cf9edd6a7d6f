"""Scoring codes against labels or true neighbours."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_integer
from ..codes.packing import as_words, check_codes, count_distinct
from .histograms import distance_counts, listed_counts, shared_label_counts
from .relevance import check_neighbors, label_codes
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

    Returns
    -------
    scores : Scores
    """
    codes = check_codes(codes, "codes")
    query_codes = check_codes(query_codes, "query_codes", codes.shape[1])
    if not len(codes) or not len(query_codes):
        raise ValueError(f"Nothing to score: {len(query_codes)} queries and {len(codes)} items.")
    k, radius = min(check_integer("k", k), len(codes)), check_integer("radius", radius, 0)
    queries, words, n_bins = as_words(query_codes), as_words(codes), 8 * codes.shape[1] + 1

    near = None
    if neighbors is not None:
        rows = check_neighbors(neighbors, len(queries), len(words))
        near = listed_counts(queries, words, rows, n_bins)
    if query_labels is not None or labels is not None:
        relevant, relevance = _by_labels(queries, words, query_labels, labels, n_bins)
    elif near is not None:
        relevant, relevance = near, f"the {rows.shape[1]:,} true neighbours"
    else:
        raise ValueError("Say what is relevant: pass query_labels and labels, or neighbors.")
    counts = distance_counts(queries, words, None, n_bins)
    return Scores(counts, relevant, near, k, radius, relevance, count_distinct(codes))


def _by_labels(
    queries: np.ndarray, words: np.ndarray, query_labels: Any, labels: Any, n_bins: int
) -> tuple[np.ndarray, str]:
    wanted, classes = label_codes(query_labels, labels, len(queries), len(words))
    if classes.ndim == 2:
        relevant, rule = shared_label_counts(queries, words, wanted, classes, n_bins), "a shared label"
    else:
        # The narrowest type lets NumPy sort by radix.
        order = np.argsort(classes.astype(np.min_scalar_type(classes.max())), kind="stable")
        ranges = np.searchsorted(classes[order], wanted[:, None] + [0, 1])
        grouped = as_words(words[order].view(np.uint8))
        relevant, rule = distance_counts(queries, grouped, ranges, n_bins), "the same label"
    if not relevant.any():
        raise ValueError(
            "No query shares a label with any item. The first of each are "
            f"{next(iter(query_labels))!r} and {next(iter(labels))!r}."
        )
    return relevant, rule
