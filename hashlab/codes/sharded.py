"""Exact search over codes that stay on the workers of a Dask cluster."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_choice, check_integer
from .._runtime.cluster import is_dask
from .._runtime.jit import read_only
from .asymmetric import check_values
from .database import Database
from .matches import Matches
from .packing import as_words, check_codes, check_length

_SHARD_BYTES = 2**25
_MERGE_WIDTH = 8


class ShardedIndex:
    """Exact search of codes that stay on the workers of a Dask cluster, in pieces called shards.

    The results equal those of a `HammingIndex`, including the order of ties. A search sends only
    the queries and the results over the network. If a worker dies, Dask computes its shards again.

    Parameters
    ----------
    codes : Dask array of shape (n, n_bytes)
        Packed codes, as `encode` returns for a Dask array. Small chunks are joined.
    n_bits : int, optional
        The code length. By default, all bits of the bytes count.
    client : dask.distributed.Client, optional
        The cluster to use. By default, Dask's current scheduler.
    """

    def __init__(self, codes: Any, n_bits: int | None = None, *, client: Any = None) -> None:
        import dask

        if not is_dask(codes):
            raise TypeError(f"codes must be a Dask array, got {type(codes).__name__}.")
        self._empty = check_codes(np.empty((0, *codes.shape[1:]), codes.dtype), "codes")
        self.n_bits, self._client = check_length(self._empty, n_bits), client
        if np.isnan(codes.shape[0]):
            codes = codes.compute_chunk_sizes()
        self._length = len(codes)
        # Enough shards for every worker, yet each large enough to be worth a task.
        rows = min(_SHARD_BYTES // codes.shape[1], max(1, -(-len(codes) // 16)))
        codes = codes.rechunk((max(rows, *codes.chunks[0]), -1))
        self._first_rows = np.cumsum([0, *codes.chunks[0]]).tolist()
        shards = [dask.delayed(_shard)(block) for block in codes.to_delayed().ravel()]
        self._shards = dask.persist(*shards, scheduler=client)

    def search(
        self, queries: ArrayLike, k: int = 10, *, distance: str = "hamming"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find each query's k nearest rows, as `HammingIndex.search` does.

        Parameters
        ----------
        queries : uint8 array of shape (n_queries, n_bytes)
            Packed codes. For the asymmetric distance, real values of shape (n_queries, n_bits).
        k : int, default 10
            The number of results for each query.
        distance : {"hamming", "asymmetric"}, default "hamming"
            How a query is compared with the codes.

        Returns
        -------
        distances : array of shape (n_queries, min(k, n))
            The results' distances.
        rows : int64 array of shape (n_queries, min(k, n))
            The results' row numbers, nearest first.
        """
        check_choice("distance", distance, ("hamming", "asymmetric"))
        if distance == "hamming":
            asked, search = self._words(queries), Database.search
        else:
            asked = check_values(queries, "The queries", self._empty.shape[1], self.n_bits)
            search = Database.search_values  # type: ignore[assignment]
        return self._gather(asked, partial(_top, search), _merge_top, check_integer("k", k))

    def within(self, queries: ArrayLike, radius: int = 2) -> Matches:
        """Find all rows within a Hamming distance of each query, as `HammingIndex.within` does.

        Parameters
        ----------
        queries : uint8 array of shape (n_queries, n_bytes)
            Packed codes.
        radius : int, default 2
            The largest number of bits in which a match may differ.

        Returns
        -------
        matches : Matches
            ``matches[i]`` holds the rows for query i, nearest first.
        """
        radius = check_integer("radius", radius, 0)
        return self._gather(self._words(queries), _near, _merge_near, radius)

    def _words(self, queries: ArrayLike) -> np.ndarray:
        return as_words(check_codes(queries, "The queries", self._empty.shape[1]))

    def _gather(self, queries: np.ndarray, ask: Any, merge: Any, bound: int) -> Any:
        from dask import delayed

        sent = delayed(queries, traverse=False)
        shards = zip(self._shards, self._first_rows, strict=False)
        parts = [delayed(ask)(shard, sent, bound, first) for shard, first in shards]
        while len(parts) > 1:
            groups = range(0, len(parts), _MERGE_WIDTH)
            parts = [delayed(merge)(bound, *parts[i : i + _MERGE_WIDTH]) for i in groups]
        return parts[0].compute(scheduler=self._client)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return (
            f"ShardedIndex({len(self):,} codes of {self.n_bits} bits, {len(self._shards)} shards)"
        )


def _shard(codes: np.ndarray) -> Database:
    return Database(check_codes(codes, "codes"), {})


def _top(search: Any, shard: Database, queries: np.ndarray, k: int, first: int) -> Any:
    distances, rows = search(shard, read_only(queries), min(k, len(shard.codes)))
    return distances, rows + first


def _merge_top(k: int, *parts: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    # The parts come in row order, so a stable sort keeps ties in it.
    distances, rows = map(np.hstack, zip(*parts, strict=True))
    best = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, best, 1), np.take_along_axis(rows, best, 1)


def _near(shard: Database, queries: np.ndarray, radius: int, first: int) -> Matches:
    matches = shard.within(read_only(queries), radius)
    return Matches(matches.offsets, matches.rows + first, matches.distances)


def _merge_near(radius: int, *parts: Matches) -> Matches:
    queries = np.hstack([np.repeat(np.arange(len(part)), part.counts) for part in parts])
    distances = np.hstack([part.distances for part in parts])
    order = np.lexsort((distances, queries))
    rows = np.hstack([part.rows for part in parts])
    return Matches(np.sum([part.offsets for part in parts], axis=0), rows[order], distances[order])
