"""Iterative quantisation of the directions that correlate with the labels."""

from typing import Any, ClassVar

import numpy as np

from .._runtime.checks import check_integer, check_number
from ..parts.classes import canonical_directions, with_label_matrix
from ..parts.products import matmul
from ..parts.rotation import learn_rotation
from .base import LinearHasher, Seed, checked, draw_seed, estimator


@estimator
class CCAITQ(LinearHasher):
    """ITQ on canonical directions: a supervised hasher that takes a moment to fit.

    Canonical correlation analysis finds the directions W along which the features follow the
    labels. Each is weighted by its correlation, and ITQ's rotation spreads them over the bits::

        h(x) = sign(x W diag(rho) R)

    Parameters
    ----------
    n_bits : int, default 64
    ridge : float, optional
        What is added to each feature's variance, as a share of their mean. By default it is the
        number of features divided by that of the rows, as wide data would be fitted too closely.
    absolute_ridge : float, optional
        The amount to add instead, in the features' own units.
    n_iter : int, default 50
        Rounds of the rotation.
    max_samples : int or None, default 60000
        The fit draws at most this many rows.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
    authors : dict
        The authors' settings, as in ``CCAITQ(64, **CCAITQ.authors)``.

    References
    ----------
    Gong and Lazebnik, "Iterative Quantization: A Procrustean Approach to Learning Binary Codes",
    CVPR 2011.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.CCAITQ(32, random_state=0))).map > 0.8
    True
    """

    supervised = True
    authors: ClassVar[dict[str, Any]] = {"absolute_ridge": 1e-4}

    n_bits: int = 64
    ridge: float | None = checked(None, check_number, unless=[None])
    absolute_ridge: float | None = checked(None, check_number, unless=[None])
    n_iter: int = checked(50, check_integer, 0)
    max_samples: int | None = 60_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: Any, rng: np.random.Generator) -> None:
        X, Y = with_label_matrix(X, y)
        ridge = 1 / len(X) if self.ridge is None else self.ridge / X.shape[1]
        if self.absolute_ridge is not None:
            ridge = self.absolute_ridge / self.scale_**2
        X -= (mean := X.mean(axis=0, dtype=float))  # of the items that have labels
        directions = canonical_directions(X, Y, ridge)[:, : self.n_bits].astype(np.float32)
        rotation = learn_rotation(matmul(X, directions), self.n_bits, self.n_iter, draw_seed(rng))
        self._set_planes(directions @ rotation, -mean @ directions @ rotation)
