"""Ridge regression from one matrix onto many targets."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from .._runtime.threads import spans
from .products import inner


def ridge_solver(A: np.ndarray, ridge: float) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from targets T to the float32 W of least ``|T - A W|^2 + ridge |W|^2``."""
    gram = ridge * np.eye(A.shape[1])
    for rows in spans(len(A), 8192):  # float32 sums would err by more than a small ridge
        block = A[rows].astype(float)
        gram += inner(block, block)
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    return lambda T: cho_solve(factor, inner(A, T), check_finite=False).astype(np.float32, "C")
