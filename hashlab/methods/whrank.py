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
    """Weighted Hamming ranking: a finer order for the codes of a fitted hasher.

    Each query gives each bit a weight, which is the cost of differing in that bit. The weight is
    high if the query's true neighbours would rarely differ there, and low if the query lies close
    to the bit's threshold.

    Parameters
    ----------
    model : fitted hasher, or pipeline that ends in one
        The model that made the codes.
    n_neighbors : int, default 20
        How many true neighbours are taken for each of up to 500 training rows, to learn how far
        each bit's real value varies between neighbours.
    max_samples : int, default 20000
        The fit draws at most this many rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    shift_ : array of shape (n_bits,)
        For each bit, the mean of a neighbour's real value minus the query's.
    spread_ : array of shape (n_bits,)
        The standard deviation of that difference.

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
        """Learn how far each bit's real value varies between neighbours.

        Parameters
        ----------
        X : array of shape (n, n_features)
            The training features.
        y : None
            Ignored.

        Returns
        -------
        self : WhRank
            The fitted ranking.
        """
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
        """Return each query's cost of differing in each bit.

        Parameters
        ----------
        queries : array of shape (n_queries, n_features)
            Features, not codes.

        Returns
        -------
        weights : array of shape (n_queries, n_bits)
            The log-odds that a true neighbour has the same bit as the query.
        """
        check_is_fitted(self)
        return self._weights(project(self.model, queries))

    def search(
        self, index: HammingIndex, queries: ArrayLike, k: int = 10, *, ties_only: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Search all codes by Hamming distance, with ties in the order of the weighted distance.

        Parameters
        ----------
        index : HammingIndex
            The codes to search, which the same model must have made.
        queries : array of shape (n_queries, n_features)
            Features, not codes.
        k : int, default 10
            The number of results for each query.
        ties_only : bool, default True
            Use the weights only to order ties. False lets them also overrule differences in Hamming
            distance, as in the paper.

        Returns
        -------
        distances : int32 array of shape (n_queries, min(k, len(index)))
            The plain Hamming distances of the results.
        rows : int64 array of shape (n_queries, min(k, len(index)))
            The results' row numbers in the index, best first.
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
