"""Radius search without a scan, by multi-index hashing (Norouzi, Punjani and Fleet, CVPR 2012).

Deal the bits into radius + 1 parts. A code within the radius of a query equals it in at least one
part, so one hash table a part finds every match.
"""

import numpy as np

from .._runtime.jit import allocating_kernel, inlined, kernel
from .._runtime.simd import popcount
from .._runtime.threads import run_all
from .packing import as_words

# A match is one sortable integer: query (18 bits), distance (13), row (32).
_DISTANCE_SHIFT, _QUERY_SHIFT = 32, 45
MAX_ROWS = 2**25


class PartTables:
    """Hash tables over the parts of at most MAX_ROWS codes, for searches up to `radius`."""

    def __init__(self, codes: np.ndarray, radius: int) -> None:
        self.radius = radius
        self._words = as_words(codes)
        # Dealing bits in turn spreads correlated neighbours, and the padding, over the parts.
        part_of_bit = np.arange(8 * codes.shape[1]) % (radius + 1)
        self._masks = as_words(np.packbits(part_of_bit == np.arange(radius + 1)[:, None], axis=1))
        self._shift = np.uint64(64 - max(1, len(codes).bit_length()))
        self._starts = np.zeros((radius + 1, 2 ** (64 - int(self._shift)) + 2), np.uint32)
        self._rows = np.empty((radius + 1, len(codes)), np.uint32)
        tables = list(zip(self._masks, self._starts, self._rows, strict=True))
        run_all(lambda table: _build(self._words, self._shift, *table), tables)

    def search(
        self, queries: np.ndarray, radius: int, max_candidates: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Return (counts, distances, rows), or None if the buckets hold too many candidates."""
        buckets = np.empty((len(queries), len(self._masks), 2), np.int64)
        n_candidates = _find_buckets(queries, self._masks, self._shift, self._starts, buckets)
        if n_candidates > max_candidates:
            return None
        found = np.empty(n_candidates, np.int64)
        count = _verify(queries, self._words, self._masks, self._rows, buckets, radius, found)
        asked, distances, rows = _fields.py_func(np.sort(found[:count]))
        return np.bincount(asked, minlength=len(queries)), distances.astype(np.int32), rows


@inlined
def _bucket(code: np.ndarray, mask: np.ndarray, shift: np.uint64) -> np.uint64:
    mixed = np.uint64(0)
    for w in range(len(code)):
        mixed = (mixed ^ (code[w] & mask[w])) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return (mixed * np.uint64(0xD6E8FEB86659FD93)) >> shift


@allocating_kernel
def _build(
    words: np.ndarray, shift: np.uint64, mask: np.ndarray, starts: np.ndarray, rows: np.ndarray
) -> None:
    buckets = np.empty(len(words), np.uint32)
    for i in range(len(words)):
        buckets[i] = _bucket(words[i], mask, shift)
    for bucket in buckets:
        starts[bucket + 2] += 1
    for i in range(2, len(starts)):
        starts[i] += starts[i - 1]
    for i in range(len(words)):
        rows[starts[buckets[i] + 1]] = i
        starts[buckets[i] + 1] += 1


@kernel
def _find_buckets(
    queries: np.ndarray,
    masks: np.ndarray,
    shift: np.uint64,
    starts: np.ndarray,
    buckets: np.ndarray,
) -> int:
    total = 0
    for q in range(len(queries)):
        for p in range(len(masks)):
            bucket = np.int64(_bucket(queries[q], masks[p], shift))
            buckets[q, p, 0], buckets[q, p, 1] = starts[p, bucket], starts[p, bucket + 1]
            total += buckets[q, p, 1] - buckets[q, p, 0]
    return total


@kernel
def _verify(
    queries: np.ndarray, words: np.ndarray, masks: np.ndarray, rows: np.ndarray,
    buckets: np.ndarray, radius: int, found: np.ndarray,
) -> int:  # fmt: skip
    # Three flat passes, so that the cache misses within each overlap.
    n_candidates, count = len(found), 0
    for q in range(len(queries)):
        for p in range(len(masks)):
            for i in range(buckets[q, p, 0], buckets[q, p, 1]):
                found[count] = q << _QUERY_SHIFT | p << _DISTANCE_SHIFT | i
                count += 1
    for i in range(n_candidates):
        _, p, place = _fields(found[i])
        found[i] += rows[p, place] - place
    count = 0
    for i in range(n_candidates):
        q, p, row = _fields(found[i])
        distance = 0
        for w in range(words.shape[1]):
            distance += popcount(queries[q, w] ^ words[row, w])
        if distance <= radius and _first_equal_part(queries[q], words[row], masks) == p:
            found[count] = q << _QUERY_SHIFT | distance << _DISTANCE_SHIFT | row
            count += 1
    return count


@inlined
def _first_equal_part(a: np.ndarray, b: np.ndarray, masks: np.ndarray) -> int:
    """Name the one table that reports a match which several tables hold."""
    for p in range(len(masks)):
        differ = np.uint64(0)
        for w in range(len(a)):
            differ |= (a[w] ^ b[w]) & masks[p, w]
        if not differ:
            return p
    return -1


@inlined
def _fields(key: int) -> tuple[int, int, int]:
    middle = (key & ((1 << _QUERY_SHIFT) - 1)) >> _DISTANCE_SHIFT
    return key >> _QUERY_SHIFT, middle, key & ((1 << _DISTANCE_SHIFT) - 1)
