"""Self-taught hashing."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from .._runtime.checks import check_integer, check_number
from .anchors import nearest_anchors, weight_matrix
from .base import Seed
from .features import unit_length
from .linear import LinearHasher
from .svm import BitClassifiers


class STH(LinearHasher):
    """Self-taught hashing (Zhang, Wang, Cai and Lu, SIGIR 2010).

    Cuts the Laplacian eigenvectors of a cosine neighbour graph at their medians, then trains one
    linear SVM a bit to imitate those codes.

    Parameters
    ----------
    n_bits : int, default 64
        Below the number of training rows.
    n_neighbors : int, default 25
        At most a third of the rows are used.
    C : float, default 1.0
        The SVMs' penalty.
    max_samples : int or None, default 10000
        The fit draws at most this many rows. The graph costs their number squared.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
    intercept_ : array of shape (n_bits,)
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        n_neighbors: int = 25,
        C: float = 1.0,
        max_samples: int | None = 10_000,
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.n_neighbors = n_neighbors
        self.C = C
        self.max_samples = max_samples
        self.random_state = random_state

    def _check_params(self) -> None:
        check_integer("n_neighbors", self.n_neighbors)
        check_number("C", self.C, above=True)

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        if self.n_bits >= len(X):
            raise ValueError(
                f"n_bits={self.n_bits} needs more rows than that, got n_samples={len(X)}."
            )
        graph = cosine_graph(unit_length(X.copy()), min(self.n_neighbors, max(1, len(X) // 3)))
        vectors = laplacian_eigenvectors(graph, self.n_bits, rng)
        self._set_planes(*BitClassifiers(X, self.C).fit(vectors > np.median(vectors, axis=0)))


def cosine_graph(X: np.ndarray, k: int) -> sparse.csr_array:
    """Link each unit-length row to its k nearest, in both directions, by cosine similarity."""
    indices, squares = nearest_anchors(X, np.ascontiguousarray(X.T), k + 1)
    similarities = np.maximum(1 - squares / 2, 1e-3) * (indices != np.arange(len(X))[:, None])
    graph = weight_matrix(indices, similarities.astype(float), len(X))
    return graph.maximum(graph.T)


def laplacian_eigenvectors(
    graph: sparse.csr_array, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Solve ``(D - W) v = mu D v`` for the `count` smallest mu, leaving out the constant vector."""
    n, roots = graph.shape[0], np.sqrt(graph.sum(axis=1))
    normalized, constant = (graph / roots / roots[:, None]).tocsr(), roots / np.linalg.norm(roots)
    # Subtracting the constant vector moves its eigenvalue from the top to below all others.
    if n <= max(1000, 10 * count):
        vectors = np.linalg.eigh(normalized.toarray() - 3 * np.outer(constant, constant))[1]
    else:
        operator = LinearOperator(
            (n, n), lambda v: normalized @ v - 3 * (constant * v).sum() * constant, dtype=float
        )
        vectors = eigsh(operator, count, which="LA", v0=rng.standard_normal(n), tol=1e-5)[1]
    return vectors[:, ::-1][:, :count] / roots[:, None]
