"""Estimators as plain values and arrays, and back. No code is ever taken from a file."""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import sklearn
from sklearn.utils.validation import check_is_fitted

from ..methods.base import Hasher, RowTransformer
from ..methods.gemb import Gemb
from ..methods.registry import METHODS
from ..methods.whrank import WhRank
from .mapped import Mapped
from .migration import current_state

# Format 1 names our classes without their package. Any other bare name is a user's.
_IN_FORMAT_1 = (
    "AGH", "AtlasHash", "BA", "BRE", "CompressedHash", "Gemb", "IMH", "ITQ", "KMH", "LSH", "PCAH",
    "SH", "SpH", "STH", "WhRank",
)  # fmt: skip
# Another processor's last digits may flip this share of a user's hasher's bits.
_ROUNDING = 0.005


def model_to_plain(model: Any) -> dict[str, Any]:
    """Describe a fitted model by names, numbers and arrays, or raise if it would not load right."""
    if type(model) is sklearn.pipeline.Pipeline:
        return {"$model": "Pipeline", "steps": [[n, model_to_plain(s)] for n, s in model.steps]}
    if not hasattr(model, "get_params"):
        raise TypeError(f"Expected a fitted model or an index, got {type(model).__name__}.")
    plain = _plain(model)
    check_is_fitted(model)
    if isinstance(model, WhRank):
        model_to_plain(model.model)
    elif isinstance(model, RowTransformer) and not type(model).__module__.startswith("hashlab."):
        _check_round_trip(model, plain)
    return plain


def model_from_plain(plain: Any, checked: bool = True) -> Any:
    """Rebuild what `model_to_plain` described.

    With `checked`, a user's hasher must still give its saved probe's codes. A model that was not
    checked must not be used to encode.
    """
    if isinstance(plain, list):
        return [model_from_plain(part, checked) for part in plain]
    if not isinstance(plain, dict):
        # A model passes from one state of an index to the next, so it must not hold on to the file.
        return np.array(plain.whole()) if isinstance(plain, Mapped) else plain
    parts = {key: model_from_plain(value, checked) for key, value in plain.items()}
    match name := parts.get("$model"):
        case None:
            return parts
        case "Pipeline":
            return sklearn.pipeline.Pipeline([tuple(step) for step in parts["steps"]])
        case "Normalizer":
            return sklearn.preprocessing.Normalizer(parts["norm"])
        case "StandardScaler":
            model, state = (
                sklearn.preprocessing.StandardScaler(),
                {"mean_": parts["mean"], "scale_": parts["scale"]},
            )
            state["n_features_in_"] = np.size(parts["mean"])
        case _ if (kind := _class_named(name)) is None:
            raise ValueError(
                f"it holds a {name}, whose code is never taken from a saved file. Pass --hashers "
                "with the Python file that defines it, or call hashlab.register first"
            )
        case _:
            params, state = parts["params"], parts["state"]
            if "probe" in parts:  # it tells whether a parameter that is gone still mattered
                params = {key: params[key] for key in params.keys() & kind._get_param_names()}
            model = kind(**params)
    vars(model).update(current_state(model, state))
    if checked and "probe" in parts and not _still_gives(model, parts["probe"]):
        raise ValueError(
            f"the code of {name} has changed, and no longer gives the codes that it gave. Restore "
            "that code, or fit anew, as hashlab index --refit does"
        )
    return model


def _plain(value: Any) -> Any:
    """Return a value just as a file would give it back."""
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # it matters only to a fit, and the fit is done
    if type(value) in (np.ndarray, np.memmap):
        is_text = value.ndim == 1 and all(isinstance(entry, str) for entry in value)
        if value.dtype.kind in "fiub" or is_text:
            return value
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, dict) and all(isinstance(k, str) and k[:1] != "$" for k in value):
        return {key: _plain(item) for key, item in value.items()}
    if type(value) is sklearn.pipeline.Pipeline:
        return {"$model": "Pipeline", "steps": _plain(value.steps)}
    if type(value) is sklearn.preprocessing.Normalizer:
        return {"$model": "Normalizer", "norm": value.norm}
    is_scaler = (
        type(value) is sklearn.preprocessing.StandardScaler and value.with_mean and value.with_std
    )
    if is_scaler and hasattr(value, "mean_"):
        return {"$model": "StandardScaler", "mean": value.mean_, "scale": value.scale_}
    return _plain_estimator(value)


def _plain_estimator(model: Any) -> dict[str, Any]:
    kind = type(model)
    name = _name_of(kind)
    if not hasattr(model, "get_params") or _class_named(name) is not kind:
        raise TypeError(
            f"Cannot save a {kind.__name__}. A file holds numbers, text, arrays, lists, dicts with "
            "text as keys, the estimators of hashlab and scikit-learn, and hashers that were made "
            "known with hashlab.register."
        )
    params, state = model.get_params(deep=False), dict[str, Any]()
    for key, value in (vars(model) | params).items():
        place = params if key in params else state
        try:
            place[key] = _plain(value)
        except TypeError as error:
            # What a hasher needs only for its fit can go, as the round trip would show a loss.
            if key.endswith("_") or not isinstance(model, RowTransformer):
                raise TypeError(f"{kind.__name__}.{key}: {error}") from None
            params |= {key: repr(value)} if key in params else {}
    plain = {"$model": name, "params": params, "state": state}
    # A user may edit a hasher after saving it, and its new codes would not match the stored ones.
    is_users = isinstance(model, Hasher) and name == kind.__name__ and hasattr(model, "mean_")
    return plain | {"probe": _probe(model)} if is_users else plain


def _name_of(kind: type) -> str:
    """Name a class of ours or of scikit-learn's with its package, as a user's may be a namesake."""
    package = kind.__module__.partition(".")[0]
    return f"{package}." * (package in ("hashlab", "sklearn")) + kind.__name__


def _class_named(name: str) -> Any:
    if name.startswith("sklearn."):
        return _scikit_learn().get(name.removeprefix("sklearn."))
    names = (name, f"hashlab.{name}") if name in _IN_FORMAT_1 else (name,)
    makers = [WhRank, Gemb, *(method.make for method in METHODS.values())]
    for make in sorted(makers, key=lambda make: not isinstance(make, type)):  # calls may import
        with suppress(Exception):  # one broken factory must not stop all saving
            if _name_of(kind := make if isinstance(make, type) else type(make())) in names:
                return kind
    return None


@cache
def _scikit_learn() -> dict[str, type]:
    from sklearn.utils import all_estimators

    return dict(all_estimators())


def _probe(model: Any) -> np.ndarray:
    """Return a model's output for some rows that are always the same."""
    width = model.n_features_in_
    noise = np.random.RandomState(0).standard_normal((64, width))  # a stream that NumPy keeps
    return model.transform(model.mean_ + noise * (model.scale_ / width**0.5))


def _still_gives(model: Any, bits: np.ndarray) -> bool:
    with suppress(Exception):  # edited code can fail in any way
        return (_probe(model) != bits).mean() <= _ROUNDING
    return False


def _check_round_trip(model: Any, plain: dict[str, Any]) -> None:
    """Raise unless a user's model gives the probe the same output once it is loaded."""
    cause = "other codes"
    try:
        if np.array_equal(_probe(model_from_plain(plain, checked=False)), _probe(model)):
            return
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    raise TypeError(
        f"Cannot save this {type(model).__name__}, as loading it would give {cause}. Keep what "
        "it needs for encoding in arrays, numbers or nested estimators."
    )
