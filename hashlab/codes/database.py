"""A fixed set of codes, with the search structures that it builds when they pay."""

import numpy as np

from .._runtime.threads import run_all, spans, thread_count
from .lookup import MAX_ROWS, PartTables
from .planes import TILE, to_tiles
from .scan import Scan

_SEGMENT_BYTES = 2**23
# Up to this size the bit-sliced copy is kept. Past it, each search slices a few segments at a time.
_KEEP_TILES_BYTES = 2**28
# Building one table entry, or checking one candidate, costs about a scan of this many bytes.
_LOOKUP_BYTES = 1000
_MAX_CANDIDATES = 2**25


class Database:
    """Codes that never change, so that threads can search them without a lock.

    Parameters
    ----------
    codes : uint8 array of shape (n, n_bytes)
    tiles : dict
        Tiles that are known already, by the (first, end) rows of their segment.
    """

    def __init__(self, codes: np.ndarray, tiles: dict[tuple[int, int], np.ndarray]) -> None:
        self.codes = np.asarray(codes).view()
        self.codes.flags.writeable = False
        self.n_bits = 8 * codes.shape[1]
        self._segment_rows = _SEGMENT_BYTES // codes.shape[1] // TILE * TILE
        self._tiles = tiles
        self._tables: PartTables | None = None
        self._radius_queries = 0

    def whole_segments(self) -> dict[tuple[int, int], np.ndarray]:
        """Return the tiles that stay valid when codes are appended."""
        known = self._tiles.copy()
        return {rows: known[rows] for rows in known if rows[1] - rows[0] == self._segment_rows}

    def scan(self, queries: np.ndarray, wanted: np.ndarray | None, radius: int) -> Scan:
        """Feed every code to a new `Scan`."""
        scan = Scan(queries, self.n_bits, wanted, radius)
        segments = [(rows.start, rows.stop) for rows in spans(len(self.codes), self._segment_rows)]
        for group in spans(len(segments), thread_count()):
            missing = [rows for rows in segments[group] if rows not in self._tiles]
            sliced = dict(zip(missing, run_all(self._slice, missing), strict=True))
            if self.codes.nbytes <= _KEEP_TILES_BYTES:
                self._tiles.update(sliced)
            for rows in segments[group]:
                scan.feed(sliced[rows] if rows in sliced else self._tiles[rows], *rows)
        return scan

    def within(self, queries: np.ndarray, radius: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (matches a query, distances, rows), from the tables or a scan: the cheaper."""
        affordable = min(len(queries) * self.codes.nbytes // _LOOKUP_BYTES, _MAX_CANDIDATES)
        tables = self._tables_for(radius, len(queries))
        if tables is not None and (found := tables.search(queries, radius, affordable)) is not None:
            return found
        counts = self.scan(queries, None, radius).counts.sum(axis=1)
        distances, rows = np.empty(counts.sum(), np.int32), np.empty(counts.sum(), np.int64)
        self.scan(queries, counts, radius).finish(distances, rows)
        return counts, distances, rows

    def _slice(self, rows: tuple[int, int]) -> np.ndarray:
        return to_tiles(self.codes[slice(*rows)])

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
