"""Large arrays that stay on disk, and are checked for damage as their parts are used."""

import math
import tempfile
import zlib
from pathlib import Path

import numpy as np
import xxhash

from .._runtime.threads import spans

_BLOCK_BYTES, _MOST_BLOCKS = 2**14, 2**21
_IN_MEMORY_BYTES = 2**28


class DamagedFileError(ValueError):
    """A file that hashlab saved is no longer as it was written."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(path, str(cause))

    def __str__(self) -> str:
        return (
            "{} is cut short or damaged ({}). If it is an index, build it again from its data "
            "with --refit (in Python, refit=True).".format(*self.args)
        )


class Mapped:
    """A memory map with its checksums, and its file's path for messages.

    `sums` are from `block_sums`. Format 1 has none, so its arrays are checked whole, by `crcs`: the
    ZIP member's CRC up to the array's start, and up to its end.
    """

    def __init__(
        self, unchecked: np.ndarray, path: Path, sums: np.ndarray | None, crcs: tuple[int, int]
    ) -> None:
        self.unchecked, self.path, self._sums, self._crcs = unchecked, path, sums, crcs
        self._waiting = np.ones(1 if sums is None else len(sums), bool)
        self._all_checked = False

    def whole(self) -> np.ndarray:
        """Return the array, once all of it has been checked."""
        if not self._all_checked:
            self._check_blocks(np.flatnonzero(self._waiting))
            self._all_checked = True
        return self.unchecked

    def checked_at(self, rows: np.ndarray) -> np.ndarray:
        """Return the array, once these rows of it have been checked."""
        if self._sums is None or self._all_checked:
            return self.whole()
        blocks = np.ravel(rows) // _block_rows(self.unchecked)
        self._check_blocks(np.unique(blocks[self._waiting[blocks]]))
        return self.unchecked

    def _check_blocks(self, blocks: np.ndarray) -> None:
        if self._sums is None:
            is_whole = zlib.crc32(self.unchecked.data, self._crcs[0]) == self._crcs[1]
        else:
            is_whole = (block_sums(self.unchecked, blocks) == self._sums[blocks]).all()
        if not is_whole:
            raise DamagedFileError(self.path, "an array's checksum is wrong")
        self._waiting[blocks] = False

    def __len__(self) -> int:
        return len(self.unchecked)


def _block_rows(array: np.ndarray) -> int:
    return -(-max(_BLOCK_BYTES, array.nbytes // _MOST_BLOCKS) // array[:1].nbytes)


def block_sums(array: np.ndarray, blocks: np.ndarray | None = None) -> np.ndarray:
    """Digest each block of rows, or some of them, together with the array's type and shape."""
    array, step = np.asarray(array), _block_rows(array)
    seed = zlib.crc32(f"{array.dtype.str}{list(array.shape)}".encode())
    starts = range(0, len(array), step) if blocks is None else (blocks * step).tolist()
    parts = (np.ascontiguousarray(array[start : start + step]) for start in starts)
    return np.fromiter((xxhash.xxh3_64_intdigest(part, seed) for part in parts), np.uint64)  # type: ignore[arg-type]


def scratch(shape: tuple[int, ...], dtype: np.dtype, folder: Path | None) -> np.ndarray:
    """Return an array to fill: in memory or, if it is large, in a nameless file in `folder`."""
    if math.prod(shape) * dtype.itemsize <= _IN_MEMORY_BYTES:
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile(dir=folder) as file:
        # Fill the file first: a full disk raises here, but would kill a process writing to a map.
        for part in spans(math.prod(shape) * dtype.itemsize, 2**24):
            file.write(bytes(part.stop - part.start))
        file.flush()
        return np.memmap(file, dtype, "r+", shape=shape)


def copied(array: np.ndarray, folder: Path) -> np.ndarray:
    """Return a copy that no longer depends on the array's file."""
    copy = scratch(array.shape, array.dtype, folder)
    copy[...] = array
    return copy
