"""Binary reconstructive embedding."""

import numpy as np
from scipy import sparse

from .._runtime.checks import check_choice, check_integer
from .._runtime.jit import kernel
from ..parts.affinities import squared_distances
from ..parts.features import unit_length
from ..parts.pca import principal_axes
from .base import LinearHasher, Seed, checked, estimator


@estimator
class BRE(LinearHasher):
    """Binary reconstructive embedding, with a linear kernel.

    Coordinate descent makes Hamming distances match the true distances of some training pairs,
    scaled to at most 1. It lowers the sum of ``(|x_i - x_j|^2 - hamming(i, j) / n_bits)^2``.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    n_kernel_points : int, default 50
        The number of training rows from which each bit's hyperplane is built.
    pairs : {"random", "extremes"}, default "random"
        "random" takes 5 % of the pairs. "extremes" is the paper's choice: the closest 5 %, with a
        target distance of 0, and the farthest 2 %. On data with two main clusters, "extremes" makes
        all bits alike.
    n_iter : int, default 200
        The number of sweeps. Each changes one weight of each bit.
    max_samples : int or None, default 1000
        The fit draws at most this many rows. Time and memory grow with their square, so more than
        5,000 are refused.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
        Each bit's hyperplane, for centred and scaled rows.
    intercept_ : array of shape (n_bits,)
        The constant that is added to each bit's real value.
    losses_ : array of shape (n_iter + 1,)
        The mean squared error over the pairs, at the start and after each sweep.

    References
    ----------
    Kulis and Darrell, "Learning to Hash with Binary Reconstructive Embeddings", NIPS 2009.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.BRE(32, random_state=0))).map > 0.5
    True
    """

    n_bits: int = 64
    n_kernel_points: int = checked(50, check_integer)
    pairs: str = checked("random", check_choice, ["random", "extremes"])
    n_iter: int = checked(200, check_integer, 0)
    max_samples: int | None = 1_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        if len(X) > 5000:
            raise ValueError(f"BRE fits at most 5000 rows, got {len(X)}; lower max_samples.")
        axes, _ = principal_axes(X, 100)
        X = unit_length(X @ axes).astype(float)
        starts, others, targets = _pairs(X, self.pairs, rng)
        points = X[rng.integers(len(X), size=(self.n_bits, self.n_kernel_points))]
        planes = np.einsum("pq,pqd->pd", rng.normal(0, 1e-3, points.shape[:2]), points)
        bits = planes @ X.T > 0
        owners = np.repeat(np.arange(len(X)), np.diff(starts.astype(int)))
        errors = self.n_bits * targets - sum(
            (bit[owners] != bit[others]).astype(int) for bit in bits
        )
        losses = [np.mean(errors**2)]
        for _ in range(self.n_iter):
            chosen = points[np.arange(self.n_bits), rng.integers(points.shape[1], size=self.n_bits)]
            values, slopes = planes @ X.T, chosen @ X.T
            flips_at = -values / np.where(abs(slopes) > 1e-12, slopes, 1e-12)
            steps = np.zeros(self.n_bits)
            _sweep(flips_at, flips_at.argsort(axis=1), bits, starts, others, errors, steps)
            planes += steps[:, None] * chosen
            planes /= np.maximum(np.linalg.norm(planes, axis=1, keepdims=True), 1e-30)
            losses.append(np.mean(errors**2))
        self.losses_ = np.array(losses) / self.n_bits**2
        self._set_planes(axes @ planes.T)


def _pairs(
    X: np.ndarray, rule: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's partners, in compressed rows, and the target for each pair."""
    first, second = np.triu_indices(len(X), 1)
    squares = squared_distances(X)[first, second]
    order = (
        rng.permutation(len(squares)) if rule == "random" else np.argsort(squares, kind="stable")
    )
    near, far = order[: -(-len(order) // 20)], order[-len(order) // 50 :]
    far = near if rule == "random" else far
    pairs = np.union1d(near, far)
    targets = np.isin(pairs, far) * squares[pairs] / max(squares.max(), 1e-30)
    # Stored plus 1, as a sparse sum would drop the zeros.
    half = sparse.csr_array((targets + 1, (first[pairs], second[pairs])), (len(X), len(X)))
    both = half + half.T
    return both.indptr.astype(np.uint32), both.indices.astype(np.uint32), both.data - 1


@kernel
def _sweep(
    flips_at: np.ndarray, orders: np.ndarray, bits: np.ndarray, starts: np.ndarray,
    others: np.ndarray, errors: np.ndarray, steps: np.ndarray,
) -> None:  # fmt: skip
    """For each bit, take the best step along its direction; row i's bit flips at `flips_at`."""
    for p in range(len(bits)):
        bit, order, at = bits[p], orders[p], flips_at[p]
        _count_bit(bit, starts, others, errors, 1)
        best, middle = -1e-9, 0
        while middle < len(order) and at[order[middle]] < 0:
            middle += 1
        for sign in (1, -1):
            change = 0.0
            first, end = (middle, len(order) - 1) if sign > 0 else (middle - 1, 0)
            for place in range(first, end, sign):
                i, following = order[place], order[place + sign]
                for e in range(starts[i], starts[i + 1]):
                    change += (1 - 2 * errors[e]) * (1 - 2 * (bit[i] ^ bit[others[e]]))
                bit[i] = not bit[i]
                if change < best and abs(at[following] - at[i]) > 1e-9:
                    best, steps[p] = change, (at[i] + at[following]) / 2
            for place in range(first, end, sign):
                bit[order[place]] = not bit[order[place]]
        for i in range(len(bit)):
            bit[i] ^= steps[p] < at[i] < 0 or 0 <= at[i] < steps[p]
        _count_bit(bit, starts, others, errors, -1)


@kernel
def _count_bit(
    bit: np.ndarray, starts: np.ndarray, others: np.ndarray, errors: np.ndarray, sign: int
) -> None:
    for i in range(len(bit)):
        for e in range(starts[i], starts[i + 1]):
            errors[e] += sign * (bit[i] != bit[others[e]])
