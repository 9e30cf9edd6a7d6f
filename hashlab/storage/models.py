"""Estimators as plain values and arrays, and back. No code is ever taken from a file."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.utils.validation import check_is_fitted

from ..methods.gemb import Gemb
from ..methods.registry import METHODS
from ..methods.whrank import WhRank


def _known_classes() -> dict[str, type]:
    registered = [type(factory()) for factory in METHODS.values()]
    return {kind.__name__: kind for kind in (Gemb, WhRank, *registered)}


def _is_state(name: str) -> bool:
    return (name.endswith("_") and not name.startswith("_")) or name == "_n_features_out"


def model_to_plain(model: Any) -> dict[str, Any]:
    """Describe a fitted hasher, or a pipeline of them, by names, numbers and arrays."""
    if type(model) is Pipeline:
        return {
            "$model": "Pipeline",
            "steps": [[n, model_to_plain(step)] for n, step in model.steps],
        }
    if type(model) is Normalizer:
        return {"$model": "Normalizer", "norm": model.norm}
    if type(model) is StandardScaler and model.with_mean and model.with_std:
        check_is_fitted(model)
        return {"$model": "StandardScaler", "mean": model.mean_, "scale": model.scale_}
    name = type(model).__name__
    if type(model) not in _known_classes().values():
        raise TypeError(
            f"Cannot save a {name}. Saved are hashlab's hashers and indexes, Gemb, Normalizer, "
            "StandardScaler, pipelines of these, and hashers made known with hashlab.register."
        )
    check_is_fitted(model)
    state = {key: value for key, value in vars(model).items() if _is_state(key)}
    params = {
        key: _plain_parameter(key, value) for key, value in model.get_params(deep=False).items()
    }
    return {"$model": name, "params": params, "state": state}


def _plain_parameter(name: str, value: Any) -> Any:
    if value is None or isinstance(
        value, str | int | float | np.generic | np.ndarray | list | tuple
    ):
        return value
    if name == "model":
        return model_to_plain(value)
    # A generator or a user's base embedding matters only to a fit, and the fit is done.
    return None if name == "random_state" else repr(value)


def model_from_plain(plain: dict[str, Any]) -> Any:
    """Rebuild what `model_to_plain` described."""
    name = plain["$model"]
    if name == "Pipeline":
        return Pipeline([(step, model_from_plain(inner)) for step, inner in plain["steps"]])
    if name == "Normalizer":
        return Normalizer(plain["norm"])
    if name == "StandardScaler":
        scaler = StandardScaler()
        scaler.mean_, scaler.scale_ = plain["mean"], plain["scale"]
        scaler.n_features_in_ = np.size(plain["mean"])
        return scaler
    if name not in (classes := _known_classes()):
        raise ValueError(f"it holds a {name}; call hashlab.register for that hasher first")
    params = plain["params"]
    if "model" in params:
        params = params | {"model": model_from_plain(params["model"])}
    model = classes[name](**params)
    vars(model).update({key: value for key, value in plain["state"].items() if _is_state(key)})
    return model
