"""Iterative quantisation."""

import numpy as np

from .._runtime.checks import check_integer
from .base import Seed, draw_seed
from .linear import LinearHasher
from .pca import principal_axes
from .rotation import learn_rotation


class ITQ(LinearHasher):
    """Iterative quantisation (Gong and Lazebnik, CVPR 2011).

    Projects on the top principal directions, then turns them so that the signs lose least.

    Parameters
    ----------
    n_bits : int, default 64
        It may exceed the number of features.
    n_iter : int, default 50
        Rounds of the rotation; 0 leaves it random.
    max_samples : int or None, default 20000
        The fit draws at most this many rows.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
        The principal directions times the rotation.
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        n_iter: int = 50,
        max_samples: int | None = 20_000,
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.n_iter = n_iter
        self.max_samples = max_samples
        self.random_state = random_state

    def _check_params(self) -> None:
        check_integer("n_iter", self.n_iter, 0)

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        self._set_planes(itq_weights(X, self.n_bits, self.n_iter, draw_seed(rng)))


def itq_weights(X: np.ndarray, n_bits: int, n_iter: int, seed: int) -> np.ndarray:
    """Return ITQ's projection, of shape (n_features, n_bits), for centred float32 rows."""
    axes, _ = principal_axes(X, n_bits)
    return axes @ learn_rotation(X @ axes, n_bits, n_iter, seed)
