"""Locality-sensitive hashing by random hyperplanes."""

import numpy as np

from .base import LinearHasher, Seed, estimator


@estimator
class LSH(LinearHasher):
    """Locality-sensitive hashing by random hyperplanes through the mean.

    The code is ``sign(x W)``, with Gaussian entries in W. Two vectors at an angle theta differ in a
    bit with probability theta / pi.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    center : bool, default True
        Put the hyperplanes through the training mean. False puts them through zero, so that nothing
        at all is learnt.
    max_samples : int or None, default 20000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
        Each bit's hyperplane, for centred and scaled rows.
    intercept_ : array of shape (n_bits,)
        The constant that is added to each bit's real value.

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
