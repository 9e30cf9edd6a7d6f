"""The container for a collection of items."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._runtime.checks import NotFiniteError, check_choice, check_finite
from .._runtime.fingerprints import fingerprint

METRICS = ("euclidean", "cosine")


class Origin(NamedTuple):
    """What a data set was read from and with which choices, and in words where each part stood."""

    source: str = ""
    choices: dict[str, Any] = {}  # noqa: RUF012
    features: str = ""
    label: str = ""
    id: str = ""
    left_out: str = ""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A collection of items: their features, and optionally labels, pictures and ids.

    `read` and `datasets.load` return one. To make your own, pass the attributes below as arguments,
    as in ``Dataset(X, y)``. Only ``features`` is required.

    Attributes
    ----------
    features : array of shape (n, n_features)
        A row for each item. A DataFrame is converted to an array.
    labels : array of shape (n,) or None
        One label for each item. Where an item can have several, it is a matrix of 0 and 1, of shape
        (n, n_classes). If you pass a set of labels for each item, they become such a matrix.
    images : indexable or None
        ``images[i]`` is a uint8 array of shape (height, width) or (height, width, 3), or None
        if its file is gone.
    ids : array of shape (n,)
        A name for each item; by default its row number.
    name : str
        The name in messages and protocols.
    class_names : tuple of str
        Names for integer labels, or for the columns of a label matrix, if they have any.
    descriptor : str or None
        How the features were computed from the images; see `describe`.
    queries : array of shape (n_queries, n_features) or None
        The data set's own queries, which are not among the items. To give them labels, pass a
        `Dataset`.
    metric : {"euclidean", "cosine"}
        The distance between features that splits and indexes use by default.
    feature_names : tuple of str
        The features' column titles, if they came from a DataFrame or a table with a header.
    origin : Origin
        From where and with which choices `read` took the data. `summary` puts it in words.
    numbered : bool
        Whether the ids are only row numbers, as none were given.
    train : Dataset or None
        The data set's own training set.
    """

    features: np.ndarray
    labels: np.ndarray | None = None
    images: Any = None
    ids: np.ndarray = field(default=None)  # type: ignore[arg-type]
    name: str = "data"
    class_names: tuple[str, ...] = ()
    descriptor: str | None = None
    queries: Any = None
    metric: str = "euclidean"
    feature_names: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)
    numbered: bool = False
    train: Dataset | None = None
    _query_set: Dataset | None = None  # the queries with their labels, images and ids

    def __post_init__(self) -> None:
        if hasattr(self.features, "toarray"):
            raise ValueError("features is a sparse matrix; pass features.toarray().")
        check_choice("metric", self.metric, METRICS)
        titles = self.feature_names or getattr(self.features, "columns", ())
        put = partial(object.__setattr__, self)
        put("feature_names", titles_of(titles))
        labels, classes = _as_matrix(self.labels)
        put("labels", labels)
        put("class_names", self.class_names or classes)
        for name in ("features", "labels", "ids"):
            if getattr(self, name) is not None:
                put(name, np.asanyarray(getattr(self, name)))
        if self.labels is not None and self.labels.shape[1:] == (1,):
            put("labels", self.labels[:, 0])
        if self.queries is None or isinstance(self.queries, Dataset):
            put("_query_set", self.queries)
        elif self._query_set is None or self._query_set.features is not self.queries:
            put("_query_set", Dataset(self.queries))
        put("queries", None if self._query_set is None else self._query_set.features)
        if self.features.ndim != 2:
            raise ValueError(
                f"features must have shape (n, n_features), got {self.features.shape}."
            )
        if self.ids is None:
            put("ids", np.arange(len(self)))
            put("numbered", True)
        for name in ("labels", "images", "ids"):
            column = getattr(self, name)
            if column is not None and len(column) != len(self):
                raise ValueError(
                    f"There are {len(self)} rows of features but {len(column)} {name}."
                )

    @property
    def is_of_pictures(self) -> bool:
        """Whether the features come from a descriptor, or are yet to."""
        return self.descriptor is not None or not self.features.shape[1]

    def take(self, rows: Any) -> Dataset:
        """Return some of the items.

        Parameters
        ----------
        rows : array of int, boolean array of shape (n,), or slice
            The items to take.

        Returns
        -------
        data : Dataset
            Those items with their labels, images and ids. ``queries`` and ``train`` stay whole.
        """
        return replace(
            self,
            features=self.features[rows],
            labels=None if self.labels is None else self.labels[rows],
            images=None if self.images is None else self.images[rows],
            ids=self.ids[rows],
        )

    def with_columns(self, titles: Sequence[str]) -> Dataset:
        """Return a `Dataset` with only the feature columns that ``titles`` names, in that order."""
        if tuple(titles) == self.feature_names:
            return self
        place = {name: j for j, name in enumerate(self.feature_names)}
        features = self.features[:, [place[title] for title in titles]]
        return replace(self, features=features, feature_names=tuple(titles))

    def own_parts(self) -> dict[str, Dataset]:
        """Return the data set's own queries and training set, as far as it has them.

        Returns
        -------
        parts : dict
            A `Dataset` under "queries" and one under "train". Either may be missing.
        """
        parts = {"queries": self._query_set, "train": self.train}
        return {name: part for name, part in parts.items() if part is not None}

    def throughout(self, change: Callable[[Dataset], Dataset]) -> Dataset:
        """Return a copy with ``change`` applied to the items and to each of their `own_parts`."""
        changed: Any = {name: change(part) for name, part in self.own_parts().items()}
        return replace(change(self), **changed)

    def digest(self) -> str:
        """Return a fingerprint of the features, labels, ids and `own_parts`, as text."""
        parts = {name: part.digest() for name, part in self.own_parts().items()}
        return fingerprint(self.features, self.labels, self.ids, parts)

    def check_distances(self, metric: str | None = None, standardize: bool = False) -> None:
        """Raise a ValueError that names the first row for which no distance can be computed.

        That is a row with NaN or infinity or, under cosine, a row of zeros.

        Parameters
        ----------
        metric : {"euclidean", "cosine"}, optional
            By default the data set's own.
        standardize : bool, default False
            Whether the columns will be standardised. That allows rows of zeros, and is refused for
            pictures.
        """
        check_choice("metric", metric := metric or self.metric, METRICS)
        if standardize and self.is_of_pictures:
            raise ValueError(f"--standardize is for tables, and {self.name} holds pictures.")
        X = self.features
        try:
            check_finite(X)
        except NotFiniteError as error:
            value, row, column = error.args
            what, why = "NaN" if np.isnan(value) else "infinity", "features must be finite"
            raise ValueError(f"{self._has(what, row)}, column {column}; {why}.") from None
        # Once standardised, a row of zeros has a direction.
        if metric == "cosine" and not standardize and X.size and not (some := X.any(axis=1)).all():
            why = "which has no direction and so no cosine distance"
            raise ValueError(f"{self._has('only zeros', int(some.argmin()))}, {why}.")

    def _has(self, what: str, row: int) -> str:
        where = self.ids[row] if self.numbered else f"{row} (id {str(self.ids[row])!r})"
        return f"{self.name} has {what} in row {where}"

    def dominant_column(self) -> str:
        """Return a warning if one column outweighs the others in distances, or else ""."""
        if self.is_of_pictures or self.features.shape[1] < 2:
            return ""
        sample = self.features[:: self.features.size // 2**21 + 1]
        variances = np.var(sample, axis=0, dtype=float)
        top, total = int(variances.argmax()), variances.sum()
        if not total or variances[top] < 0.3 * total:
            return ""
        if variances[top] < 100 * np.quantile(variances[variances > 0], 0.5, method="lower"):
            return ""
        name = self.feature_names[top] if self.feature_names else str(top + 1)
        return (
            f"Column {name!r} has {variances[top] / total:.1%} of the variance, so it decides what "
            "is near. If the columns have different units, pass --standardize (in Python, "
            "standardize=True)."
        )

    def giving(self, role: str, values: np.ndarray, place: str) -> Dataset:
        """Return a copy that has ``values`` as its labels or its ids.

        ``role`` is "label" or "id", and ``place`` says for `summary` where they were found.
        """
        if role == "label" and values.dtype == object and values.ndim == 1:
            # An accent can be stored in two ways, which would make two classes.
            values = np.array([unicodedata.normalize("NFC", str(v)) for v in values], object)
        changed: Any = {"labels": values} if role == "label" else {"ids": values, "numbered": False}
        before = getattr(self.origin, role)
        displaced = before if before.startswith(("column", "array")) else ""
        return replace(self, **changed).noting(displaced, **{role: place})

    def noting(self, left_out: str = "", **notes: Any) -> Dataset:
        """Return a copy with more fields of ``origin`` filled in. ``left_out`` is appended."""
        left_out = ", ".join(filter(None, [self.origin.left_out, left_out]))
        return replace(self, origin=self.origin._replace(left_out=left_out, **notes))

    def summary(self, n_features: int | None = None) -> str:
        """Say in one line what was read: items, features, and where labels and ids came from.

        Parameters
        ----------
        n_features : int, optional
            The number of features to report, for pictures whose descriptors are kept elsewhere.

        Returns
        -------
        line : str
            The line that the commands print.
        """
        origin, n = self.origin, len(self)
        width, source = n_features or self.features.shape[1], self.descriptor or origin.features
        parts = [
            f"{n:,} item{'s' * (n != 1)}",
            f"{width:,} features" + f" from {source}" * bool(source),
            "no labels" if self.labels is None else f"labels from {origin.label or 'the data set'}",
            "row numbers as ids" if self.numbered else f"ids from {origin.id or 'the data set'}",
            self._classes() if self.labels is not None and self.labels.ndim == 2 else "",
            "" if self.queries is None else f"{len(self.queries):,} queries",
            "" if self.train is None else f"a training set of {len(self.train):,}",
            "cosine distance" * (self.metric == "cosine"),
            origin.left_out and f"left out {origin.left_out}",
        ]
        return f"Read {self.name}: {'; '.join(filter(None, map(str.strip, parts)))}."

    def label_name(self, row: int) -> str:
        """Return the class or classes of the item in ``row`` as text, or "" without labels."""
        if self.labels is None:
            return ""
        own = np.flatnonzero(self.labels[row]) if self.labels.ndim == 2 else [self.labels[row]]
        return ", ".join(self.class_names[c] if self.class_names else str(c) for c in own)

    def _classes(self) -> str:
        if self.labels is None:
            return "no labels"
        if self.labels.ndim == 2:
            usual = np.count_nonzero(self.labels) / max(len(self), 1)
            return f"{self.labels.shape[1]} classes, {usual:.3g} an item"
        return f"{len(np.unique(self.labels))} classes"

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        size = f"{len(self):,} x {self.features.shape[1]:,}"
        return f"Dataset({self.name}: {size}, {self._classes()})"


def _as_matrix(labels: Any) -> tuple[Any, tuple[str, ...]]:
    """Return labels, with a matrix in place of sets, and any names that they have for classes."""
    if isinstance(next(iter(labels if np.ndim(labels) == 1 else ()), None), set | frozenset):
        from sklearn.preprocessing import MultiLabelBinarizer

        matrix = (coder := MultiLabelBinarizer()).fit_transform(labels)
        return matrix.astype(np.uint8), tuple(map(str, coder.classes_))
    titles = tuple(map(str, getattr(labels, "columns", ())))
    return labels.toarray() if hasattr(labels, "toarray") else labels, titles * (len(titles) > 1)


def titles_of(names: Any) -> tuple[str, ...]:
    """Return column titles in the spelling by which they are matched; none for mere numbering."""
    names = tuple(str(name).strip() for name in names)
    numbers = [int(name) for name in names if name.isdecimal()]
    if len(numbers) == len(names) and numbers == sorted(numbers) and min(numbers, default=0) <= 3:
        return ()
    lowered = tuple(map(str.lower, names))
    return lowered if len(set(lowered)) == len(names) else names


def share_a_label(items: Dataset, rows: Any, queries: Dataset, query: int) -> list[bool | None]:
    """Tell for some items whether they share a label with a query; None if either has no labels."""
    if items.labels is None or queries.labels is None:
        return [None] * len(rows)
    labels, wanted = items.labels[np.asarray(rows)], queries.labels[query]
    return (labels == wanted if labels.ndim == 1 else (labels * wanted).any(axis=1)).tolist()


def is_counter(ids: np.ndarray) -> bool:
    """Tell whether ids only count the rows, from 0 or 1."""
    return ids.dtype.kind in "iu" and ids[0] in (0, 1) and bool((np.diff(ids) == 1).all())
