"""Recognising items by their content, whatever their names and order."""

from pathlib import Path

import numpy as np

from .._runtime.jit import kernel
from .._runtime.threads import run_all, spans
from ..codes.packing import as_words
from ..data.dataset import Dataset
from ..data.descriptors import content_key
from ..data.images import ImageFiles


def digests_of(data: Dataset) -> np.ndarray:
    """Return 64 bits for each item, from its file, its pixels or its vector."""
    if isinstance(data.images, ImageFiles):
        return np.array(run_all(file_digest, list(data.images.paths)), np.uint64)
    array = data.features if data.images is None else data.images
    digests = np.empty(len(array), np.uint64)

    def digest(rows: slice) -> None:
        block = np.ascontiguousarray(array[rows]).reshape(rows.stop - rows.start, -1)
        _digest(as_words(block.view(np.uint8)), digests[rows])

    run_all(digest, spans(len(array), 2**22 // array[0].nbytes + 1))
    return digests


def file_digest(path: Path) -> int:
    """Return the 64 bits by which a picture's file is recognised; 0 if it cannot be read."""
    return int(content_key(path)[:16], 16)


@kernel
def _digest(words: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(words)):
        state = np.uint64(0x243F6A8885A308D3)
        for word in words[i]:  # the mixing step of SplitMix64
            state = (state ^ word) + np.uint64(0x9E3779B97F4A7C15)
            state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            state ^= state >> np.uint64(31)
        out[i] = state


def earlier_rows(digests: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Return for each digest a row of `earlier` that has it, or -1."""
    rows, shared = np.full(len(digests), -1), min(len(digests), len(earlier))
    in_place = np.flatnonzero(digests[:shared] == earlier[:shared])
    rows[in_place] = in_place
    if len(moved := np.flatnonzero(rows < 0)):
        order = np.argsort(earlier)
        found = order[np.searchsorted(earlier[order], digests[moved]).clip(max=len(order) - 1)]
        rows[moved] = np.where(earlier[found] == digests[moved], found, -1)
    return rows


def are_among(ids: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each id whether `others` has it, as a number or as text."""
    if ids.dtype.kind in "iu" and others.dtype.kind in "iu":
        return np.isin(ids, others)
    known = set(map(str, others.tolist()))
    return np.fromiter((str(id) in known for id in ids.tolist()), bool, len(ids))


def folder_of(data: Dataset) -> str | None:
    """Return the folder in which the ids are the pictures' paths."""
    if not isinstance(data.images, ImageFiles) or not len(data):
        return None
    first, name = data.images.paths[0].as_posix(), f"/{data.ids[0]}"
    return first.removesuffix(name) if first.endswith(name) else None
