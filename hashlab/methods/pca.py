"""Principal directions, shared by every method that needs them."""

import numpy as np

from .._runtime.stages import stage

# Above this many rows and columns, the top directions come from a randomised solver.
_EXACT_UP_TO = 1200


def principal_axes(X: np.ndarray, n_axes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the top principal directions of the centred float32 rows X, and their variances.

    The shapes are (d, r) and (r,), with r the smaller of `n_axes` and X's rank, and at least 1.
    Directions without variance are left out: their signs would be rounding noise.
    """
    if min(X.shape) > max(_EXACT_UP_TO, 3 * n_axes):
        axes, variances = _randomized(X, n_axes, 4)
    else:
        axes, variances = _exact(X)
    rank = max(1, min(n_axes, int(np.count_nonzero(variances > 1e-7 * variances[0]))))
    axes = axes[:, :rank]
    # Solvers choose signs freely; fixing them keeps codes the same across LAPACK builds.
    flip = axes[np.abs(axes).argmax(axis=0), np.arange(rank)] < 0
    return np.ascontiguousarray(np.where(flip, -axes, axes), np.float32), variances[:rank]


def rough_axes(X: np.ndarray, n_axes: int) -> np.ndarray:
    """Return quickly, from a few thousand rows of X, about its top `n_axes` directions."""
    probe = X[:: max(1, len(X) // 2000)]
    return _randomized(probe - probe.mean(axis=0), n_axes, 2)[0][:, :n_axes]


@stage
def _exact(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(X) >= X.shape[1]:
        return _top_eigenvectors(X.T @ X / len(X))
    vectors, variances = _top_eigenvectors(X @ X.T / len(X))
    axes = X.T @ vectors
    return axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-18), variances


@stage
def _randomized(X: np.ndarray, n_axes: int, n_iter: int) -> tuple[np.ndarray, np.ndarray]:
    size = (X.shape[1], n_axes + max(32, n_axes // 2))
    basis = np.random.default_rng(0).standard_normal(size, np.float32)
    for _ in range(n_iter):
        basis = np.linalg.qr(X.T @ (X @ basis))[0]
    scores = X @ basis
    vectors, variances = _top_eigenvectors(scores.T @ scores / len(X))
    return basis @ vectors, variances


def _top_eigenvectors(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return np.ascontiguousarray(vectors[:, ::-1]), np.maximum(values[::-1], 0).astype(np.float64)
