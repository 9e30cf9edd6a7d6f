"""Asymmetric search: stored bits against a query's real values.

The distance is the sum of ``|value|`` over the bits in which a code differs from the values' signs.
It ranks as the falling dot product of the values with the bits, taken as -1 and 1.

Each half byte of a code has 16 possible costs. Rounded down to bytes they fit a register, where one
instruction looks them up for 64 codes. Their sum bounds the distance from below, and only the codes
that it cannot rule out are measured, in float64.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_finite
from .._runtime.heaps import empty_heaps, offer, sort_heaps
from .._runtime.jit import allocating_kernel, inlined, kernel, read_only
from .._runtime.simd import (
    VECTOR_BYTES,
    aligned_empty,
    capped_sum,
    lane_sum,
    lanes_above,
    load,
    look_up,
    lowest_bit,
    minimum,
    multiply_add,
    popcount,
    prefetch,
    splat,
    store,
    store_bytes,
    widen,
)
from .._runtime.threads import run_all, spans, thread_count

_BLOCK = VECTOR_BYTES
# Bounds take two bytes each. Those of a span of blocks stay in the second-level cache.
_LANES, _FARTHEST, _SPAN = VECTOR_BYTES // 2, 2**16 - 1, 1024
# This many queries share the loading of a block.
_TEAM = 4
# Costs are summed in one byte for each 64 bits. The distances that matter come to
# about this many units there: fewer would round away too much, and more would overflow.
_UNITS, _SAMPLES = 150, 16
_TASK_BYTES = 2**26
# Row i has the bits of the byte i, in the order of `numpy.packbits`.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float64)
# Entry (a, i, b) tells whether the half bytes a and b differ in their bit i.
_DIFFERS = np.ascontiguousarray(abs(_BITS[:16, 4:, None] - _BITS[:16, 4:].T))


def check_values(values: ArrayLike, name: str, n_bytes: int, n_bits: int = 0) -> np.ndarray:
    """Return `values` if they are real-valued queries for codes of `n_bytes`.

    An `n_bits` that fills the bytes may include their padding, so it does not fix the length.
    """
    values, is_known = np.asarray(values), n_bits % 8
    lengths = [n_bits] if is_known else range(8 * n_bytes - 7, 8 * n_bytes + 1)
    if values.ndim != 2 or values.dtype.kind not in "fi" or values.shape[1] not in lengths:
        raise ValueError(
            f"{name} must be real values of shape (n_queries, {lengths[-1]}), one for each bit, as "
            f"from hashlab.project; got {values.dtype} of shape {values.shape}."
        )
    if values.size and not -1e100 <= float(values.min()) <= float(values.max()) <= 1e100:
        check_finite(values)
        raise ValueError(f"{name} have values past 1e100, whose sums could overflow.")
    return values


def asymmetric_distances(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the distances from checked values to all codes, of shape (n_queries, n)."""
    (signs, weights), codes = _split(values), read_only(codes)
    out = np.empty((len(values), len(codes)))
    run_all(lambda q: _measure_all(signs[q], weights[q], codes, out[q]), range(len(values)))
    return out


