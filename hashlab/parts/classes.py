"""What supervised methods do with labels: class numbers, or a matrix with a column a class."""

from typing import Any

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular, svd

from .._runtime.checks import check_label_matrix, check_rows
from .anchors import choose_anchors
from .products import inner

# Labels are held as a matrix, and CCA holds one of classes by classes.
MAX_CLASSES = 10_000
SIGNS = np.array([-1, 1], np.float32)
CENTERS = ("spread", "hadamard", "random")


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


def with_label_matrix(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, and their labels as 0 and 1 with a column for each class in use.

    Items without any label are left out, as they say nothing of where they belong.
    """
    n_classes = len(np.unique(y)) if y.ndim == 1 else int(y.any(axis=0).sum())
    if not 2 <= n_classes <= MAX_CLASSES:
        raise ValueError(
            f"A supervised fit takes 2 to {MAX_CLASSES:,} classes, got {n_classes:,} "
            f"class{'es' * (n_classes != 1)}."
        )
    matrix = y[:, None] == np.unique(y) if y.ndim == 1 else y[:, y.any(axis=0)] != 0
    if not (labelled := matrix.any(axis=1)).all():
        X, matrix = X[labelled], matrix[labelled]
    if len(X) < 2:
        raise ValueError("A supervised fit needs at least 2 items that have a label, got 1.")
    return X, matrix.view(np.uint8)


def canonical_directions(X: np.ndarray, Y: np.ndarray, ridge: float) -> np.ndarray:
    """Return the directions of the centred X that follow Y, each times its correlation.

    The strongest of these at most n_classes columns is first. `ridge` is added to X's variances.
    """
    Y = Y - Y.mean(axis=0, dtype=np.float32)
    xx, xy, yy = (inner(a, b).astype(float) / (len(X) - 1) for a, b in ((X, X), (X, Y), (Y, Y)))
    # With both sides whitened, the correlations are singular values.
    roots = [_root(xx, ridge), _root(yy, 1e-4)]
    cross = solve_triangular(roots[0], solve_triangular(roots[1], xy.T, "T").T, "T")
    axes, correlations, _ = svd(cross, full_matrices=False)
    return solve_triangular(roots[0], axes * correlations)


def _root(covariance: np.ndarray, ridge: float) -> np.ndarray:
    # The floor stands above the rounding errors of float32 sums.
    floor = 1e-6 * covariance.trace() + 1e-30
    return cholesky(covariance + max(ridge, floor) * np.eye(len(covariance)))


def class_codes(n_classes: int, n_bits: int, rule: str, rng: np.random.Generator) -> np.ndarray:
    """Return a code of +1 and -1 for each class, by one of the `CENTERS`.

    "random" flips coins. The other two take rows of a Hadamard matrix, and then their opposites.
    "hadamard" takes the first, whose bits repeat when there are few classes. "spread" draws rows,
    and columns if the matrix has to be wider than the codes, and keeps the best of 20 draws.
    """
    if rule == "random":
        return rng.choice(SIGNS, (n_classes, n_bits))
    size = 1 << (max(int(n_bits), (n_classes + 1) // 2) - 1).bit_length()

    def entries(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        parity = np.bitwise_count(np.r_[rows, rows][:n_classes, None] & columns) % 2
        return SIGNS[parity ^ (np.arange(n_classes) < size)[:, None]]

    def closest(codes: np.ndarray) -> tuple[Any, Any]:
        agreements = (codes[:1000] @ codes[:1000].T)[np.triu_indices(min(n_classes, 1000), 1)]
        return agreements.max(), np.count_nonzero(agreements == agreements.max())

    if rule == "hadamard" and size == n_bits:
        return entries(np.arange(size), np.arange(size))
    draws = (entries(rng.permutation(size), rng.permutation(size)[:n_bits]) for _ in range(20))
    return min(draws, key=closest)
