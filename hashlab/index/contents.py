"""What an index holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sklearn

from ..codes.index import HammingIndex
from ..data.dataset import Dataset
from ..data.descriptors import REVISION, Descriptor
from ..data.images import ImageFiles
from ..parts.exact import Space
from ..storage.mapped import Mapped


class Settings(NamedTuple):
    """The choices that shape an index's codes. If one changes, the model is fitted anew."""

    method: str
    n_bits: int
    seed: int
    descriptor: str | None
    metric: str
    standardize: bool


@dataclass(eq=False, repr=False)
class Contents:
    """The saved attributes of an `Index`, which describes the public ones."""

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
    feature_names: Sequence[str]
    n_fitted: int = 0
    seed: int = 0
    source: str = ""  # the absolute path of the data, or a data set's name
    choices: dict[str, Any] = field(default_factory=dict)  # with which it was read
    numbered: bool = False  # the ids are row numbers
    multi_label: bool = False  # each label is a list of classes, joined by commas
    added: np.ndarray | None = None  # marks the items that came from another source
    revision: int = REVISION  # of the descriptor
    held_out: bool = True  # the fit did not see the items on which recall is measured
    shortlists: list[int] = field(default_factory=list)  # for up to 10 and up to 100 results
    recall: float | None = None
    code_recall: float | None = None

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return value.whole() if isinstance(value, Mapped) else value

    def features_for(self, rows: np.ndarray) -> np.ndarray:
        """Return the whole ``features`` array, with only ``rows`` checked for damage.

        Read no other rows from it. This spares checking all of a large, memory-mapped array.
        """
        stored = vars(self)["features"]
        return stored.checked_at(rows) if isinstance(stored, Mapped) else stored

    @property
    def has_features(self) -> bool:
        """Whether the descriptors are stored."""
        return vars(self)["features"] is not None

    @property
    def shortlist(self) -> int | None:
        return self.shortlists[0] if self.shortlists else None

    @property
    def scaler(self) -> sklearn.preprocessing.StandardScaler | None:
        """The model's first step, if the columns are standardised."""
        first = getattr(self.model, "steps", [(None, None)])[0]
        return first[1] if first[0] == "standardize" else None

    @property
    def settings(self) -> Settings:
        """The choices that shaped the codes."""
        chosen = self.method, self.n_bits, self.seed, self.descriptor, self.metric
        return Settings(*chosen, self.scaler is not None)

    @property
    def n_features(self) -> int:
        """The length of a descriptor."""
        return _width(self.model)

    @property
    def space(self) -> Space:
        """How the distance between two descriptors is measured."""
        return Space.of(self.metric, self.n_features, self.scaler)

    @property
    def describer(self) -> Descriptor:
        """The descriptor, as it was computed for the items."""
        parsed = Descriptor.parse(str(self.descriptor))
        return Descriptor(parsed.name, parsed.size, self.revision)

    @cached_property
    def hamming(self) -> HammingIndex:
        """The codes as a `HammingIndex`."""
        return HammingIndex(self.codes, self.n_bits)

    def dataset(self, with_features: bool = True) -> Dataset:
        """Return the items, with their descriptors if kept and their pictures if from a folder."""
        images = self.folder and ImageFiles([Path(self.folder, name) for name in self.ids])
        features = self.features if self.has_features and with_features else None
        labels: Any = self.labels
        if self.multi_label:
            labels = [set(str(text).split(", ")) - {""} for text in labels]
        return Dataset(
            np.empty((len(self), 0)) if features is None else features, labels, images,
            self.ids, descriptor=self.descriptor, metric=self.metric,
            feature_names=() if features is None else tuple(self.feature_names),
            numbered=self.numbered,
        )  # fmt: skip

    def summary(self, name: str) -> str:
        """Say in one line what the index holds, and call it ``name``."""
        kept = "standardised, " * bool(self.scaler) + "not " * (not self.has_features) + "stored"
        source = f" from {Path(self.source).name}" if self.source else ""
        labels = "no labels" if vars(self)["labels"] is None else "labels"
        ids = "row numbers as ids" if self.numbered else "ids"
        return (
            f"Read {name}: {len(self):,} items{source}, with {labels} and {ids}; "
            f"{self.n_features:,} features, {kept}; {self.method} at {self.n_bits} bits."
        )

    def describe_rows(self, rows: np.ndarray | slice) -> dict[str, Any]:
        """Return a dict with the "id" and, if there are labels, the "label" of some rows."""
        labels = {} if self.labels is None else {"label": self.labels[rows]}
        return {"id": self.ids[rows]} | labels

    def __len__(self) -> int:
        return len(vars(self)["codes"])


def _width(model: Any) -> int:
    """Return how many features a model takes. A loaded `Normalizer` does not know."""
    for _, step in getattr(model, "steps", ()):
        if width := _width(step):
            return width
    return getattr(model, "n_features_in_", 0)
