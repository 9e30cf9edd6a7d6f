"""Scores for rankings by any real-valued distance, in the form of distance histograms."""

from collections.abc import Callable

import numpy as np

from .._runtime.threads import run_all, spans
from .relevance import Relevance
from .scores import Scores


def score_ranking(
    distances_of: Callable[[slice], np.ndarray], truth: Relevance, k: int, ranking: str
) -> Scores:
    """Score a ranking, given the function from a block of queries to all their distances."""
    groups, recalls = [], []
    for block in spans(truth.n_queries, max(1, 2**24 // truth.n_items)):

        def score(pair: tuple[int, np.ndarray]) -> tuple[np.ndarray, float]:
            query, distances = pair
            ordered = np.sort(distances)
            relevant = _groups(ordered, distances[truth.rows_for(query)])
            if truth.neighbors is None:
                return relevant, 0
            near = distances[truth.neighbors[query]]
            first, end = ordered.searchsorted(near), ordered.searchsorted(near, "right")
            return relevant, np.clip((k - first) / (end - first), 0, 1).mean()

        for relevant, recall in run_all(score, list(enumerate(distances_of(block), block.start))):
            groups.append(relevant)
            recalls.append(recall)
    histograms = np.zeros((2, len(groups), max(group.shape[1] for group in groups)), np.int32)
    for query, group in enumerate(groups):
        histograms[:, query, : group.shape[1]] = group
    mean_recall = None if truth.neighbors is None else float(np.mean(recalls))
    return Scores(histograms[0], histograms[1], k, ranking, truth.rule, mean_recall)


def _groups(ordered: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """Cut a ranking into the ties that hold relevant items, and the runs between them."""
    levels, hits = np.unique(relevant, return_counts=True)
    edges = np.column_stack([ordered.searchsorted(levels), ordered.searchsorted(levels, "right")])
    groups = np.zeros((2, edges.size + 1), np.int32)
    groups[0] = np.diff(edges.ravel(), prepend=0, append=len(ordered))
    groups[1, 1::2] = hits
    return groups
