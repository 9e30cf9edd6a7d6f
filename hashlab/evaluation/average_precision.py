"""Expected average precision when tied items come in random order.

After McSherry and Najork (ECIR 2008) and He et al. (CVPR 2018). Each function takes two histograms
of shape (n_queries, n_distances): all items, and the relevant ones.
"""

import numpy as np
from scipy.special import digamma, gammaln


def places_within(counts: np.ndarray, k: int) -> np.ndarray:
    """Return how many items of each distance stand among the first k."""
    return np.clip(k - _before(counts), 0, counts)


def expected_hits(counts: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
    """Return each query's expected number of relevant items among the first k."""
    return (places_within(counts, k) * relevant / np.maximum(counts, 1)).sum(axis=1)


def precision_sums(counts: np.ndarray, relevant: np.ndarray, k: int | None = None) -> np.ndarray:
    """Return each query's expected sum of precisions at its relevant ranks, up to rank k."""
    places = counts if k is None else places_within(counts, k)
    return _group_sums(counts, relevant, _before(counts), _before(relevant), places).sum(axis=1)


def average_precision_of_hits(counts: np.ndarray, relevant: np.ndarray, k: int) -> np.ndarray:
    """Return the expected AP of the first k, divided by the hits found there (0 with none).

    The divisor is random too. It depends only on the group of ties that rank k cuts, whose hits
    are hypergeometric, so the expectation is a sum over that number.
    """
    result = np.empty(len(counts))
    step = max(1, 2**20 // k)
    for start in range(0, len(counts), step):
        n, p = counts[start : start + step], relevant[start : start + step]
        cut = (np.cumsum(n, axis=1) >= k).argmax(axis=1)[:, None]
        size, good, ranks, hits = (
            np.take_along_axis(values, cut, axis=1) for values in (n, p, _before(n), _before(p))
        )
        whole = np.arange(n.shape[1]) < cut
        earlier = precision_sums(n * whole, p * whole)[:, None]
        drawn = k - ranks
        fewest, most = np.maximum(0, drawn - size + good), np.minimum(drawn, good)
        found = fewest + np.arange((most - fewest).max() + 1)
        possible = found <= most
        found = np.minimum(found, most)
        log_ways = -(
            gammaln(found + 1)
            + gammaln(good - found + 1)
            + gammaln(drawn - found + 1)
            + gammaln(size - good - drawn + found + 1)
        )
        chance = np.exp(log_ways - log_ways.max(axis=1, keepdims=True)) * possible
        scores = (earlier + _group_sums(drawn, found, ranks, hits, drawn)) / np.maximum(
            hits + found, 1
        )
        result[start : start + step] = (chance * scores).sum(axis=1) / chance.sum(axis=1)
    return result


def _before(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts, axis=1) - counts


def _group_sums(
    size: np.ndarray, good: np.ndarray, ranks: np.ndarray, hits: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """Sum the expected precisions over the first `places` of a group that follows `ranks` items."""
    slope = (good - 1) / np.maximum(size - 1, 1) * (size > 1)
    harmonic = digamma(ranks + places + 1.0) - digamma(ranks + 1.0)
    return good / np.maximum(size, 1) * (slope * places + (hits + 1 - slope * (ranks + 1)) * harmonic)
