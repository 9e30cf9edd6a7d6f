"""AtlasHash: codes that keep both the classes and the neighbours."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._runtime.checks import check_integer, check_number
from ..parts.features import FEW_FEATURES, unit_length
from ..parts.landmarks import Landmarks
from ..parts.layout import interpolate, map_landmarks
from ..parts.pca import principal_axes
from ..parts.products import product
from ..parts.rotation import itq_weights
from ..parts.tuning import true_neighbors, tune
from .base import Hasher, Seed, checked, draw_seed, estimator

_MAP_DIMS = 16
_GRAPH_DIMS = 64
_TUNING_ITEMS = 16_000


@estimator
class AtlasHash(Hasher):
    """An unsupervised hasher that keeps both the classes and the nearest neighbours.

    An item gets two descriptions: its principal coordinates ``p(x)``, and its place ``y(x)`` on a
    map of the whole manifold, interpolated from its nearest landmarks. Each bit is a hyperplane
    through both, and codes are compared by plain Hamming distance::

        h(x) = sign([y(x), p(x), constant] W),    y(x) = sum_j w_j(x) y_j

    W lowers ``0.8 * balance * region_loss + (1 - balance) * neighbor_loss``. The first loss keeps
    regions of the map apart, and the second keeps true neighbours first.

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

    References
    ----------
    The method is hashlab's own; see docs/atlashash.md. Its map follows van der Maaten and Hinton,
    "Visualizing Data using t-SNE", JMLR 2008.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.AtlasHash(32, random_state=0))).map > 0.8
    True
    """

    n_bits: int = 64
    balance: float = checked(0.5, check_number, 0, 1)
    exaggeration: float = checked(2.8, check_number, 1)
    whiten: float = checked(0.3, check_number, 0, 1)
    n_iter: int = checked(1000, check_integer, 0)
    max_samples: int | None = 60_000
    random_state: Seed = None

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
        return self._apply(X, lambda x: self._place(product(x, self.axes_)), np.float32, _MAP_DIMS)

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        # 1. Principal coordinates.
        self.axes_, variances = principal_axes(X, max(128, 2 * self.n_bits))
        self.axes_ /= max(float(np.sqrt(variances.sum())), 1e-6)
        scores = product(X, self.axes_)

        # 2. The map. Fewer rows mean smaller classes, which a wide neighbourhood would bridge.
        self.map_: Any = None
        places = self._place(scores)
        if self.balance:
            n_links = min(len(X) - 1, int(np.clip(np.log2(len(X)) - 1, 4, 15)))
            self.n_neighbors_ = (n_links + 2) // 2
            relative = variances[:_GRAPH_DIMS] / max(variances[0], 1e-30) + 1e-4
            self.stretch_ = (relative ** (-self.whiten / 2)).astype(np.float32)
            self.landmarks_, self.map_, places = map_landmarks(
                self._directions(scores), _MAP_DIMS, n_links, self.n_neighbors_,
                self.exaggeration, draw_seed(rng),
            )  # fmt: skip

        # 3. ITQ's hyperplanes through both descriptions.
        features, items = _join(places, scores), rng.permutation(len(X))[:_TUNING_ITEMS]
        emphasis = np.r_[[min(1, 2 * self.balance)] * _MAP_DIMS, [1] * scores.shape[1], 0]
        emphasis = emphasis.astype(np.float32)
        start = emphasis[:, None] * itq_weights(
            features[items] * emphasis, self.n_bits, 20, draw_seed(rng)
        )

        # 4. Tune them for regions and true neighbours.
        pairs = true_neighbors(scores, items)
        self.weights_ = tune(start, features, places, pairs, self.balance, self.n_iter, rng)

    def _directions(self, scores: np.ndarray) -> np.ndarray:
        """Return the coordinates in which landmarks are near or far."""
        points = scores[:, : len(self.stretch_)] * self.stretch_
        return unit_length(points) if len(self.stretch_) >= FEW_FEATURES else points

    def _place(self, scores: np.ndarray) -> np.ndarray:
        if self.map_ is None:
            return np.zeros((len(scores), _MAP_DIMS), np.float32)
        near = Landmarks(*self.landmarks_).nearest(self._directions(scores), self.n_neighbors_)
        return interpolate(*near, self.map_)

    def _project(self, X: np.ndarray) -> np.ndarray:
        scores = product(X, self.axes_)
        return product(_join(self._place(scores), scores), self.weights_)


def _join(places: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.hstack([places, scores, np.full((len(places), 1), 0.3, np.float32)])
