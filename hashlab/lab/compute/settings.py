"""What a visitor can choose, and where a page starts."""

from typing import Any, NamedTuple

LADDERS: dict[str, tuple[float, ...]] = {
    "n_base": (25, 50, 100, 200, 400, 700, 1000),
    "n_neighbors": (1, 2, 3, 5, 8, 12, 20),
    "n_gaussians": (4, 8, 16, 32, 64, 128),
    "n_bits": (8, 16, 32, 64, 128),
    "alpha": (0.02, 0.05, 0.1, 0.15, 0.3, 0.5, 1.0),
}
DEFAULTS = {"n_base": 400, "n_neighbors": 5, "n_gaussians": 32, "n_bits": 32, "alpha": 0.15}
SLIDERS = ("n_base", "n_neighbors", "n_gaussians", "n_bits")
DEFAULT_METHODS = ["IMH-tSNE", "Gemb + ITQ", "ITQ"]
MAX_METHODS = 5
DESCRIPTORS = "Descriptors"
SPACES = ("Gemb space", "IMH embedding", "Hamming codes")
TABS = ("Explore", "How it works", "Compare", "Python and downloads")
LETTERS = {"n_base": "m", "n_neighbors": "k", "n_gaussians": "N", "n_bits": "bits"}
LETTERS["alpha"] = "\N{GREEK SMALL LETTER ALPHA}"


class Setup(NamedTuple):
    """All that a comparison follows from. A pinned run is one of these, so it is always whole."""

    data: str
    descriptor: str
    methods: list[str]
    settings: dict[str, Any]
    seeds: int
