"""A searchable collection: a model, and the codes, ids and descriptors of the items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.checks import check_integer
from .._runtime.cluster import connected
from .._runtime.threads import run_all, spans
from ..codes.index import HammingIndex
from ..codes.sharded import ShardedIndex
from ..data.dataset import Dataset
from ..data.descriptors import descriptor_for
from ..data.images import ImageFiles
from ..data.readers.choices import Choices
from ..data.readers.folder import described
from ..data.reading import open_source
from ..evaluation.neighbors import distances_between
from ..methods.encoding import encode
from .duplicates import duplicate_groups


@dataclass(eq=False, repr=False)
class Index:
    """Items that can be searched by picture, vector or id. Made by `build_index` or `load`.

    Attributes
    ----------
    model : fitted hasher or pipeline
    method : str
    n_bits : int
    codes : uint8 array of shape (n, n_bytes)
    ids : array of shape (n,)
    labels : array of shape (n,) or None
    features : array of shape (n, n_features) or None
        The descriptors, if they were kept for re-ranking.
    descriptor : str or None
    metric : {"euclidean", "cosine"}
    folder : str or None
        Where the pictures were, for showing them.
    digests : uint64 array of shape (n,)
        Of each item's content, by which an update knows what has changed.
    n_fitted : int
        How many items there were when the model was fitted.
    feature_names : list of str
        A table's column titles, by which the columns of a query are matched.
    """

    model: Any
    method: str
    n_bits: int
    codes: np.ndarray
    ids: np.ndarray
    labels: np.ndarray | None
    features: Any
    descriptor: str | None
    metric: str
    folder: str | None
    digests: np.ndarray
    n_fitted: int
    feature_names: Sequence[str]

    def search(
        self, query: Any = None, k: int = 10, *, id: Any = None, shortlist: int | None = None,
        scheduler: Any = None,
    ) -> pd.DataFrame:  # fmt: skip
        """Find the items most similar to each query.

        Parameters
        ----------
        query : path, Dataset, or array of shape (n_queries, n_features) or (n_features,)
            A path is a picture, a folder of them, or a file of vectors.
        k : int, default 10
        id : optional
            The id of a stored item, in place of `query`. The item itself is left out.
        shortlist : int, optional
            How many Hamming results are re-ranked by the stored descriptors. By default 5 % of the
            items, at most 2,000 and at least 20 k. With 0, the order is by Hamming distance alone.
        scheduler : address or dask.distributed.Client, optional
            Scan the codes on this cluster.

        Returns
        -------
        results : DataFrame
            The columns query, rank, id, label (if any), hamming, distance (if re-ranked) and row.
        """
        if (query is None) == (id is None):
            raise ValueError("Give either a query or the id of a stored item.")
        check_integer("k", k)
        size = max(20 * k, min(len(self) // 20, 2000)) if shortlist is None else shortlist
        rerank = check_integer("shortlist", size, 0) > 0 and self.features is not None
        own = None if id is None else self.row_of(id)
        if own is None:
            queries = self.queries_from(query)
            names, vectors, codes = (
                queries.ids,
                queries.features,
                encode(self.model, queries.features),
            )
        else:
            names, codes = self.ids[[own]], self.codes[[own]]
            vectors = self.features[[own]] if rerank else np.empty(0)
        hamming, rows = self.nearest_codes(
            codes, max(k, size * rerank) + (own is not None), scheduler
        )
        if own is not None:
            hamming, rows = hamming[rows != own][None], rows[rows != own][None]
        columns = {"hamming": hamming}
        order = np.tile(np.arange(min(k, rows.shape[1])), (len(rows), 1))
        if rerank:
            columns["distance"] = self.distances(vectors, rows)
            order = np.argsort(columns["distance"], axis=1, kind="stable")[:, :k]
        rows = np.take_along_axis(rows, order, 1).ravel()
        table = {"query": np.repeat(names, order.shape[1])}
        table["rank"] = np.tile(np.arange(1, order.shape[1] + 1), len(names))
        table |= self.describe_rows(rows)
        table |= {name: np.take_along_axis(v, order, 1).ravel() for name, v in columns.items()}
        return pd.DataFrame(table | {"row": rows})

    def duplicates(self, tolerance: float = 0.25, *, scheduler: Any = None) -> pd.DataFrame:
        """List groups of nearly equal items.

        Parameters
        ----------
        tolerance : float, default 0.25
            The largest distance between two linked items, as a share of the median distance
            between any two. Without stored descriptors, it is judged from the codes.
        scheduler : address or dask.distributed.Client, optional

        Returns
        -------
        groups : DataFrame
            The columns group (from 1, largest first), id, label (if any) and row.
        """
        groups, rows = duplicate_groups(self, tolerance, scheduler)
        return pd.DataFrame({"group": groups, **self.describe_rows(rows), "row": rows})

    def row_of(self, id: Any) -> int:
        """Return the row number of the item with this id, which may be given as text."""
        text = str(id)
        is_number = self.ids.dtype.kind in "iu" and text.removeprefix("-").isdecimal()
        ids = self.ids if self.ids.dtype.kind in "iuO" else self.ids.astype(str)
        rows = np.flatnonzero(ids == (int(text) if is_number else text))
        if not len(rows):
            raise ValueError(f"No item has the id {text!r}; ids look like {str(self.ids[0])!r}.")
        return int(rows[0])

    def queries_from(self, query: Any, choices: Choices | None = None) -> Dataset:
        """Return queries with features like the items': pictures get the index's descriptor."""
        if isinstance(query, str | Path):
            data = open_source(query, choices or Choices())
        else:
            data = query if isinstance(query, Dataset) else Dataset(np.atleast_2d(query))
        data = data.in_column_order(self.feature_names)
        if data.feature_names and (absent := set(self.feature_names) - set(data.feature_names)):
            raise ValueError(f"The queries lack the column {min(absent)!r}, which the index has.")
        if data.images is None or (
            data.features.shape[1] and self.descriptor in (None, data.descriptor)
        ):
            return data
        if self.descriptor is None:
            raise ValueError(
                f"This index holds vectors, so it cannot take the pictures of {data.name}."
            )
        data, _ = described(data, descriptor_for(data, self.descriptor))  # type: ignore[arg-type]
        if not len(data):
            raise ValueError(f"No picture in {data.name} could be read.")
        return data

    def distances(self, vectors: Any, rows: np.ndarray) -> np.ndarray:
        """Return the distance from each vector to the stored descriptors of its `rows`."""
        stored, out = np.asarray(self.features), np.empty(rows.shape)

        def measure(part: slice) -> None:
            out[part] = distances_between(vectors[part, None], stored[rows[part]], self.metric)

        run_all(measure, spans(len(rows), 2**17 // max(1, rows.shape[1] * stored.shape[1]) + 1))
        return out

    def dataset(self) -> Dataset:
        """Return the items, with their descriptors if kept and their pictures if from a folder."""
        images = self.folder and ImageFiles([Path(self.folder, name) for name in self.ids])
        features = np.empty((len(self), 0)) if self.features is None else self.features
        return Dataset(
            features, self.labels, images, self.ids, descriptor=self.descriptor, metric=self.metric
        )

    @cached_property
    def hamming(self) -> HammingIndex:
        """The codes as a `HammingIndex`."""
        return HammingIndex(self.codes, self.n_bits)

    def nearest_codes(
        self, codes: np.ndarray, k: int, scheduler: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Search the codes as `HammingIndex.search` does, here or on a cluster."""
        if scheduler is None:
            return self.hamming.search(codes, k)
        with connected(scheduler) as client:
            import dask.array

            shards = dask.array.from_array(np.asarray(self.codes), (len(self) // 16 + 1, -1), False)
            return ShardedIndex(shards, client=client).search(codes, k)

    def describe_rows(self, rows: np.ndarray | slice) -> dict[str, Any]:
        """Return the columns "id" and, if there are labels, "label" for some rows."""
        labels = {} if self.labels is None else {"label": self.labels[rows]}
        return {"id": self.ids[rows]} | labels

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"Index({len(self):,} items, {self.method}, {self.n_bits} bits)"
