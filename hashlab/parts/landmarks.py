"""Finding an item's nearest landmarks among tens of thousands, by looking in a few cells only."""

from typing import NamedTuple

import numpy as np

from .._runtime.jit import kernel
from .._runtime.simd import lanes_above, load, lowest_bit, multiply_add, splat, store
from .._runtime.threads import run_all, spans
from .anchors import clear, kmeans_anchors, nearest_anchors, offer
from .products import WIDTH, as_float32

_CELL_SIZE = 128


class Landmarks(NamedTuple):
    """Points grouped by k-means cell, in panels of WIDTH columns.

    Attributes
    ----------
    centres : array of shape (d, n_cells)
    starts : array of shape (n_cells + 1,)
        Each cell's first panel.
    panels : array of shape (n_panels, d + 1, WIDTH)
        The coordinates, then minus half the squared length; minus infinity in an unused column.
    rows : array of shape (n_panels * WIDTH,)
        Each column's row number among the points.
    """

    centres: np.ndarray
    starts: np.ndarray
    panels: np.ndarray
    rows: np.ndarray

    def nearest(self, X: np.ndarray, k: int, n_cells: int = 16) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's k nearest landmarks in its nearest cells, and their distances."""
        X = as_float32(X)
        # The kernel checks no bounds, and the arrays may come from a file.
        inside = 0 <= self.starts.min() <= self.starts.max() <= len(self.panels) and k > 0
        shapes = (self.panels.shape[1:], len(self.starts) - 1)
        if not inside or shapes != ((X.shape[1] + 1, WIDTH), self.centres.shape[1]):
            raise ValueError("The model is inconsistent: its landmarks do not fit their cells.")
        n_probed = min(max(n_cells, self._cells_for(k)), self.centres.shape[1])
        cells = nearest_anchors(X, self.centres, n_probed)[0]
        columns, scores = np.empty((len(X), k), np.int32), np.empty((len(X), k), np.float32)
        panels, starts = as_float32(self.panels), self.starts
        # Rows from one cell read the same panels, so they are taken together.
        order = np.argsort(cells[:, 0], kind="stable")
        shared, parts = (cells, starts, panels, columns, scores), spans(len(X), 2048)
        run_all(lambda part: _probe(X, order[part], *shared, np.empty(WIDTH, np.float32)), parts)
        squares = np.einsum("ij,ij->i", X, X)[:, None] - 2 * scores
        return self.rows[columns], np.sqrt(np.maximum(squares, 0))

    def _cells_for(self, k: int) -> int:
        """Return how many cells hold k landmarks, even if they are the smallest."""
        in_panels = np.append(0, np.isfinite(self.panels[:, -1]).sum(axis=1).cumsum())
        return int(np.sort(np.diff(in_panels[self.starts])).cumsum().searchsorted(k)) + 1


def group_landmarks(points: np.ndarray, seed: int) -> Landmarks:
    """Group float32 points of shape (n, d), so that no cell is empty."""
    centres = kmeans_anchors(points, -(-len(points) // _CELL_SIZE), 5, seed)
    used, cells = np.unique(nearest_anchors(points, centres, 1)[0][:, 0], return_inverse=True)
    sizes, order = np.bincount(cells), np.argsort(cells, kind="stable")
    starts = np.append(0, np.cumsum(-(-sizes // WIDTH)))
    columns = np.arange(len(points)) + np.repeat(
        starts[:-1] * WIDTH - np.cumsum(sizes) + sizes, sizes
    )
    table = np.zeros((starts[-1] * WIDTH, points.shape[1] + 1), np.float32)
    table[:, -1] = -np.inf
    table[columns] = np.column_stack([points, -(points**2).sum(axis=1) / 2])[order]
    rows = np.zeros(len(table), np.int32)
    rows[columns] = order
    panels = table.reshape(starts[-1], WIDTH, -1).transpose(0, 2, 1)
    return Landmarks(np.ascontiguousarray(centres[:, used]), starts, panels.copy(), rows)


@kernel
def _probe(
    X: np.ndarray, order: np.ndarray, cells: np.ndarray, starts: np.ndarray, panels: np.ndarray,
    columns: np.ndarray, best: np.ndarray, line: np.ndarray,
) -> None:  # fmt: skip
    d = X.shape[1]
    for i in order:
        x = X[i]
        clear(columns[i], best[i])
        for cell in cells[i]:
            for p in range(starts[cell], starts[cell + 1]):
                panel = panels[p]
                a = load(panel, d * WIDTH)
                b = c = e = splat(np.float32(0))
                for j in range(0, d - 3, 4):
                    a = multiply_add(splat(x[np.uint64(j)]), load(panel, j * WIDTH), a)
                    b = multiply_add(splat(x[np.uint64(j + 1)]), load(panel, (j + 1) * WIDTH), b)
                    c = multiply_add(splat(x[np.uint64(j + 2)]), load(panel, (j + 2) * WIDTH), c)
                    e = multiply_add(splat(x[np.uint64(j + 3)]), load(panel, (j + 3) * WIDTH), e)
                for j in range(d - d % 4, d):
                    a = multiply_add(splat(x[j]), load(panel, j * WIDTH), a)
                scores = (a + b) + (c + e)
                better = lanes_above(scores, splat(best[i, -1]))
                store(line, 0, scores)
                while better:
                    lane = lowest_bit(better)
                    better &= better - np.uint64(1)
                    offer(columns[i], best[i], p * WIDTH + lane, line[lane])
