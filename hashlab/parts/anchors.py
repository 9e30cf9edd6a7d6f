"""Base points (anchors): choosing them, and tying each item to its nearest ones."""

import numpy as np
from scipy import sparse

from .._runtime.checks import check_integer
from .._runtime.jit import inlined, kernel
from .._runtime.simd import lanes_above, load, lowest_bit, splat
from .._runtime.stages import stage
from .._runtime.threads import run_all, spans
from .pca import rough_axes
from .products import WIDTH, as_float32, product

_KMEANS_DIMS = 80


def nearest_anchors(X: np.ndarray, anchors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's k nearest anchors and its squared distances to them, nearest first.

    X has shape (n, d) and `anchors` shape (d, m), one in each column. Both results are (n, k).
    """
    check_integer("The number of nearest anchors", k, 1, anchors.shape[1])
    halves = np.einsum("ij,ij->j", anchors, anchors) / 2
    indices, squares = np.empty((len(X), k), np.int32), np.empty((len(X), k), np.float32)

    def find(rows: slice) -> None:
        _select(product(X[rows], anchors), halves, indices[rows], squares[rows])
        lengths = np.einsum("ij,ij->i", X[rows], X[rows])[:, None]
        squares[rows] = np.maximum(lengths - 2 * squares[rows], 0)

    run_all(find, spans(len(X), max(96, 2**18 // anchors.shape[1])))
    return indices, squares


def squares_to_anchors(X: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Return the squared distances from X, (n, d), to all `anchors`, (d, m), as an array (n, m)."""
    squares = product(-2 * X, anchors)
    squares += np.einsum("ij,ij->j", anchors, anchors)
    squares += np.einsum("ij,ij->i", X, X)[:, None]
    return np.maximum(squares, 0, out=squares)


@kernel
def _select(dots: np.ndarray, halves: np.ndarray, indices: np.ndarray, best: np.ndarray) -> None:
    """Keep the largest ``x.a - |a|^2 / 2`` of each row, which are the nearest anchors."""
    n_anchors = len(halves)
    for i in range(len(dots)):
        clear(indices[i], best[i])
        for start in range(0, n_anchors, WIDTH):
            if start + WIDTH <= n_anchors:
                scores = load(dots, i * n_anchors + start) - load(halves, start)
                better = lanes_above(scores, splat(best[i, -1]))
            else:
                better = np.uint64((1 << n_anchors - start) - 1)
            while better:
                j = start + lowest_bit(better)
                better &= better - np.uint64(1)
                offer(indices[i], best[i], j, dots[i, j] - halves[j])


@inlined
def clear(indices: np.ndarray, best: np.ndarray) -> None:
    """Start a list of the highest scores."""
    for place in range(len(best)):
        indices[place], best[place] = 0, -np.inf


@inlined
def offer(indices: np.ndarray, best: np.ndarray, index: int, score: float) -> None:
    """Insert a score into the descending list `best` if it beats the last."""
    place = len(best) - 1
    if score > best[place]:
        while place and score > best[place - 1]:
            best[place], indices[place] = best[place - 1], indices[place - 1]
            place -= 1
        best[place], indices[place] = score, index


def choose_anchors(X: np.ndarray, n_anchors: int, rule: str, seed: int) -> np.ndarray:
    """Return anchors of shape (d, n_anchors), by the `rule` "random" or "kmeans"."""
    if rule == "random":
        return random_anchors(X, n_anchors, seed)
    return kmeans_anchors(X, n_anchors, 10, seed)


def random_anchors(X: np.ndarray, n_anchors: int, seed: int) -> np.ndarray:
    """Draw rows of X as anchors, of shape (d, n_anchors)."""
    rows = np.random.default_rng(seed).choice(len(X), n_anchors, replace=False)
    return np.ascontiguousarray(X[rows].T)


@stage
def kmeans_anchors(X: np.ndarray, n_anchors: int, n_iter: int, seed: int) -> np.ndarray:
    """Run Lloyd's k-means from random rows; return centres of shape (d, n_anchors).

    scikit-learn's adds its threads' sums in the order they finish, so a seed does not fix it.
    """
    # Wide rows are assigned by their top principal coordinates, at a fraction of the cost.
    wide = X.shape[1] > 2 * _KMEANS_DIMS and len(X) > 2 * _KMEANS_DIMS
    points = product(X, rough_axes(X, _KMEANS_DIMS)) if wide else X
    centres, cells = random_anchors(points, n_anchors, seed), np.empty(0)
    for _ in range(n_iter):
        previous, cells = cells, nearest_anchors(points, centres, 1)[0]
        if np.array_equal(cells, previous):
            break
        _move_to_means(centres, points, cells)
    if wide:
        centres = random_anchors(X, n_anchors, seed)
        _move_to_means(centres, X, cells)
    return centres


def _move_to_means(centres: np.ndarray, X: np.ndarray, cells: np.ndarray) -> None:
    members = weight_matrix(cells, np.ones(cells.shape, np.float32), centres.shape[1]).T
    sizes = members.sum(axis=1)
    centres[:, sizes > 0] = (members @ X)[sizes > 0].T / sizes[sizes > 0]


def bandwidth(squares: np.ndarray) -> float:
    """Return sigma: the mean distance to the farthest of each row's nearest anchors."""
    return max(float(np.sqrt(squares[:, -1]).mean(dtype=np.float64)), 1e-6)


def anchor_weights(squares: np.ndarray, sigma: float) -> np.ndarray:
    """Return ``exp(-squares / sigma^2)`` with each row scaled to sum to 1."""
    # Measuring from the nearest anchor keeps an outlier's weights from being 0 / 0.
    weights = np.exp(np.maximum((squares[:, :1] - squares) / np.float64(sigma**2), -60))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def weight_matrix(indices: np.ndarray, weights: np.ndarray, n_anchors: int) -> sparse.csr_array:
    """Return the sparse (n, n_anchors) matrix with `weights` in the columns `indices`."""
    starts = np.arange(0, indices.size + 1, indices.shape[1])
    return sparse.csr_array((weights.ravel(), indices.ravel(), starts), (len(indices), n_anchors))


def blend(indices: np.ndarray, weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Return each item's weighted sum of the rows of `table` that `indices` names."""
    if indices.size and not 0 <= indices.min() <= indices.max() < len(table):
        raise ValueError(f"The model is inconsistent: its table has only {len(table)} rows.")
    return weight_matrix(indices, weights, len(table)) @ as_float32(table)
