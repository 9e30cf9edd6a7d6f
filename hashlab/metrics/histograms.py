"""How many items, and how many relevant ones, lie at each distance from each query."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.jit import inlined, kernel
from .._runtime.simd import popcount
from .._runtime.threads import run_all, spans
from ..codes.packing import as_words
from .relevance import Relevance
from .scores import Scores

# Counting in turn into several copies keeps equal distances from waiting for each other.
_COPIES = 4


def distance_counts(
    queries: np.ndarray, words: np.ndarray, n_bins: int, truth: Relevance | None = None
) -> np.ndarray:
    """Count the rows of `words` by distance: all of them, or those relevant to each query."""
    ranges = np.tile([0, len(words)], (len(queries), 1))
    if truth and truth.classes is None:
        return listed_counts(queries, words, n_bins, truth.listed)
    if truth and truth.classes.ndim == 2:
        return _counted(_count_shared, queries, truth.wanted, n_bins, words, truth.classes)
    if truth:  # each class becomes a range of rows; the narrowest type lets NumPy sort by radix
        classes = truth.classes
        order = np.argsort(classes.astype(np.min_scalar_type(classes.max())), kind="stable")
        ranges = np.searchsorted(classes[order], truth.wanted[:, None] + [0, 1])
        words = as_words(words[order].view(np.uint8))

    def count(*arrays: np.ndarray) -> None:
        _count(*arrays, np.empty((_COPIES, n_bins), np.uint32))

    return _counted(count, queries, ranges, n_bins, words)


def listed_counts(queries: np.ndarray, words: np.ndarray, n_bins: int, rows: Any) -> np.ndarray:
    """Count by distance the rows listed for each query."""
    return _counted(_count_listed, queries, rows, n_bins, words)


def _counted(count: Any, queries: np.ndarray, own: np.ndarray, n_bins: int, *items: Any) -> Any:
    counts = np.zeros((len(queries), n_bins), np.int64)
    parts = spans(len(queries), 2**22 // items[0].size + 1)
    run_all(lambda part: count(queries[part], own[part], counts[part], *items), parts)
    return counts


@inlined
def _distance(query: np.ndarray, words: np.ndarray, row: int) -> np.uint64:
    distance = 0
    for w in range(len(query)):
        distance += popcount(query[w] ^ words[np.uint64(row), w])
    return np.uint64(distance)


@kernel
def _count(
    queries: np.ndarray, ranges: np.ndarray, counts: np.ndarray, words: np.ndarray,
    scratch: np.ndarray,
) -> None:  # fmt: skip
    a, b, c, d = scratch[0], scratch[1], scratch[2], scratch[3]
    for q in range(len(queries)):
        for start in range(ranges[q, 0], ranges[q, 1], 2**31):
            query, rows = queries[q], words[start : min(start + 2**31, ranges[q, 1])]
            for j in range(len(a)):
                a[j] = b[j] = c[j] = d[j] = 0
            done = 0
            if len(query) == 1:
                word, done = query[0], len(rows) // _COPIES * _COPIES
                for i in range(0, done, _COPIES):
                    a[np.uint64(popcount(word ^ rows.flat[np.uint64(i)]))] += 1
                    b[np.uint64(popcount(word ^ rows.flat[np.uint64(i + 1)]))] += 1
                    c[np.uint64(popcount(word ^ rows.flat[np.uint64(i + 2)]))] += 1
                    d[np.uint64(popcount(word ^ rows.flat[np.uint64(i + 3)]))] += 1
            for i in range(done, len(rows)):
                scratch[i & (_COPIES - 1), _distance(query, rows, i)] += 1
            for j in range(len(a)):
                counts[q, j] += a[j] + b[j] + c[j] + d[j]


@kernel
def _count_shared(
    queries: np.ndarray, query_sets: np.ndarray, counts: np.ndarray, words: np.ndarray,
    sets: np.ndarray,
) -> None:  # fmt: skip
    for q in range(len(queries)):
        for i in range(len(words)):
            shared = np.uint64(0)
            for w in range(sets.shape[1]):
                shared |= query_sets[q, w] & sets[i, w]
            counts[q, _distance(queries[q], words, i)] += shared != 0


@kernel
def _count_listed(
    queries: np.ndarray, rows: np.ndarray, counts: np.ndarray, words: np.ndarray
) -> None:
    for q in range(len(queries)):
        for row in rows[q]:
            counts[q, _distance(queries[q], words, row)] += 1


def score_ranking(
    distances_of: Callable[[slice], np.ndarray], truth: Relevance, k: int, ranking: str
) -> Scores:
    """Score a ranking, given the function from a block of queries to all their distances."""
    groups, recalls = [], []
    for block in spans(truth.n_queries, max(1, 2**24 // truth.n_items)):

        def score(pair: tuple[int, np.ndarray]) -> tuple[np.ndarray, float]:
            query, distances = pair
            ordered = np.sort(distances)
            relevant = _groups(ordered, distances[truth.rows_for(query)])
            if truth.neighbors is None:
                return relevant, 0
            near = distances[truth.neighbors[query]]
            first, end = ordered.searchsorted(near), ordered.searchsorted(near, "right")
            return relevant, np.clip((k - first) / (end - first), 0, 1).mean()

        for relevant, recall in run_all(score, list(enumerate(distances_of(block), block.start))):
            groups.append(relevant)
            recalls.append(recall)
    histograms = np.zeros((2, len(groups), max(group.shape[1] for group in groups)), np.int32)
    for query, group in enumerate(groups):
        histograms[:, query, : group.shape[1]] = group
    mean_recall = None if truth.neighbors is None else float(np.mean(recalls))
    return Scores(histograms[0], histograms[1], k, ranking, truth.rule, mean_recall)


def _groups(ordered: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """Cut a ranking into the ties that hold relevant items, and the runs between them."""
    levels, hits = np.unique(relevant, return_counts=True)
    edges = np.column_stack([ordered.searchsorted(levels), ordered.searchsorted(levels, "right")])
    groups = np.zeros((2, edges.size + 1), np.int32)
    groups[0] = np.diff(edges.ravel(), prepend=0, append=len(ordered))
    groups[1, 1::2] = hits
    return groups
