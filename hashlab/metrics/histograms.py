"""How many items, and how many relevant ones, lie at each distance from each query."""

import numpy as np

from .._runtime.jit import inlined, kernel
from .._runtime.simd import popcount
from .._runtime.threads import run_all, spans

# Counting in turn into several copies keeps equal distances from waiting for each other.
_COPIES = 4


def distance_counts(
    queries: np.ndarray, words: np.ndarray, ranges: np.ndarray | None, n_bins: int
) -> np.ndarray:
    """Count by distance the rows of `words`: all, or those in each query's (start, stop) range."""
    if ranges is None:
        ranges = np.tile([0, len(words)], (len(queries), 1))
    counts = np.zeros((len(queries), n_bins), np.int64)

    def count(part: slice) -> None:
        scratch = np.empty((_COPIES, n_bins), np.uint32)
        _count(queries[part], words, ranges[part], counts[part], scratch)

    run_all(count, spans(len(queries), 2**22 // max(1, words.size) + 1))
    return counts


def shared_label_counts(
    queries: np.ndarray, words: np.ndarray, query_sets: np.ndarray, sets: np.ndarray, n_bins: int
) -> np.ndarray:
    """Count by distance the rows whose packed label set meets the query's."""
    counts = np.zeros((len(queries), n_bins), np.int64)
    run_all(
        lambda part: _count_shared(queries[part], words, query_sets[part], sets, counts[part]),
        spans(len(queries), 2**22 // words.size + 1),
    )
    return counts


def listed_counts(
    queries: np.ndarray, words: np.ndarray, rows: np.ndarray, n_bins: int
) -> np.ndarray:
    """Count by distance the rows listed for each query."""
    counts = np.zeros((len(queries), n_bins), np.int64)
    run_all(
        lambda part: _count_listed(queries[part], words, rows[part], counts[part]),
        spans(len(queries), 2**20 // rows.shape[1] + 1),
    )
    return counts


@inlined
def _distance(query: np.ndarray, words: np.ndarray, row: int) -> np.uint64:
    distance = 0
    for w in range(len(query)):
        distance += popcount(query[w] ^ words[np.uint64(row), w])
    return np.uint64(distance)


@kernel
def _count(
    queries: np.ndarray, words: np.ndarray, ranges: np.ndarray, counts: np.ndarray,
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
    queries: np.ndarray, words: np.ndarray, query_sets: np.ndarray, sets: np.ndarray,
    counts: np.ndarray,
) -> None:  # fmt: skip
    for q in range(len(queries)):
        for i in range(len(words)):
            shared = np.uint64(0)
            for w in range(sets.shape[1]):
                shared |= query_sets[q, w] & sets[i, w]
            counts[q, _distance(queries[q], words, i)] += shared != 0


@kernel
def _count_listed(
    queries: np.ndarray, words: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> None:
    for q in range(len(queries)):
        for row in rows[q]:
            counts[q, _distance(queries[q], words, row)] += 1
