"""The container for a collection of items."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Dataset:
    """Items as rows of features, with whatever else is known of them.

    Attributes
    ----------
    features : array of shape (n, n_features)
    labels : array of shape (n,) or None
        Or a matrix of 0 and 1 with a column for each class.
    images : indexable or None
        ``images[i]`` is a uint8 array of shape (height, width) or (height, width, 3).
    ids : array of shape (n,)
        A name for each item; by default its row number.
    name : str
    class_names : tuple of str
        Names for integer labels, if they have any.
    descriptor : str or None
        How the features were computed from the images.
    queries : array of shape (n_queries, n_features) or None
        The data set's own queries, which are not among the items.
    metric : {"euclidean", "cosine"}
        What makes two items near, unless a call says otherwise.
    feature_names : tuple of str
        The features' column titles, if they came from a table with a header.
    """

    features: np.ndarray
    labels: np.ndarray | None = None
    images: Any = None
    ids: np.ndarray = field(default=None)  # type: ignore[arg-type]
    name: str = "data"
    class_names: tuple[str, ...] = ()
    descriptor: str | None = None
    queries: np.ndarray | None = None
    metric: str = "euclidean"
    feature_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("features", "labels", "ids", "queries"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.asanyarray(getattr(self, name)))
        if self.features.ndim != 2:
            raise ValueError(
                f"features must have shape (n, n_features), got {self.features.shape}."
            )
        if self.ids is None:
            object.__setattr__(self, "ids", np.arange(len(self)))
        for name in ("labels", "images", "ids"):
            column = getattr(self, name)
            if column is not None and len(column) != len(self):
                raise ValueError(
                    f"There are {len(self)} rows of features but {len(column)} {name}."
                )

    def take(self, rows: Any) -> "Dataset":
        """Return the items at the given row numbers, or in a slice."""
        return replace(
            self,
            features=self.features[rows],
            labels=None if self.labels is None else self.labels[rows],
            images=None if self.images is None else self.images[rows],
            ids=self.ids[rows],
        )

    def in_column_order(self, names: Sequence[str]) -> "Dataset":
        """Reorder the features to follow `names`, if they are the same columns in another order."""
        place = {name: j for j, name in enumerate(self.feature_names)}
        if tuple(names) == self.feature_names or set(names) != set(place):
            return self
        features = self.features[:, [place[name] for name in names]]
        return replace(self, features=features, feature_names=tuple(names))

    def label_name(self, row: int) -> str:
        """Return the class of an item as text, or "" without labels."""
        if self.labels is None:
            return ""
        if self.labels.ndim == 2:
            return ", ".join(map(str, np.flatnonzero(self.labels[row])))
        return self.class_names[self.labels[row]] if self.class_names else str(self.labels[row])

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        classes = "no labels" if self.labels is None else f"{len(np.unique(self.labels))} classes"
        return f"Dataset({self.name}: {len(self):,} x {self.features.shape[1]:,}, {classes})"


def share_a_label(labels: np.ndarray, wanted: Any) -> np.ndarray:
    """Compare items' labels, or the rows of their label matrix, with one item's."""
    return labels == wanted if labels.ndim == 1 else (labels * wanted).any(axis=1)
