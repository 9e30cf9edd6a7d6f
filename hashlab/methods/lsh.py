"""Locality-sensitive hashing by random hyperplanes."""

import numpy as np

from .base import LinearHasher, Seed, estimator


@estimator
class LSH(LinearHasher):
    """Random hyperplanes through the mean.

    The code is ``sign(x W)``, with Gaussian entries in W. Two vectors at an angle theta differ in a
    bit with probability theta / pi.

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

    References
    ----------
    Charikar, "Similarity Estimation Techniques from Rounding Algorithms", STOC 2002.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.LSH(64, random_state=0))).map > 0.5
    True
    """

    n_bits: int = 64
    center: bool = True
    max_samples: int | None = 20_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        self._set_planes(rng.standard_normal((X.shape[1], self.n_bits)))
