"""The rotation of iterative quantisation."""

import numpy as np

from .._runtime.jit import kernel
from .._runtime.stages import stage
from .._runtime.threads import checkpoint


def polar(matrix: np.ndarray) -> np.ndarray:
    """Return the nearest matrix with orthonormal rows or columns."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


@stage
def learn_rotation(V: np.ndarray, n_bits: int, n_iter: int, seed: int) -> np.ndarray:
    """Minimise ``|sign(V R) - V R|`` over R of shape (d, n_bits) with orthonormal rows.

    V is centred float32, of shape (n, d). With d below `n_bits`, R spreads the d directions over
    more bits.
    """
    rotation = polar(np.random.default_rng(seed).standard_normal((V.shape[1], n_bits)))
    V = np.ascontiguousarray(V, np.float32)
    values, bits = np.empty((len(V), n_bits), np.float32), np.zeros((len(V), n_bits), np.bool_)
    # B'V for all bits at -1. Few bits flip in a round, so it is updated and not computed anew.
    correlation = np.tile(-V.sum(axis=0, dtype=np.float64), (n_bits, 1))
    for _ in range(n_iter):
        checkpoint()
        np.matmul(V, rotation.astype(np.float32), out=values)
        if not _follow_flips(V, values, bits, correlation):
            break
        rotation = polar(correlation.T)
    return rotation.astype(np.float32)


@kernel
def _follow_flips(V: np.ndarray, values: np.ndarray, bits: np.ndarray, total: np.ndarray) -> int:
    flips = 0
    for i in range(len(V)):
        changed = False
        for b in range(values.shape[1]):
            changed |= (values[i, b] > 0) != bits[i, b]
        if changed:
            for b in range(values.shape[1]):
                if (values[i, b] > 0) != bits[i, b]:
                    bits[i, b] = not bits[i, b]
                    step = 2.0 if bits[i, b] else -2.0
                    for j in range(V.shape[1]):
                        total[b, j] += step * V[i, j]
                    flips += 1
    return flips
