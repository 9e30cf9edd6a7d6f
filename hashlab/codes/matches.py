"""The result of a radius search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Matches:
    """The rows within a radius of each query, as `HammingIndex.within` returns them.

    ``matches[i]`` is the array of query i's rows, sorted by distance and then by row number.
    Iterating gives one such array for each query.

    Attributes
    ----------
    offsets : int64 array of shape (n_queries + 1,)
        Query i's matches are ``rows[offsets[i] : offsets[i + 1]]``.
    rows : int64 array of shape (n_matches,)
        The row numbers of all matches, one query after another.
    distances : int32 array of shape (n_matches,)
        The Hamming distance of each match.
    """

    offsets: np.ndarray
    rows: np.ndarray
    distances: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        """The number of matches of each query, of shape (n_queries,)."""
        return np.diff(self.offsets)

    def distances_of(self, query: int) -> np.ndarray:
        """Return the distances of one query's matches.

        Parameters
        ----------
        query : int
            The query's number, from 0.

        Returns
        -------
        distances : int32 array of shape (counts[query],)
            In the order of ``matches[query]``.
        """
        return self.distances[self._span(query)]

    def __getitem__(self, query: int) -> np.ndarray:
        return self.rows[self._span(query)]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[query] for query in range(len(self)))

    def _span(self, query: int) -> slice:
        query = range(len(self))[query]
        return slice(self.offsets[query], self.offsets[query + 1])
