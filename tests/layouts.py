"""Writers for the outside formats, from their published layouts."""

import gzip
import struct

import numpy as np


def idx_bytes(array):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    return gzip.compress(header + array.astype(np.uint8).tobytes())


def texmex_bytes(vectors):
    return b"".join(struct.pack("<i", len(vector)) + vector.tobytes() for vector in vectors)
