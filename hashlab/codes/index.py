"""Exact nearest-neighbour and radius search over packed codes."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_choice, check_integer
from .._runtime.cluster import is_dask
from .asymmetric import check_values
from .database import Database
from .formats import import_codes, with_length
from .matches import Matches
from .packing import as_words, check_codes
from .sharded import ShardedIndex
from .spherical import spherical_search

DISTANCES = ("hamming", "asymmetric", "spherical")


class HammingIndex:
    """Exact search of binary codes. Ties are ordered by row number.

    Searches may run in several threads at once, also while one thread adds codes.

    Parameters
    ----------
    codes : uint8 array of shape (n, n_bytes)
        Packed codes, as from `encode` or `pack`; n may be 0. They are copied, unless the array is
        read-only (a memory map, say). For a Dask array, a `ShardedIndex` is returned.
    n_bits : int, optional
        The code length. By default, all bits of the bytes or strings count.
    format : str, default "packed"
        The form of codes made elsewhere; see `import_codes`. Queries and added codes then take
        that form too.

    Attributes
    ----------
    codes : read-only uint8 array of shape (n, n_bytes)
        The packed codes, including the added ones.
    n_bits : int
        The code length.

    Examples
    --------
    >>> import hashlab as hl
    >>> index = hl.HammingIndex(hl.pack([[0, 0, 0], [1, 1, 0], [1, 1, 1]]))
    >>> index.search(hl.pack([[1, 1, 1]]), k=2)
    (array([[0, 1]], dtype=int32), array([[2, 1]]))
    """

    def __new__(cls, codes: Any, *args: Any, **kwargs: Any) -> Any:
        if is_dask(codes):
            return ShardedIndex(codes, *args, **kwargs)
        return super().__new__(cls)

    def __init__(self, codes: ArrayLike, n_bits: int | None = None, format: str = "packed") -> None:
        codes, self.n_bits = with_length(codes, format, n_bits)
        self.format = format
        self._buffer = codes.copy() if codes.flags.writeable else codes
        self._database = Database(self._buffer, {})
        self._adding = Lock()
        self._check_stored: Callable[[], Any] = lambda: None  # `load` puts its checksums here

    @property
    def codes(self) -> np.ndarray:
        self._check_stored()
        return self._database.codes

    def add(self, codes: ArrayLike) -> Self:
        """Append codes. They take the next row numbers.

        Parameters
        ----------
        codes : uint8 array of shape (n_added, n_bytes)
            Packed codes, or codes in the index's ``format``.

        Returns
        -------
        self : HammingIndex
            The same index.
        """
        codes = self._packed(codes, "The added codes")
        with self._adding:
            old, total = self._database, len(self) + len(codes)
            if total > len(self._buffer):
                # Spare room keeps a long series of small additions linear in time.
                self._buffer = np.empty((max(total, len(self) * 5 // 4), codes.shape[1]), np.uint8)
                self._buffer[: len(self)] = old.codes
            if len(codes):
                self._buffer[len(self) : total] = codes
                self._database = Database(self._buffer[:total], old.whole_segments())
        return self

    def search(
        self, queries: ArrayLike, k: int = 10, *, distance: str = "hamming"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find each query's k nearest rows.

        Parameters
        ----------
        queries : uint8 array of shape (n_queries, n_bytes)
            The queries' codes. For the asymmetric distance, give their real values instead, of
            shape (n_queries, n_bits), as `project` returns them.
        k : int, default 10
            The number of results for each query. If the index holds only n codes and n is below k,
            all of them are returned.
        distance : {"hamming", "asymmetric", "spherical"}, default "hamming"
            The Hamming distance counts the bits that differ. The asymmetric distance adds up the
            query's ``abs(value)`` over those bits, and finds more true neighbours. The spherical
            distance, which is meant for `SpH`, divides their count by that of the shared ones plus
            0.1.

        Returns
        -------
        distances : array of shape (n_queries, min(k, n))
            The results' distances, as int32 for the Hamming distance and float64 for the others.
        rows : int64 array of shape (n_queries, min(k, n))
            The results' row numbers, nearest first.
        """
        check_choice("distance", distance, DISTANCES)
        database = self._database
        k = min(check_integer("k", k), len(database.codes))
        if distance == "asymmetric":
            values = check_values(queries, "The queries", self.codes.shape[1], self.n_bits)
            return database.search_values(values, k)
        if distance == "spherical":
            return spherical_search(self._words(queries), as_words(database.codes), k)
        return database.search(self._words(queries), k)

    def within(self, queries: ArrayLike, radius: int = 2) -> Matches:
        """Find all rows within a Hamming distance of each query.

        The first queries scan all codes. Once there have been enough of them to repay the cost, the
        index builds hash tables for a small radius. They take about ``8 * (radius + 1)`` bytes for
        each row.

        Parameters
        ----------
        queries : uint8 array of shape (n_queries, n_bytes)
            The queries' codes.
        radius : int, default 2
            The largest number of bits in which a match may differ.

        Returns
        -------
        matches : Matches
            ``matches[i]`` holds the rows for query i, nearest first.
        """
        return self._database.within(self._words(queries), check_integer("radius", radius, 0))

    def _words(self, queries: ArrayLike) -> np.ndarray:
        return as_words(self._packed(queries, "The queries"))

    def _packed(self, codes: ArrayLike, name: str) -> np.ndarray:
        if self.format != "packed":
            codes = import_codes(codes, self.format, self.n_bits)
        return check_codes(codes, name, self.codes.shape[1])

    def __len__(self) -> int:
        return len(self._database.codes)

    def __repr__(self) -> str:
        return f"HammingIndex({len(self):,} codes of {self.n_bits} bits)"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.codes, self.n_bits), {"format": self.format}
