"""Expected average precision when tied items come in random order.

After McSherry and Najork (ECIR 2008) and He et al. (CVPR 2018). Each function takes two histograms
of shape (n_queries, n_distances): all items, and the relevant ones.
"""

from collections.abc import Callable
from functools import wraps

import numpy as np
from scipy.special import digamma, gammaln

from .._runtime.threads import run_all, spans

PerQuery = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


def _in_blocks(function: PerQuery) -> PerQuery:
    """Bound the temporary arrays, which are many times the histograms' size."""

    @wraps(function)
    def blocked(counts: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
        blocks = spans(len(counts), min(256, 2**18 // counts.shape[1] + 1))
        return np.hstack(run_all(lambda rows: function(counts[rows], relevant[rows], k), blocks))

    return blocked


def _places_within(counts: np.ndarray, k: int) -> np.ndarray:
    """Return how many items of each distance stand among the first k."""
    return np.clip(k - _before(counts), 0, counts)


@_in_blocks
def expected_hits(counts: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
    """Return each query's expected number of relevant items among the first k."""
    return (_places_within(counts, k) * relevant / np.maximum(counts, 1)).sum(axis=1)


@_in_blocks
def precision_sums(counts: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
    """Return each query's expected sum of precisions at its relevant ranks, up to rank k."""
    places = _places_within(counts, k)
    return _group_sums(counts, relevant, _before(counts), _before(relevant), places).sum(axis=1)


@_in_blocks
def average_precision_of_hits(counts: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
    """Return the expected AP of the first k, divided by the hits found there (0 with none).

    The divisor is random too. It depends only on the group of ties that rank k cuts, whose hits
    are hypergeometric, so the expectation is a sum over that number.
    """
    cut = (np.cumsum(counts, axis=1) >= k).argmax(axis=1)[:, None]
    size, good, ranks, hits = (
        np.take_along_axis(values, cut, axis=1)
        for values in (counts, relevant, _before(counts), _before(relevant))
    )
    earlier = _group_sums(counts, relevant, _before(counts), _before(relevant), counts)
    earlier = (earlier * (np.arange(counts.shape[1]) < cut)).sum(axis=1, keepdims=True)
    drawn = k - ranks
    fewest, most = np.maximum(0, drawn - size + good), np.minimum(drawn, good)
    found = fewest + np.arange((most - fewest).max() + 1)
    possible, found = found <= most, np.minimum(found, most)
    cells = (found, good - found, drawn - found, size - good - drawn + found)
    log_ways = -np.sum([gammaln(cell + 1) for cell in cells], axis=0)
    chance = np.exp(log_ways - log_ways.max(axis=1, keepdims=True)) * possible
    scores = (earlier + _group_sums(drawn, found, ranks, hits, drawn)) / np.maximum(hits + found, 1)
    return (chance * scores).sum(axis=1) / chance.sum(axis=1)


def _before(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts, axis=1) - counts


def _group_sums(
    size: np.ndarray, good: np.ndarray, ranks: np.ndarray, hits: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """Sum the expected precisions over the first `places` of a group that follows `ranks` items."""
    slope = (good - 1) / np.maximum(size - 1, 1) * (size > 1)
    harmonic = digamma(ranks + places + 1.0) - digamma(ranks + 1.0)
    return (
        good / np.maximum(size, 1) * (slope * places + (hits + 1 - slope * (ranks + 1)) * harmonic)
    )
