"""Matrix products whose digits do not depend on the number of threads.

BLAS sums in an order that changes with the batch's size and its threads, and the last digit can
flip the bit of an item near a threshold. Encoding uses `product`, in which every entry is one
running sum. Fits use the faster `matmul` and `inner`, which give BLAS blocks of fixed sizes.
"""

from functools import reduce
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


def matmul(A: np.ndarray, B: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Return ``A @ B``, a block of A's rows to a thread. Call it under `serial_blas`."""
    result = np.empty((len(A), B.shape[1]), np.result_type(A, B)) if out is None else out
    run_all(lambda rows: np.matmul(A[rows], B, out=result[rows]), _blocks(len(A), B.size, 128))
    return result


def inner(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return ``A.T @ B`` as a sum over blocks of their rows. Call it under `serial_blas`."""
    size = A.shape[1] * B.shape[1]
    if size > min(2**21, len(A) ** 2):  # the blocks' results would outweigh their work
        return matmul(A.T, B)
    return reduce(np.add, run_all(lambda rows: A[rows].T @ B[rows], _blocks(len(A), size, 2048)))


def _blocks(n_rows: int, work_a_row: int, fewest_rows: int) -> list[slice]:
    """Cut rows into 1, 2, 4, 8 or 16 blocks, each of which is worth waking a thread for."""
    worthwhile = min(max(min(n_rows * work_a_row // 2**23, n_rows // fewest_rows), 1), 16)
    return spans(n_rows, -(-n_rows >> worthwhile.bit_length() - 1) or 1)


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
