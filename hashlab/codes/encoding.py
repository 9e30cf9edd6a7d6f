"""Features to packed codes, block by block."""

import copy
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from .._runtime.checks import taken_from
from .._runtime.cluster import is_dask
from .._runtime.threads import spans
from ..codes.packing import pack

_BLOCK_ROWS = 2**14
_BLOCK_VALUES = 2**23


def encode(model: Any, X: Any, *, progress: bool = False) -> np.ndarray:
    """Hash the rows of X to packed codes, holding one block at a time in memory.

    Parameters
    ----------
    model : fitted hasher or pipeline
        Anything whose ``transform`` returns 0 and 1.
    X : array of shape (n, n_features)
        The features. For a Dask array, the result is a lazy Dask array. A memory map is read block
        by block.
    progress : bool, default False
        Show a progress bar on stderr.

    Returns
    -------
    codes : uint8 array of shape (n, ceil(n_bits / 8))
        Each row's bits, eight to a byte, as `pack` gives them.
    """
    if not hasattr(model, "transform"):
        raise TypeError(
            f"encode(model, X) takes a fitted hasher or pipeline first, got {type(model).__name__}."
        )
    X = X if hasattr(X, "shape") else np.asarray(X)
    if len(X.shape) != 2 or 0 in X.shape:
        return pack(model.transform(X))  # the model says what is wrong
    if is_dask(X):
        return _encode_lazily(model, X)
    codes = np.empty((0, 0), np.uint8)
    blocks = spans(X.shape[0], min(_BLOCK_ROWS, max(1, _BLOCK_VALUES // X.shape[1])))
    for rows in tqdm(blocks, "Encoding", unit="block", leave=False) if progress else blocks:
        with taken_from(rows):
            block = pack(model.transform(X.iloc[rows] if hasattr(X, "iloc") else X[rows]))
        if rows.start == 0:
            codes = np.empty((X.shape[0], block.shape[1]), np.uint8)
        codes[rows] = block
    return codes


def _encode_lazily(model: Any, X: Any) -> Any:
    import dask

    width = encode(model, np.zeros((1, X.shape[1]), X.dtype)).shape[1]
    X = X.rechunk({1: -1})
    # As one key of the graph, the model travels to each worker once. The copy fixes its state now.
    shared = dask.delayed(copy.deepcopy(model), traverse=False)
    meta = np.empty((0, width), np.uint8)
    return X.map_blocks(_encode_block, shared, width, chunks=(X.chunks[0], (width,)), meta=meta)


def _encode_block(block: np.ndarray, model: Any, width: int, block_info: Any = None) -> np.ndarray:
    with taken_from(slice(*block_info[0]["array-location"][0])):
        return encode(model, block) if len(block) else np.empty((0, width), np.uint8)


def project(model: Any, X: Any) -> np.ndarray:
    """Return the real values behind the bits of a hasher, or of a pipeline that ends in one.

    Parameters
    ----------
    model : fitted hasher or pipeline
        The model whose bits are meant.
    X : array of shape (n, n_features)
        The features.

    Returns
    -------
    values : float32 array of shape (n, n_bits)
        Positive where the bit is 1. A transformer that gives only bits has the values -1 and 1.
    """
    if hasattr(model, "steps"):
        return project(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if not hasattr(model, "project"):
        return np.where(np.asarray(model.transform(X)), np.float32(1), np.float32(-1))
    return model.project(X)
