"""Exact t-SNE in any number of dimensions, always with one degree of freedom.

scikit-learn raises the degrees of freedom with the dimension, which costs IMH much of its mAP, and
openTSNE stops at three dimensions.
"""

from collections.abc import Iterator

import numpy as np

from .._runtime.jit import kernel
from .._runtime.stages import stage
from .._runtime.threads import checkpoint
from .affinities import neighbor_probabilities
from .pca import principal_scores
from .products import matmul


def joint_probabilities(points: np.ndarray, n_dims: int, perplexity: float) -> np.ndarray:
    """Return t-SNE's P for the points, reduced to max(20, n_dims) dimensions first."""
    conditional = neighbor_probabilities(principal_scores(points, max(20, n_dims)), perplexity)
    return (conditional + conditional.T) / (2 * len(points))


@stage
def tsne(points: np.ndarray, n_dims: int, perplexity: float, n_iter: int, seed: int) -> np.ndarray:
    """Embed points of shape (m, d) as an array of shape (m, n_dims) with zero column means."""
    *_, last = tsne_steps(joint_probabilities(points, n_dims, perplexity), n_dims, n_iter, seed)
    return last


def replay(points: np.ndarray, perplexity: float, n_iter: int = 300) -> dict[int, np.ndarray]:
    """Run t-SNE in two dimensions, to be watched; return the positions at about 40 of its steps."""
    kept = set(np.geomspace(1, n_iter, 50).round().astype(int).tolist())
    steps = tsne_steps(joint_probabilities(points, 2, perplexity), 2, n_iter, 0)
    return {step: Y.copy() for step, Y in enumerate(steps, 1) if step in kept}


def tsne_steps(P: np.ndarray, n_dims: int, n_iter: int, seed: int) -> Iterator[np.ndarray]:
    """Minimise KL(P || Q), yielding after each step the one array that is being updated."""
    Y = 1e-4 * np.random.default_rng(seed).standard_normal((len(P), n_dims), np.float32)
    velocity, gains = np.zeros_like(Y), np.ones_like(Y)
    P, work = P.astype(np.float32), np.empty(P.shape, np.float32)
    # The authors' rate of 500 is for 400 points; the gradient shrinks as 1 / m.
    rate = 1.25 * len(P)
    for step in range(n_iter):
        checkpoint()
        gradient = tsne_gradient(P, Y, 4 if step < min(100, n_iter // 4) else 1, work)
        momentum = 0.5 if step < min(250, n_iter // 4) else 0.8
        _move(Y.ravel(), gradient.ravel(), velocity.ravel(), gains.ravel(), momentum, rate)
        Y -= Y.mean(axis=0)
        yield Y


def tsne_gradient(
    P: np.ndarray, Y: np.ndarray, exaggeration: float, work: np.ndarray
) -> np.ndarray:
    """Return ``sum_j (p_ij - q_ij) u_ij (y_i - y_j)``, a quarter of the gradient."""
    matmul(Y, np.ascontiguousarray(Y.T), out=work)
    _laplacian(P, work, work.diagonal().copy(), exaggeration, np.empty(len(P), np.float32))
    return matmul(work, Y)


@kernel
def _laplacian(
    P: np.ndarray, work: np.ndarray, lengths: np.ndarray, exaggeration: float, sums: np.ndarray
) -> None:
    """Turn a Gram matrix into the Laplacian of the pairs' forces, in place."""
    one, m = np.float32(1), len(P)
    # Sums run down the columns, which vectorises; the matrices are symmetric.
    for j in range(m):
        sums[j] = 0
    for i in range(m):
        row, length = work[i], lengths[i]
        for j in range(m):
            u = one / (one + max(length + lengths[j] - row[j] - row[j], np.float32(0)))
            row[j] = u
            sums[j] += u
        sums[i] -= row[i]
        row[i] = 0
    total = 0.0
    for j in range(m):
        total += sums[j]
        sums[j] = 0
    repulsion, attraction = np.float32(1 / max(total, 1e-30)), np.float32(exaggeration)
    for i in range(m):
        row, wanted = work[i], P[i]
        for j in range(m):
            row[j] *= row[j] * repulsion - wanted[j] * attraction
            sums[j] += row[j]
    for i in range(m):
        work[i, i] = -sums[i]


@kernel
def _move(
    Y: np.ndarray, gradient: np.ndarray, velocity: np.ndarray, gains: np.ndarray,
    momentum: float, rate: float,
) -> None:  # fmt: skip
    for i in range(len(Y)):
        onward = (gradient[i] > 0) != (velocity[i] > 0)
        gain = gains[i] + np.float32(0.2) if onward else gains[i] * np.float32(0.8)
        gains[i] = max(gain, np.float32(0.01))
        velocity[i] = (
            np.float32(momentum) * velocity[i] - np.float32(4 * rate) * gains[i] * gradient[i]
        )
        Y[i] += velocity[i]
