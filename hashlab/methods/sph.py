"""Spherical hashing."""

import numpy as np

from .._runtime.checks import check_integer
from ..parts.products import matmul, product
from .base import Hasher, Seed, checked, estimator


@estimator
class SpH(Hasher):
    """Spherical hashing.

    Bit i says whether an item lies inside sphere i, which holds half of the training rows. The
    spheres' centres (the pivots) are moved until any two spheres share about a quarter of the rows.
    For the paper's own ranking, pass ``distance="spherical"`` to `HammingIndex.search` and
    `evaluate`.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    max_iter : int, default 200
        The most rounds of moving the spheres.
    max_samples : int or None, default 10000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    pivots_ : array of shape (n_features, n_bits)
        The spheres' centres, as columns.
    thresholds_ : array of shape (n_bits,)
        The squared radii, minus the pivots' squared lengths.
    n_iter_ : int
        The number of rounds that were run.

    References
    ----------
    Heo, Lee, He, Chang and Yoon, "Spherical Hashing", CVPR 2012.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.SpH(32, random_state=0)), distance="spherical").map > 0.4
    True
    """

    n_bits: int = 64
    max_iter: int = checked(200, check_integer)
    max_samples: int | None = 10_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        pivots = X[rng.integers(len(X), size=(5, self.n_bits))].mean(axis=0)
        lengths, pairs = np.einsum("ij,ij->i", X, X), ~np.eye(self.n_bits, dtype=bool)
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            # Squared distances, less the pivot's own squared length.
            squares = np.subtract(lengths, 2 * matmul(X, pivots.T).T, order="C")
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
