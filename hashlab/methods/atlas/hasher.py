"""AtlasHash: codes that keep both the classes and the neighbours."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..._runtime.checks import check_integer, check_number
from ..._runtime.stages import stage
from ..anchors import blend, nearest_anchors, weight_matrix
from ..base import Hasher, Seed, draw_seed
from ..features import FEW_FEATURES, unit_length
from ..itq import itq_weights
from ..linear import pad_columns
from ..pca import principal_axes
from ..products import WIDTH, product
from .landmarks import Landmarks, group_landmarks
from .layout import lay_out
from .tuning import tune

_GRAPH_DIMS = 64
_LAYOUT_STEPS = 250
_TUNING_ITEMS = 16_000


class AtlasHash(Hasher):
    """An unsupervised hasher that keeps both the classes and the nearest neighbours.

    An item gets two descriptions: its place on a map of the whole manifold, interpolated from its
    nearest landmarks, and its principal coordinates. Each bit is a hyperplane through both. The
    hyperplanes are tuned so that regions of the map stay apart while true neighbours stay first.
    Codes are compared by plain Hamming distance.

    Parameters
    ----------
    n_bits : int, default 64
    balance : float, default 0.5
        From 0 (only true neighbours count) to 1 (only the regions, which tend to be the classes).
        At 0 no map is drawn, and encoding is as quick as ITQ's.
    exaggeration : float, default 2.8
        How much harder than in t-SNE the map pulls neighbours together.
    whiten : float, default 0.3
        From 0 to 1: how far the principal directions are evened out before landmarks are linked.
    n_iter : int, default 1000
        Tuning steps. With 0, the hyperplanes are ITQ's.
    max_samples : int or None, default 60000
        The fit draws at most this many rows, and they become the landmarks. So neither fitting nor
        encoding an item gets dearer as the database grows.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    axes_ : array of shape (n_features, n_components)
    map_ : array of shape (n_landmarks, 16) or None
    weights_ : array of shape (16 + n_components + 1, n_bits)
        The hyperplanes, over the map, the principal coordinates and a constant.
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        balance: float = 0.5,
        exaggeration: float = 2.8,
        whiten: float = 0.3,
        n_iter: int = 1000,
        max_samples: int | None = 60_000,
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.balance = balance
        self.exaggeration = exaggeration
        self.whiten = whiten
        self.n_iter = n_iter
        self.max_samples = max_samples
        self.random_state = random_state

    def locate(self, X: ArrayLike) -> np.ndarray:
        """Return each row's place on the map.

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        places : float32 array of shape (n, 16)
        """
        check_is_fitted(self)
        if self.map_ is None:
            raise ValueError("With balance=0 there is no map.")
        return self._apply(X, lambda x: self._locate(product(x, self.axes_)), np.float32, WIDTH)

    def _check_params(self) -> None:
        check_number("balance", self.balance, 0, 1)
        check_number("exaggeration", self.exaggeration, 1)
        check_number("whiten", self.whiten, 0, 1)
        check_integer("n_iter", self.n_iter, 0)

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        self.axes_, variances = principal_axes(X, max(128, 2 * self.n_bits))
        self.axes_ /= max(float(np.sqrt(variances.sum())), 1e-6)
        scores = product(X, self.axes_)
        self.map_: Any = None
        places = self._fit_map(scores, variances, rng) if self.balance else self._locate(scores)
        features = _join(places, scores)

        items = rng.permutation(len(X))[:_TUNING_ITEMS]
        emphasis = np.where(np.arange(features.shape[1]) < WIDTH, min(1, 2 * self.balance), 1)
        emphasis = np.append(emphasis[:-1], 0).astype(np.float32)
        start = itq_weights(features[items] * emphasis, self.n_bits, 20, draw_seed(rng))
        self.weights_ = tune(
            start * emphasis[:, None], features, places, _true_neighbors(scores, items),
            self.balance, self.n_iter, rng,
        )  # fmt: skip

    def _fit_map(
        self, scores: np.ndarray, variances: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw the map, and return the training rows' places on it."""
        # Fewer rows mean smaller classes, which a wide neighbourhood would bridge.
        n_links = min(len(scores) - 1, int(np.clip(np.log2(len(scores)) - 1, 4, 15)))
        self.n_neighbors_ = (n_links + 2) // 2
        relative = variances[:_GRAPH_DIMS] / max(variances[0], 1e-30) + 1e-4
        self.stretch_ = (relative ** (-self.whiten / 2)).astype(np.float32)
        self.landmarks_, self.map_, places = _draw_map(
            self._directions(scores), n_links, self.n_neighbors_, self.exaggeration, draw_seed(rng)
        )
        return places

    def _directions(self, scores: np.ndarray) -> np.ndarray:
        """Return the coordinates in which landmarks are near or far."""
        points = scores[:, : len(self.stretch_)] * self.stretch_
        return unit_length(points) if len(self.stretch_) >= FEW_FEATURES else points

    def _locate(self, scores: np.ndarray) -> np.ndarray:
        if self.map_ is None:
            return np.zeros((len(scores), WIDTH), np.float32)
        landmarks = Landmarks(*self.landmarks_)
        rows, distances = landmarks.nearest(self._directions(scores), self.n_neighbors_)
        return blend(rows, _shares(distances, 1), self.map_)

    def _project(self, X: np.ndarray) -> np.ndarray:
        scores = product(X, self.axes_)
        return product(_join(self._locate(scores), scores), self.weights_)


@stage
def _draw_map(
    points: np.ndarray, n_links: int, n_neighbors: int, exaggeration: float, seed: int
) -> tuple[tuple[np.ndarray, ...], np.ndarray, np.ndarray]:
    """Return the landmarks, their map, and where the landmarks land when they are located on it."""
    landmarks = group_landmarks(points, seed)
    rows, distances = landmarks.nearest(points, n_links + 1)
    graph = weight_matrix(rows[:, 1:], _shares(distances[:, 1:], 2), len(points))
    start = 0.1 * pad_columns(points[:, :WIDTH], WIDTH)
    layout = lay_out((graph + graph.T).tocsr(), start, exaggeration, _LAYOUT_STEPS, seed)
    layout /= max(np.sqrt((layout**2).sum(axis=1).mean()), 1e-6)
    near = np.ascontiguousarray(rows[:, :n_neighbors])
    return tuple(landmarks), layout, blend(near, _shares(distances[:, :n_neighbors], 1), layout)


@stage
def _true_neighbors(scores: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Return a row for each item: the item, then its ten nearest."""
    k = min(10, max(1, len(scores) // 20))
    pairs = nearest_anchors(scores[items], np.ascontiguousarray(scores.T), k + 1)[0]
    pairs[:, 0] = items
    return pairs


def _shares(distances: np.ndarray, sharpness: float) -> np.ndarray:
    """Turn sorted distances into weights that sum to 1, on each row's own scale."""
    gaps = distances - distances[:, :1]
    weights = np.exp(-sharpness * gaps / (gaps.mean(axis=1, keepdims=True) + np.float32(1e-9)))
    return weights / weights.sum(axis=1, keepdims=True)


def _join(places: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.hstack([places, scores, np.full((len(places), 1), 0.3, np.float32)])
