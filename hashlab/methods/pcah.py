"""PCA hashing."""

import numpy as np

from .linear import LinearHasher, check_enough_features, pad_columns
from .pca import principal_axes


class PCAH(LinearHasher):
    """The signs of the top principal coordinates.

    Later directions hold little variance yet count equally, so longer codes are often worse.

    Parameters
    ----------
    n_bits : int, default 64
        At most the number of features.
    max_samples : int or None, default 100000
        The fit draws at most this many rows. The draw is always the same.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
    intercept_ : array of shape (n_bits,)
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        max_samples: int | None = 100_000,
    ) -> None:
        self.n_bits = n_bits
        self.max_samples = max_samples

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        check_enough_features(self.n_bits, X.shape[1])
        self._set_planes(pad_columns(principal_axes(X, self.n_bits)[0], self.n_bits))
