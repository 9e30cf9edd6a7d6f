"""The result of a radius search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Matches:
    """The rows within a radius of each query, by distance and then by row number.

    ``matches[i]`` is the array of query i's rows, and iterating gives one such array a query.

    Attributes
    ----------
    offsets : int64 array of shape (n_queries + 1,)
        Query i's results stand from ``offsets[i]`` up to ``offsets[i + 1]``.
    rows : int64 array of shape (n_matches,)
    distances : int32 array of shape (n_matches,)
    """

    offsets: np.ndarray
    rows: np.ndarray
    distances: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        """The number of matches of each query, of shape (n_queries,)."""
        return np.diff(self.offsets)

    def distances_of(self, query: int) -> np.ndarray:
        """Return the distances of the rows in ``matches[query]``."""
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
