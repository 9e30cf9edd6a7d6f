"""Spherical hashing."""

import numpy as np

from .._runtime.checks import check_integer
from .base import Hasher, Seed
from .products import product


class SpH(Hasher):
    """Spherical hashing (Heo, Lee, He, Chang and Yoon, CVPR 2012).

    Each bit says whether an item is inside a sphere that holds half of the data. The spheres are
    moved until any two share a quarter. For the paper's own ranking, pass ``distance="spherical"``
    to `HammingIndex.search` and `evaluate`.

    Parameters
    ----------
    n_bits : int, default 64
    max_iter : int, default 200
    max_samples : int or None, default 10000
        The fit draws at most this many rows.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    pivots_ : array of shape (n_features, n_bits)
    thresholds_ : array of shape (n_bits,)
        Squared radii, less the pivots' squared lengths.
    n_iter_ : int
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        max_iter: int = 200,
        max_samples: int | None = 10_000,
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.max_iter = max_iter
        self.max_samples = max_samples
        self.random_state = random_state

    def _check_params(self) -> None:
        check_integer("max_iter", self.max_iter)

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        pivots = X[rng.integers(len(X), size=(5, self.n_bits))].mean(axis=0)
        lengths, pairs = np.einsum("ij,ij->i", X, X), ~np.eye(self.n_bits, dtype=bool)
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            # Squared distances, less the pivot's own squared length.
            squares = lengths - 2 * pivots @ X.T
            self.pivots_, self.thresholds_ = pivots.T.copy(), np.median(squares, axis=1)
            inside = (squares <= self.thresholds_[:, None]).astype(np.float32)
            excess = (inside @ inside.T / (len(X) / 4) - 1) * pairs
            if not pairs.any() or (
                abs(excess[pairs]).mean() <= 0.1 and excess[pairs].std() <= 0.15
            ):
                break
            forces = excess.sum(axis=1, keepdims=True) * pivots - excess @ pivots
            pivots = pivots + forces / (2 * self.n_bits)
            if abs(pivots).max() > 1e4:  # few or repeated rows can make the overlaps unreachable
                break

    def _project(self, X: np.ndarray) -> np.ndarray:
        return (
            self.thresholds_ + 2 * product(X, self.pivots_) - np.einsum("ij,ij->i", X, X)[:, None]
        )
