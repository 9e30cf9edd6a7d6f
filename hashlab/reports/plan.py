"""What a reproduction runs on: its data, sizes and seeds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.files import data_folder
from ..data import datasets
from ..data.dataset import Dataset
from ..data.downloads import MissingDataError
from ..experiments.sweeps import sweep

Source = tuple[str, str | None]

# Features computed elsewhere, as .npz with `features` and `labels`; a CPU needs hours for them.
PRECOMPUTED: dict[Source, str] = {
    ("cifar-10", "vgg16-fc7"): "cifar10-vgg-fc7*.npz",
    ("cifar-10", "dinov2-small"): "cifar10-dinov2s*.npz",
}


@dataclass
class Plan:
    """A reproduction's settings. `scale` is "quick", "full" or "large"."""

    scale: str
    seeds: int
    options: dict[str, Any] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def pick(self, quick: Any, full: Any, large_adds: Any = ()) -> Any:
        """Choose a value by the scale."""
        if self.scale == "quick":
            return quick
        return [*full, *large_adds] if self.scale == "large" and large_adds else full

    def load(self, source: Source) -> Dataset | None:
        """Load a data set, or note why it is left out."""
        try:
            return load_source(source, compute_cnn=self.scale == "large")
        except (MissingDataError, ImportError) as error:
            self.skipped[title_of(source)] = str(error)
            return None

    def sweep(self, data: Dataset, methods: Any, **grid: Any) -> pd.DataFrame:
        """Run a sweep with this plan's seeds."""
        return sweep(data, methods, seeds=self.seeds, **self.options, **grid)


def title_of(source: Source) -> str:
    """Name a data set with its descriptor."""
    return ", ".join(filter(None, source))


def load_source(source: Source, compute_cnn: bool = True) -> Dataset:
    """Load a named data set, taking its CNN features from the data folder if they are there."""
    name, descriptor = source
    if source in PRECOMPUTED:
        for path in sorted(data_folder().glob(PRECOMPUTED[source])):
            with np.load(path) as arrays:
                features = arrays["features"].astype(np.float32)
                return Dataset(features, arrays["labels"], name=name, descriptor=path.name)
        if not compute_cnn:
            raise MissingDataError(
                f"Pass --large to compute these features, or put {PRECOMPUTED[source]} "
                "into the data folder."
            )
    data = datasets.load(name, descriptor)
    if "clutter" in data.class_names:  # these pictures show none of the classes
        data = data.take(np.flatnonzero(data.labels != data.class_names.index("clutter")))
    return data
