"""Limits of size, checked against what a header claims before anything is allocated."""

import math
from collections.abc import Sequence
from pathlib import Path

MAX_FEATURES = 1_000_000
# For formats that are read into memory whole. Memory-mapped ones have no limit.
MAX_LOADED_BYTES = 16 * 2**30


def check_claimed_size(path: Path, shape: Sequence[int], item_bytes: int) -> None:
    """Refuse an array that would be too large to load."""
    size = math.prod(map(int, shape)) * item_bytes
    if size > MAX_LOADED_BYTES or min(shape, default=0) < 0:
        raise ValueError(
            f"{path} claims an array of shape {tuple(map(int, shape))} ({size / 2**30:,.0f} GiB). "
            f"This format is read up to {MAX_LOADED_BYTES // 2**30} GiB; "
            ".npy and .fvecs files have no limit."
        )
