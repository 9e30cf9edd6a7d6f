"""Compressed hashing."""

import numpy as np

from ..parts.affinities import squared_distances
from ..parts.anchors import anchor_weights, blend, choose_anchors, nearest_anchors
from .base import AnchorHasher, Seed, draw_seed, estimator


@estimator
class CompressedHash(AnchorHasher):
    """Compressed hashing.

    An item is described by its weights over its nearest base points. That sparse vector is
    projected on random directions, and each projection is cut at its median to give a bit.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    n_neighbors : int or None, default None
        Base points for each item. None means an eighth of all base points, from 2 to 50.
    n_base : int or None, default None
        The number of base points. None means 400, or half of the rows if that is fewer.
    base : {"kmeans", "random"}, default "kmeans"
        How the base points are chosen, as for `IMH`.
    center : bool, default True
        Whether rows are shifted before they are scaled to unit length, as for `IMH`.
    max_samples : int or None, default 100000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    base_ : array of shape (n_features, n_base)
        The base points as columns, in the space of the centred and scaled rows.
    embedding_ : array of shape (n_base, n_bits)
        The random directions, minus the medians.
    sigma_ : float
        The width of the Gaussian weights: the mean distance between training rows.

    References
    ----------
    Lin, Jin, Cai, Yan and Li, "Compressed Hashing", CVPR 2013.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.CompressedHash(32, random_state=0))).map > 0.5
    True
    """

    n_bits: int = 64
    n_base: int | None = None
    n_neighbors: int | None = None
    base: str = "kmeans"
    center: bool = True
    max_samples: int | None = 100_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        m, X = self._base_size(len(X), self.n_neighbors), self._to_unit_length(X)
        self.base_ = choose_anchors(X, m, self.base, draw_seed(rng))
        apart = np.sqrt(squared_distances(X[:: -(-len(X) // 3000)]))
        self.sigma_ = max(float(apart.sum() / (apart.size - len(apart))), 1e-6)  # their mean
        indices, squares = nearest_anchors(X, self.base_, self.n_neighbors_)
        table = rng.normal(0, self.n_bits**-0.5, (m, self.n_bits))
        medians = np.median(blend(indices, anchor_weights(squares, self.sigma_), table), axis=0)
        self.embedding_ = (table - medians).astype(np.float32)  # as the weights sum to 1
