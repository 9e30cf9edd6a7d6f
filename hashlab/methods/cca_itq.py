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
    """ITQ on canonical directions: a supervised hasher that is quick to fit.

    Canonical correlation analysis finds the directions W along which the features follow the
    labels. Each is weighted by its correlation rho, and ITQ's rotation R spreads them over the
    bits::

        h(x) = sign(x W diag(rho) R)

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    ridge : float, optional
        What is added to each feature's variance, as a share of the mean variance. By default it is
        ``n_features / n_rows``, which keeps wide data from being overfitted.
    absolute_ridge : float, optional
        A ridge in the features' own squared units, in place of ``ridge``.
    n_iter : int, default 50
        Rounds of improving the rotation.
    max_samples : int or None, default 60000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
        Each bit's hyperplane, for centred and scaled rows.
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
