"""A fixed set of codes, with the search structures that it builds when they pay."""

from typing import Any

import numpy as np

from .._runtime.jit import read_only
from .._runtime.threads import run_all, spans, thread_count
from .lookup import MAX_ROWS, PartTables
from .matches import Matches
from .packing import as_words
from .planes import TILE, to_tiles
from .scan import Scan

_SEGMENT_BYTES = 2**23
# Up to this size the bit-sliced copy is kept. Past it, each search slices a few segments at a time.
_KEEP_TILES_BYTES = 2**28
# Building one table entry, or checking one candidate, costs about a scan of this many bytes.
_LOOKUP_BYTES = 1000
_MAX_CANDIDATES = 2**25
_SAMPLE_STEP = 61
_QUERY_BATCH = 4096


class Database:
    """Codes that never change, so that threads can search them without a lock.

    `tiles` are those that are known already, by the (first, end) rows of their segment.
    """

    def __init__(self, codes: np.ndarray, tiles: dict[tuple[int, int], np.ndarray]) -> None:
        self.codes = np.asarray(codes).view()
        self.codes.flags.writeable = False
        self.n_bits = 8 * codes.shape[1]
        self._segment_rows = _SEGMENT_BYTES // codes.shape[1] // TILE * TILE
        self._tiles = tiles
        self._tables: PartTables | None = None
        self._sample: Database | None = None
        self._radius_queries = 0

    def whole_segments(self) -> dict[tuple[int, int], np.ndarray]:
        """Return the tiles that stay valid when codes are appended."""
        known = self._tiles.copy()
        return {rows: known[rows] for rows in known if rows[1] - rows[0] == self._segment_rows}

    def search(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and rows of the k nearest codes; k is at most their number."""
        shape = (len(queries), k)
        distances, rows = np.empty(shape, np.int32), np.empty(shape, np.int64)
        for batch in spans(len(queries), _QUERY_BATCH):
            self._top(queries[batch], distances[batch], rows[batch])
        return distances, rows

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
        segments = [(rows.start, rows.stop) for rows in spans(len(self.codes), self._segment_rows)]
        keep = self.codes.nbytes <= _KEEP_TILES_BYTES
        if not keep and len(queries) <= 2:
            for first, end in segments:
                scan.feed_words(as_words(self.codes[first:end]), first)
            return scan
        for group in spans(len(segments), thread_count()):
            missing = [rows for rows in segments[group] if rows not in self._tiles]
            parts = [self.codes[slice(*rows)] for rows in missing]
            sliced = dict(zip(missing, run_all(to_tiles, parts), strict=True))
            if keep:
                self._tiles.update(sliced)
            for rows in segments[group]:
                scan.feed(sliced[rows] if rows in sliced else self._tiles[rows], *rows)
        return scan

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
