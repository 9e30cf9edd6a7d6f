"""The rotation of iterative quantisation."""

import numpy as np
from scipy.linalg import polar

from .._runtime.jit import kernel
from .._runtime.simd import lanes_above, load, lowest_bit, splat
from .._runtime.stages import stage
from .._runtime.threads import checkpoint
from .pca import principal_axes
from .products import WIDTH, matmul


def random_rotation(n_dims: int, n_bits: int, seed: int) -> np.ndarray:
    """Draw a matrix of shape (n_dims, n_bits) with orthonormal rows."""
    return polar(np.random.default_rng(seed).standard_normal((n_dims, n_bits)))[0]


@stage
def learn_rotation(V: np.ndarray, n_bits: int, n_iter: int, seed: int) -> np.ndarray:
    """Minimise ``|sign(V R) - V R|`` over R of shape (d, n_bits) with orthonormal rows.

    V is centred float32, of shape (n, d). With d below `n_bits`, R spreads the d directions over
    more bits.
    """
    rotation = random_rotation(V.shape[1], n_bits, seed)
    V = np.ascontiguousarray(V, np.float32)
    # Zero columns fill the last vector; their bits never flip.
    padded = np.zeros((V.shape[1], -(-n_bits // WIDTH) * WIDTH), np.float32)
    values = np.empty((len(V), padded.shape[1]), np.float32)
    bits = np.zeros((len(V), padded.shape[1] // WIDTH), np.uint16)
    # B'V for all bits at -1. Few bits flip in a round, so it is updated and not computed anew.
    correlation = np.tile(-V.sum(axis=0, dtype=np.float64), (n_bits, 1))
    for _ in range(n_iter):
        checkpoint()
        padded[:, :n_bits] = rotation
        matmul(V, padded, out=values)
        if not _follow_flips(V, values, bits, correlation):
            break
        rotation = polar(correlation.T)[0]
    return rotation.astype(np.float32)


@kernel
def _follow_flips(V: np.ndarray, values: np.ndarray, bits: np.ndarray, total: np.ndarray) -> int:
    flips = 0
    for i in range(len(V)):
        for part in range(bits.shape[1]):
            signs = lanes_above(load(values[i], part * WIDTH), splat(np.float32(0)))
            changed, bits[i, part] = signs ^ bits[i, part], signs
            while changed:
                lane = lowest_bit(changed)
                changed &= changed - np.uint64(1)
                step, row = 4.0 * (np.int64(signs) >> lane & 1) - 2, total[part * WIDTH + lane]
                for j in range(len(row)):
                    row[j] += step * V[i, j]
                flips += 1
    return flips


def itq_weights(X: np.ndarray, n_bits: int, n_iter: int, seed: int) -> np.ndarray:
    """Return ITQ's projection, of shape (n_features, n_bits), for centred float32 rows."""
    axes, _ = principal_axes(X, n_bits)
    return axes @ learn_rotation(matmul(X, axes), n_bits, n_iter, seed)
