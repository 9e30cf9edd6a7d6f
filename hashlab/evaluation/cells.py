"""One cell of a sweep: fitting, encoding and scoring one model on one split."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._runtime.clock import stopwatch
from .._runtime.stages import StageCache
from ..methods.encoding import encode
from ..methods.registry import make_model
from .scores import Scores
from .splits import Split


class Cell(NamedTuple):
    """One run: a method (None for exact search), its name, its parameters and a seed."""

    name: str
    method: Any
    params: dict[str, Any]
    seed: int

    def model(self) -> Any:
        """Build the unfitted model."""
        if self.method is None:
            return None
        return make_model(self.method, random_state=self.seed, **self.params)


def measure(model: Any, split: Split, stages: StageCache, distance: str) -> dict[str, Any]:
    """Return the metrics and timings of an unfitted model, or of exact search if it is None."""
    with stages.use() as usage:
        features = split.database.features
        if model is None:
            return _record(split.score_exact(), split) | {"bytes": 4 * features.shape[1]}
        with stopwatch() as fitting:
            split.fit(model)
        # Shared stages are counted in, so that the time is that of a fit on its own.
        fit_seconds = fitting.seconds + usage.seconds_saved
        with stopwatch() as encoding:
            codes = encode(model, features)
        scores = split.evaluate(encode(model, split.queries.features), codes, distance=distance)
    costs = {
        "bytes": codes.shape[1],
        "fit_seconds": fit_seconds,
        "encode_seconds": encoding.seconds,
    }
    return _record(scores, split) | costs


def _record(scores: Scores, split: Split) -> dict[str, Any]:
    record: dict[str, Any] = scores.to_dict()
    if split.relevance == "labels" and np.ndim(split.queries.labels) == 1:  # type: ignore[arg-type]
        by_class = pd.Series(scores.average_precision).groupby(split.queries.labels).mean()
        record["map_by_class"] = float(by_class.mean())
    # Curves of real-valued rankings have a group for each relevant item, and are costly.
    precision, recall = scores.precision_recall_curve(30 if scores.radius is not None else 12)
    curves = {"precision_curve": precision, "recall_curve": recall}
    return record | {name: np.round(curve, 5).tolist() for name, curve in curves.items()}
