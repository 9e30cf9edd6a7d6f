"""How features are prepared and a model is fitted to them, for experiments and indexes alike."""

from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from .._runtime.threads import spans
from ..methods.registry import fit_fairly, is_supervised, label_of

Steps = dict[str, Any]


def preparation(X: np.ndarray, metric: str, standardize: bool) -> Steps:
    """Return the fitted steps after which Euclidean distance ranks the items X as they should be.

    Hashers keep Euclidean neighbours, so these steps stand in front of every model.
    """
    steps: Steps = {}
    if standardize:
        steps["standardize"] = scaler = sklearn.preprocessing.StandardScaler()
        for rows in spans(len(X), 2**20 // X.shape[1] + 1):
            scaler.partial_fit(np.asarray(X[rows], float))
    return (
        steps | {"normalizer": sklearn.preprocessing.Normalizer()} if metric == "cosine" else steps
    )


def prepared(steps: Steps, X: np.ndarray) -> np.ndarray:
    """Pass rows through the steps."""
    for step in steps.values():
        X = step.transform(X)
    return X


def fit_behind(steps: Steps, model: Any, X: np.ndarray, labels: np.ndarray | None) -> Any:
    """Fit a model to prepared rows, and return a model that takes rows as they come.

    With steps, that is a pipeline around a copy: the bare model would take such rows wrongly.
    """
    if is_supervised(model) and labels is None:
        raise ValueError(f"{label_of(model)} is supervised, and the training set has no labels.")
    if not steps:
        return fit_fairly(model, X, labels)
    fitted = fit_fairly(clone(model, safe=False), prepared(steps, X), labels)
    return sklearn.pipeline.Pipeline([*steps.items(), ("hasher", fitted)])
