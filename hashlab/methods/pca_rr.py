"""Principal directions under a random rotation."""

import numpy as np

from .._runtime.checks import check_integer
from ..parts.pca import sketched_axes
from ..parts.rotation import random_rotation
from .base import LinearHasher, Seed, checked, draw_seed, estimator


@estimator
class PCARR(LinearHasher):
    """PCA and a random rotation, which Hashing-Baseline proposes for pretrained features.

    The rotation evens out the variance, which PCA alone would put into the first bits. With the top
    principal directions U::

        h(x) = sign(x U R),    with R a random orthogonal matrix

    Parameters
    ----------
    n_bits : int, default 64
        The code length. It may exceed the number of features.
    n_iter : int, default 2
        Power iterations of the randomised PCA. The default is the authors'.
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
    Moummad et al., "Hashing-Baseline: Rethinking Hashing in the Age of Pretrained Models", arXiv
    2509.14427.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.PCARR(32, random_state=0))).map > 0.5
    True
    """

    n_bits: int = 64
    n_iter: int = checked(2, check_integer, 0)
    max_samples: int | None = 20_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        axes = sketched_axes(X, self.n_bits, self.n_iter + 1, draw_seed(rng))
        self._set_planes(axes @ random_rotation(axes.shape[1], self.n_bits, draw_seed(rng)))
