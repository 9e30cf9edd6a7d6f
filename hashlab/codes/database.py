"""A fixed set of codes, with the search structures that it builds when they pay."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._runtime.jit import read_only
from .._runtime.threads import run_all, spans, thread_count
from .asymmetric import AsymmetricScan, to_blocks
from .lookup import MAX_ROWS, PartTables
from .matches import Matches
from .packing import as_words
from .planes import TILE, to_tiles
from .scan import Scan

_SEGMENT_BYTES = 2**23
# Up to this size a scan's layout is kept. Past it, each search lays out a few segments at a time.
_KEEP_TILES_BYTES = 2**28
# Building one table entry, or checking one candidate, costs about a scan of this many bytes.
_LOOKUP_BYTES = 1000
_MAX_CANDIDATES = 2**25
_SAMPLE_STEP = 61
_QUERY_BATCH = 4096

# A function that lays codes out for a scan, and a segment's first and end row.
Segment = tuple[Callable[[np.ndarray], np.ndarray], int, int]


class Database:
    """Codes that never change, so that threads can search them without a lock.

    `laid_out` has the segments that are known already.
    """

    def __init__(self, codes: np.ndarray, laid_out: dict[Segment, np.ndarray]) -> None:
        self.codes = np.asarray(codes).view()
        self.codes.flags.writeable = False
        self.n_bits = 8 * codes.shape[1]
        self._segment_rows = _SEGMENT_BYTES // codes.shape[1] // TILE * TILE
        self._laid_out = laid_out
        self._tables: PartTables | None = None
        self._sample: Database | None = None
        self._radius_queries = 0

    def whole_segments(self) -> dict[Segment, np.ndarray]:
        """Return the segments that stay valid when codes are appended."""
        known = self._laid_out.copy()
        return {key: known[key] for key in known if key[2] - key[1] == self._segment_rows}

    def search(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and rows of the k nearest codes; k is at most their number."""
        shape = (len(queries), k)
        distances, rows = np.empty(shape, np.int32), np.empty(shape, np.int64)
        for batch in spans(len(queries), _QUERY_BATCH):
            self._top(queries[batch], distances[batch], rows[batch])
        return distances, rows

    def search_values(self, values: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the k nearest codes by asymmetric distance, as `search` does for words."""
        scan = AsymmetricScan(values, k)
        for blocks, first, end in self._segments(to_blocks):
            scan.feed(blocks, self.codes[first:end], first)
        return scan.finish()

    def within(self, queries: np.ndarray, radius: int) -> Matches:
        """Return all rows at a distance of at most `radius` from each query."""
        batches = spans(len(queries), _QUERY_BATCH) or [slice(0)]
        parts = [self._within(queries[batch], min(radius, self.n_bits)) for batch in batches]
        counts, distances, rows = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        offsets = np.zeros(len(queries) + 1, np.int64)
        np.cumsum(counts, out=offsets[1:])
        return Matches(offsets, rows, distances)

    def _top(
        self, queries: np.ndarray, distances: np.ndarray, rows: np.ndarray, guess: bool = True
    ) -> None:
        """Fill `distances` and `rows`, of shape (n_queries, k), with each query's nearest.

        A scan that starts wide takes in many rows only to drop them. So for long lists, a radius is
        guessed from a sample, and the rare query for which it was too small is scanned again.
        """
        n_queries, k = rows.shape
        guess = guess and k >= _SAMPLE_STEP and len(self.codes) >= 2 * _SAMPLE_STEP * max(k, 1024)
        radii = self._guess_radii(queries, k) if guess else np.full(n_queries, self.n_bits)
        scan = self.scan(queries, np.full(n_queries, k), radii)
        scan.finish(distances.ravel(), rows.ravel())
        if guess and (short := scan.short()).any():
            again = distances[short], rows[short]
            self._top(read_only(queries[short]), *again, guess=False)
            distances[short], rows[short] = again

    def _guess_radii(self, queries: np.ndarray, k: int) -> np.ndarray:
        if self._sample is None:
            self._sample = Database(self.codes[::_SAMPLE_STEP].copy(), {})
        expected = k / _SAMPLE_STEP
        shape = (len(queries), int(expected + 2 * expected**0.5) + 2)
        distances = np.empty(shape, np.int32)
        self._sample._top(queries, distances, np.empty(shape, np.int64), guess=False)
        return distances[:, -1].astype(np.int64)

    def scan(self, queries: np.ndarray, wanted: np.ndarray | None, radii: np.ndarray) -> Scan:
        """Feed every code to a new `Scan`."""
        scan = Scan(queries, self.n_bits, wanted, radii)
        if self.codes.nbytes > _KEEP_TILES_BYTES and len(queries) <= 2:
            for rows in spans(len(self.codes), self._segment_rows):
                scan.feed_words(as_words(self.codes[rows]), rows.start)
        else:
            for segment in self._segments(to_tiles):
                scan.feed(*segment)
        return scan

    def _segments(self, lay_out: Any) -> Iterator[tuple[np.ndarray, int, int]]:
        """Yield each segment in a layout, with its first and end row."""
        keys = [(lay_out, s.start, s.stop) for s in spans(len(self.codes), self._segment_rows)]
        for group in spans(len(keys), thread_count()):
            missing = [key for key in keys[group] if key not in self._laid_out]
            parts = [self.codes[first:end] for _, first, end in missing]
            new = dict(zip(missing, run_all(lay_out, parts), strict=True))
            if self.codes.nbytes <= _KEEP_TILES_BYTES:
                self._laid_out.update(new)
            for key in keys[group]:
                yield new[key] if key in new else self._laid_out[key], key[1], key[2]

    def _within(self, queries: np.ndarray, radius: int) -> tuple[np.ndarray, ...]:
        """Return (matches a query, distances, rows), from the tables or a scan: the cheaper."""
        affordable = min(len(queries) * self.codes.nbytes // _LOOKUP_BYTES, _MAX_CANDIDATES)
        tables = self._tables_for(radius, len(queries))
        if tables is not None and (found := tables.search(queries, radius, affordable)) is not None:
            return found
        radii = np.full(len(queries), radius)
        counts = self.scan(queries, None, radii).counts.sum(axis=1)
        distances, rows = np.empty(counts.sum(), np.int32), np.empty(counts.sum(), np.int64)
        self.scan(queries, counts, radii).finish(distances, rows)
        return counts, distances, rows

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.codes, {})  # what was built is quicker to build than to send

    def _tables_for(self, radius: int, n_queries: int) -> PartTables | None:
        tables = self._tables
        if tables is not None and tables.radius >= radius:
            return tables
        n_parts, n_bytes = radius + 1, self.codes.shape[1]
        share_in_buckets = n_parts * 0.5 ** (self.n_bits / n_parts)
        if share_in_buckets * _LOOKUP_BYTES > n_bytes or n_parts * len(self.codes) > 3 * MAX_ROWS:
            return None
        self._radius_queries += n_queries
        if self._radius_queries * n_bytes < n_parts * _LOOKUP_BYTES:
            return None
        self._tables = tables = PartTables(self.codes, radius)
        return tables
