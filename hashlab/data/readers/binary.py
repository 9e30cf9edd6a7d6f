"""The field's plain binary layouts: IDX (MNIST) and TEXMEX vectors."""

import gzip
import math
import zlib
from pathlib import Path

import numpy as np

from .limits import MAX_FEATURES, check_claimed_size

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
TEXMEX_TYPES = {".fvecs": "<f4", ".ivecs": "<i4", ".bvecs": "u1"}


def read_idx(path: Path) -> np.ndarray:
    """Read an IDX file, gzipped if its name says so."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            magic = file.read(4)
            if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _IDX_TYPES or not magic[3]:
                raise ValueError(f"{path} is not an IDX file: it starts with {magic!r}.")
            dtype = np.dtype(_IDX_TYPES[magic[2]])
            shape = [int.from_bytes(file.read(4)) for _ in range(magic[3])]
            check_claimed_size(path, shape, dtype.itemsize)
            size, content = math.prod(shape) * dtype.itemsize, bytearray()
            while len(content) <= size and (chunk := file.read(2**24)):
                content += chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is damaged: {error}.") from None
    if len(content) != size:
        raise ValueError(f"{path} is damaged: its length does not fit its shape {tuple(shape)}.")
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def read_texmex(path: Path) -> np.ndarray:
    """Map an .fvecs, .ivecs or .bvecs file, in which each vector follows its int32 length."""
    dtype = np.dtype(TEXMEX_TYPES[path.suffix.lower()])
    with path.open("rb") as file:
        width = int.from_bytes(file.read(4), "little", signed=True)
    if not 1 <= width <= MAX_FEATURES:
        raise ValueError(
            f"{path} claims vectors of length {width}; 1 to {MAX_FEATURES:,} are read."
        )
    if path.stat().st_size % (4 + width * dtype.itemsize):
        raise ValueError(f"{path} is damaged: it does not hold whole vectors of length {width}.")
    records = np.memmap(path, [("width", "<i4"), ("values", dtype, (width,))], mode="r")
    if (records["width"][:: len(records) // 64 + 1] != width).any():
        raise ValueError(f"{path} is damaged: its vectors are not all of length {width}.")
    return records["values"]
