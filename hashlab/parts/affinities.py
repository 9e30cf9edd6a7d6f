"""Distances, neighbour probabilities and neighbour graphs among the rows of one array."""

import numpy as np
from scipy import sparse

from .anchors import nearest_anchors, weight_matrix
from .products import matmul


def squared_distances(points: np.ndarray) -> np.ndarray:
    """Return the (m, m) squared distances between the rows, in float64."""
    points = points.astype(np.float64)
    gram = matmul(points, points.T)
    return np.maximum(np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram, 0)


def neighbor_probabilities(points: np.ndarray, perplexity: float) -> np.ndarray:
    """Return Gaussian p(j | i), of shape (m, m), with the given perplexity in each row."""
    m = len(points)
    squares = squared_distances(points)
    np.fill_diagonal(squares, np.inf)
    # Past these, a Gaussian of such a perplexity has no weight to speak of.
    k = min(m - 1, int(12 * perplexity))
    columns = np.argpartition(squares, k - 1, axis=1)[:, :k]
    gaps = np.take_along_axis(squares, columns, axis=1)
    gaps -= gaps.min(axis=1, keepdims=True)
    gaps /= np.maximum(gaps.mean(axis=1, keepdims=True), 1e-300)

    target = np.log(min(perplexity, max(1, (m - 1) / 3)))
    log_precision = np.zeros((m, 1))
    for step in 8 * 0.5 ** np.arange(22):
        exponents = gaps * np.exp(log_precision)
        weights = np.exp(-np.minimum(exponents, 50))
        totals = weights.sum(axis=1, keepdims=True)
        entropy = np.log(totals) + (weights * exponents).sum(axis=1, keepdims=True) / totals
        log_precision += np.where(entropy > target, step, -step)
    probabilities = np.zeros((m, m))
    np.put_along_axis(probabilities, columns, weights / totals, axis=1)
    return probabilities


def cosine_graph(X: np.ndarray, k: int) -> sparse.csr_array:
    """Link each unit-length row to its k nearest, in both directions, by cosine similarity."""
    indices, squares = nearest_anchors(X, np.ascontiguousarray(X.T), k + 1)
    similarities = np.maximum(1 - squares / 2, 1e-3) * (indices != np.arange(len(X))[:, None])
    graph = weight_matrix(indices, similarities.astype(float), len(X))
    return graph.maximum(graph.T)
