"""Two-dimensional maps by openTSNE."""

from typing import NamedTuple

import numpy as np

from .._runtime.store import Store
from .._runtime.threads import checkpoint, serial_blas
from .anchors import blend, nearest_anchors
from .features import standardize, training_rows
from .pca import pad_columns, principal_axes
from .products import product

# With and without exaggeration: few, as a map should follow a slider.
_STEPS = (50, 150)


class Map(NamedTuple):
    """A t-SNE map of some vectors, on which others can be placed.

    Attributes
    ----------
    points : array of shape (n, 2)
    """

    points: np.ndarray
    mean: np.ndarray
    scale: float
    axes: np.ndarray
    anchors: np.ndarray

    def place(self, vectors: np.ndarray) -> np.ndarray:
        """Put vectors of shape (m, d) beside their nearest mapped ones; returns shape (m, 2)."""
        scores = product(standardize(vectors, self.mean, self.scale), self.axes)
        near, squares = nearest_anchors(scores, self.anchors, min(4, len(self.points)))
        # A neighbour that the map has put elsewhere must not drag the item into empty space.
        apart = ((self.points[near] - self.points[near[:, :1]]) ** 2).sum(axis=2)
        weights = np.exp(-apart / (0.02 * self.points.var() + 1e-9)) / (squares + 1e-7)
        return blend(near, (weights / weights.sum(axis=1, keepdims=True)).astype("f4"), self.points)


def project_2d(
    vectors: np.ndarray, *, start: np.ndarray | None = None, seed: int = 0, cache: bool = False
) -> Map:
    """Map vectors to the plane with t-SNE.

    Parameters
    ----------
    vectors : array of shape (n, d)
        The vectors to map, a few thousand at most.
    start : array of shape (n, 2), optional
        The points of another map of the same items. Starting from them keeps the two maps alike.
    seed : int, default 0
        Seeds t-SNE.
    cache : bool, default False
        Keep the map on disk, and reuse it for the same vectors, start and seed.

    Returns
    -------
    map : Map
        ``map.points``, of shape (n, 2), has the vectors' places. ``map.place(others)`` puts further
        vectors of shape (m, d) on the same map, and returns shape (m, 2).
    """
    vectors = np.asarray(vectors)
    sample, _, mean, scale = training_rows(vectors, np.arange(len(vectors)), True)
    with serial_blas:
        axes = principal_axes(sample, 50)[0]
    scores = product(standardize(vectors, mean, scale), axes)
    store = Store()
    path = store.path_of("map", vectors, start, seed) if cache else None
    if (points := store.get(path)) is None:
        points = _tsne(scores, pad_columns(scores[:, :2], 2) if start is None else start, seed)
        store.put(path, points)
    return Map(points, mean, scale, axes, np.ascontiguousarray(scores.T))


def _tsne(scores: np.ndarray, start: np.ndarray, seed: int) -> np.ndarray:
    from openTSNE import TSNE, affinity, nearest_neighbors

    rng, n = np.random.default_rng(seed), len(scores)
    # Equal codes are common; the jitter gives each its own neighbours and its own place.
    scores = scores + 3e-3 * rng.standard_normal(scores.shape, np.float32)
    start = 1e-4 * (start / (start.std() or 1) + 0.05 * rng.standard_normal(start.shape))
    near, squares = nearest_anchors(scores, np.ascontiguousarray(scores.T), min(61, n))
    known = nearest_neighbors.PrecomputedNeighbors(
        near[:, 1:], np.sqrt(squares[:, 1:], dtype=float)
    )
    affinities = affinity.PerplexityBasedNN(knn_index=known, perplexity=known.k / 3)
    tsne = TSNE(
        negative_gradient_method="bh", theta=0.8,
        early_exaggeration_iter=_STEPS[0], n_iter=_STEPS[1],
        callbacks=lambda *_: checkpoint(), callbacks_every_iters=5, random_state=seed,
    )  # fmt: skip
    return np.array(tsne.fit(affinities=affinities, initialization=start), np.float32)
