"""Groups of equal and nearly equal rows."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from .._runtime.threads import run_all, serial_blas, spans, thread_count
from .grouping import Groups, Match, grouped, twins_among, with_twins

_EQUAL = Match("equal", 0.0)
_NARROW = 32  # fewer features are likely the columns of a table
_N_PROJECTIONS, _PROBED, _SHORTLIST = 12, 4, 16


def default_tolerance(n_features: int) -> float:
    """Return the distance up to which rows are nearly equal. Few features agree more easily."""
    return 0.03 * min(n_features / _NARROW, 1) ** 3


def relative_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return by what share the values of rows differ, pair by pair, as a root mean square.

    A value counts against its own size, so that no column outweighs those in smaller units. That
    size is at least the pair's median one, or noise around zero would be all that counts. It is at
    most the deviation within a row, or a common offset would hide every difference. In narrow
    rows, two whole numbers are years, ids or counts, and differ wholly or not at all.
    """
    smaller, larger = np.minimum(abs(a), abs(b)), np.maximum(abs(a), abs(b))
    middle = a.shape[1] - 1 - np.count_nonzero(smaller, axis=1) // 2  # of those that are not zero
    median = np.take_along_axis(np.sort(smaller), middle[:, None], 1)
    deviation = np.maximum(a.std(axis=1), b.std(axis=1))[:, None] + 1e-6 * larger
    gaps, sizes = abs(a - b), np.minimum(np.maximum(larger, median), deviation)
    shares = gaps / np.maximum(sizes, gaps + 1e-300)
    if a.shape[1] < _NARROW:
        shares[(gaps > 0) & (a == a.round()) & (b == b.round())] = 1
    return np.sqrt((shares**2).sum(axis=1) / np.count_nonzero(larger, axis=1).clip(1))


def equal_rows(digests: np.ndarray) -> Groups:
    """Group the rows whose digests are equal."""
    _, places, counts = np.unique(digests, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(counts[places] > 1)
    return twins_among(zip(rows.tolist(), digests[rows].tolist(), strict=True), _EQUAL)


def vector_groups(
    X: np.ndarray, digests: np.ndarray, tolerance: float, scaler: Any, by_direction: bool
) -> Groups:
    """Group the rows of X, the lowest first. A tree of their projections proposes candidates."""
    twins = equal_rows(digests)
    rows = np.delete(np.arange(len(X)), [row for copies in twins.values() for row in copies])

    def values(some: np.ndarray | slice) -> np.ndarray:
        block = np.asarray(X[rows[some]], float)
        if scaler is not None:
            block = (block - scaler.mean_) / scaler.scale_
        if not by_direction:
            return block
        return block / (abs(block).mean(axis=1, keepdims=True) + 1e-300)

    sizes = abs(values(slice(None, None, X.size // 2**22 + 1))).mean(axis=0)
    sizes = np.maximum(sizes, np.median(sizes[sizes > 0]) if sizes.any() else 1)
    planes = np.random.default_rng(0).standard_normal((X.shape[1], _N_PROJECTIONS))
    planes = np.eye(X.shape[1]) if X.shape[1] <= _N_PROJECTIONS else planes / _N_PROJECTIONS**0.5

    def sketch(part: slice) -> np.ndarray:
        """Give rows a few coordinates in which nearly equal ones are about that share apart."""
        block = values(part) / sizes
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))[:, None] + 1e-300
        return np.hstack([block @ planes / lengths, np.log(lengths)])

    with serial_blas:
        points = np.vstack(run_all(sketch, spans(len(rows), 2**18 // X.shape[1] + 1)))
    # With near points near each other in memory, the tree is built and read from the cache.
    sides = points[:, :-1] > np.median(points[:: len(rows) // 999 + 1], axis=0)[:-1]
    by_code = np.argsort(sides @ (1 << np.arange(sides.shape[1], dtype=np.uint16)), kind="stable")
    rows, tree = rows[by_code], KDTree(points[by_code], 32, balanced_tree=False)
    reach = {"distance_upper_bound": 5 * tolerance + 1e-6, "eps": 4}

    def distances(firsts: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Measure pairs of places in `rows`. The tree marks a missing one with their number."""
        found, pairs = np.full(len(others), np.inf), np.flatnonzero(others < len(rows))

        def measure(part: slice) -> None:
            some = pairs[part]
            found[some] = relative_distances(values(firsts[some]), values(others[some]))

        run_all(measure, spans(len(pairs), 2**16 // X.shape[1] + 1))
        return found.round(6) if by_direction else found  # scaling is not exact

    every = np.arange(len(rows))
    near = tree.query(tree.data, _PROBED + 1, workers=thread_count(), **reach)[1]
    near[near == every[:, None]] = len(rows)
    has_copies = np.any([distances(every, column) <= tolerance for column in near.T], axis=0)

    def copies_of(first: int, _: bool) -> dict[int, Match]:
        k = _SHORTLIST
        while True:
            near = tree.query(tree.data[first], k, **reach)[1]
            found = distances(np.full(k, first), near)
            close = found <= tolerance
            if np.isinf(found[-1]) or 2 * np.count_nonzero(close) <= k:  # no more are to come
                close[close] = rows[near[close]] > rows[first]
                pairs = zip(near[close].tolist(), found[close].tolist(), strict=True)
                return {i: Match("nearly equal", d) if d else _EQUAL for i, d in pairs}
            k *= 4

    order = every[has_copies][np.argsort(rows[has_copies])].tolist()
    return with_twins(grouped(order, copies_of, lambda *_: None), twins, rows)
