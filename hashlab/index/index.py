"""A searchable collection: a model, and the codes, ids and descriptors of the items."""

from typing import Any, Self

import numpy as np
import pandas as pd

from .._runtime.checks import check_choice, check_integer
from ..codes.encoding import project
from ..codes.packing import differing_bits, pack
from ..data.dataset import Dataset
from ..data.readers.choices import Choices, listed
from ..data.readers.folder import described
from .changes import are_among
from .contents import Contents
from .joining import without
from .queries import like_the_items, refuse_idle_choices
from .searching import code_search, default_shortlist, measure, nearest
from .updating import Plan, updated


class Index(Contents):
    """Items that can be searched by picture, vector or id. Made by `build_index` or `load`.

    Attributes
    ----------
    model : fitted hasher or pipeline
        The model that encodes items and queries.
    method : str
        The model's name.
    n_bits : int
        The code length.
    codes : uint8 array of shape (n, n_bytes)
        The items' packed codes.
    ids : array of shape (n,)
        The items' names, or their row numbers if they have none.
    labels : array of shape (n,) or None
        The items' labels. Several labels of one item are joined by commas.
    features : array of shape (n, n_features) or None
        The items' features (for pictures, their descriptors) in the data's own units, if they were
        kept.
    descriptor : str or None
        How pictures become features; None for an index of vectors.
    metric : {"euclidean", "cosine"}
        The distance between features.
    folder : str or None
        The folder from which pictures are read, to show them and to find duplicates.
    digests : uint64 array of shape (n,)
        A checksum of each item's content, by which an update knows what has changed.
    n_fitted : int
        How many items there were when the model was fitted.
    feature_names : list of str
        A table's column titles, by which the columns of a query are matched.
    shortlist : int or None
        How many of the nearest codes a search for ten items re-ranks by their features. It is None
        if a search scans all features instead, or if none are stored.
    recall : float or None
        The measured share of the ten true neighbours that a default search finds. It is None if no
        features are stored.
    code_recall : float or None
        That share when the codes alone give the order.
    """

    def search(
        self, query: Any = None, k: int = 10, *, id: Any = None, shortlist: int | None = None,
        distance: str = "asymmetric", scheduler: Any = None,
    ) -> pd.DataFrame:  # fmt: skip
        """Find the items most similar to each query.

        Parameters
        ----------
        query : path, Dataset, DataFrame, or array of shape (n_queries, n_features) or (n_features,)
            A path is a picture, a folder of them, or a file of vectors. Titled columns are matched
            by their titles.
        k : int, default 10
            The number of results for each query.
        id : str or int, optional
            The id of a stored item, in place of ``query``. The item itself is left out.
        shortlist : int, optional
            How many of the nearest codes are re-ranked by the stored features. By default as many
            as the index needs for a recall of 0.99. With 0, the codes alone give the order.
        distance : {"asymmetric", "hamming"}, default "asymmetric"
            How codes are compared with a query; see `HammingIndex.search`. With "hamming", the
            shortlist is 0 unless you give one. If the index stores no features, a search by ``id``
            is always by Hamming distance.
        scheduler : address or dask.distributed.Client, optional
            Scan the codes on this cluster.

        Returns
        -------
        results : DataFrame
            A row for each result, with the columns ``query``, ``rank`` (from 1), ``id``, ``label``
            (if any), ``hamming`` (the bits that differ) and ``row`` (in the index). Re-ranked
            results also have ``distance``, the exact one between the features. Results in
            asymmetric order have ``asymmetric`` instead.
        """
        if (query is None) == (id is None):
            raise ValueError("Give either a query or the id of a stored item.")
        check_choice("distance", distance, ("asymmetric", "hamming"))
        wanted = min(check_integer("k", k) + (id is not None), len(self))
        usual = default_shortlist(self, k) if distance == "asymmetric" else 0
        size = usual if shortlist is None else check_integer("shortlist", shortlist, 0)
        rerank = size > 0 and self.has_features
        own = np.array([-1 if id is None else self.row_of(id)])
        if id is None:
            queries = self.queries_from(query)
        elif self.has_features and (rerank or distance == "asymmetric"):
            queries = Dataset(self.features_for(own)[own], ids=self.ids[own], name="The query")
            queries.check_distances(self.metric, self.settings.standardize)
        else:
            queries, distance = Dataset(np.empty((1, 0)), ids=self.ids[own]), "hamming"
        vectors = queries.features
        values: Any = project(self.model, vectors) if vectors.size else None
        codes = pack(values > 0) if id is None else self.codes[own]
        sought = values if distance == "asymmetric" else codes
        with code_search(self, distance, scheduler) as search:
            if rerank:
                size += id is not None
                found = nearest(self, vectors, sought, wanted, size, search, shortlist is None)
            distances, rows = found if rerank else search(sought, wanted)
        shown = (rows != own) & (rows >= 0)
        ranks = shown.cumsum(axis=1)
        shown &= ranks <= k
        asked, rows = np.nonzero(shown)[0], rows[shown]
        table = {"query": queries.ids[asked], "rank": ranks[shown], **self.describe_rows(rows)}
        table["hamming"] = differing_bits(codes[asked], self.codes[rows])
        table["distance" if rerank else distance] = distances[shown]
        return pd.DataFrame(table | {"row": rows}, copy=False)

    def add(self, data: Any, **choices: Any) -> Self:
        """Add items, without fitting the model anew. `save` writes the changed index to its file.

        An item replaces one with the same id. Rows without ids get the next free numbers. The time
        of a call grows with the size of the whole index, so add many items at once.

        Parameters
        ----------
        data : path, Dataset, DataFrame, or array of shape (n_added, n_features)
            The items, in any form that `search` takes as a query.
        **choices
            ``label``, ``id`` and the other choices of `read`. By default, those that built the
            index.

        Returns
        -------
        self : Index
            The same index.
        """
        refuse_idle_choices(data, choices)
        data = like_the_items(self, data, Choices(**choices), are_queries=False)
        data = data.noting(choices=data.origin.choices | Choices(**choices).given())
        return self._become(updated(self, data, Plan("add", self.settings, self.has_features))[0])

    def remove(self, ids: Any) -> Self:
        """Remove the items with these ids. `save` writes the changed index to its file.

        Parameters
        ----------
        ids : an id, or a list of them
            The items to remove. If an id is unknown, an error is raised and nothing is removed.

        Returns
        -------
        self : Index
            The same index.
        """
        ids = np.array([ids] if np.isscalar(ids) else list(ids))
        if (unknown := ~are_among(ids, self.ids)).any():
            raise ValueError(f"No item has the id {listed(map(str, ids[unknown]), 4)}.")
        rest = without(self, are_among(self.ids, ids))
        if len(rest) < 2:
            raise ValueError(f"An index needs at least 2 items, and {len(rest)} would be left.")
        if rest.has_features:
            measure(rest)
        return self._become(rest)

    def _become(self, contents: Contents) -> Self:
        self.__dict__ = vars(contents)
        return self

    def duplicates(self, tolerance: float | None = None) -> pd.DataFrame:
        """List groups of copies. Every member matches the first of its group. Nothing is deleted.

        Pictures are read from their folder and compared whole, and the best copy comes first.
        Vectors are compared by their stored features.

        Parameters
        ----------
        tolerance : float, optional
            The largest ``distance`` at which two items match, from 0 to 1. For vectors the default
            is 0.03, and less if there are under 32 features. Pictures must pass a check of their
            own in any case, so a tolerance can only drop matches among them.

        Returns
        -------
        groups : DataFrame
            A row for each member, with the columns ``group`` (from 1, largest first), ``id``,
            ``label`` (if any), ``match``, ``distance`` and ``row``. Pictures also have ``width``,
            ``height`` and ``bytes``. ``match`` says in words how an item differs from the first of
            its group, and ``distance`` by what share their values differ.
        """
        from .duplicates import duplicate_table  # a search need not wait for its imports

        return duplicate_table(self, tolerance)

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
        """Read queries and give them features like the items'. Pictures get the index's descriptor.

        Parameters
        ----------
        query : path, Dataset, DataFrame or array
            As for `search`.
        choices : Choices, optional
            How to read a file. The commands pass their flags here.

        Returns
        -------
        queries : Dataset
            Ready for `search` and `contact_sheet`.
        """
        data = like_the_items(self, query, choices or Choices(), are_queries=True)
        if not data.features.shape[1]:
            data, _ = described(data, self.describer)
        if not len(data):
            raise ValueError(f"No query in {data.name} could be read.")
        data.check_distances(self.metric, self.settings.standardize)
        return data

    def __repr__(self) -> str:
        return f"Index({len(self):,} items, {self.method}, {self.n_bits} bits)"
