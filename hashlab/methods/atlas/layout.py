"""t-SNE of a large sparse graph in WIDTH dimensions, with the repulsion estimated by sampling."""

from functools import partial

import numpy as np
from scipy import sparse

from ..._runtime.jit import kernel
from ..._runtime.simd import lane_sum, load, multiply_add, splat, store
from ..._runtime.threads import run_all, spans
from ..products import WIDTH

_STRANGERS = 8
_MOMENTUM = 0.9


def lay_out(
    graph: sparse.csr_array, start: np.ndarray, exaggeration: float, n_iter: int, seed: int
) -> np.ndarray:
    """Return positions of shape (n, WIDTH) for a symmetric graph, beginning at `start`.

    Every step reads only the positions before it, so the result does not depend on the threads.
    """
    n, rng = graph.shape[0], np.random.default_rng(seed)
    weights = (graph.data * (n / graph.data.sum())).astype(np.float32)
    starts, others = graph.indptr.astype(np.int64), graph.indices.astype(np.int32)
    Y = np.array(start, np.float32, order="C")
    moved, velocity, closeness = np.empty_like(Y), np.zeros_like(Y), 1.0
    blocks = [(rows.start, rows.stop) for rows in spans(n, max(2000, -(-n // 8)))]
    for step in range(n_iter):
        shifts, strangers = rng.integers(n, size=_STRANGERS), rng.permutation(n).astype(np.int32)
        push = 1 / (exaggeration * max(closeness, 1e-6) * len(shifts))
        rate = min(1, 3 * (1 - step / n_iter))
        move = partial(
            _step, Y, starts, others, weights, strangers, shifts, push, rate, velocity, moved
        )
        sums = run_all(move, blocks)
        Y, moved, closeness = moved, Y, sum(sums) / (n * len(shifts))
    return Y - Y.mean(axis=0)


@kernel
def _step(
    Y: np.ndarray, starts: np.ndarray, others: np.ndarray,
    weights: np.ndarray, strangers: np.ndarray, shifts: np.ndarray, push: float, rate: float,
    velocity: np.ndarray, moved: np.ndarray, rows: tuple[int, int],
) -> float:  # fmt: skip
    """Move a range of rows; return the sum of the kernel over the sampled pairs."""
    one, closeness = np.float32(1), 0.0
    for i in range(rows[0], rows[1]):
        here, force, degree = load(Y, i * WIDTH), splat(np.float32(0)), np.float32(0)
        for e in range(starts[i], starts[i + 1]):
            gap = load(Y, others[e] * WIDTH) - here
            force = multiply_add(splat(weights[e] / (one + lane_sum(gap * gap))), gap, force)
            degree += weights[e]
        for shift in shifts:
            place = i + shift
            gap = here - load(Y, strangers[place - len(Y) * (place >= len(Y))] * WIDTH)
            u = one / (one + lane_sum(gap * gap))
            force = multiply_add(splat(np.float32(push) * u * u), gap, force)
            closeness += u
        # Dividing by the degree keeps hubs from overshooting.
        step = splat(np.float32(_MOMENTUM)) * load(velocity, i * WIDTH)
        step = multiply_add(splat(np.float32(rate) / max(degree, one)), force, step)
        store(velocity, i * WIDTH, step)
        store(moved, i * WIDTH, here + step)
    return closeness
