"""Spectral hashing."""

import numpy as np

from ..parts.pca import principal_axes
from ..parts.products import matmul, product
from .base import Hasher, estimator


@estimator
class SH(Hasher):
    """Spectral hashing.

    It treats the data as uniform in a box whose sides follow the principal directions. Where the
    principal coordinate v runs from a to b, the box has the waves
    ``cos(t * pi * (v - a) / (b - a))`` for t = 1, 2 and so on. The bits are the signs of the waves
    with the lowest frequencies.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    max_samples : int or None, default 100000
        The fit draws at most this many rows. The draw is always the same. None uses all rows.

    Attributes
    ----------
    waves_ : array of shape (n_features, n_bits)
        Each bit's direction times its frequency.
    phases_ : array of shape (n_bits,)
        Each wave's phase.

    References
    ----------
    Weiss, Torralba and Fergus, "Spectral Hashing", NIPS 2008.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.SH(16))).map > 0.3
    True
    """

    n_bits: int = 64
    max_samples: int | None = 100_000

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        axes, _ = principal_axes(X, self.n_bits)
        scores = matmul(X, axes)
        lows, lengths = scores.min(axis=0), np.maximum(np.ptp(scores, axis=0), 1e-6)
        omegas = np.pi * np.arange(1, self.n_bits + 1) / lengths[:, None]
        slowest = np.argsort(omegas, axis=None, kind="stable")[: self.n_bits]
        direction, omega = slowest // self.n_bits, omegas.ravel()[slowest]
        self.waves_ = np.ascontiguousarray(axes[:, direction] * omega, np.float32)
        self.phases_ = (lows[direction] * omega).astype(np.float32)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return np.cos(product(X, self.waves_) - self.phases_)
