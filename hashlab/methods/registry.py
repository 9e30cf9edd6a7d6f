"""Methods by name.

An entry here is all that a new hasher needs. It then joins sweeps, the commands, the dashboard,
saving and the common tests, and its class becomes an attribute of the package.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import sklearn
from sklearn.base import clone
from sklearn.utils import get_tags

from .._runtime.extras import install_command
from .._runtime.threads import serial_blas
from .agh import AGH
from .atlas import AtlasHash
from .ba import BA
from .bihalf import BiHalf
from .bre import BRE
from .cca_itq import CCAITQ
from .compressed import CompressedHash
from .csq import CSQ
from .gemb import Gemb
from .greedyhash import GreedyHash
from .imh import IMH
from .itq import ITQ
from .kmh import KMH
from .lsh import LSH
from .neural import NeuralHasher
from .orthohash import OrthoHash
from .pca_rr import PCARR
from .pcah import PCAH
from .sdc import SDC
from .sdh import SDH
from .sh import SH
from .sph import SpH
from .sth import STH

_GEMB = "Gemb + "
_REFERENCES = ("exact", "sign", "classifier", "PQ", "OPQ", "RaBitQ")
_SHORT_NAMES = {"imh": "IMH-tSNE", "atlas": "AtlasHash"}


class Method(NamedTuple):
    """A function that makes the unfitted model, and what menus and papers say of it.

    `cites` is its key in references.bib. `file` is the path of a user's file that defines it.
    """

    make: Callable[[], Any]
    summary: str = ""
    family: str = "Others"
    cites: str = ""
    file: str = ""

    @property
    def supervised(self) -> bool:
        """Whether the method takes labels."""
        return is_supervised(self.make())

    @property
    def missing(self) -> str:
        """The command that installs what a fit lacks here, if it lacks anything."""
        is_neural = isinstance(self.make, type) and issubclass(self.make, NeuralHasher)
        return install_command("torch") if is_neural else ""


def plain_name(name: str) -> str:
    """Return a name without its letter case and punctuation."""
    return re.sub(r"[\s_+-]", "", name).lower().replace("neighbours", "neighbors")


def _imh(summary: str, **params: Any) -> Method:
    in_journal = params.keys() & {"rotate", "supervised"}
    cites = "shen2015hashing" if in_journal else "shen2013inductive"
    return Method(partial(IMH, **params), summary, "IMH", cites)


def _after_gemb(make: Callable[[], Any]) -> Method:
    summary = f"Gaussian posteriors, then {getattr(make, '__name__', 'a hasher')}"
    return Method(
        lambda: sklearn.pipeline.make_pipeline(Gemb(), make()),
        summary,
        "Gemb",
        "hoang2017enhancing",
    )


def _other(make: Callable[[], Any], summary: str, cites: str) -> Method:
    return Method(make, summary, cites=cites)


# A method's position here sets its colour and symbol. The first of a family is its usual method.
METHODS = {
    "IMH-tSNE": _imh("Base embedded by t-SNE"),
    "Gemb + ITQ": _after_gemb(ITQ),
    "ITQ": _other(ITQ, "Iterative quantisation", "gong2011iterative"),
    "LSH": _other(LSH, "Random hyperplanes", "charikar2002similarity"),
    "SH": _other(SH, "Spectral hashing", "weiss2008spectral"),
    "AtlasHash": Method(AtlasHash, "Keeps classes and neighbours", "AtlasHash", "hashlab"),
    "AtlasHash-neighbors": Method(
        partial(AtlasHash, balance=0), "Keeps neighbours", "AtlasHash", "hashlab"
    ),
    "SpH": _other(SpH, "Spherical hashing", "heo2012spherical"),
    "BA": _other(BA, "Binary autoencoder", "carreira2015hashing"),
    "Gemb + BA": _after_gemb(BA),
    "IMH-SNE": _imh("By SNE", embedding="sne"),
    "IMH-LLE": _imh("By locally linear embedding", embedding="lle"),
    "IMH-elastic": _imh("By the elastic embedding", embedding="elastic"),
    "IMH-diffusion": _imh("By diffusion maps", embedding="diffusion"),
    "IMH-LE": _imh("By Laplacian eigenmaps", embedding="le"),
    "IMH-LE-B": _imh("The same, on the base alone", embedding="le-b"),
    "IMH-PCA": _imh("By PCA", embedding="pca"),
    "IMH-rotated": _imh("By t-SNE, then ITQ's rotation", rotate=True),
    "IMH-supervised": _imh("By t-SNE, then discriminants", supervised=True),
    "AGH": _other(AGH, "Anchor graph hashing", "liu2011hashing"),
    "CompressedHash": _other(CompressedHash, "Compressed hashing", "lin2013compressed"),
    "PCAH": _other(PCAH, "Signs of the principal axes", "wang2010semi"),
    "STH": _other(STH, "Self-taught hashing", "zhang2010self"),
    "BRE": _other(BRE, "Binary reconstructive embedding", "kulis2009learning"),
    "AGH-2": _other(partial(AGH, n_layers=2), "Anchor graphs in two layers", "liu2011hashing"),
    "KMH": _other(KMH, "K-means hashing", "he2013kmeans"),
    "Gemb + SH": _after_gemb(SH),
    "Gemb + SpH": _after_gemb(SpH),
    "PCA-RR": _other(PCARR, "PCA and a random rotation", "moummad2025hashing"),
    "CCA-ITQ": Method(CCAITQ, "ITQ along the labels", "Supervised", "gong2011iterative"),
    "SDH": Method(SDH, "Supervised discrete hashing", "Supervised", "shen2015supervised"),
    "CSQ": Method(CSQ, "A head that aims at class centres", "Supervised", "yuan2020central"),
    "OrthoHash": Method(OrthoHash, "A head with one softmax loss", "Supervised", "hoe2021one"),
    "GreedyHash": Method(GreedyHash, "Bits that keep the cosines", "Neural", "su2018greedy"),
    "Bi-half": Method(BiHalf, "Each bit halves the items", "Neural", "li2021deep"),
    "SDC": Method(SDC, "Keeps the order of the cosines", "Neural", "ng2023unsupervised"),
}
_BUILT_IN = {method.make: name for name, method in METHODS.items()}
RESERVED = {*map(plain_name, [*METHODS, *_SHORT_NAMES, *_REFERENCES, "Gemb", "WhRank"])}


def register(name: str, factory: Callable[[], Any], summary: str = "") -> None:
    """Make your own hasher known by name, to `sweep`, `save` and the dashboard in this process.

    Parameters
    ----------
    name : str
        The method's name. It replaces an earlier method of that name.
    factory : callable
        A class or a function that returns a new, unfitted model when called without arguments.
    summary : str, optional
        A few words for the dashboard's menu.
    """
    METHODS[name] = Method(factory, summary)


def entry_of(name: str) -> Method | None:
    """Return the entry of the hasher that a full name ends in, behind Gemb or not."""
    return METHODS.get(name.removeprefix(_GEMB))


def first_of(family: str) -> str:
    """Return the name of a family's usual method."""
    return next(name for name, method in METHODS.items() if method.family == family)


