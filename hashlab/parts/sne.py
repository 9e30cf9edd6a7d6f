"""SNE and the elastic embedding: neighbours attract, and a Gaussian kernel repels."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .._runtime.stages import stage
from .affinities import neighbor_probabilities, squared_distances
from .products import matmul

Cost = Callable[[np.ndarray], tuple[float, np.ndarray]]


def sne_cost(P: np.ndarray, Y: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the summed cross-entropy of the conditional probabilities, and its gradient."""
    logs = -squared_distances(Y)
    np.fill_diagonal(logs, -1e30)
    logs -= logs.max(axis=1, keepdims=True)
    Q = np.exp(np.maximum(logs, -100))
    totals = Q.sum(axis=1, keepdims=True)
    forces = P - Q / totals
    return float(np.log(totals).sum() - (P * logs).sum()), 2 * _pull(forces + forces.T, Y)


def elastic_cost(attract: np.ndarray, repel: np.ndarray, Y: np.ndarray) -> tuple[float, np.ndarray]:
    """Return ``sum attract * d^2 + repel * exp(-d^2)`` over all pairs, and its gradient."""
    squares = squared_distances(Y)
    push = repel * np.exp(-np.minimum(squares, 100))
    return float((attract * squares).sum() + push.sum()), 4 * _pull(attract - push, Y)


@stage
def sne(points: np.ndarray, n_dims: int, perplexity: float, n_iter: int, seed: int) -> np.ndarray:
    """Stochastic neighbour embedding (Hinton and Roweis, NIPS 2002)."""
    P = neighbor_probabilities(points, perplexity)
    return _descend([partial(sne_cost, P)], (P + P.T) / 2, n_dims, n_iter, seed)


@stage
def elastic(
    points: np.ndarray, n_dims: int, perplexity: float, n_iter: int, seed: int
) -> np.ndarray:
    """The elastic embedding (Carreira-Perpinan, ICML 2010), raising the repulsion in stages."""
    P, apart = neighbor_probabilities(points, perplexity), squared_distances(points)
    attract, repel = (P + P.T) / 2, apart * len(P) / max(apart.sum(), 1e-30)
    costs = [partial(elastic_cost, attract, strength * repel) for strength in (1, 3, 10)]
    return _descend(costs, attract, n_dims, n_iter, seed)


def _pull(weights: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return weights.sum(axis=1, keepdims=True) * Y - matmul(weights, Y)


def _descend(
    costs: Sequence[Cost], attract: np.ndarray, n_dims: int, n_iter: int, seed: int
) -> np.ndarray:
    """Lower each cost in turn, bending the gradient by the Hessian of the attraction."""
    bend = np.linalg.inv(4 * (np.diag(attract.sum(axis=1) + 1e-2) - attract))
    Y = 1e-2 * np.random.default_rng(seed).standard_normal((len(attract), n_dims))
    for cost in costs:
        (value, gradient), length = cost(Y), 1.0
        for _ in range(-(-n_iter // len(costs))):
            trial = Y - length * matmul(bend, gradient)
            trial_value, trial_gradient = cost(trial)
            if trial_value < value:
                Y, value, gradient, length = trial, trial_value, trial_gradient, 1.2 * length
            else:
                length /= 2
    return Y
