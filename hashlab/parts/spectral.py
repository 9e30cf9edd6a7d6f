"""Embeddings that are eigenvectors. Those of a base may have fewer columns than asked for."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from .affinities import squared_distances
from .anchors import anchor_weights, bandwidth, weight_matrix

_GRAPH_NEIGHBORS = 20
_LLE_NEIGHBORS = 12


def base_graph(points: np.ndarray) -> np.ndarray:
    """Return symmetric Gaussian weights to each point's 20 nearest, itself included."""
    squares = squared_distances(points)
    columns = np.argsort(squares, axis=1, kind="stable")[:, :_GRAPH_NEIGHBORS]
    near = np.take_along_axis(squares, columns, axis=1)
    graph = np.zeros_like(squares)
    np.put_along_axis(graph, columns, np.exp(-near / bandwidth(near) ** 2), axis=1)
    return np.maximum(graph, graph.T)


def training_smoothness(
    indices: np.ndarray, squares: np.ndarray, sigma: float, m: int
) -> np.ndarray:
    """Return T, with ``tr(Y'TY) = sum_ij W_ij |y(x_i) - Y_j|^2`` over the training rows x_i."""
    weights = weight_matrix(indices, np.exp(-squares.astype(float) / sigma**2), m)
    shares = weight_matrix(indices, anchor_weights(squares, sigma).astype(float), m)
    return np.diag(weights.sum(axis=0)) - (shares.T @ weights).toarray()


def laplacian_eigenmaps(
    points: np.ndarray, n_dims: int, extra: np.ndarray | float = 0
) -> np.ndarray:
    """Return the smoothest non-constant eigenvectors of the base's Laplacian plus `extra`."""
    graph = base_graph(points)
    values, vectors = np.linalg.eigh(np.diag(graph.sum(axis=1)) - graph + extra)
    return vectors[:, values > 1e-3][:, :n_dims]


def locally_linear(points: np.ndarray, n_dims: int) -> np.ndarray:
    """Return the coordinates in which each point is best rebuilt as it is from its neighbours."""
    m, squares = len(points), squared_distances(points)
    np.fill_diagonal(squares, -1)
    near = np.argsort(squares, axis=1, kind="stable")[:, 1 : _LLE_NEIGHBORS + 1]
    offsets = (points[near] - points[:, None]).astype(float)
    grams = offsets @ offsets.transpose(0, 2, 1)
    ridges = 1e-3 * grams.trace(axis1=1, axis2=2) + 1e-12
    grams += ridges[:, None, None] * np.eye(near.shape[1])
    weights = np.linalg.solve(grams, np.ones(near.shape[1]))
    residual = np.eye(m)
    np.put_along_axis(residual, near, -weights / weights.sum(axis=1, keepdims=True), axis=1)
    return np.linalg.eigh(residual.T @ residual)[1][:, 1 : n_dims + 1]


def diffusion_map(points: np.ndarray, n_dims: int) -> np.ndarray:
    """Return the slowest modes of a random walk on the base, scaled by their eigenvalues."""
    graph = base_graph(points)
    roots = np.sqrt(graph.sum(axis=1))
    values, vectors = np.linalg.eigh(graph / np.outer(roots, roots))
    return (vectors * values / roots[:, None])[:, ::-1][:, 1 : n_dims + 1]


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
