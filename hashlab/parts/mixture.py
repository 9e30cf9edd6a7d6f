"""A Gaussian mixture with full covariances, fitted by EM.

scikit-learn's is several times slower. Here the E step uses that the whitening matrices are
triangular, and the M step that most responsibilities are as good as zero.
"""

from typing import NamedTuple

import numpy as np
import sklearn
from scipy.linalg import lapack

from .._runtime.jit import kernel
from .._runtime.simd import load, multiply_add, splat, store
from .._runtime.stages import stage
from .._runtime.threads import run_all, spans
from .products import HEIGHT, WIDTH, as_float32, six_rows

_NEGLIGIBLE = 1e-4


class Mixture(NamedTuple):
    """Means (N, d), inverse Cholesky factors (N, d, d), and log(weight / sqrt(det)) (N,)."""

    means: np.ndarray
    whiteners: np.ndarray
    log_heights: np.ndarray


@stage
def fit_mixture(X: np.ndarray, n_gaussians: int, ridge: float, n_iter: int, seed: int) -> Mixture:
    """Run EM from k-means++ seeds with equal weights and one shared diagonal covariance."""
    pool = X[np.random.default_rng(seed).permutation(len(X))[: max(4000, 20 * n_gaussians)]]
    means = sklearn.cluster.kmeans_plusplus(pool, n_gaussians, random_state=seed)[0]
    covariances = np.tile(np.diag(X.var(axis=0, dtype=np.float64)), (n_gaussians, 1, 1))
    mixture = _factor(means, covariances, np.ones(n_gaussians), ridge)
    for _ in range(n_iter):
        mixture = em_step(X, mixture, ridge)
    return mixture


def em_step(X: np.ndarray, mixture: Mixture, ridge: float) -> Mixture:
    """Return the mixture after one round of EM on the float32 rows X."""
    shares = np.empty((len(mixture.means), len(X)), np.float32)

    def expect(rows: slice) -> None:
        weights = np.exp(np.maximum(_relative_log_densities(X[rows], mixture), -50), dtype="f4")
        shares[:, rows] = weights / weights.sum(axis=0)

    def maximize(j: int) -> tuple[np.ndarray, np.ndarray, float]:
        rows = np.flatnonzero(shares[j] > _NEGLIGIBLE)
        roots, size = np.sqrt(shares[j, rows]), shares[j, rows].sum(dtype=float) + 1e-10
        weighted = X.take(rows, axis=0)
        weighted -= mixture.means[j]
        weighted *= roots[:, None]
        shift = roots @ weighted / size
        return mixture.means[j] + shift, weighted.T @ weighted / size - np.outer(shift, shift), size

    run_all(expect, spans(len(X), 384))
    means, covariances, sizes = map(
        np.array, zip(*run_all(maximize, range(len(shares))), strict=True)
    )
    return _factor(means, covariances, sizes, ridge)


def _factor(means: np.ndarray, covariances: np.ndarray, sizes: np.ndarray, ridge: float) -> Mixture:
    whiteners = np.empty(covariances.shape, np.float32)
    for j, covariance in enumerate(covariances):
        # The floor covers the rounding of float32 sums, which could otherwise break Cholesky.
        floor = 1e-6 * abs(covariance.trace()) + 1e-10
        factor, failed = lapack.dpotrf(covariance + max(ridge, floor) * np.eye(len(covariance)), 1)
        if failed:
            raise ValueError(f"Gaussian {j} has collapsed; raise the ridge above {ridge:g}.")
        whiteners[j] = lapack.dtrtri(factor, lower=1)[0]
    log_roots = np.log(whiteners.diagonal(axis1=1, axis2=2), dtype=np.float64).sum(axis=1)
    return Mixture(means.astype(np.float32), whiteners, np.log(sizes / sizes.sum()) + log_roots)


def log_posteriors(X: np.ndarray, mixture: Mixture) -> np.ndarray:
    """Return log p(Gaussian | row) in float64, of shape (n, N)."""
    logs = np.ascontiguousarray(_relative_log_densities(X, mixture).T)
    return logs - np.log(np.exp(np.maximum(logs, -700)).sum(axis=1, keepdims=True))


def _relative_log_densities(X: np.ndarray, mixture: Mixture) -> np.ndarray:
    """Return weighted log densities of shape (N, n), less each row's largest."""
    if (
        mixture.whiteners.shape != (*mixture.means.shape, X.shape[1])
        or len(mixture.means.T) != X.shape[1]
    ):
        raise ValueError(f"The mixture does not fit rows of {X.shape[1]} features.")
    squares = np.empty((len(mixture.means), -(-len(X) // WIDTH) * WIDTH), np.float32)
    scratch = np.zeros((2, X.shape[1], WIDTH), np.float32)
    _mahalanobis(
        as_float32(X), as_float32(mixture.means), as_float32(mixture.whiteners), squares, scratch
    )
    logs = mixture.log_heights[:, None] - 0.5 * np.minimum(squares[:, : len(X)], np.float32(1e37))
    logs -= logs.max(axis=0)
    return logs


@kernel
def _mahalanobis(
    X: np.ndarray, means: np.ndarray, whiteners: np.ndarray, out: np.ndarray, scratch: np.ndarray
) -> None:
    d, items, centred = X.shape[1], scratch[0], scratch[1]
    for first in range(0, len(X), WIDTH):
        for lane in range(min(WIDTH, len(X) - first)):
            for i in range(d):
                items[i, lane] = X[first + lane, i]
        for j in range(len(means)):
            for i in range(d):
                store(centred, i * WIDTH, load(items, i * WIDTH) - splat(means[j, i]))
            total = splat(np.float32(0))
            for row in range(0, d, HEIGHT):
                white = six_rows(whiteners[j], row, centred, min(row + HEIGHT, d))
                for r in range(HEIGHT):
                    if row + r < d:
                        total = multiply_add(white[r], white[r], total)
            store(out, j * out.shape[1] + first, total)
