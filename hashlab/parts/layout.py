"""A map of many landmarks: t-SNE of their sparse graph, with the repulsion sampled."""

from functools import partial

import numpy as np
from scipy import sparse

from .._runtime.jit import inlined, kernel
from .._runtime.simd import lane_sum, load, multiply_add, splat, store
from .._runtime.stages import stage
from .._runtime.threads import run_all, spans
from .anchors import blend, weight_matrix
from .landmarks import group_landmarks
from .pca import pad_columns
from .products import WIDTH

_STRANGERS = 8
_MOMENTUM = 0.9
_STEPS = 250


@stage
def map_landmarks(
    points: np.ndarray, n_dims: int, n_links: int, n_neighbors: int, exaggeration: float, seed: int
) -> tuple[tuple[np.ndarray, ...], np.ndarray, np.ndarray]:
    """Return the `Landmarks`, their map, and where `interpolate` puts each of them on it."""
    landmarks = group_landmarks(points, seed)
    rows, distances = landmarks.nearest(points, n_links + 1)
    graph = weight_matrix(rows[:, 1:], _shares(distances[:, 1:], 2), len(points))
    start = 0.1 * pad_columns(points[:, :n_dims], n_dims)
    layout = lay_out((graph + graph.T).tocsr(), start, exaggeration, _STEPS, seed)
    layout /= max(np.sqrt((layout**2).sum(axis=1).mean()), 1e-6)
    near = np.ascontiguousarray(rows[:, :n_neighbors]), distances[:, :n_neighbors]
    return tuple(landmarks), layout, interpolate(*near, layout)


def interpolate(rows: np.ndarray, distances: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """Place items at a weighted mean of their nearest landmarks, given nearest first."""
    return blend(rows, _shares(distances, 1), layout)


def _shares(distances: np.ndarray, sharpness: float) -> np.ndarray:
    """Turn sorted distances into weights that sum to 1, on each row's own scale."""
    gaps = distances - distances[:, :1]
    weights = np.exp(-sharpness * gaps / (gaps.mean(axis=1, keepdims=True) + np.float32(1e-9)))
    return weights / weights.sum(axis=1, keepdims=True)


def lay_out(
    graph: sparse.csr_array, start: np.ndarray, exaggeration: float, n_iter: int, seed: int
) -> np.ndarray:
    """Return positions of shape (n, n_dims) for a symmetric graph, beginning at `start`.

    Every step reads only the positions before it, so the result does not depend on the threads.
    """
    n, rng = graph.shape[0], np.random.default_rng(seed)
    weights = (graph.data * (n / graph.data.sum())).astype(np.float32)
    starts, others = graph.indptr.astype(np.int64), graph.indices.astype(np.int32)
    # The kernel takes a position as whole vectors. Columns of zeros fill the last, and stay zero.
    n_dims = start.shape[1]
    Y = np.ascontiguousarray(pad_columns(start, -(-n_dims // WIDTH) * WIDTH), np.float32)
    vectors = tuple(range(0, n_dims, WIDTH))
    moved, velocity, closeness = np.empty_like(Y), np.zeros_like(Y), 1.0
    blocks = [(rows.start, rows.stop) for rows in spans(n, max(2000, -(-n // 8)))]
    for step in range(n_iter):
        shifts, strangers = rng.integers(n, size=_STRANGERS), rng.permutation(n).astype(np.int32)
        push = 1 / (exaggeration * max(closeness, 1e-6) * len(shifts))
        rate = min(1, 3 * (1 - step / n_iter))
        links, sample = (starts, others, weights), (strangers, shifts, push)
        sums = run_all(partial(_step, Y, vectors, *links, *sample, rate, velocity, moved), blocks)
        Y, moved, closeness = moved, Y, sum(sums) / (n * len(shifts))
    return (Y - Y.mean(axis=0))[:, :n_dims]


@kernel
def _step(
    Y: np.ndarray, vectors: tuple[int, ...], starts: np.ndarray, others: np.ndarray,
    weights: np.ndarray, strangers: np.ndarray, shifts: np.ndarray, push: float, rate: float,
    velocity: np.ndarray, moved: np.ndarray, rows: tuple[int, int],
) -> float:  # fmt: skip
    """Move a range of rows; return the sum of the kernel over the sampled pairs."""
    width, closeness = WIDTH * len(vectors), 0.0
    for i in range(rows[0], rows[1]):
        for part in vectors:
            at = i * width + part
            here, force, degree = load(Y, at), splat(np.float32(0)), np.float32(0)
            for e in range(starts[i], starts[i + 1]):
                pull = weights[e] / _one_plus_square(Y, i * width, others[e] * width, vectors)
                force = multiply_add(splat(pull), load(Y, others[e] * width + part) - here, force)
                degree += weights[e]
            for shift in shifts:
                other = strangers[i + shift - len(Y) * (i + shift >= len(Y))] * width
                u = np.float32(1) / _one_plus_square(Y, i * width, other, vectors)
                gap = here - load(Y, other + part)
                force = multiply_add(splat(np.float32(push) * u * u), gap, force)
                closeness += u
            # Dividing by the degree keeps hubs from overshooting.
            step = splat(np.float32(_MOMENTUM)) * load(velocity, at)
            step = multiply_add(splat(np.float32(rate) / max(degree, np.float32(1))), force, step)
            store(velocity, at, step)
            store(moved, at, here + step)
    return closeness / len(vectors)


@inlined
def _one_plus_square(Y: np.ndarray, first: int, second: int, vectors: tuple[int, ...]) -> float:
    total = np.float32(1)
    for part in vectors:
        gap = load(Y, first + part) - load(Y, second + part)
        total += lane_sum(gap * gap)
    return total  # type: ignore[return-value]
