"""The one way from a method and a split to a score."""

from typing import Any, NamedTuple

import numpy as np

# Elsewhere these load on first use, which spares a search half a second. A fit's time must not
# include that, and the dashboard's threads must not race for them.
import sklearn.cluster
import sklearn.pipeline  # noqa: F401

from .._runtime.stages import timed
from ..metrics.rankings import ranking_of
from ..metrics.scores import Scores
from .references import Reference
from .splits import Split


class Run(NamedTuple):
    """A fitted model, what it made of the queries and the items, their scores, and the times."""

    model: Any
    queries: np.ndarray
    items: np.ndarray
    scores: Scores
    fit_seconds: float | None = None
    encode_seconds: float | None = None


def run(model: Any, split: Split, distance: str = "hamming", *, recall: bool = True) -> Run:
    """Fit a model to a split's training set, and score its ranking of the database.

    The model None stands for exact search on the features. `distance` names one of `RANKINGS`; a
    `Reference` has its own. ``recall=False`` spares the search for true neighbours.
    """
    sides = split.queries.features, split.database.features
    if model is None:
        return Run(None, *sides, split.score_exact(recall=recall))
    ranking = ranking_of(distance)
    model, fit_seconds = timed(split.fit, model)
    if isinstance(bare := model[-1] if split.preparation else model, Reference):
        ranking = bare.ranking(split.preparation)
    items, encode_seconds = timed(ranking.of_items, model, sides[1])
    queries = ranking.of_queries(model, sides[0])
    scores = split.evaluate(queries, items, distance=ranking, recall=recall)
    return Run(model, queries, items, scores, fit_seconds, encode_seconds)
