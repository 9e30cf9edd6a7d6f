"""Compressed hashing."""

import numpy as np

from .anchored import AnchoredHasher
from .anchors import anchor_weights, blend
from .base import Seed
from .embeddings.affinities import squared_distances


class CompressedHash(AnchoredHasher):
    """Compressed hashing (Lin, Jin, Cai, Yan and Li, CVPR 2013).

    Projects each item's sparse weights over the base points at random, and cuts at the medians.

    Parameters
    ----------
    n_bits : int, default 64
    n_base : int or None, default None
        The number m of base points. None means 400, or half of the rows if that is fewer.
    n_neighbors : int or None, default None
        Base points for each item. None means an eighth of them, and at most 50.
    base : str, default "kmeans"
        "kmeans" (10 iterations) or "random" training rows.
    center : bool, default True
        Measure from the data's own origin before scaling rows to unit length, so that a shift of
        the features changes nothing. False measures from zero, as the authors do.
    max_samples : int or None, default 100000
        The fit draws at most this many rows.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    base_ : array of shape (n_features, n_base)
    embedding_ : array of shape (n_base, n_bits)
    sigma_ : float
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        n_base: int | None = None,
        n_neighbors: int | None = None,
        base: str = "kmeans",
        center: bool = True,
        max_samples: int | None = 100_000,
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.n_base = n_base
        self.n_neighbors = n_neighbors
        self.base = base
        self.center = center
        self.max_samples = max_samples
        self.random_state = random_state

    def _bandwidth(self, X: np.ndarray, squares: np.ndarray) -> float:
        """The mean distance between training rows."""
        sample = X[:: -(-len(X) // 3000)]
        total = np.sqrt(squared_distances(sample)).sum()
        return max(float(total / (len(sample) * (len(sample) - 1))), 1e-6)

    def _embed(
        self, indices: np.ndarray, squares: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        table = rng.normal(0, self.n_bits**-0.5, (self.base_.shape[1], self.n_bits))
        # Weights sum to 1, so the thresholds fold into the table.
        return table - np.median(
            blend(indices, anchor_weights(squares, self.sigma_), table), axis=0
        )