def _split(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the packed signs, and the absolute values in float64 with zeros for the padding."""
    signs = np.ascontiguousarray(np.packbits(values > 0, axis=1))
    weights = np.zeros((len(values), 8 * signs.shape[1]))
    np.abs(values, out=weights[:, : values.shape[1]], dtype=np.float64)
    return signs, weights


def to_blocks(codes: np.ndarray) -> np.ndarray:
    """Store 64 codes at a time by byte, in an array of shape (n_blocks, n_bytes, 64)."""
    blocks = aligned_empty((-(-len(codes) // _BLOCK), codes.shape[1], _BLOCK), np.uint8)
    whole, rest = divmod(len(codes), _BLOCK)
    blocks[:whole] = codes[: whole * _BLOCK].reshape(whole, _BLOCK, codes.shape[1]).swapaxes(1, 2)
    blocks[whole:, :, :rest] = codes[whole * _BLOCK :].T
    return blocks


class AsymmetricScan:
    """The k nearest rows of some checked values, among the codes that `feed` has seen in order."""

    def __init__(self, values: np.ndarray, k: int) -> None:
        self._values, self._heaps = values, empty_heaps((len(values), k))

    def feed(self, blocks: np.ndarray, codes: np.ndarray, first_row: int) -> None:
        """Take in codes, both as they are and in blocks."""
        (distances, rows), codes = self._heaps, read_only(codes)

        def feed_queries(part: slice) -> None:
            _scan(
                blocks, codes, first_row, *_split(self._values[part]), distances[part], rows[part]
            )

        most = _TASK_BYTES // blocks.nbytes
        size = max(min(-(-len(rows) // (4 * thread_count())), 4 * most), most // 32, 1)
        run_all(feed_queries, spans(len(rows), -(-size // _TEAM) * _TEAM))

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and rows, nearest first."""
        distances, rows = self._heaps
        parts = spans(len(rows), 2**13 // (rows.shape[1] + 1) + 1)
        run_all(lambda part: sort_heaps(distances[part], rows[part]), parts)
        return distances, rows


@allocating_kernel
def _scan(
    blocks: np.ndarray, codes: np.ndarray, first_row: int, signs: np.ndarray, weights: np.ndarray,
    distances: np.ndarray, rows: np.ndarray,
) -> None:  # fmt: skip
    length = min(_SPAN, len(blocks)) * _BLOCK
    tables, scales = np.zeros((codes.shape[1], _TEAM, 2, 16), np.uint8), np.empty(_TEAM)
    bounds, places = np.empty((_TEAM, length), np.uint16), np.empty(length, np.uint32)
    minima = np.empty(min(length, (rows.shape[1] // _LANES + 1) * 4 * _LANES), np.uint16)
    for start in range(0, len(blocks), _SPAN):
        span, items = blocks[start : start + _SPAN], codes[start * _BLOCK :][:length]
        for team in range(0, len(signs), _TEAM):
            for q in range(team, min(team + _TEAM, len(signs))):
                scales[q - team] = _scale(signs[q], weights[q], distances[q, 0], items)
                _tabulate(signs[q], weights[q], scales[q - team], tables, q - team)
            _bound(span, tables, bounds)
            for q in range(team, min(team + _TEAM, len(signs))):
                own = bounds[q - team, : len(span) * _BLOCK]
                own[len(items) :] = _FARTHEST
                _take(
                    own, scales[q - team], items, first_row + start * _BLOCK, signs[q], weights[q],
                    distances[q], rows[q], minima, places,
                )  # fmt: skip


@inlined
def _scale(signs: np.ndarray, weights: np.ndarray, limit: float, codes: np.ndarray) -> float:
    """Return the factor from a distance to the integer units of the lookup tables.

    It follows `limit`, the distance to beat. Until there is one, a few sampled codes set it.
    """
    if limit == np.inf:
        for i in range(0, len(codes), len(codes) // _SAMPLES + 1):
            distance = _distance(signs, weights, codes[i])
            limit = min(limit, distance) if distance else limit
    return _UNITS * -(-len(signs) // 8) / min(max(limit, 1e-150), 1e150)


@inlined
def _tabulate(
    signs: np.ndarray, weights: np.ndarray, scale: float, tables: np.ndarray, member: int
) -> None:
    """Write a query's rounded costs for each half byte. Any two fit a byte together."""
    for j in range(len(signs)):
        for half in range(2):
            own, at = np.int64(signs[j]) >> 4 - 4 * half & 15, 8 * j + 4 * half
            low = high = splat(0.0)
            for bit in range(4):
                weight, row = splat(weights[at + bit] * scale), (4 * own + bit) * 16
                low = multiply_add(load(_DIFFERS, row), weight, low)
                high = multiply_add(load(_DIFFERS, row + 8), weight, high)
            store_bytes(tables, (j * _TEAM + member) * 32 + 16 * half, low, 127.0)
            store_bytes(tables, (j * _TEAM + member) * 32 + 16 * half + 8, high, 127.0)


@inlined
def _bound(blocks: np.ndarray, tables: np.ndarray, bounds: np.ndarray) -> None:
    """Add up the rounded costs of each code, for a team of queries."""
    n_bytes = blocks.shape[1]
    for block in range(len(blocks)):
        for first in range(0, n_bytes, 8):
            a = b = c = d = splat(np.uint8(0))
            for j in range(first, min(first + 8, n_bytes)):
                both = load(blocks, (block * n_bytes + j) * _BLOCK)
                high, low = both >> splat(np.uint8(4)), both & splat(np.uint8(15))
                a = capped_sum(a, _cost(tables, j * _TEAM, high, low))
                b = capped_sum(b, _cost(tables, j * _TEAM + 1, high, low))
                c = capped_sum(c, _cost(tables, j * _TEAM + 2, high, low))
                d = capped_sum(d, _cost(tables, j * _TEAM + 3, high, low))
            _add_to(bounds[0], block * _BLOCK, a, first == 0)
            _add_to(bounds[1], block * _BLOCK, b, first == 0)
            _add_to(bounds[2], block * _BLOCK, c, first == 0)
            _add_to(bounds[3], block * _BLOCK, d, first == 0)


@inlined
def _cost(tables: np.ndarray, pair: int, high: Any, low: Any) -> Any:
    return look_up(tables, 32 * pair, high) + look_up(tables, 32 * pair + 16, low)


@inlined
def _add_to(bounds: np.ndarray, at: int, costs: Any, is_first: bool) -> None:
    left, right = widen(costs)
    if not is_first:
        left, right = (
            capped_sum(left, load(bounds, at)),
            capped_sum(right, load(bounds, at + _LANES)),
        )
    store(bounds, at, left)
    store(bounds, at + _LANES, right)


@inlined
def _take(
    bounds: np.ndarray, scale: float, codes: np.ndarray, first_row: int, signs: np.ndarray,
    weights: np.ndarray, distances: np.ndarray, rows: np.ndarray, minima: np.ndarray,
    places: np.ndarray,
) -> None:  # fmt: skip
    """Measure the codes that may be nearer than the heap's farthest.

    Where those are many, the most promising go first, as they rule out most of the others.
    """
    low, high = 0, _enough(bounds, len(rows), minima) if rows[0] < 0 else _FARTHEST
    while distances[0] > 0 or low:  # a later row cannot beat a distance of 0
        high = min(high, int(min(distances[0] * scale + 1e-6, _FARTHEST - 1)) + 1)
        if high <= low:
            break
        count = _between(bounds, low, high, places)
        if count > 8 * len(rows) and not low:
            high = min(high, _enough(bounds, len(rows), minima))
            count = _between(bounds, low, high, places)
        for i in range(count):
            prefetch(codes, np.int64(places[min(i + 8, count - 1)]) * len(signs))
            place = places[i]
            offer(distances, rows, _distance(signs, weights, codes[place]), first_row + place)
        low, high = high, _FARTHEST


@inlined
def _enough(bounds: np.ndarray, k: int, minima: np.ndarray) -> int:
    """Return a value that k of the bounds are under, and few more: judged by groups' minima."""
    size = min(len(minima), len(bounds))
    for at in range(0, size, _LANES):
        least = load(bounds, at)
        for other in range(at + size, len(bounds), size):
            least = minimum(least, load(bounds, other))
        store(minima, at, least)
    low, high = 0, _FARTHEST
    while low + 1 < high:
        middle, count = (low + high) // 2, 0
        for at in range(0, size, _LANES):
            count += popcount(lanes_above(splat(np.uint16(middle)), load(minima, at)))
        low, high = (low, middle) if count >= k else (middle, high)
    return high


@inlined
def _between(bounds: np.ndarray, low: int, high: int, places: np.ndarray) -> int:
    """List the places of the bounds from `low` up to `high`, and return their number."""
    count, end = np.uint64(0), splat(np.uint16(high))
    for at in range(0, len(bounds), _BLOCK):
        left, right = load(bounds, at), load(bounds, at + _LANES)
        marked = lanes_above(end, left) | lanes_above(end, right) << np.uint64(_LANES)
        while marked:
            places[count] = place = np.uint64(at + lowest_bit(marked))
            count += np.uint64(bounds[place] >= low)
            marked &= marked - np.uint64(1)
    return np.int64(count)  # type: ignore[return-value]


@inlined
def _distance(signs: np.ndarray, weights: np.ndarray, code: np.ndarray) -> float:
    a = b = c = d = splat(0.0)  # four sums, so that none waits for another
    whole = len(signs) // 4 * 4
    for j in range(0, whole, 4):
        a, b = _plus(a, signs, weights, code, j), _plus(b, signs, weights, code, j + 1)
        c, d = _plus(c, signs, weights, code, j + 2), _plus(d, signs, weights, code, j + 3)
    for j in range(whole, len(signs)):
        a = _plus(a, signs, weights, code, j)
    return lane_sum((a + b) + (c + d))


@inlined
def _plus(total: Any, signs: np.ndarray, weights: np.ndarray, code: np.ndarray, j: int) -> Any:
    differ = np.int64(signs[np.uint64(j)] ^ code[np.uint64(j)])
    return multiply_add(load(_BITS, 8 * differ), load(weights, 8 * j), total)


@kernel
def _measure_all(
    signs: np.ndarray, weights: np.ndarray, codes: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(codes)):
        out[i] = _distance(signs, weights, codes[i])
