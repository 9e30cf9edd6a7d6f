"""The spherical Hamming distance of Heo et al.: differing bits over shared ones."""

import numpy as np

from .._runtime.heaps import first_rows
from .._runtime.jit import kernel
from .._runtime.simd import popcount
from .._runtime.threads import run_all


def spherical_distances(query: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Return ``popcount(a ^ b) / (popcount(a & b) + 0.1)`` from one query to every row."""
    out = np.empty(len(words))
    _distances(query, words, out)
    return out


def spherical_search(
    queries: np.ndarray, words: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the k smallest distances of each query and their rows, ties by row number."""
    distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)

    def search(q: int) -> None:
        every = spherical_distances(queries[q], words)
        rows[q] = first_rows(every, k)
        distances[q] = every[rows[q]]

    run_all(search, range(len(queries) if k else 0))
    return distances, rows


@kernel
def _distances(query: np.ndarray, words: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(words)):
        differ = shared = 0
        for w in range(len(query)):
            differ += popcount(query[w] ^ words[i, w])
            shared += popcount(query[w] & words[i, w])
        out[i] = 10 * differ / (10 * shared + 1)  # whole numbers, so that equal ratios tie exactly
