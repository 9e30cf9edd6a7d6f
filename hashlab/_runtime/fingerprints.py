"""Digests by which caches recognise data, and the code that worked on it."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import xxhash


def fingerprint(*values: Any) -> str:
    """Digest arrays by their whole content, and plain values by their repr."""
    digest = xxhash.xxh3_128()
    for value in values:
        if isinstance(value, np.ndarray) and value.dtype != object:
            digest.update(f"{value.dtype}{value.shape}".encode())
            step = max(1, 2**24 // max(1, value[:1].nbytes))
            for start in range(0, len(value), step):
                digest.update(np.ascontiguousarray(value[start : start + step]).view(np.uint8).data)
        else:
            plain = value.tolist() if isinstance(value, np.ndarray) else value
            digest.update(f"{plain!r};".encode())
    return digest.hexdigest()


def file_fingerprint(path: Path) -> str:
    """Digest a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]
