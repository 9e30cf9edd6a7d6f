"""A small network whose outputs become bits, trained in NumPy: ``x W + relu(x A) C``.

The loss sees each row's *values*, scaled to a mean square of 1, and its *soft bits*, their tanh.
Soft bits get sharper as training goes on, and carry noise where they are undecided. Without it the
network would store real numbers in them, which are lost at the threshold.
"""

import operator
from functools import partial
from typing import Any, Protocol

import numpy as np
from scipy.linalg import eigh

from .._runtime.threads import run_all

_SHARPNESS, _NOISE = (1.5, 5), 0.6
_RATE, _WARM_UP = 0.03, 20
# A hidden unit starts out active on this share of the rows: those near one row.
_ACTIVE = 0.05
# Each step takes this many batches, which threads share.
_BATCHES = 2


class Objective(Protocol):
    """What a network is trained for."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return the row numbers of a batch."""

    def __call__(
        self, rows: np.ndarray, values: np.ndarray, bits: np.ndarray, scales: np.ndarray
    ) -> tuple[float, Any, np.ndarray, np.ndarray]:
        """Return the loss, and its gradients in `values`, `bits` and two learnt `scales`."""


def train_network(
    planes: np.ndarray, X: np.ndarray, n_hidden: int, objective: Objective, n_iter: int,
    rng: np.random.Generator,
) -> list[np.ndarray]:  # fmt: skip
    """Return W, A and C, from the hyperplanes W. X's last column must be a positive constant."""
    probe = X[:: len(X) // 4000 + 1]
    # Inputs are scaled to a mean square of 1, after the largest columns are damped a little.
    squares = np.square(probe).mean(axis=0)
    stretch = (squares + 1e-4 * squares.max()) ** -0.1
    stretch /= np.sqrt((squares * stretch**2).mean())
    X, probe, planes = X * stretch, probe * stretch, planes / stretch[:, None]
    planes /= max(float((probe @ planes).std()), 1e-6)
    outputs = np.zeros((n_hidden, planes.shape[1]), np.float32)
    weights = [planes, _local_units(probe, n_hidden, rng), outputs, np.zeros((1, 2), np.float32)]
    sizes = [float(planes.std()) * len(planes) ** 0.5, 1, 1, 0.5]
    descents = [_Descent(matrix, size) for matrix, size in zip(weights, sizes, strict=True)]
    streams = rng.spawn(_BATCHES)
    for step in range(n_iter):
        sharpness = float(np.interp(step, [0, n_iter], _SHARPNESS))
        found = run_all(partial(_batch, weights, X, objective, sharpness), streams)
        rate = _RATE * min(1, (step + 1) / _WARM_UP) * (1 - step / n_iter)
        tasks = [partial(d.step, sum(own), rate) for d, *own in zip(descents, *found, strict=True)]
        run_all(operator.call, [tasks[1], tasks[2], tasks[0], tasks[3]])  # the largest first
    return [stretch[:, None] * planes, stretch[:, None] * weights[1], outputs]


def _local_units(X: np.ndarray, n_hidden: int, rng: np.random.Generator) -> np.ndarray:
    """Point each hidden unit at a random row, with a threshold that few rows pass."""
    units = X[rng.integers(len(X), size=n_hidden)].T / np.sqrt(X.var(axis=0) + 0.01)[:, None] ** 0.5
    units[-1] = 0
    units /= (X @ units).std(axis=0) + 1e-6
    units[-1] = -np.quantile(X @ units, 1 - _ACTIVE, axis=0) / X[0, -1]
    return np.ascontiguousarray(units, np.float32)


def _batch(
    weights: list[np.ndarray], X: np.ndarray, objective: Objective, sharpness: float,
    rng: np.random.Generator,
) -> list[np.ndarray]:  # fmt: skip
    rows = objective.draw(rng)
    noise = (rng.random((len(rows), weights[0].shape[1]), np.float32) - 0.5) * (2 * _NOISE)
    return gradients(weights, X[rows], partial(objective, rows), sharpness, noise)[1]


def gradients(
    weights: list[np.ndarray], X: np.ndarray, loss: Any, sharpness: float, noise: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """Return a batch's loss, and its gradients in W, A, C and the logarithms of the scales."""
    planes, units, outputs, logs = weights
    hidden = X @ units
    np.maximum(hidden, 0, out=hidden)
    values = X @ planes + hidden @ outputs
    lengths = np.sqrt(np.square(values).mean(axis=1, keepdims=True) + 1e-12)
    values /= lengths
    bits = np.tanh(sharpness * values)
    slopes, scales = 1 - bits**2, np.exp(logs[0])
    total, by_values, by_bits, by_scales = loss(values, bits + noise * np.sqrt(slopes), scales)
    by_values = by_values + by_bits * slopes * sharpness
    by_values = (by_values - values * (by_values * values).mean(axis=1, keepdims=True)) / lengths
    by_hidden = by_values @ outputs.T
    by_hidden *= hidden > 0
    return total, [X.T @ by_values, X.T @ by_hidden, hidden.T @ by_values, by_scales * scales]


class _Descent:
    """Momentum, whitened along a matrix's shorter side, as in Shampoo (Gupta et al., ICML 2018).

    Rare directions then move as far as common ones, which takes far fewer steps than Adam.
    """

    def __init__(self, matrix: np.ndarray, size: float) -> None:
        self._matrix, self._size, self._steps = matrix, size, 0
        self._mean = np.zeros_like(matrix)
        self._moments = self._whitening = np.zeros((min(matrix.shape),) * 2, np.float32)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        """Move the matrix, in place."""
        if not (side := min(self._matrix.shape)):
            return
        is_wide = side == len(self._matrix)
        self._mean *= 0.9
        self._mean += gradient
        # The whitening is costly and changes slowly, but for the first steps.
        if self._steps % max(10, side // 10) == 0 or self._steps in (1, 3, 6):
            wide = gradient if is_wide else gradient.T
            self._moments = 0.7 * self._moments + wide @ wide.T
            spreads, axes = eigh(self._moments, driver="evd", check_finite=False)
            relative = np.maximum(spreads, 0) / max(spreads[-1], 1e-30) + 1e-5
            self._whitening = (axes * relative**-0.5) @ axes.T
        move = self._whitening @ self._mean if is_wide else self._mean @ self._whitening
        move *= rate * self._size * side**0.5 / max(float(np.linalg.norm(move)), 1e-18)
        self._matrix -= move
        self._steps += 1
