"""Methods by name. A line here makes one known to sweeps, commands, the dashboard and the tests."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from .agh import AGH
from .atlas.hasher import AtlasHash
from .ba import BA
from .bre import BRE
from .compressed import CompressedHash
from .gemb import Gemb
from .imh import IMH
from .itq import ITQ
from .kmh import KMH
from .lsh import LSH
from .pcah import PCAH
from .sh import SH
from .sph import SpH
from .sth import STH

METHODS: dict[str, Callable[[], Any]] = {
    "AtlasHash": AtlasHash,
    "AtlasHash-neighbors": partial(AtlasHash, balance=0),
    "IMH-tSNE": IMH,
    "IMH-SNE": partial(IMH, embedding="sne"),
    "IMH-LE": partial(IMH, embedding="le"),
    "IMH-LE-B": partial(IMH, embedding="le-b"),
    "IMH-LLE": partial(IMH, embedding="lle"),
    "IMH-elastic": partial(IMH, embedding="elastic"),
    "IMH-diffusion": partial(IMH, embedding="diffusion"),
    "IMH-PCA": partial(IMH, embedding="pca"),
    "IMH-rotated": partial(IMH, rotate=True),
    "IMH-supervised": partial(IMH, supervised=True),
    "AGH": AGH,
    "AGH-2": partial(AGH, n_layers=2),
    "ITQ": ITQ,
    "PCAH": PCAH,
    "LSH": LSH,
    "SH": SH,
    "SpH": SpH,
    "STH": STH,
    "BRE": BRE,
    "BA": BA,
    "KMH": KMH,
    "CompressedHash": CompressedHash,
}
_SHORT_NAMES = {"imh": "IMH-tSNE", "atlas": "AtlasHash"}
_GEMB = "Gemb + "


def register(name: str, factory: Callable[[], Any]) -> None:
    """Make your own hasher known by name, to `sweep` and the dashboard in this process.

    Parameters
    ----------
    name : str
    factory : callable
        Returns a new, unfitted model; a class will do.
    """
    METHODS[name] = factory


def full_name(name: str) -> str:
    """Return a method's name as it is shown, whatever the letter case and punctuation."""

    def plain(text: str) -> str:
        return re.sub(r"[\s_+-]", "", text).lower().replace("neighbours", "neighbors")

    known = _SHORT_NAMES | {plain(method): method for method in METHODS}
    known = {f"gemb{key}": _GEMB + method for key, method in known.items()} | known
    if plain(name) not in known:
        raise ValueError(
            f"Unknown method {name!r}. Choose from {', '.join(METHODS)}, or 'Gemb + ' before one."
        )
    return known[plain(name)]


def maker_of(method: str) -> Any:
    """Return what a method's full name stands for now; a notebook may register the name again."""
    return METHODS.get(method.removeprefix(_GEMB))


def label_of(method: Any) -> str:
    """Return the name under which a method's name, class or model is shown."""
    if isinstance(method, str):
        return full_name(method)
    if hasattr(method, "steps"):
        return " + ".join(label_of(step) for _, step in method.steps)
    return getattr(method, "__name__", type(method).__name__)


def make_model(method: Any, **params: Any) -> Any:
    """Build an unfitted model from a method's name, or as a copy of another model.

    Parameters
    ----------
    method : str or estimator
        A name such as "ITQ", "IMH-LE" or "Gemb + ITQ". In the last, N follows the code length
        unless ``n_gaussians`` is given.
    **params
        Each is set on every step that has it. ``random_state`` is passed over where none does.

    Returns
    -------
    model : hasher or pipeline
    """
    if not isinstance(method, str):
        model = clone(method)
    elif (name := full_name(method)) in METHODS:
        model = METHODS[name]()
    else:
        hasher = METHODS[name.removeprefix(_GEMB)]()
        n_bits = params.get("n_bits", hasher.n_bits)
        model = make_pipeline(Gemb(min(max(n_bits, 2), 1024)), hasher)
    for name, value in params.items():
        paths = parameter_paths(model, name)
        if not paths and name != "random_state":
            raise ValueError(f"{method} has no parameter {name!r}.")
        model.set_params(**dict.fromkeys(paths, value))
    return model


def defaults_for(methods: Sequence[Any], n_items: int) -> dict[str, int]:
    """Return the parameters that `compare` and `build_index` both give to these named methods."""
    has_gemb = any(isinstance(m, str) and full_name(m).startswith(_GEMB) for m in methods)
    return {"n_gaussians": min(32, max(2, n_items // 10))} if has_gemb else {}


def parameter_paths(model: Any, name: str) -> list[str]:
    """Return the paths by which ``model.set_params`` reaches the parameter `name`."""
    if not hasattr(model, "steps"):
        return [name] if name in model.get_params() else []
    return [path for path in model.get_params() if path == name] + [
        f"{step}__{path}"
        for step, inner in model.steps
        if hasattr(inner, "get_params")
        for path in parameter_paths(inner, name)
    ]


def is_supervised(model: Any) -> bool:
    """Tell whether a model, or a step of it, declares that it needs labels."""
    if hasattr(model, "steps"):
        return any(is_supervised(step) for _, step in model.steps)
    return hasattr(model, "__sklearn_tags__") and get_tags(model).target_tags.required


def fit_fairly(model: Any, X: Any, labels: Any) -> Any:
    """Fit a model, showing it the labels only if it is supervised."""
    return model.fit(X, labels) if is_supervised(model) else model.fit(X)
