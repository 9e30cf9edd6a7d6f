"""The manifold learners by name, behind one call."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from ..linear import check_enough_features, pad_columns
from . import gaussian, spectral
from .affinities import principal_scores
from .tsne import tsne

# The weight of the base-to-training-set term in IMH-LE.
_LAMBDA = 2


class Problem(NamedTuple):
    """The base points (m, d), the settings, and the training rows' nearest base points."""

    points: np.ndarray
    n_dims: int
    perplexity: float
    n_iter: int
    seed: int
    indices: np.ndarray
    squares: np.ndarray
    sigma: float


def _iterative(learner: Callable[..., np.ndarray]) -> Callable[[Problem], np.ndarray]:
    return lambda p: learner(p.points, p.n_dims, p.perplexity, p.n_iter, p.seed)


def _laplacian_with_training_set(p: Problem) -> np.ndarray:
    term = spectral.training_smoothness(p.indices, p.squares, p.sigma, len(p.points))
    return spectral.laplacian_eigenmaps(p.points, p.n_dims, _LAMBDA * term)


def _pca(p: Problem) -> np.ndarray:
    check_enough_features(p.n_dims, p.points.shape[1])
    return principal_scores(p.points, p.n_dims)


LEARNERS: dict[str, Callable[[Problem], np.ndarray]] = {
    "tsne": _iterative(tsne),
    "sne": _iterative(gaussian.sne),
    "elastic": _iterative(gaussian.elastic),
    "le": _laplacian_with_training_set,
    "le-b": lambda p: spectral.laplacian_eigenmaps(p.points, p.n_dims),
    "lle": lambda p: spectral.locally_linear(p.points, p.n_dims),
    "diffusion": lambda p: spectral.diffusion_map(p.points, p.n_dims),
    "pca": _pca,
}
SPECTRAL = ("le", "le-b", "lle", "diffusion", "pca")


def embed(learner: Any, problem: Problem) -> np.ndarray:
    """Embed the base with a named learner or a transformer; the columns have zero means."""
    if isinstance(learner, str):
        table = pad_columns(LEARNERS[learner](problem), problem.n_dims)
    else:
        learner = clone(learner, safe=False)
        params = learner.get_params() if hasattr(learner, "get_params") else {}
        if "n_components" in params:
            learner.set_params(n_components=problem.n_dims)
        if params.get("random_state", 0) is None:
            learner.set_params(random_state=problem.seed)
        table = np.asarray(learner.fit_transform(problem.points.copy()))
        if not np.isfinite(table).all():
            raise ValueError(f"The embedding {learner!r} returned NaN or infinity.")
    return table - table.mean(axis=0)
