"""AtlasHash: codes that keep both the classes and the neighbours."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._runtime.checks import check_integer, check_number
from ..parts.features import FEW_FEATURES, unit_length
from ..parts.landmarks import Landmarks
from ..parts.layout import interpolate, map_landmarks
from ..parts.network import train_network
from ..parts.pca import principal_axes
from ..parts.products import product
from ..parts.rotation import itq_weights
from ..parts.tuning import NearestFirst, RegionsAndNeighbors, true_neighbors
from .base import Hasher, Seed, checked, draw_seed, estimator

_MAP_DIMS = 16
_GRAPH_DIMS = 64
_PROBED_CELLS = 5
_TUNING_ITEMS = 16_000


@estimator
class AtlasHash(Hasher):
    """An unsupervised hasher that keeps both the classes and the nearest neighbours.

    The fit lays out a sample of the training rows, the landmarks, on a 16-dimensional t-SNE map,
    where clusters become tight regions. An item x then has two descriptions: its principal
    coordinates ``p(x)``, and its place ``y(x)`` on the map, a weighted mean of the places ``y_j``
    of its nearest landmarks. The bits come from a linear layer W over both descriptions, plus a
    small hidden layer with the weights A and C::

        h(x) = sign(z W + relu(z A) C),    z = [y(x), p(x), constant],    y(x) = sum_j w_j(x) y_j

    Training lowers ``0.8 * balance * region_loss + (1 - balance) * neighbor_loss``. The first loss
    gives the items of one region similar codes, and the second ranks true neighbours first.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    balance : float, default 0.5
        From 0 (only true neighbours count) to 1 (only the regions count, which tend to be the
        classes). At 0 no map is drawn, and the codes are trained to put the very nearest items in
        order under the asymmetric distance of `HammingIndex.search`. That setting has the name
        "AtlasHash-neighbors".
    exaggeration : float, default 3.3
        How much harder than in t-SNE the map pulls neighbours together.
    whiten : float, default 0.3
        How far the variances of the principal coordinates are evened out before each landmark's
        neighbours are found, from 0 (not at all) to 1 (fully).
    n_hidden : int, optional
        The number of hidden units. By default there is one for every 16 training rows, up to 256,
        or up to 2,048 with ``balance=0``. For long codes the limit is ``131072 / n_bits`` if that
        is lower.
    n_iter : int, optional
        The number of training steps. By default there is one for every 16 training rows: at least
        300, and at most 1,000, or 2,000 with ``balance=0``. Codes of over 128 bits get fewer. With
        0, the bits are those of ITQ on both descriptions.
    max_samples : int or None, default 60000
        The fit draws at most this many rows, and they become the landmarks. Beyond it, more data
        makes neither the fit nor an item's encoding slower. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    axes_ : array of shape (n_features, n_components)
        The principal directions.
    map_ : array of shape (n_landmarks, 16) or None
        The landmarks' places on the map; None with ``balance=0``.
    weights_ : array of shape (16 + n_components + 1, n_bits)
        W, with rows for the map, the principal coordinates and the constant.
    hidden_ : array of shape (16 + n_components + 1, n_hidden)
        A, the weights into the hidden layer.
    outputs_ : array of shape (n_hidden, n_bits)
        C, the weights from the hidden layer to the bits.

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
    exaggeration: float = checked(3.3, check_number, 1)
    whiten: float = checked(0.3, check_number, 0, 1)
    n_hidden: int | None = checked(None, check_integer, 0, 2**14, unless=[None])
    n_iter: int | None = checked(None, check_integer, 0, unless=[None])
    max_samples: int | None = 60_000
    random_state: Seed = None

    def locate(self, X: ArrayLike) -> np.ndarray:
        """Return each row's place on the map. With ``balance=0`` there is no map, and it raises.

        Parameters
        ----------
        X : array of shape (n, n_features)
            Features, with the columns of the training data.

        Returns
        -------
        places : float32 array of shape (n, 16)
            The weighted mean of the places of each row's nearest landmarks.
        """
        check_is_fitted(self)
        if self.map_ is None:
            raise ValueError("With balance=0 there is no map.")
        return self._apply(X, lambda x: self._place(product(x, self.axes_)), np.float32, _MAP_DIMS)

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        # 1. Principal coordinates.
        n_axes = max(128 if self.balance else 192, min(2 * self.n_bits, 256), self.n_bits)
        self.axes_, variances = principal_axes(X, n_axes)
        self.axes_ /= max(float(np.sqrt(variances.sum())), 1e-6)
        scores = product(X, self.axes_)

        # 2. The map. Fewer rows mean smaller classes, which a wide neighbourhood would bridge.
        self.map_: Any = None
        places = self._place(scores)
        if self.balance:
            n_links = min(len(X) - 1, int(np.clip(2 * np.log2(len(X)) - 10, 4, 14)))
            self.n_neighbors_, self.n_cells_ = 2 * n_links // 3 + 1, _PROBED_CELLS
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

        # 4. Tune them, with a hidden layer beside them.
        objective: Any
        if self.balance:
            lists = true_neighbors(scores, items, min(10, max(1, len(X) // 20)))
            objective = RegionsAndNeighbors(lists, unit_length(places.copy()), self.balance)
        else:
            objective = NearestFirst(true_neighbors(scores, items, min(47, len(X) - 1)), scores)
        n_hidden, n_iter = self._effort(len(X))
        self.weights_, self.hidden_, self.outputs_ = train_network(
            start, features, n_hidden, objective, n_iter, rng
        )

    def _effort(self, n_rows: int) -> tuple[int, int]:
        """Settle the hidden units and the steps.

        Few rows would be learnt by heart, and long codes gain little from either.
        """
        most_hidden, most_steps = (256, 1000) if self.balance else (2048, 2000)
        n_hidden = min(n_rows // 16, most_hidden, 2**17 // self.n_bits)
        n_iter = int(np.clip(n_rows // 16, 300, most_steps) * min(1, 128 / self.n_bits))
        return (
            n_hidden if self.n_hidden is None else self.n_hidden,
            n_iter if self.n_iter is None else self.n_iter,
        )

    def _directions(self, scores: np.ndarray) -> np.ndarray:
        """Return the coordinates in which landmarks are near or far."""
        points = scores[:, : len(self.stretch_)] * self.stretch_
        return unit_length(points) if len(self.stretch_) >= FEW_FEATURES else points

    def _place(self, scores: np.ndarray) -> np.ndarray:
        if self.map_ is None:
            return np.zeros((len(scores), _MAP_DIMS), np.float32)
        landmarks, points = Landmarks(*self.landmarks_), self._directions(scores)
        return interpolate(*landmarks.nearest(points, self.n_neighbors_, self.n_cells_), self.map_)

    def _project(self, X: np.ndarray) -> np.ndarray:
        scores = product(X, self.axes_)
        features = _join(self._place(scores), scores)
        values, hidden = product(features, self.weights_), product(features, self.hidden_)
        values += product(np.maximum(hidden, 0, out=hidden), self.outputs_)
        return values


def _join(places: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.hstack([places, scores, np.full((len(places), 1), 0.3, np.float32)])
