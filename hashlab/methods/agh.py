"""Anchor graph hashing."""

import numpy as np
from scipy import sparse

from .._runtime.checks import check_integer
from .anchored import AnchoredHasher
from .anchors import anchor_weights, weight_matrix
from .base import Seed
from .linear import pad_columns


class AGH(AnchoredHasher):
    """Anchor graph hashing (Liu, Wang, Kumar and Chang, ICML 2011).

    Keeps the signs of the smoothest eigenvectors of the graph in which items are linked through
    the base points (anchors) that they share.

    Parameters
    ----------
    n_bits : int, default 64
    n_layers : int, default 1
        With 2, half as many eigenvectors give two bits each: the sign, and a second cut on each
        side of it.
    n_base : int or None, default None
        The number m of base points. None means 400, or half of the rows if that is fewer.
    n_neighbors : int, default 2
        Base points for each item; at least 2, or the graph has no links.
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
    embedding_ : array of shape (n_base, ceil(n_bits / n_layers))
    sigma_ : float
    cuts_ : array of shape (2, ceil(n_bits / 2)) or None
        The second layer's thresholds on the positive and the negative side.
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        n_layers: int = 1,
        n_base: int | None = None,
        n_neighbors: int = 2,
        base: str = "kmeans",
        center: bool = True,
        max_samples: int | None = 100_000,
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.n_layers = n_layers
        self.n_base = n_base
        self.n_neighbors = n_neighbors
        self.base = base
        self.center = center
        self.max_samples = max_samples
        self.random_state = random_state

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("n_layers", self.n_layers, 1, 2)
        check_integer("n_neighbors", self.n_neighbors, 2)

    def _n_vectors(self) -> int:
        return -(-self.n_bits // self.n_layers)

    def _embed(
        self, indices: np.ndarray, squares: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        n_base = self.base_.shape[1]
        Z = weight_matrix(indices, anchor_weights(squares, self.sigma_).astype(float), n_base)
        roots = np.sqrt(np.maximum(Z.sum(axis=0), 1e-12))
        values, vectors = np.linalg.eigh((Z.T @ Z).toarray() / np.outer(roots, roots))
        keep = np.flatnonzero((values > 1e-9) & (values < 1 - 1e-3))[::-1][: self._n_vectors()]
        table = vectors[:, keep] / roots[:, None] * np.sqrt(len(indices) / values[keep])
        table = pad_columns(table, self._n_vectors())
        self.cuts_ = _second_cuts(Z, Z @ table, roots**2) if self.n_layers == 2 else None
        return table

    def _project(self, X: np.ndarray) -> np.ndarray:
        first = super()._project(X)
        if self.cuts_ is None:
            return first
        second = np.where(first > 0, first - self.cuts_[0], self.cuts_[1] - first)
        return np.hstack([first, second])[:, : self._n_features_out]


def _second_cuts(Z: sparse.csr_array, Y: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Return the cuts that keep the second layer balanced and smoothest across the first cut."""
    positive = (Y > 0).astype(float)
    rough = positive - Z @ (Z.T @ positive / degrees[:, None])  # the Laplacian times `positive`
    beta = (rough * abs(Y)).sum(axis=0) / np.maximum((rough * positive).sum(axis=0), 1e-12)
    n, n_positive, total = len(Y), positive.sum(axis=0), (positive * Y).sum(axis=0)
    cuts = [2 * total + (n - n_positive) * beta, n_positive * beta - 2 * total]
    return (np.array(cuts) / n).astype(np.float32)
