"""Descriptors on disk, found by an image's content and the descriptor's settings.

They can take hours to compute, so unlike the store's results they outlive hashlab's versions.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from .._runtime.files import cache_folder, make_private


@contextmanager
def open_cache(on_disk: bool) -> Iterator[sqlite3.Connection]:
    """Open the user's cache or, if that is unwanted or unwritable, a temporary one."""
    path: Path | str = ""
    with suppress(OSError):
        if on_disk:
            make_private(cache_folder())
            (file := cache_folder() / "descriptors.sqlite").touch()
            path = file if all(os.access(p, os.W_OK) for p in (file, file.parent)) else ""
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("PRAGMA synchronous = NORMAL")
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB)")
            yield cache
    except sqlite3.DatabaseError as error:
        raise OSError(
            f"The descriptor cache {path} failed: {error}. It is safe to delete, "
            "and HASHLAB_CACHE moves it."
        ) from None


def known_vectors(cache: sqlite3.Connection, keys: Sequence[str]) -> dict[str, np.ndarray]:
    """Return the vectors of those keys that are known."""
    query = f"SELECT key, data FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
    return {key: np.frombuffer(data, "<f4") for key, data in cache.execute(query, keys)}


def keep_vectors(cache: sqlite3.Connection, vectors: Mapping[str, np.ndarray]) -> None:
    """Store vectors by key, all or none, so that a long run can resume."""
    rows = [(key, vector.astype("<f4").tobytes()) for key, vector in vectors.items()]
    with cache:
        cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
