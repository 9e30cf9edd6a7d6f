"""Descriptors on disk, found by an image's content and the descriptor's settings."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from .._runtime.folders import cache_folder, make_private


class DescriptorCache:
    """A table from keys to float32 vectors. Each `put` is atomic, so a long run can resume."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB)")

    def get(self, keys: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the vectors of those keys that are known."""
        query = f"SELECT key, data FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
        return {
            key: np.frombuffer(data, "<f4") for key, data in self._connection.execute(query, keys)
        }

    def put(self, vectors: Mapping[str, np.ndarray]) -> None:
        """Store vectors by key."""
        rows = [(key, vector.astype("<f4").tobytes()) for key, vector in vectors.items()]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


@contextmanager
def open_cache(on_disk: bool) -> Iterator[DescriptorCache]:
    """Open the user's cache or, if that is unwanted or unwritable, a temporary one."""
    path: Path | str = ""
    with suppress(OSError):
        if on_disk:
            make_private(cache_folder())
            (file := cache_folder() / "descriptors.sqlite").touch()
            path = file if all(os.access(p, os.W_OK) for p in (file, file.parent)) else ""
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            yield DescriptorCache(connection)
    except sqlite3.DatabaseError as error:
        raise OSError(
            f"The descriptor cache {path} failed: {error}. It is safe to delete, "
            "and HASHLAB_CACHE moves it."
        ) from None