def full_name(name: str) -> str:
    """Return a method's name as it is shown, however it was typed."""
    known = _SHORT_NAMES | {plain_name(method): method for method in METHODS}
    hashers = {key: method for key, method in known.items() if not method.startswith(_GEMB)}
    known = {f"gemb{key}": _GEMB + method for key, method in hashers.items()} | known
    if plain_name(name) not in known:
        choices = ", ".join(sorted(set(hashers.values())))
        raise ValueError(
            f"Unknown method {name!r}. Choose from {choices}, or '{_GEMB}' before one. Only sweep "
            f"and compare take the references {', '.join(_REFERENCES)}."
        )
    return known[plain_name(name)]


def label_of(method: Any) -> str:
    """Return the name under which a method's name, class or model is shown."""
    if isinstance(method, str):
        return full_name(method)
    if hasattr(method, "steps"):
        return " + ".join(label_of(step) for _, step in method.steps)
    kind = method if hasattr(method, "__name__") else type(method)
    return _BUILT_IN.get(kind, kind.__name__)


def make_model(method: Any, **params: Any) -> Any:
    """Build an unfitted model from a method's name, or as a copy of another model.

    Parameters
    ----------
    method : str or estimator
        A name such as "ITQ", "IMH-LE" or "Gemb + ITQ", in any letter case, or a model to copy. With
        a name that starts with "Gemb + ", the number of Gaussians is the code length (from 2 to
        1,024) unless ``n_gaussians`` is given.
    **params
        Parameters of the model, such as ``n_bits=32``. In a pipeline, each is set on every step
        that has it. One that the model lacks is an error, except for ``random_state``.

    Returns
    -------
    model : hasher or pipeline
        The unfitted model.
    """
    if not isinstance(method, str):
        model = clone(method)
    else:
        name = full_name(method)
        model = (METHODS.get(name) or _after_gemb(METHODS[name.removeprefix(_GEMB)].make)).make()
        if name.startswith(_GEMB):
            model[0].n_gaussians = min(max(params.get("n_bits", model[-1].n_bits), 2), 1024)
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
    tagged = hasattr(model, "__sklearn_tags__") and get_tags(model).target_tags.required
    return tagged or bool(getattr(model, "supervised", False))


def fit_fairly(model: Any, X: Any, labels: Any) -> Any:
    """Fit a model, showing it the labels only if it is supervised."""
    with serial_blas:  # for steps that are not ours, too
        return model.fit(X, labels) if is_supervised(model) else model.fit(X)
