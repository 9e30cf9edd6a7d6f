"""What the hashers that cut the space with hyperplanes share."""

import numpy as np

from .base import Hasher
from .products import product


class LinearHasher(Hasher):
    """A hasher whose values are ``x @ weights_ + intercept_``.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
    intercept_ : array of shape (n_bits,)
    """

    def _set_planes(self, weights: np.ndarray, intercept: np.ndarray | float = 0) -> None:
        self.weights_ = np.ascontiguousarray(weights, np.float32)
        self.intercept_ = np.full(self.n_bits, intercept, np.float32)

    def _project(self, X: np.ndarray) -> np.ndarray:
        values = product(X, self.weights_)
        values += self.intercept_
        return values


def pad_columns(values: np.ndarray, width: int) -> np.ndarray:
    """Append columns of zeros: where the data has run out of directions, the bits are constant."""
    return np.pad(values, ((0, 0), (0, width - values.shape[1])))


def check_enough_features(n_bits: int, n_features: int) -> None:
    """Raise for a method that takes one bit from each principal direction."""
    if n_bits > n_features:
        raise ValueError(
            f"n_bits={n_bits} needs as many principal directions, got n_features={n_features}. "
            "ITQ, LSH and SH allow longer codes."
        )
