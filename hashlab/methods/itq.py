"""Iterative quantisation."""

import numpy as np

from .._runtime.checks import check_integer
from ..parts.rotation import itq_weights
from .base import LinearHasher, Seed, checked, draw_seed, estimator


@estimator
class ITQ(LinearHasher):
    """Iterative quantisation.

    It projects on the top principal directions U, then rotates the result so that taking signs
    changes it least::

        h(x) = sign(x U R),    with R the rotation that minimises |sign(X U R) - X U R|

    Parameters
    ----------
    n_bits : int, default 64
        The code length. It may exceed the number of features.
    n_iter : int, default 50
        Rounds of improving the rotation. With 0 it stays random.
    max_samples : int or None, default 20000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
        The principal directions times the rotation.

    References
    ----------
    Gong and Lazebnik, "Iterative Quantization: A Procrustean Approach to Learning Binary Codes",
    CVPR 2011.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.ITQ(32, random_state=0))).map > 0.6
    True
    """

    n_bits: int = 64
    n_iter: int = checked(50, check_integer, 0)
    max_samples: int | None = 20_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        self._set_planes(itq_weights(X, self.n_bits, self.n_iter, draw_seed(rng)))
