"""The steps of supervised IMH."""

import numpy as np
from scipy.linalg import eigh


def share_base(y: np.ndarray, n_base: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes, and base sizes in proportion to theirs with at least one for each."""
    classes, rows = np.unique(y, return_counts=True)
    if not 2 <= len(classes) <= n_base:
        raise ValueError(f"Supervised IMH needs 2 to n_base={n_base} classes, got {len(classes)}.")
    spare = np.cumsum(rows - 1) * (n_base - len(classes)) // max(1, len(y) - len(classes))
    return classes, 1 + np.diff(spare, prepend=0)


def project(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Project centred points on the at most (classes - 1) directions that best part the classes."""
    points = points.astype(float)
    means = np.array([points[labels == c].mean(axis=0) for c in range(labels.max() + 1)])[labels]
    within = (points - means).T @ (points - means)
    within += (
        (1e-2 * within.trace() + 1e-6 * (points**2).sum() + 1e-30)
        / len(within)
        * np.eye(len(within))
    )
    return points @ eigh(means.T @ means, within)[1][:, ::-1][:, : labels.max()]
