"""Locality-sensitive hashing by random hyperplanes."""

import numpy as np

from .base import Seed
from .linear import LinearHasher


class LSH(LinearHasher):
    """Random hyperplanes through the mean (Charikar, STOC 2002).

    Two vectors at an angle theta differ in a bit with probability theta / pi.

    Parameters
    ----------
    n_bits : int, default 64
    center : bool, default True
        False puts the hyperplanes through zero, so that nothing at all is learnt.
    max_samples : int or None, default 20000
        The fit draws at most this many rows.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
    intercept_ : array of shape (n_bits,)
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        center: bool = True,
        max_samples: int | None = 20_000,
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.center = center
        self.max_samples = max_samples
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        self._set_planes(rng.standard_normal((X.shape[1], self.n_bits)))
