"""Moving the bits' hyperplanes so that the codes keep both regions and true neighbours.

Bits are relaxed to tanh, and the *agreement* of two codes is the mean product of their bits, from
-1 to 1. Each step draws a batch of items, each with one of its true neighbours.
"""

import numpy as np

from .._runtime.stages import stage
from .._runtime.threads import checkpoint
from .anchors import nearest_anchors

_BATCH = 256
# A region's squared radius on the map, whose mean squared length is 1.
_REGION = 0.3
_REGION_SOFTNESS, _RANK_SOFTNESS = 0.3, 0.03
# A neighbour that this share of the items outranks counts as lost, and pulls no harder.
_LOST = 0.05
# At a balance of one half, more weight than this gains under half a point of mAP, and costs recall.
_REGION_WEIGHT = 0.8


@stage
def true_neighbors(scores: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Return a row for each item: the item, then its ten nearest."""
    k = min(10, max(1, len(scores) // 20))
    pairs = nearest_anchors(scores[items], np.ascontiguousarray(scores.T), k + 1)[0]
    pairs[:, 0] = items
    return pairs


def region_loss(agreement: np.ndarray, places: np.ndarray) -> tuple[float, np.ndarray]:
    """Ask that an item agree more with each item of its region than with those outside it.

    Returns the loss and its gradient in `agreement`, which has shape (n, n).
    """
    lengths = np.einsum("ij,ij->i", places, places)
    squares = np.maximum(lengths[:, None] + lengths - 2 * places @ places.T, 0)
    inside = np.exp(-np.minimum(squares / _REGION, 40))
    np.fill_diagonal(inside, 1)
    appeal = np.exp(agreement / _REGION_SOFTNESS)
    rivals = (1 - inside) * appeal
    np.fill_diagonal(inside, 0)
    rivalry = 10 * rivals.mean(axis=1, keepdims=True) + 1e-9
    shares = inside / (inside.sum(axis=1, keepdims=True) + 1e-3)
    pulls = shares * rivalry / (rivalry + appeal)
    pushes = rivals * (pulls.sum(axis=1, keepdims=True) * 10 / (rivalry * len(places)))
    return float((shares * np.log(1 + rivalry / appeal)).sum()), (pushes - pulls) / _REGION_SOFTNESS


def neighbor_loss(agreement: np.ndarray, with_neighbor: np.ndarray) -> tuple[float, np.ndarray]:
    """Ask that few items agree with an item more than its true neighbour does.

    Returns the loss and its gradient in `agreement`; that in `with_neighbor` is minus its row sums.
    """
    ahead = 0.5 + 0.5 * np.tanh((agreement - with_neighbor[:, None]) / (2 * _RANK_SOFTNESS))
    np.fill_diagonal(ahead, 0)
    rank = ahead.mean(axis=1, keepdims=True) + _LOST
    return float(np.log(rank).sum()), ahead * (1 - ahead) / (rank * (len(rank) * _RANK_SOFTNESS))


def batch_loss(
    weights: np.ndarray,
    items: np.ndarray,
    neighbors: np.ndarray,
    places: np.ndarray,
    balance: float,
) -> tuple[float, np.ndarray]:
    """Return the weighted sum of both losses, and its gradient in `weights`."""
    n_bits = weights.shape[1]
    own, other = np.tanh(items @ weights), np.tanh(neighbors @ weights)
    agreement = own @ (own.T / n_bits)
    regions, by_region = region_loss(agreement, places) if balance else (0, np.float32(0))
    ranks, by_rank = neighbor_loss(agreement, (own * other).mean(axis=1))
    for_regions, for_ranks = _REGION_WEIGHT * balance, 1 - balance
    by_pair = for_regions * by_region + for_ranks * by_rank
    by_neighbor = -for_ranks * by_rank.sum(axis=1, keepdims=True)
    by_own = ((by_pair + by_pair.T) @ own + by_neighbor * other) * (1 - own**2)
    by_other = by_neighbor * own * (1 - other**2)
    gradient = (items.T @ by_own + neighbors.T @ by_other) / n_bits
    return for_regions * regions + for_ranks * ranks, gradient


def tune(
    weights: np.ndarray, features: np.ndarray, places: np.ndarray, pairs: np.ndarray,
    balance: float, n_iter: int, rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Lower `batch_loss` with Adam. Each row of `pairs` is an item, then its true neighbours."""
    weights = weights * (1.5 / max(float((features[pairs[:, 0]] @ weights).std()), 1e-6))
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(n_iter):
        checkpoint()
        batch = rng.choice(len(pairs), min(_BATCH, len(pairs)), replace=False)
        items, chosen = pairs[batch, 0], rng.integers(1, pairs.shape[1], len(batch))
        neighbors = pairs[batch, chosen]
        _, gradient = batch_loss(
            weights, features[items], features[neighbors], places[items], balance
        )
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        rate = 0.3 * (1 - step / n_iter)
        weights -= rate * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-9)
    return weights
