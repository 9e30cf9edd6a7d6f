"""From users' features to the centred float32 rows of unit scale that methods work on."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from .._runtime.checks import check_finite, taken_from
from .._runtime.jit import kernel, read_only
from .._runtime.threads import run_all, spans

# Standardised values are clipped here, so that squared distances stay finite in float32.
_LARGEST = 1e12
# A training row this many times farther from the centre than most is left out of the fit.
_OUTLIER_FACTOR = 25
# Unit length removes a dimension, which rows with fewer features than this cannot spare.
FEW_FEATURES = 16


def check_features(model: Any, X: Any, *, reset: bool) -> np.ndarray:
    """Check the shape and type of X without reading or copying an array's values."""
    if not hasattr(X, "ndim") and not hasattr(X, "columns"):
        X = np.asarray(X)
    if getattr(X, "ndim", 2) != 2:
        raise ValueError(
            f"X must have shape (n_samples, n_features), got shape {X.shape}. Reshape your data: "
            "X.reshape(1, -1) for one item, X.reshape(len(X), -1) for images."
        )
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    return validate_data(model, X, reset=reset, ensure_all_finite=False)


def sample_rows(n_rows: int, limit: int, rng: np.random.Generator) -> np.ndarray:
    """Draw at most `limit` row numbers from all over the array, in order."""
    rows = rng.choice(n_rows, limit, replace=False) if limit < n_rows else np.arange(n_rows)
    return np.sort(rows)


def row_blocks(X: np.ndarray, width: int = 0) -> list[slice]:
    """Cut X into blocks that stay in cache, also when widened to `width` columns."""
    return spans(len(X), min(max(2**18 // max(X.shape[1], width), 96), 2048))


def standardize(X: np.ndarray, mean: np.ndarray, scale: float) -> np.ndarray:
    """Return ``(X - mean) / scale`` in float32, having subtracted in float64."""
    native = X.dtype in (np.float32, np.uint8)
    X = read_only(X if native else X.astype(np.float64, copy=False))
    out, mean = np.empty(X.shape, np.float32), mean.reshape(X.shape[1])
    if _standardize(X, read_only(mean), 1 / scale, out):
        check_finite(X)
    return out


@kernel
def _standardize(X: np.ndarray, mean: np.ndarray, factor: float, out: np.ndarray) -> int:
    suspect = 0
    for i in range(len(X)):
        for j in range(X.shape[1]):
            out[i, j] = (X[i, j] - mean[j]) * factor
            suspect |= not abs(out[i, j]) <= np.float32(_LARGEST)
    if suspect:
        for i in range(len(X)):
            for j in range(X.shape[1]):
                out[i, j] = min(max(out[i, j], np.float32(-_LARGEST)), np.float32(_LARGEST))
    return suspect


def training_rows(
    X: np.ndarray, rows: np.ndarray, center: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Standardise the chosen rows of X, leaving out far outliers.

    Returns the standardised rows, their row numbers, and the mean and scale. The scale is the root
    mean square distance from the mean.
    """
    # A rough, robust frame first: one wild row must not cost the others their float32 digits.
    probe_rows = rows[:: max(1, len(rows) // 128)]
    probe = X[probe_rows].astype(np.float64)
    with taken_from(probe_rows):
        check_finite(probe)
    origin = np.partition(probe, len(probe) // 2, axis=0)[len(probe) // 2]
    reach = np.abs(probe - origin).max(axis=1)
    unit = float(np.median(reach[reach > 0])) if reach.any() else float(abs(origin).max()) or 1.0

    sample = np.empty((len(rows), X.shape[1]), np.float32)
    squares = np.empty(len(rows), np.float32)

    def read(part: slice) -> None:
        with taken_from(rows[part]):
            sample[part] = block = standardize(X[rows[part]], origin, unit)
        squares[part] = np.einsum("ij,ij->i", block, block)

    run_all(read, row_blocks(sample))
    if squares.any():
        usual = np.quantile(squares[squares > 0], 0.9, method="lower")
        if (far := squares > _OUTLIER_FACTOR**2 * usual).any():
            sample, rows, squares = sample[~far], rows[~far], squares[~far]

    blocks = row_blocks(sample)
    sums = run_all(lambda part: sample[part].sum(axis=0), blocks)
    offset: Any = np.sum(sums, 0, np.float64) / len(sample)
    spread = float(np.sqrt(max(squares.mean(dtype=np.float64) - offset @ offset, 0))) or 1.0
    if not center:
        offset = -origin / unit

    def finish(part: slice) -> None:
        sample[part] = standardize(sample[part], offset, spread)

    run_all(finish, blocks)
    return sample, rows, origin + offset * unit if center else 0 * origin, spread * unit


def unit_length(X: np.ndarray) -> np.ndarray:
    """Scale the rows of a float32 array to unit length, in place; zero rows stay zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    X /= np.maximum(lengths, np.float32(1e-18))
    return X
