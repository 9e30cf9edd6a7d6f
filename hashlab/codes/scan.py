"""Exact search by a scan of bit-sliced tiles."""

from typing import Any

import numpy as np

from .._runtime.jit import allocating_kernel, inlined, kernel
from .._runtime.simd import any_set, lanes_above, load, lowest_bit, popcount, prefetch, splat, store
from .._runtime.threads import run_all, spans, thread_count
from .planes import LANES, TILE, choose_planes, closer_than, loaded, score_digits, score_tile

# A candidate is one integer, with its distance in the high bits and its row in the low ones.
ROW_BITS = 48
# Every query of a task visits a block of tiles while it is in the first-level cache.
_BLOCK_BYTES = 24_000
# Fewer queries than this wait for memory, as the processor cannot guess which planes they read.
_FEW_QUERIES = 3
# Bytes of codes times queries in one task: enough to pay for a thread, yet a few milliseconds.
_TASK_BYTES = 2**26


class Scan:
    """The nearest rows of some queries, among the tiles that `feed` has seen in row order.

    `queries` are uint64 words, and `n_bits` is eight times their packed width in bytes. Query q
    keeps its ``wanted[q]`` nearest rows within the distance ``radii[q]``. If `wanted` is None, rows
    are only counted by distance, in `counts`.
    """

    def __init__(
        self, queries: np.ndarray, n_bits: int, wanted: np.ndarray | None, radii: np.ndarray
    ) -> None:
        self._queries, self._n_bits = queries, n_bits
        self._offsets, self._terms = choose_planes(queries, n_bits)
        self._state, self.counts, self._kept = _start(wanted, radii)

    def feed(self, tiles: np.ndarray, first_row: int, end_row: int) -> None:
        """Take in the tiles of the rows from `first_row` up to `end_row`."""
        digits = score_digits(self._n_bits)

        def feed_queries(part: slice) -> None:
            _scan(
                tiles, first_row, end_row, self._n_bits, digits,
                self._offsets[part], self._terms[part], self._state[part], self.counts[part],
                self._kept, np.empty((len(digits) + 1, LANES), np.uint64),
            )  # fmt: skip

        n_queries = len(self._state)
        share = min(64, -(-n_queries // (2 * thread_count())))
        run_all(feed_queries, spans(n_queries, max(share, _TASK_BYTES // 8 // tiles.nbytes + 1)))

    def feed_words(self, words: np.ndarray, first_row: int) -> None:
        """Take in codes as they are. For a few queries, that beats slicing them first."""
        _scan_words(words, first_row, self._queries, self._state, self.counts, self._kept)

    def short(self) -> np.ndarray:
        """Tell which queries have found fewer rows than they want."""
        return self.counts.sum(axis=1) < self._state[:, _WANTED]

    def finish(self, distances: np.ndarray, rows: np.ndarray) -> None:
        """Write the results of one query after another, by distance and then by row."""
        _write_sorted(self._state, self.counts, self._kept, distances, rows)


# The columns of a query's state. A row is taken if its distance is below LIMIT, and CLOSER counts
# the kept rows that are below it. The query wants WANTED rows. Its candidates lie in a shared
# buffer from START to END, with room up to STOP.
_LIMIT, _CLOSER, _WANTED, _START, _END, _STOP = range(6)


@allocating_kernel
def _start(wanted: Any, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_queries, size, widest = len(radii), 0, 0
    state = np.zeros((n_queries, 6), np.int64)
    for q in range(n_queries):
        state[q, _LIMIT], widest = radii[q] + 1, max(widest, radii[q])
        state[q, _START] = state[q, _END] = size
        if wanted is None:
            state[q, _WANTED] = 1 << ROW_BITS
        elif wanted[q] == 0:
            state[q, _LIMIT] = 0
        else:
            state[q, _WANTED] = wanted[q]
            size += 2 * wanted[q] + 16
        state[q, _STOP] = size
    return state, np.zeros((n_queries, widest + 1), np.int64), np.empty(size, np.int64)


@kernel
def _scan(
    tiles: np.ndarray, first_row: int, end_row: int, n_bits: int, digits: tuple[int, ...],
    offsets: np.ndarray, terms: np.ndarray, state: np.ndarray, counts: np.ndarray, kept: np.ndarray,
    scratch: np.ndarray,
) -> None:  # fmt: skip
    step = max(1, _BLOCK_BYTES // (tiles.shape[1] * LANES * 8))
    for block in range(0, len(tiles), step):
        stop = min(block + step, len(tiles))
        for q in range(len(state)):
            t = block
            while state[q, _LIMIT] > 0:
                t = _find(
                    tiles, t, stop, n_bits, digits, offsets[q], terms[q], state[q, _LIMIT], scratch,
                    len(state) < _FEW_QUERIES,
                )  # fmt: skip
                if t == stop:
                    break
                row = first_row + t * TILE
                if state[q, _END] == state[q, _START] and row + TILE <= end_row:
                    _narrow(scratch, digits, terms[q], state[q])
                _take(scratch, digits, row, end_row, terms[q], state[q], counts[q], kept)
                t += 1


@inlined
def _find(
    tiles: np.ndarray, start: int, stop: int, n_bits: int, digits: tuple[int, ...],
    offsets: np.ndarray, terms: np.ndarray, limit: int, scratch: np.ndarray, fetch_ahead: bool,
) -> int:  # fmt: skip
    """Return the first tile with a code closer than `limit`; leave its scores and mask behind."""
    count, origin, sign = terms[0], terms[1], terms[2]
    for t in range(start, stop):
        if fetch_ahead and t + 2 < len(tiles):
            for j in range(count):
                prefetch(tiles[t + 2], offsets[j])
            for j in range(len(digits)):
                prefetch(tiles[t + 2], (n_bits + 1 + j) * LANES)
        score = score_tile(tiles[t], offsets, count, n_bits, digits)
        closer = closer_than(score, origin, sign, limit)
        if any_set(closer):
            for i in range(len(digits)):
                store(scratch, i * LANES, score[i])
            store(scratch, len(digits) * LANES, closer)
            return t
    return stop


@inlined
def _narrow(
    scratch: np.ndarray, digits: tuple[int, ...], terms: np.ndarray, state: np.ndarray
) -> None:
    """Lower a new query's limit as far as one tile has enough codes under it, by bisection.

    Otherwise all of its codes would be taken one by one, which is most of a short scan.
    """
    mask, too_low = scratch[len(digits)], 0
    score = loaded(scratch, digits)
    while state[_WANTED] <= TILE // 2 and state[_LIMIT] - too_low > 1:
        limit, count = (too_low + state[_LIMIT]) // 2, 0
        store(mask, 0, closer_than(score, terms[1], terms[2], limit))
        for lane in range(LANES):
            count += popcount(mask[lane])
        if count >= state[_WANTED]:
            state[_LIMIT] = limit
        else:
            too_low = limit
    store(mask, 0, closer_than(score, terms[1], terms[2], state[_LIMIT]))


@inlined
def _take(
    scratch: np.ndarray, digits: tuple[int, ...], first_row: int, end_row: int,
    terms: np.ndarray, state: np.ndarray, counts: np.ndarray, kept: np.ndarray,
) -> None:  # fmt: skip
    """Add the codes that `_find` marked to a query's candidates."""
    lanes = lanes_above(load(scratch, len(digits) * LANES), splat(np.uint64(0)))
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - np.uint64(1)
        marked = scratch[len(digits), lane]
        while marked:
            bit = lowest_bit(marked)
            marked &= marked - np.uint64(1)
            score = 0
            for i in range(len(digits)):
                score |= (np.int64(scratch[i, lane]) >> bit & 1) << i
            distance, row = terms[1] + terms[2] * score, first_row + 64 * lane + bit
            if distance < state[_LIMIT] and row < end_row:
                _accept(distance, row, state, counts, kept)


@kernel
def _scan_words(
    words: np.ndarray, first_row: int, queries: np.ndarray, state: np.ndarray, counts: np.ndarray,
    kept: np.ndarray,
) -> None:  # fmt: skip
    for q in range(len(queries)):
        query, limit = queries[q], state[q, _LIMIT]
        for i in range(len(words)):
            distance = popcount(query[0] ^ words[i, 0])
            for w in range(1, len(query)):
                distance += popcount(query[w] ^ words[i, w])
            if distance < limit:
                _accept(distance, first_row + i, state[q], counts[q], kept)
                limit = state[q, _LIMIT]


@inlined
def _accept(
    distance: int, row: int, state: np.ndarray, counts: np.ndarray, kept: np.ndarray
) -> None:
    """Keep a row that is under a query's limit, and tighten the limit."""
    if state[_STOP] > state[_START]:
        if state[_END] == state[_STOP]:
            _drop_beaten(state, kept)
        kept[state[_END]] = distance << ROW_BITS | row
        state[_END] += 1
    counts[np.uint64(distance)] += 1
    state[_CLOSER] += 1
    while state[_CLOSER] >= state[_WANTED]:
        state[_LIMIT] -= 1
        state[_CLOSER] -= counts[state[_LIMIT]]


@inlined
def _drop_beaten(state: np.ndarray, kept: np.ndarray) -> None:
    """Keep the candidates under the limit, and the earliest ones at it that are still wanted."""
    end, limit, ties = state[_START], state[_LIMIT], state[_WANTED] - state[_CLOSER]
    for i in range(state[_START], state[_END]):
        distance = kept[i] >> ROW_BITS
        kept[end] = kept[i]
        ties -= distance == limit
        end += (distance < limit) | ((distance == limit) & (ties >= 0))
    state[_END] = end


@allocating_kernel
def _write_sorted(
    state: np.ndarray, counts: np.ndarray, kept: np.ndarray, distances: np.ndarray, rows: np.ndarray
) -> None:
    # Candidates arrived in row order, so a counting sort by distance breaks ties by row.
    place = np.empty(counts.shape[1], np.int64)
    first = 0
    for q in range(len(state)):
        _drop_beaten(state[q], kept)
        total = first
        for distance in range(len(place)):
            place[distance] = total
            total += counts[q, distance]
        for i in range(state[q, _START], state[q, _END]):
            distance = kept[i] >> ROW_BITS
            distances[place[distance]] = distance
            rows[place[distance]] = kept[i] & ((1 << ROW_BITS) - 1)
            place[distance] += 1
        first += state[q, _WANTED]
