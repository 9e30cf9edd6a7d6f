"""Two-dimensional maps by openTSNE."""

from typing import NamedTuple

import numpy as np

from .._runtime.threads import checkpoint
from ..methods.anchors import blend, nearest_anchors
from ..methods.features import standardize, training_rows
from ..methods.linear import pad_columns
from ..methods.pca import principal_axes
from ..methods.products import product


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


def project_2d(vectors: np.ndarray, *, start: np.ndarray | None = None, seed: int = 0) -> Map:
    """Map vectors to the plane with t-SNE.

    Parameters
    ----------
    vectors : array of shape (n, d)
        A few thousand rows at most.
    start : array of shape (n, 2), optional
        Another map of the same items. Starting from it keeps the two alike.
    seed : int, default 0

    Returns
    -------
    map : Map
        Its ``points`` have shape (n, 2).
    """
    from openTSNE import TSNE

    vectors = np.asarray(vectors)
    sample, _, mean, scale = training_rows(vectors, np.arange(len(vectors)), True)
    axes = principal_axes(sample, 50)[0]
    scores = product(standardize(vectors, mean, scale), axes)
    # Equal codes are common, and Barnes-Hut cannot split equal points.
    rng = np.random.default_rng(seed)
    jittered = scores + 1e-3 * rng.standard_normal(scores.shape)
    first = pad_columns(scores[:, :2], 2) if start is None else start
    first = 1e-4 * (first / (first.std() or 1) + 0.05 * rng.standard_normal(first.shape))
    tsne = TSNE(
        perplexity=min(30, (len(vectors) - 1) / 3), initialization=first, neighbors="exact",
        negative_gradient_method="bh", theta=0.8, early_exaggeration_iter=50, n_iter=150,
        callbacks=lambda *_: checkpoint(), callbacks_every_iters=10, random_state=seed,
    )  # fmt: skip
    points = np.array(tsne.fit(jittered), np.float32)
    return Map(points, mean, scale, axes, np.ascontiguousarray(scores.T))
