"""The nearest vectors by exact distance, among all rows or among each query's candidates."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.heaps import empty_heaps, offer
from .._runtime.jit import kernel, read_only, summing
from .._runtime.simd import prefetch
from .._runtime.threads import run_all, spans, thread_count
from .products import product

_QUERY_BATCH = 1024
# For fewer queries, a product costs more than it spares.
_FEW_QUERIES = 4


class Space(NamedTuple):
    """How distances are measured: by cosine or not, after ``(x - shift) * weight``."""

    cosine: bool
    shift: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, metric: str, n_features: int, scaler: Any = None) -> Space:
        """Return the space of a metric, with the columns of a fitted `StandardScaler` if given."""
        if scaler is None:
            return cls(metric == "cosine", np.zeros(n_features), np.ones(n_features))
        return cls(metric == "cosine", np.array(scaler.mean_, float), 1 / np.array(scaler.scale_))

    def asked(self, queries: np.ndarray) -> np.ndarray:
        """Return queries in float64 for `_squared`; under cosine, scaled and of unit length."""
        queries = np.array(queries, float, order="C")
        if self.cosine:
            queries = (queries - self.shift) * self.weight
            queries /= np.maximum(np.linalg.norm(queries, axis=1, keepdims=True), 1e-300)
        return queries


def nearest_among(
    queries: np.ndarray, X: np.ndarray, candidates: np.ndarray, k: int, space: Space
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and rows, of shape (n_queries, k), of each query's nearest candidates.

    Ties are in the order of the rows. A row without a distance is never among them; places that
    stay empty have the distance infinity and the row -1.
    """
    asked, (squares, rows) = space.asked(queries), empty_heaps((len(queries), k))

    def measure(part: slice) -> None:
        own = candidates[part]
        if _is_native(X):
            items, places = read_only(X), own
        else:  # only these rows are converted
            items, places = _native(X[own.ravel()]), np.arange(own.size).reshape(own.shape)
        _offer_all(asked[part], items, places, own, *space, squares[part], rows[part])

    run_all(measure, spans(len(queries), 2**19 // max(1, candidates.shape[1] * X.shape[1]) + 1))
    return _in_order(squares, rows, k, space)


def nearest_by_scan(
    queries: np.ndarray, X: np.ndarray, k: int, space: Space
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `nearest_among` would, if all rows were candidates.

    A fast float32 product bounds each distance from below, rounding errors included. Only the
    rows that it cannot rule out are measured, in float64.
    """
    batches = spans(len(queries), min(_QUERY_BATCH, 2**20 // k + 1))
    distances, rows = zip(*(_scan(queries[batch], X, k, space) for batch in batches), strict=True)
    return np.vstack(distances), np.vstack(rows)


def _scan(queries: np.ndarray, X: np.ndarray, k: int, space: Space) -> tuple[np.ndarray, ...]:
    asked, width = space.asked(queries), X.shape[1]
    tile_rows = int(np.clip(2**17 // max(width, len(queries)), 24, 1020)) // 6 * 6
    few = len(queries) < _FEW_QUERIES
    parts = spans(len(X), max(min(-(-len(X) // thread_count()), 2**22 // width + 1), tile_rows))
    squares, rows = empty_heaps((min(thread_count(), len(parts)), len(queries), k))
    if not few:
        sample = space.asked(X[:: len(X) // 64 + 1]) * (1 if space.cosine else space.weight)
        centre = np.median(sample, axis=0)
        frame = (*space, centre, 1 / (abs(sample - centre).max() or 1))
        columns, query_norms = _in_frame(_native(queries), frame)
        columns = np.ascontiguousarray(columns.T)

    def feed(task: tuple[int, slice]) -> None:
        heaps, (start, stop) = (squares[task[0]], rows[task[0]]), task[1].indices(len(X))[:2]
        if few:
            places = np.tile(np.arange(stop - start), (len(queries), 1))
            return _offer_all(asked, _native(X[start:stop]), places, places + start, *space, *heaps)
        limits = np.full(len(queries), np.inf, np.float32)
        for first in range(start, stop, tile_rows):
            items = _native(X[first : min(first + tile_rows, stop)])
            framed, norms = _in_frame(items, frame)
            bounds = (product(framed, columns), norms, query_norms, limits, frame[-1] ** 2)
            _offer_close(asked, items, first, *bounds, *space, *heaps)

    for group in spans(len(parts), len(squares)):  # each thread has heaps of its own
        run_all(feed, list(enumerate(parts[group])))
    return _in_order(np.hstack([*squares]), np.hstack([*rows]), k, space)


def _is_native(X: np.ndarray) -> bool:
    return X.dtype in (np.float32, np.float64, np.uint8) and X.flags.c_contiguous


def _native(X: np.ndarray) -> np.ndarray:
    exact = X.dtype if X.dtype in (np.float32, np.uint8) else np.float64
    return read_only(X.astype(exact, copy=False))


def _in_order(squares: np.ndarray, rows: np.ndarray, k: int, space: Space) -> Any:
    order = np.lexsort((rows, squares))[:, :k]
    squares, rows = np.take_along_axis(squares, order, 1), np.take_along_axis(rows, order, 1)
    return squares / 2 if space.cosine else np.sqrt(squares), rows


def _in_frame(X: np.ndarray, frame: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return centred float32 rows, and their squared lengths less all that rounding can add."""
    out, norms = np.empty(X.shape, np.float32), np.empty(len(X), np.float32)
    _frame(X, *frame, out, norms)
    return out, norms


@kernel
def _frame(
    X: np.ndarray, cosine: bool, shift: np.ndarray, weight: np.ndarray, centre: np.ndarray,
    unit: float, out: np.ndarray, norms: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(X)):
        if cosine:
            factor = 1 / max(_length(X[i], shift, weight), 1e-300)
            for j in range(X.shape[1]):
                out[i, j] = ((X[i, j] - shift[j]) * weight[j] * factor - centre[j]) * unit
        else:
            for j in range(X.shape[1]):
                out[i, j] = (X[i, j] * weight[j] - centre[j]) * unit
        norms[i] = _sum_of_squares(out[i]) * (1 - (X.shape[1] + 16) * 2.0**-23)


@kernel
def _offer_all(
    asked: np.ndarray, X: np.ndarray, places: np.ndarray, names: np.ndarray, cosine: bool,
    shift: np.ndarray, weight: np.ndarray, squares: np.ndarray, rows: np.ndarray,
) -> None:  # fmt: skip
    width, count = X.shape[1], places.shape[1]
    for q in range(len(asked)):
        for c in range(count):
            ahead = places[q, min(c + 2, count - 1)] * width
            for j in range(0, min(width, 512), 16):
                prefetch(X, ahead + j)
            square = _squared(asked[q], X[places[q, c]], cosine, shift, weight)
            offer(squares[q], rows[q], square, names[q, c])


@kernel
def _offer_close(
    asked: np.ndarray, X: np.ndarray, first: int, dots: np.ndarray, norms: np.ndarray,
    query_norms: np.ndarray, limits: np.ndarray, scale: float, cosine: bool, shift: np.ndarray,
    weight: np.ndarray, squares: np.ndarray, rows: np.ndarray,
) -> None:  # fmt: skip
    for q in range(len(asked)):
        limits[q] = squares[q, 0] * scale * (1 + 1e-6) - query_norms[q]
    for i in range(len(X)):
        half, line = norms[i] / np.float32(2), dots[i]
        for start in range(0, len(asked), 64):
            part, bounds, close = line[start : start + 64], limits[start : start + 64], False
            for j in range(len(part)):
                close |= not np.float32(2) * (half - part[j]) > bounds[j]
            for q in range(start, start + len(part) * close):
                if not np.float32(2) * (half - line[q]) > limits[q]:
                    square = _squared(asked[q], X[i], cosine, shift, weight)
                    offer(squares[q], rows[q], square, first + i)
                    limits[q] = squares[q, 0] * scale * (1 + 1e-6) - query_norms[q]


@summing
def _squared(
    query: np.ndarray, x: np.ndarray, cosine: bool, shift: np.ndarray, weight: np.ndarray
) -> float:
    total = 0.0
    if not cosine:
        for j in range(len(x)):
            total += ((x[j] - query[j]) * weight[j]) ** 2
        return total
    length = _length(x, shift, weight)
    if length == 0:
        return np.inf
    factor = 1 / length
    for j in range(len(x)):
        total += ((x[j] - shift[j]) * weight[j] * factor - query[j]) ** 2
    return total if total > 1e-28 else 0.0  # anything smaller is rounding error


@summing
def _length(x: np.ndarray, shift: np.ndarray, weight: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += ((x[j] - shift[j]) * weight[j]) ** 2
    return np.sqrt(total)


@summing
def _sum_of_squares(x: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += np.float64(x[j]) ** 2
    return total
