"""The four functions of `torch.nn.functional` that a vision transformer needs, for NumPy arrays."""

import numpy as np

from .._runtime.jit import kernel, summing

# For erf, to within 3e-7: formula 7.1.28 of Abramowitz and Stegun, from the highest power down.
_ERF = np.array([4.30638e-5, 2.765672e-4, 1.520143e-4, 9.2705272e-3, 0.0422820123, 0.0705230784, 1])
_ERF = (_ERF * 0.5 ** (np.arange(6, -1, -1) / 2)).astype(np.float32)  # of x / sqrt(2)


def linear(x: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Return ``x @ weight.T + bias``, as one product whatever the leading axes."""
    y = x.reshape(-1, x.shape[-1]) @ weight.T
    y += bias
    return y.reshape(*x.shape[:-1], -1)


def scaled_dot_product_attention(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return for each query the mean of the values, weighted by the softmax of its keys' scores."""
    shares = k @ (q * q.shape[-1] ** -0.5).mT  # a column a query, as NumPy adds rows faster
    shares -= shares.max(axis=-2, keepdims=True)
    np.exp(shares, out=shares)
    return shares.mT @ v / shares.sum(axis=-2)[..., None]


def layer_norm(
    x: np.ndarray, shape: tuple[int], weight: np.ndarray, bias: np.ndarray, eps: float
) -> np.ndarray:
    """Standardise along the last axis, then scale and shift."""
    y = np.array(x, order="C")
    _normalize(y.reshape(-1, *shape), weight, bias, eps)
    return y


def gelu(x: np.ndarray) -> np.ndarray:
    """Multiply a contiguous array by the normal distribution function, in place."""
    _gelu(x.reshape(-1))
    return x


@kernel
def _normalize(rows: np.ndarray, weight: np.ndarray, bias: np.ndarray, eps: float) -> None:
    for i in range(len(rows)):
        row = rows[i]
        mean, variance = _moments(row)
        centre, factor = np.float32(mean), np.float32((variance + eps) ** -0.5)
        for j in range(len(row)):
            row[j] = (row[j] - centre) * factor * weight[j] + bias[j]


@summing
def _moments(row: np.ndarray) -> tuple[float, float]:
    total = squares = 0.0
    for j in range(len(row)):
        total, squares = total + row[j], squares + np.float64(row[j]) ** 2
    return total / len(row), squares / len(row) - (total / len(row)) ** 2


@kernel
def _gelu(x: np.ndarray) -> None:
    for i in range(len(x)):
        size, series = abs(x[i]), _ERF[0]
        for j in range(1, 7):
            series = series * size + _ERF[j]
        for _ in range(4):
            series *= series
        x[i] = max(x[i], np.float32(0)) - np.float32(0.5) * size / series
