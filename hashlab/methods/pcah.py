"""PCA hashing."""

import numpy as np

from ..parts.pca import check_enough_features, pad_columns, principal_axes
from .base import LinearHasher, estimator


@estimator
class PCAH(LinearHasher):
    """PCA hashing: the bits are the signs of the top principal coordinates.

    Later directions hold little variance yet count equally, so longer codes are often worse.

    Parameters
    ----------
    n_bits : int, default 64
        The code length, at most the number of features.
    max_samples : int or None, default 100000
        The fit draws at most this many rows. The draw is always the same. None uses all rows.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
        Each bit's hyperplane, for centred and scaled rows.
    intercept_ : array of shape (n_bits,)
        The constant that is added to each bit's real value.

    References
    ----------
    Wang, Kumar and Chang, "Semi-Supervised Hashing for Scalable Image Retrieval", CVPR 2010.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.PCAH(8))).map > 0.3
    True
    """

    n_bits: int = 64
    max_samples: int | None = 100_000

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        check_enough_features(self.n_bits, X.shape[1])
        self._set_planes(pad_columns(principal_axes(X, self.n_bits)[0], self.n_bits))
