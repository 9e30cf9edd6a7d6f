"""K-means hashing."""

import numpy as np

from .._runtime.checks import check_integer, check_number
from ..parts.affinities import squared_distances
from ..parts.anchors import nearest_anchors, weight_matrix
from ..parts.pca import check_enough_features, pad_columns, principal_axes
from ..parts.products import matmul, product
from .base import Hasher, Seed, checked, estimator


@estimator
class KMH(Hasher):
    """K-means hashing.

    It splits the principal directions into subspaces and runs k-means in each. A code joins the
    binary indices of an item's nearest centres (the codewords). The fit keeps the distances between
    codewords in step with the Hamming distances between their indices. The paper's objective is
    lowered by majorisation, with one linear solve in each round, in place of its quasi-Newton
    steps.

    Parameters
    ----------
    n_bits : int, default 64
        The code length, at most the number of features.
    bits_per_subspace : int, default 4
        The length of a codeword's index, from 1 to 8.
    affinity_weight : float, default 10.0
        The weight of matching those distances against the k-means error; the paper's lambda.
    n_iter : int, default 50
        The number of rounds.
    max_samples : int or None, default 20000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    codewords_ : array of shape (n_features, n_subspaces * 2**bits_per_subspace)
        The codewords of all subspaces, as columns.
    half_lengths_ : array of shape (n_subspaces, 2**bits_per_subspace)
        Half of the codewords' squared lengths.
    losses_ : array of shape (n_iter,)
        The objective before each round.

    References
    ----------
    He, Wen and Sun, "K-Means Hashing: An Affinity-Preserving Quantization Method for Learning
    Binary Compact Codes", CVPR 2013.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.KMH(16, random_state=0))).map > 0.35
    True
    """

    n_bits: int = 64
    bits_per_subspace: int = checked(4, check_integer, 1, 8)
    affinity_weight: float = checked(10.0, check_number)
    n_iter: int = checked(50, check_integer)
    max_samples: int | None = 20_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        check_enough_features(self.n_bits, X.shape[1])
        n_parts, width = -(-self.n_bits // self.bits_per_subspace), self.bits_per_subspace
        axes, variances = principal_axes(X, max(1024, self.n_bits))
        dealt = _deal(variances, n_parts)
        planes, halves, self.losses_ = [], [], np.zeros(self.n_iter)
        for part in range(n_parts):
            subspace = pad_columns(axes[:, dealt[part]], max(width, len(dealt[part])))
            codewords = self._fit_codewords(matmul(X, subspace))
            planes.append(subspace @ codewords.T)
            halves.append((codewords**2).sum(axis=1) / 2)
        self.codewords_ = np.hstack(planes).astype(np.float32)
        self.half_lengths_ = np.array(halves, np.float32)

    def _fit_codewords(self, V: np.ndarray) -> np.ndarray:
        corners = _corners(self.bits_per_subspace)
        edge = 2 * abs(V[:, : corners.shape[1]]).mean()
        codewords = pad_columns(edge * (corners - 0.5), V.shape[1])
        wanted = np.sqrt(squared_distances(codewords))
        for step in range(self.n_iter):
            cells, squares = nearest_anchors(V, np.ascontiguousarray(codewords.T, np.float32), 1)
            members = weight_matrix(cells, np.full(cells.shape, 1 / len(V)), len(corners)).T
            shares, apart = members.sum(axis=1), np.sqrt(squared_distances(codewords))
            links = self.affinity_weight * np.outer(shares, shares)
            self.losses_[step] += squares.mean() + (links * (apart - wanted) ** 2).sum() / 2
            pulls = links * wanted / np.maximum(apart, 1e-12)
            # The small term holds a codeword with an empty cell in place.
            left = np.diag(shares + links.sum(axis=1) + 1e-9) - links
            right = members @ V + (np.diag(pulls.sum(axis=1) + 1e-9) - pulls) @ codewords
            codewords = np.linalg.solve(left, right)
        return codewords

    def _project(self, X: np.ndarray) -> np.ndarray:
        """How much nearer the best codeword with a bit set is than the best one without."""
        scores = product(X, self.codewords_).reshape(len(X), *self.half_lengths_.shape)
        scores = np.ascontiguousarray((scores - self.half_lengths_).transpose(2, 0, 1))
        corners = _corners(len(scores).bit_length() - 1).astype(bool)
        margins = [scores[has].max(axis=0) - scores[~has].max(axis=0) for has in corners.T]
        return np.stack(margins, axis=2).reshape(len(X), -1)[:, : self._n_features_out]


def _corners(n_bits: int) -> np.ndarray:
    return np.arange(2**n_bits)[:, None] >> np.arange(n_bits) & 1


def _deal(variances: np.ndarray, n_parts: int) -> list[list[int]]:
    """Deal directions into parts of equal size, balancing the products of their variances."""
    parts: list[list[int]] = [[] for _ in range(n_parts)]
    logs = np.zeros(n_parts)
    for first in range(0, len(variances), n_parts):
        directions = range(first, min(first + n_parts, len(variances)))
        for direction, part in zip(directions, np.argsort(logs, kind="stable"), strict=False):
            parts[part].append(direction)
            logs[part] += np.log(variances[direction] + 1e-30)
    return parts
