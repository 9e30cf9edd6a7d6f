"""Principal directions, shared by every method that needs them."""

import numpy as np
from scipy.linalg import eigh

from .._runtime.stages import stage
from .products import inner, matmul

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
        axes, variances = _exact(X, n_axes)
    rank = max(1, min(n_axes, int(np.count_nonzero(variances > 1e-7 * variances[0]))))
    axes = axes[:, :rank]
    # Solvers choose signs freely; fixing them keeps codes the same across LAPACK builds.
    flip = axes[np.abs(axes).argmax(axis=0), np.arange(rank)] < 0
    return np.ascontiguousarray(np.where(flip, -axes, axes), np.float32), variances[:rank]


def rough_axes(X: np.ndarray, n_axes: int) -> np.ndarray:
    """Return quickly, from a few thousand rows of X, about its top `n_axes` directions."""
    probe = X[:: max(1, len(X) // 2000)]
    return _randomized(probe - probe.mean(axis=0), n_axes, 2)[0][:, :n_axes]


def sketched_axes(X: np.ndarray, n_axes: int, n_iter: int, seed: int) -> np.ndarray:
    """Return an orthonormal basis that spans about X's top `n_axes` directions, from a sketch."""
    basis = np.random.default_rng(seed).standard_normal((X.shape[1], n_axes), np.float32)
    for _ in range(n_iter):
        basis = np.linalg.qr(inner(X, matmul(X, basis)))[0]
    return basis


def _exact(X: np.ndarray, n_axes: int) -> tuple[np.ndarray, np.ndarray]:
    is_tall = len(X) >= X.shape[1]
    moments = _moments(X if is_tall else X.T) / len(X)
    # float32 is twice as fast, and does for variances that stand far above its rounding.
    vectors, variances = _top_eigenvectors(moments, np.float32)
    if variances[:n_axes][-1] < 1e-4 * variances[0]:
        vectors, variances = _top_eigenvectors(moments, np.float64)
    if is_tall:
        return vectors, variances
    axes = inner(X, vectors[:, :n_axes])
    return axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-18), variances


@stage
def _moments(X: np.ndarray) -> np.ndarray:
    return inner(X, X)


@stage
def _randomized(X: np.ndarray, n_axes: int, n_iter: int) -> tuple[np.ndarray, np.ndarray]:
    basis = sketched_axes(X, n_axes + max(32, n_axes // 2), n_iter, 0)
    scores = matmul(X, basis)
    vectors, variances = _top_eigenvectors(inner(scores, scores) / len(X), np.float64)
    return basis @ vectors, variances


@stage
def _top_eigenvectors(matrix: np.ndarray, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = eigh(matrix.astype(dtype), driver="evd", check_finite=False)
    return vectors[:, ::-1].astype(np.float32, "C"), np.maximum(values[::-1], 0).astype(np.float64)


def principal_scores(points: np.ndarray, n_dims: int) -> np.ndarray:
    """Centre the rows and keep at most `n_dims` principal coordinates."""
    centred = points - points.mean(axis=0)
    return centred @ principal_axes(centred, n_dims)[0]


def pad_columns(values: np.ndarray, width: int) -> np.ndarray:
    """Append columns of zeros: where the data has run out of directions, the bits are constant."""
    return np.pad(values, ((0, 0), (0, width - values.shape[1])))


def check_enough_features(n_bits: int, n_features: int) -> None:
    """Raise for a method that takes one bit from each principal direction."""
    if n_bits > n_features:
        raise ValueError(
            f"n_bits={n_bits} needs as many principal directions, got n_features={n_features}. "
            "ITQ, LSH and SH allow longer codes."
        )
