"""What IMH, AGH and Compressed Hashing share: a code is a blend of nearby base points' rows."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._runtime.checks import check_choice, check_integer, check_rows
from .anchors import (
    anchor_weights,
    bandwidth,
    blend,
    kmeans_anchors,
    nearest_anchors,
    random_anchors,
)
from .base import Hasher, draw_seed
from .features import FEW_FEATURES, unit_length

# Base embeddings hold several n_base x n_base matrices.
MAX_BASE = 10_000


class AnchoredHasher(Hasher):
    """A hasher whose values are ``sum_j w_j(x) * embedding_[j]`` over x's nearest base points.

    Attributes
    ----------
    base_ : array of shape (n_features, n_base)
        One base point in each column, in the space of standardised, unit-length rows.
    n_neighbors_ : int
    sigma_ : float
        The bandwidth of the weights.
    embedding_ : array of shape (n_base, n_values)
    """

    n_base: int | None
    n_neighbors: int | None
    base: str
    center: bool

    def base_weights(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's nearest base points and their weights.

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        indices : int array of shape (n, n_neighbors)
            Columns of ``base_``, nearest first.
        weights : array of shape (n, n_neighbors)
            Each row sums to 1.
        """
        check_is_fitted(self)
        k = self.n_neighbors_
        both = self._apply(X, lambda block: np.hstack(self._tie(block)), np.float64, 2 * k)
        return both[:, :k].astype(np.int64), both[:, k:]

    def _check_params(self) -> None:
        check_choice("base", self.base, ["kmeans", "random"])
        if self.n_neighbors is not None:
            check_integer("n_neighbors", self.n_neighbors)
        if self.n_base is not None:
            check_integer("n_base", self.n_base, 2, MAX_BASE)

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        n_base = self._base_size(len(X))
        self.n_neighbors_ = self.n_neighbors or min(50, max(2, n_base // 8))
        if self.center:
            self._measure_from_quantile(X, 0.25)
        self.unit_length_ = X.shape[1] >= FEW_FEATURES or not self.center
        X = unit_length(X) if self.unit_length_ else X
        self.base_ = self._choose_base(X, y, n_base, draw_seed(rng))
        X = X if self._embeds_training_rows() else X[:: len(X) // 5000 + 1]
        indices, squares = nearest_anchors(X, self.base_, self.n_neighbors_)
        self.sigma_ = self._bandwidth(X, squares)
        self.embedding_ = np.ascontiguousarray(self._embed(indices, squares, rng), np.float32)

    def _base_size(self, n_rows: int) -> int:
        k, n_vectors = self.n_neighbors or 2, self._n_vectors()
        check_rows("n_neighbors", k, n_rows)
        n_base = self.n_base or min(n_rows, max(min(400, n_rows // 2), k, 2 * n_vectors, 2))
        check_rows("n_base", n_base, n_rows)
        if k > n_base:
            raise ValueError(f"n_neighbors={k} cannot exceed n_base={n_base}.")
        if n_vectors >= n_base:
            raise ValueError(
                f"n_bits={self.n_bits} takes {n_vectors} eigenvectors, which needs more base "
                f"points than that; got n_base={n_base} from n_samples={n_rows}."
            )
        return n_base

    def _embeds_training_rows(self) -> bool:
        """Whether `_embed` uses the training rows. If not, a few of them settle the bandwidth."""
        return True

    def _n_vectors(self) -> int:
        """How many eigenvectors of a graph on the base the method takes."""
        return 0

    def _choose_base(
        self, X: np.ndarray, y: np.ndarray | None, n_base: int, seed: int
    ) -> np.ndarray:
        if self.base == "random":
            return random_anchors(X, n_base, seed)
        return kmeans_anchors(X, n_base, 10, seed)

    def _bandwidth(self, X: np.ndarray, squares: np.ndarray) -> float:
        return bandwidth(squares)

    @abstractmethod
    def _embed(
        self, indices: np.ndarray, squares: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return ``embedding_``, given the training rows' nearest base points."""

    def _tie(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X = unit_length(X) if self.unit_length_ else X
        indices, squares = nearest_anchors(X, self.base_, self.n_neighbors_)
        return indices, anchor_weights(squares, self.sigma_)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return blend(*self._tie(X), self.embedding_)
