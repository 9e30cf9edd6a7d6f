"""What supervised methods do with labels: class numbers, or a matrix with a column a class."""

from typing import Any

import numpy as np
from scipy.linalg import eigh

from .._runtime.checks import check_label_matrix, check_rows
from .anchors import choose_anchors


def check_labels(y: Any, n_rows: int) -> np.ndarray:
    """Return labels as class numbers from 0, or a label matrix as uint8."""
    if y is None:
        raise ValueError("A supervised fit requires y to be passed, but the target y is None.")
    y = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    if y.shape[:1] != (n_rows,) or y.ndim > 2:
        raise ValueError(f"y must hold the labels of each of {n_rows} rows, got shape {y.shape}.")
    if y.size == n_rows:
        return np.unique(y.ravel(), return_inverse=True)[1]
    check_label_matrix(y)
    return y.astype(np.uint8)


def anchors_by_class(
    X: np.ndarray, y: np.ndarray, n_anchors: int, rule: str, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Choose anchors within each class, in proportion to its size; also return their classes."""
    columns = y.T if y.ndim == 2 else (y == label for label in np.unique(y))
    members = [rows for rows in map(np.flatnonzero, columns) if len(rows)]
    counts = np.array([len(rows) for rows in members], int)
    if not 2 <= len(counts) <= n_anchors:
        raise ValueError(
            f"Supervised IMH needs 2 to n_base={n_anchors} classes, got {len(counts)}."
        )
    check_rows("n_base", n_anchors, counts.sum())
    spare = np.cumsum(counts - 1) * (n_anchors - len(counts)) // max(1, (counts - 1).sum())
    sizes = (1 + np.diff(spare, prepend=0)).tolist()
    parts = [choose_anchors(X[rows], m, rule, seed) for rows, m in zip(members, sizes, strict=True)]
    return np.hstack(parts), np.repeat(np.arange(len(sizes)), sizes)


def discriminant_scores(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Project centred points on the at most (classes - 1) directions that best part the classes."""
    points = points.astype(float)
    means = np.array([points[labels == c].mean(axis=0) for c in range(labels.max() + 1)])[labels]
    within = (points - means).T @ (points - means)
    ridge = 1e-2 * within.trace() + 1e-6 * (points**2).sum() + 1e-30
    within += ridge / len(within) * np.eye(len(within))
    return points @ eigh(means.T @ means, within)[1][:, ::-1][:, : labels.max()]
