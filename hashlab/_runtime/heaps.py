"""Lists of the nearest rows so far, with ties by row number, that kernels fill in any order."""

import numpy as np

from .jit import inlined, kernel


def empty_heaps(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and rows of heaps that lie along the last axis."""
    return np.full(shape, np.inf), np.full(shape, -1, np.int64)


def first_rows(distances: np.ndarray, k: int) -> np.ndarray:
    """Return the k rows that a heap would keep, in order, where all distances are at hand."""
    near = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
    return near[np.argsort(distances[near], kind="stable")[:k]]


@inlined
def offer(distances: np.ndarray, rows: np.ndarray, distance: float, row: int) -> None:
    """Put a row into a heap that has its farthest entry on top, if it is nearer than that."""
    if _is_before(distance, row, distances[0], rows[0]):
        _replace_top(distances, rows, len(rows), distance, row)


@kernel
def sort_heaps(distances: np.ndarray, rows: np.ndarray) -> None:
    """Put each heap, a row of the two arrays, in order of distance."""
    for q in range(len(rows)):
        for end in range(rows.shape[1] - 1, 0, -1):
            distance, row = distances[q, end], rows[q, end]
            distances[q, end], rows[q, end] = distances[q, 0], rows[q, 0]
            _replace_top(distances[q], rows[q], end, distance, row)


@inlined
def _replace_top(
    distances: np.ndarray, rows: np.ndarray, size: int, distance: float, row: int
) -> None:
    place = 0
    while 2 * place + 1 < size:
        child, other = 2 * place + 1, min(2 * place + 2, size - 1)
        child += _is_before(distances[child], rows[child], distances[other], rows[other])
        if not _is_before(distance, row, distances[child], rows[child]):
            break
        distances[place], rows[place], place = distances[child], rows[child], child
    distances[place], rows[place] = distance, row


@inlined
def _is_before(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    # Without `or` and `and`, whose branches the processor would guess wrongly half of the time.
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))
