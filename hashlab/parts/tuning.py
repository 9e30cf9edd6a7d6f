"""What AtlasHash's bits are trained for: regions of the map, and true neighbours.

The *agreement* of two codes is the mean product of their soft bits, from -1 to 1.
"""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.stages import stage
from .anchors import nearest_anchors

_PAIRS = 192
_GROUPS, _GROUP_SIZE = 20, 16
# An item that is this much farther, in squared distance, than the nearest counts 1 / e as much.
_FALLOFF = 0.08
# The weight of the ranking by Hamming distance, beside 1 for the asymmetric one.
_HAMMING_WEIGHT = 0.3
# A region's squared radius on the map, whose places are scaled to unit length.
_REGION = 0.2
_REGION_SOFTNESS, _RANK_SOFTNESS = 0.25, 0.04
# A neighbour that this share of the items outranks counts as lost, and pulls no harder. It
# holds for 64 bits; shorter codes cannot tell as many items apart.
_LOST = 0.035
# At a balance of one half, more weight than this gains little mAP, and costs recall.
_REGION_WEIGHT = 0.8


@stage
def true_neighbors(scores: np.ndarray, items: np.ndarray, k: int) -> np.ndarray:
    """Return a row for each item: the item, then its k nearest."""
    pairs = nearest_anchors(scores[items], np.ascontiguousarray(scores.T), k + 1)[0]
    pairs[:, 0] = items
    return pairs


def region_loss(agreement: np.ndarray, places: np.ndarray) -> tuple[float, np.ndarray]:
    """Ask that an item agree more with each item of its region than with those outside it.

    Returns the loss and its gradient in `agreement`, which has shape (n, n).
    """
    inside = np.exp(-np.minimum(_squares(places) / _REGION, 40))
    np.fill_diagonal(inside, 1)
    appeal = np.exp(agreement / _REGION_SOFTNESS)
    rivals = (1 - inside) * appeal
    np.fill_diagonal(inside, 0)
    rivalry = 10 * rivals.mean(axis=1, keepdims=True) + 1e-9
    shares = inside / (inside.sum(axis=1, keepdims=True) + 1e-3)
    pulls = shares * rivalry / (rivalry + appeal)
    pushes = rivals * (pulls.sum(axis=1, keepdims=True) * 10 / (rivalry * len(places)))
    return float((shares * np.log(1 + rivalry / appeal)).sum()), (pushes - pulls) / _REGION_SOFTNESS


def neighbor_loss(
    agreement: np.ndarray, with_neighbor: np.ndarray, lost: float
) -> tuple[float, np.ndarray]:
    """Ask that few items agree with an item more than its true neighbour does.

    Returns the loss and its gradient in `agreement`; that in `with_neighbor` is minus its row sums.
    """
    ahead = 0.5 + 0.5 * np.tanh((agreement - with_neighbor[:, None]) / (2 * _RANK_SOFTNESS))
    np.fill_diagonal(ahead, 0)
    rank = ahead.mean(axis=1, keepdims=True) + lost
    return float(np.log(rank).sum()), ahead * (1 - ahead) / (rank * (len(rank) * _RANK_SOFTNESS))


class RegionsAndNeighbors(NamedTuple):
    """The weighted sum of both losses, on items that each come with one of their neighbours."""

    lists: np.ndarray  # from `true_neighbors`
    places: np.ndarray
    balance: float

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return some items, and then their neighbours."""
        batch = rng.choice(len(self.lists), min(_PAIRS, len(self.lists)), replace=False)
        chosen = rng.integers(1, self.lists.shape[1], len(batch))
        return np.concatenate([self.lists[batch, 0], self.lists[batch, chosen]])

    def __call__(self, rows: np.ndarray, values: Any, bits: np.ndarray, scales: np.ndarray) -> Any:
        (own, other), n_bits = np.split(bits, 2), bits.shape[1]
        agreement = own @ (own.T / n_bits)
        regions, by_region = region_loss(agreement, self.places[rows[: len(own)]])
        lost = _LOST * max(1, 64 / n_bits) ** 0.5
        ranks, by_rank = neighbor_loss(agreement, (own * other).mean(axis=1), lost)
        for_regions, for_ranks = _REGION_WEIGHT * self.balance, 1 - self.balance
        by_pair = for_regions * by_region + for_ranks * by_rank
        by_neighbor = -for_ranks * by_rank.sum(axis=1, keepdims=True)
        by_bits = np.vstack([(by_pair + by_pair.T) @ own + by_neighbor * other, by_neighbor * own])
        return for_regions * regions + for_ranks * ranks, 0, by_bits / n_bits, 0 * scales


class NearestFirst(NamedTuple):
    """Ask that each item of a batch rank the others as their true distances do.

    A batch is made of small groups of close items, whose order is hard to get right. The loss is
    the cross-entropy of a softmax over the scores, both the asymmetric ones and the agreements.
    """

    lists: np.ndarray  # from `true_neighbors`
    points: np.ndarray

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return some members of each of a few lists, none of them twice."""
        lists = self.lists[rng.integers(len(self.lists), size=_GROUPS)]
        return np.unique(rng.permuted(lists, axis=1)[:, :_GROUP_SIZE])

    def __call__(self, rows: np.ndarray, values: Any, bits: np.ndarray, scales: np.ndarray) -> Any:
        squares = _squares(self.points[rows])
        np.fill_diagonal(squares, np.inf)
        wanted = _softmax(squares / (-_FALLOFF * squares.min(axis=1, keepdims=True) - 1e-7))
        total, by_dots, by_scales, unit = 0.0, [], np.zeros_like(scales), 3 / bits.shape[1] ** 0.5
        for i, (queries, weight) in enumerate([(values, 1), (bits, _HAMMING_WEIGHT)]):
            dots = queries @ (bits.T * unit)
            logits = dots * scales[i]
            np.fill_diagonal(logits, -np.inf)
            shares = _softmax(logits)
            total -= weight * float(np.vdot(wanted, np.log(shares)))
            shares -= wanted
            by_scales[i] = weight * np.vdot(shares, dots)
            by_dots.append(shares * (weight * unit * scales[i]))
        by_bits = by_dots[0].T @ values + (by_dots[1] + by_dots[1].T) @ bits
        return total, by_dots[0] @ bits, by_bits, by_scales


def _squares(points: np.ndarray) -> np.ndarray:
    lengths = np.einsum("ij,ij->i", points, points)
    return np.maximum(lengths[:, None] + lengths - points @ (2 * points.T), 0)


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Turn each row into shares, in place. None is so small that arithmetic on it turns slow."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(logits, -30, out=logits), out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits
