"""Anchor graph hashing."""

import numpy as np
from scipy import sparse

from .._runtime.checks import check_integer
from ..parts.anchors import (
    anchor_weights,
    bandwidth,
    choose_anchors,
    nearest_anchors,
    weight_matrix,
)
from ..parts.pca import pad_columns
from .base import AnchorHasher, Seed, checked, draw_seed, estimator


@estimator
class AGH(AnchorHasher):
    """Anchor graph hashing.

    Each item is tied to its nearest base points (the anchors), and items are linked through the
    base points that they share. The bits are the signs of that graph's smoothest eigenvectors. The
    graph is ``Z D^-1 Z'``, where Z holds each item's weights over the base points, and the diagonal
    matrix D holds the column sums of Z.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    n_layers : int, default 1
        1 or 2. With 2, half as many eigenvectors give two bits each: the sign, and a second cut on
        each side of zero.
    n_neighbors : int, default 2
        Base points for each item; at least 2, or the graph has no links.
    n_base : int or None, default None
        The number of base points, which must exceed that of the eigenvectors. None means 400, or
        half of the rows if that is fewer, but at least two for each eigenvector if there are enough
        rows.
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
    embedding_ : array of shape (n_base, ceil(n_bits / n_layers))
        The values that an item's weights blend, with a column for each eigenvector.
    sigma_ : float
        The width of the Gaussian weights.
    cuts_ : array of shape (2, ceil(n_bits / 2)) or None
        The second layer's thresholds on the positive and the negative side.

    References
    ----------
    Liu, Wang, Kumar and Chang, "Hashing with Graphs", ICML 2011.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.AGH(16, random_state=0))).map > 0.5
    True
    """

    n_bits: int = 64
    n_layers: int = checked(1, check_integer, 1, 2)
    n_base: int | None = None
    n_neighbors: int = checked(2, check_integer, 2)
    base: str = "kmeans"
    center: bool = True
    max_samples: int | None = 100_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        n_vectors = -(-self.n_bits // self.n_layers)
        m, X = self._base_size(len(X), self.n_neighbors, n_vectors), self._to_unit_length(X)
        self.base_ = choose_anchors(X, m, self.base, draw_seed(rng))
        indices, squares = nearest_anchors(X, self.base_, self.n_neighbors_)
        self.sigma_ = bandwidth(squares)
        Z = weight_matrix(indices, anchor_weights(squares, self.sigma_).astype(float), m)
        roots = np.sqrt(np.maximum(Z.sum(axis=0), 1e-12))
        values, vectors = np.linalg.eigh((Z.T @ Z).toarray() / np.outer(roots, roots))
        keep = np.flatnonzero((values > 1e-9) & (values < 1 - 1e-3))[::-1][:n_vectors]
        table = vectors[:, keep] / roots[:, None] * np.sqrt(len(X) / values[keep])
        table = pad_columns(table, n_vectors)
        self.embedding_ = np.ascontiguousarray(table, np.float32)
        self.cuts_ = _second_cuts(Z, Z @ table, roots**2) if self.n_layers == 2 else None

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
