"""Fitting and encoding arrays that may be larger than memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from .._runtime.cluster import connected
from .._runtime.threads import spans
from ..codes.encoding import encode
from ..experiments.preparation import fit_behind, preparation
from ..parts.features import sample_rows
from .contents import Settings

_FIT_VALUES = 2**25


def fit_sample(
    model: Any, X: np.ndarray, labels: Any, settings: Settings, held_out: np.ndarray
) -> Any:
    """Fit a model to a sample of X without some rows, behind the steps that the settings need."""
    if len(X) < 2:
        raise ValueError(f"An index needs at least 2 readable items, got {len(X)}.")
    # A pipeline would transform every row to fit its last step, so the sample is drawn here.
    limit = int(np.clip(_FIT_VALUES // X.shape[1], 5000, 60_000))
    rows = sample_rows(len(X), limit, np.random.default_rng(settings.seed))
    rows = np.setdiff1d(rows, held_out) if len(X) >= 20 else rows
    steps = preparation(X, settings.metric, settings.standardize)
    return fit_behind(steps, model, _rows_of(X, rows), None if labels is None else labels[rows])


def _rows_of(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.asarray(X[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] < len(rows) else X[rows])


def encode_rows(model: Any, X: np.ndarray, rows: np.ndarray, scheduler: Any) -> np.ndarray:
    """Return the codes of ``X[rows]``, reading a block at a time. There must be a row."""
    parts = spans(len(rows), 2**22 // max(1, X.shape[1]) + 1)
    blocks = (_rows_of(X, rows[part]) for part in parts)
    encoded = (
        _on_cluster(model, blocks, scheduler) if scheduler else (encode(model, b) for b in blocks)
    )
    return np.vstack([*tqdm(encoded, "Encoding", len(parts), leave=False, unit="block", delay=1)])


def _on_cluster(model: Any, blocks: Iterator[np.ndarray], scheduler: Any) -> Iterator[np.ndarray]:
    """Send the blocks from here, a few ahead, so that workers need not see the file."""
    with connected(scheduler) as client:
        from dask import delayed

        shared, waiting = client.compute(delayed(model, traverse=False)), []
        ahead = 2 * sum(client.nthreads().values())
        for block in blocks:
            waiting.append(client.submit(encode, shared, block, pure=False))
            if len(waiting) > ahead:
                yield waiting.pop(0).result()
        yield from client.gather(waiting)
