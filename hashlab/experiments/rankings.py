"""The ways in which a fitted model can rank a database."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._runtime.checks import check_choice
from ..codes.encoding import encode, project
from ..metrics.evaluation import score_hamming, score_spherical, score_vectors
from ..metrics.protocol import METRIC_NAMES
from ..metrics.scores import Scores


class Ranking(NamedTuple):
    """What a model makes of the queries and of the items, and how their distances are scored.

    `score` takes those two, the `Relevance`, k and the lookup radius.
    """

    title: str
    of_queries: Callable[[Any, np.ndarray], np.ndarray]
    of_items: Callable[[Any, np.ndarray], np.ndarray]
    score: Callable[..., Scores]


RANKINGS = {
    "hamming": Ranking("Hamming", encode, encode, score_hamming),
    "spherical": Ranking("spherical Hamming", encode, encode, score_spherical),
    # Exact search: on a model's real values or, without a model, on the features.
    **{
        metric: Ranking(title, project, project, partial(score_vectors, metric=metric))
        for metric, title in METRIC_NAMES.items()
    },
}


def ranking_of(distance: str) -> Ranking:
    """Return a ranking by its name."""
    check_choice("distance", distance, RANKINGS)
    return RANKINGS[distance]
