"""Weighted Hamming ranking."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._runtime.checks import check_integer
from ..codes.encoding import project
from ..codes.index import HammingIndex
from ..codes.packing import differing_bits, pack
from ..parts.anchors import nearest_anchors
from ..parts.features import check_features, sample_rows, training_rows
from .base import Seed, as_generator, estimator


@estimator
class WhRank(BaseEstimator):
    """Weighted Hamming ranking.

    Differing in a bit costs much if the query's true neighbours would rarely differ there, and
    little if the query lies close to that bit's threshold.

    Parameters
    ----------
    model : fitted hasher, or pipeline that ends in one
    n_neighbors : int, default 20
        True neighbours of each of up to 500 training rows, from which each bit's noise is learnt.
    max_samples : int, default 20000
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    shift_, spread_ : arrays of shape (n_bits,)
        Mean and deviation of a neighbour's value less the query's.

    References
    ----------
    Zhang, Zhang, Tang, Lu and Tian, "Binary Code Ranking with Weighted Hamming Distance",
    CVPR 2013.

    Examples
    --------
    >>> import hashlab as hl
    >>> X = hl.datasets.load("digits").features
    >>> hl.WhRank(hl.ITQ(16).fit(X)).fit(X).bit_weights(X[:5]).shape
    (5, 16)
    """

    model: Any
    n_neighbors: int = 20
    max_samples: int = 20_000
    random_state: Seed = None

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn each bit's noise from the rows of X, of shape (n, n_features)."""
        X, rng = check_features(self, X, reset=True), as_generator(self.random_state)
        size = check_integer("max_samples", self.max_samples, 2)
        sample, rows, _, _ = training_rows(X, sample_rows(len(X), size, rng), True)
        k = check_integer("n_neighbors", self.n_neighbors, 1, len(rows) - 1)
        probes = rng.permutation(len(rows))[:500]
        near = nearest_anchors(sample[probes], np.ascontiguousarray(sample.T), k + 1)[0][:, 1:]
        values = project(self.model, X[rows])
        gaps = values[near] - values[probes, None]
        self.shift_, self.spread_ = gaps.mean(axis=(0, 1)), gaps.std(axis=(0, 1)) + 1e-12
        return self

    def bit_weights(self, queries: ArrayLike) -> np.ndarray:
        """Return the cost of differing in each bit, of shape (n_queries, n_bits)."""
        check_is_fitted(self)
        return self._weights(project(self.model, queries))

    def search(
        self, index: HammingIndex, queries: ArrayLike, k: int = 10, *, ties_only: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Search all codes by Hamming distance, with ties in the order of the weighted distance.

        Parameters
        ----------
        index : HammingIndex
            Of codes from the same model.
        queries : array of shape (n_queries, n_features)
            Features, not codes.
        k : int, default 10
        ties_only : bool, default True
            False lets the weights also overrule differences in Hamming distance, as in the paper.

        Returns
        -------
        distances, rows : arrays of shape (n_queries, min(k, n))
            The distances are plain Hamming distances.
        """
        check_is_fitted(self)
        values = project(self.model, queries)
        weights = self._weights(values).astype(np.float64)
        if ties_only:  # one more differing bit then costs more than all the weights together
            weights += np.abs(weights).sum(axis=1, keepdims=True) + 1
        _, rows = index.search(np.where(values > 0, weights, -weights), k, distance="asymmetric")
        codes = pack(values > 0).repeat(rows.shape[1], axis=0)
        return differing_bits(codes, index.codes[rows.ravel()]).reshape(rows.shape), rows

    def _weights(self, values: np.ndarray) -> np.ndarray:
        margin = np.clip(np.where(values > 0, 1, -1) * (values + self.shift_) / self.spread_, -6, 6)
        return log_ndtr(margin) - log_ndtr(-margin)
