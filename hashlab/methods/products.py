"""A float32 matrix product in which a row's result does not depend on the other rows.

BLAS sums in an order that changes with the batch's size and the thread count. That moves the last
digit, and so flips the bits of items near a threshold. Here every entry is one running sum.
"""

from typing import Any

import numpy as np

from .._runtime.jit import inlined, kernel, read_only
from .._runtime.simd import VECTOR_BYTES, load, multiply_add, splat, store
from .._runtime.threads import run_all, spans

WIDTH = VECTOR_BYTES // 4
HEIGHT = 6


def product(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return ``X @ weights`` in float32, for shapes (n, d) and (d, m)."""
    X, weights = as_float32(X), as_float32(weights)
    if X.shape[1] != len(weights):
        raise ValueError(f"Cannot multiply shapes {X.shape} and {weights.shape}.")
    out = np.empty((len(X), weights.shape[1]), np.float32)

    def multiply(rows: slice) -> None:
        _multiply(X[rows], weights, out[rows], np.empty((len(weights) + HEIGHT, WIDTH), np.float32))

    run_all(multiply, spans(len(X), max(1024, 2**26 // max(1, weights.size))))
    return out


def as_float32(array: np.ndarray) -> np.ndarray:
    """Return `array` in the one form that the float kernels are compiled for."""
    return read_only(np.asarray(array, np.float32))


@inlined
def six_rows(X: np.ndarray, first: int, panel: np.ndarray, depth: int) -> Any:
    """Multiply six rows of X by the first `depth` rows of a panel of WIDTH columns."""
    last = len(X) - 1
    x0, x1, x2 = X[first], X[min(first + 1, last)], X[min(first + 2, last)]
    x3, x4, x5 = X[min(first + 3, last)], X[min(first + 4, last)], X[min(first + 5, last)]
    s0 = s1 = s2 = s3 = s4 = s5 = splat(np.float32(0))
    for j in range(depth):
        w = load(panel, j * WIDTH)
        s0 = multiply_add(splat(x0[j]), w, s0)
        s1 = multiply_add(splat(x1[j]), w, s1)
        s2 = multiply_add(splat(x2[j]), w, s2)
        s3 = multiply_add(splat(x3[j]), w, s3)
        s4 = multiply_add(splat(x4[j]), w, s4)
        s5 = multiply_add(splat(x5[j]), w, s5)
    return s0, s1, s2, s3, s4, s5


@kernel
def _multiply(X: np.ndarray, weights: np.ndarray, out: np.ndarray, panel: np.ndarray) -> None:
    depth, n_columns = weights.shape
    for column in range(0, n_columns, WIDTH):
        width = min(WIDTH, n_columns - column)
        for j in range(depth):
            if width == WIDTH:
                store(panel, j * WIDTH, load(weights, j * n_columns + column))
            else:
                for c in range(WIDTH):
                    panel[j, c] = weights[j, column + c] if c < width else 0
        for row in range(0, len(X), HEIGHT):
            sums = six_rows(X, row, panel, depth)
            if width == WIDTH and row + HEIGHT <= len(X):
                for r in range(HEIGHT):
                    store(out, (row + r) * n_columns + column, sums[r])
            else:
                for r in range(HEIGHT):
                    store(panel, (depth + r) * WIDTH, sums[r])
                for r in range(min(HEIGHT, len(X) - row)):
                    for c in range(width):
                        out[row + r, column + c] = panel[depth + r, c]
