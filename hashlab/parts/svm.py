"""Linear SVMs for all the bits of a code at once; one LinearSVC a bit takes minutes."""

import numpy as np

from .pca import principal_axes
from .products import inner, matmul

_MAX_DIMS = 2048


class BitClassifiers:
    """Minimise ``|w|^2 / 2 + C sum_i max(0, 1 - y_i w.x_i)^2`` for each column of labels.

    As in liblinear, the bias is the weight of a constant feature. The solver is nonlinear conjugate
    gradients in whitened coordinates, and each `fit` starts from the one before.
    """

    def __init__(self, X: np.ndarray, C: float) -> None:
        self._axes, variances = principal_axes(X, _MAX_DIMS)
        # Only rows near the boundary are active, which is about a fifth of them.
        self._stretch = (1 / C + 0.4 * len(X) * np.append(variances, 1))[:, None] ** -0.5
        design = np.column_stack([matmul(X, self._axes), np.ones(len(X), np.float32)])
        self._design = design * self._stretch.T.astype(np.float32)
        self._ridge = (self._stretch**2 / C).astype(np.float32)
        self._solution: np.ndarray | None = None

    def fit(self, bits: np.ndarray, max_iter: int = 60) -> tuple[np.ndarray, np.ndarray]:
        """Return weights (d, n_bits) and intercepts (n_bits,) for boolean labels (n, n_bits)."""
        design, ridge, signs = self._design, self._ridge, 2 * bits.astype(np.float32) - 1
        w = np.zeros((len(ridge), bits.shape[1]), np.float32)
        w = w if self._solution is None else self._solution
        slack = 1 - signs * matmul(design, w)
        direction, previous = np.zeros_like(w), np.ones_like(w)
        for _ in range(max_iter):
            gradient = ridge * w - 2 * inner(design, signs * np.maximum(slack, 0))
            if _dots(gradient, gradient).max() < 1e-7 * len(design):
                break
            memory = _dots(gradient, gradient - previous) / (_dots(previous, previous) + 1e-30)
            direction, previous = np.maximum(memory, 0) * direction - gradient, gradient
            gain, length = signs * matmul(design, direction), np.zeros(bits.shape[1], np.float32)
            for _ in range(2):  # Newton's method along the direction
                active = gain * (slack > 0)
                slope = _dots(ridge * (w + length * direction), direction)
                curvature = _dots(ridge * direction, direction) + 2 * _dots(active, gain) + 1e-30
                step = (2 * _dots(active, slack) - slope) / curvature
                slack -= step * gain
                length += step
            w = w + length * direction
        self._solution = w
        w = w * self._stretch
        return (self._axes @ w[:-1]).astype(np.float32), w[-1]


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)
