"""The methods that a page offers, and which of the sliders each of them takes."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..methods.registry import METHODS, make_model, maker_of, parameter_paths
from .messages import without_paths
from .settings import LADDERS

_AFTER_GEMB = ("ITQ", "BA", "SH", "SpH")
LETTERS = {
    "n_base": "m",
    "n_neighbors": "k",
    "n_gaussians": "N",
    "n_bits": "bits",
    "alpha": "\N{GREEK SMALL LETTER ALPHA}",
}
_SUMMARIES = {
    "AtlasHash": "Keeps classes and neighbours",
    "AtlasHash-neighbors": "Keeps neighbours only",
    "IMH-tSNE": "Base embedded by t-SNE",
    "IMH-SNE": "By SNE",
    "IMH-LE": "By Laplacian eigenmaps",
    "IMH-LE-B": "The same, on the base alone",
    "IMH-LLE": "By locally linear embedding",
    "IMH-elastic": "By the elastic embedding",
    "IMH-diffusion": "By diffusion maps",
    "IMH-PCA": "By PCA",
    "IMH-rotated": "By t-SNE, then ITQ's rotation",
    "IMH-supervised": "Learns from the labels",
    "AGH": "Anchor graph hashing",
    "AGH-2": "The same, in two layers",
    "ITQ": "Iterative quantisation",
    "PCAH": "Signs of the principal axes",
    "LSH": "Random hyperplanes",
    "SH": "Spectral hashing",
    "SpH": "Spherical hashing",
    "STH": "Self-taught hashing",
    "BRE": "Binary reconstructive embedding",
    "BA": "Binary autoencoder",
    "KMH": "K-means hashing",
    "CompressedHash": "Compressed hashing",
}


def families() -> dict[str, dict[str, str]]:
    """Return the methods by family, each with a few words on it."""
    grouped: dict[str, dict[str, str]] = {"AtlasHash": {}, "Gemb": {}, "IMH": {}, "Others": {}}
    grouped["Gemb"] = {
        f"Gemb + {name}": f"Gaussian posteriors, then {name}" for name in _AFTER_GEMB
    }
    for name in METHODS:
        family = grouped.get(name.partition("-")[0], grouped["Others"])
        family[name] = _SUMMARIES.get(name, "")
    return grouped


def in_page_words(message: str) -> str:
    """Rewrite a method's error with the sliders' letters for its parameters."""
    words = LETTERS | {"n_samples": "items", "n_features": "features"}
    plain = re.sub(r"\bn_\w+", lambda name: words.get(name[0], name[0]), without_paths(message))
    return plain.removeprefix("ValueError: ").replace("=", " = ")


def settings_of(method: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the sliders' settings that a method takes."""
    return {name: settings[name] for name in _sliders_of(method, maker_of(method))}


@lru_cache(256)
def _sliders_of(method: str, _maker: Any) -> tuple[str, ...]:
    model = make_model(method)
    # STH's n_neighbors is the degree of another graph, not the k of the slider.
    unused = () if parameter_paths(model, "n_base") else ("n_neighbors",)
    return tuple(name for name in LADDERS if name not in unused and parameter_paths(model, name))
