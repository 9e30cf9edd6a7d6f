"""ITQ and LSH with two bits, fitted to the items' first two principal components."""

from typing import NamedTuple

import numpy as np

from ...methods.itq import ITQ
from ...methods.lsh import LSH
from ...parts.pca import pad_columns, principal_axes
from .item_maps import mapped_features
from .workspace import Workspace

ROUNDS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 35, 50)


class Cuts(NamedTuple):
    """Two lines through the origin. The columns of `normals`, of shape (2, 2), stand on them.

    `loss` is the share of the variance that is lost if each point moves to its code's corner.
    """

    normals: np.ndarray
    corners: np.ndarray | None = None
    loss: float = np.nan

    @property
    def degrees(self) -> float:
        """The smaller angle between the lines."""
        turn = np.diff(np.degrees(np.arctan2(*self.normals)))[0] % 180
        return float(min(turn, 180 - turn))


def plane_of(workspace: Workspace) -> np.ndarray:
    """Return a few hundred items on their two main directions, centred, of shape (n, 2)."""
    X = workspace.prepared(mapped_features(workspace))
    X = (X - X.mean(axis=0))[:: len(X) // 500 + 1]
    X = (X / (abs(X).max() or 1)).astype(np.float32)
    points = pad_columns(X @ principal_axes(X, 2)[0], 2)
    return points - points.mean(axis=0)


def random_cuts(points: np.ndarray, seed: int) -> Cuts:
    """Return the cuts of LSH."""
    return Cuts(LSH(2, random_state=seed).fit(points).weights_)


def settling_cuts(points: np.ndarray, seed: int) -> dict[int, Cuts]:
    """Return the cuts of ITQ after each of `ROUNDS`.

    Of five random starts it takes the one that gains most, as another may leave nothing to watch.
    """

    def gain(start: int) -> float:
        return _itq(points, 0, start).loss - _itq(points, ROUNDS[-1], start).loss

    start = max(range(5 * seed, 5 * seed + 5), key=gain)
    return {n_iter: _itq(points, n_iter, start) for n_iter in ROUNDS}


def _itq(points: np.ndarray, n_iter: int, seed: int) -> Cuts:
    normals = ITQ(2, n_iter=n_iter, random_state=seed).fit(points).weights_
    normals = normals / (np.linalg.norm(normals, 2) or 1)
    size, power = abs(points @ normals).mean(), (points**2).mean() or 1
    corners = size * np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ normals.T
    return Cuts(normals, corners, float(1 - size**2 / power))
