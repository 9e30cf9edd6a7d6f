"""The one store on disk of results that could be computed again."""

import json
import os
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from .files import cache_folder, make_private, replacing
from .fingerprints import file_fingerprint, fingerprint, identity

MAX_BYTES = 2**31
_SUFFIX = ".result.npz"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "openTSNE", "torch", "faiss-cpu")
# Read now, while the files are still those that Python is loading.
_CODE = fingerprint(
    *map(file_fingerprint, sorted(Path(__file__).parents[1].rglob("*.py"))),
    *(found.version for name in _LIBRARIES for found in distributions(name=name)),
)
# How much this process may still write to a folder before it looks at the folder's size.
_allowance: dict[Path, int] = {}


class Store:
    """Sweeps' cells, maps and the dashboard's runs, as one file each.

    A result is found by all that it depends on: its inputs, and the code of hashlab and of its
    libraries. So nothing stale is ever read, and old results just fall out past `MAX_BYTES`. A
    store that cannot be read or written only makes things slower.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self._folder = Path(folder or cache_folder() / "results").expanduser()

    def path_of(self, *inputs: Any) -> Path | None:
        """Return the file for a result, or None if a change to its inputs could go unnoticed."""
        name = identity([_CODE, *inputs])
        return None if name is None else self._folder / f"{name}{_SUFFIX}"

    def get(self, path: Path | None) -> Any:
        """Return what `put` kept, with lists for tuples, or None."""
        if path is None:
            return None
        with suppress(Exception), path.open("rb") as file:  # zipfile has many kinds of errors
            arrays = np.load(file)
            content = json.loads(
                arrays["json"].tobytes(),
                object_hook=lambda entry: arrays[entry["$array"]] if "$array" in entry else entry,
            )
            with suppress(OSError):
                os.utime(path)
            return content
        return None

    def put(self, path: Path | None, content: Any) -> None:
        """Keep plain values and arrays of numbers."""
        arrays: dict[str, Any] = {}

        def set_aside(array: np.ndarray) -> dict[str, str]:
            arrays[name := str(len(arrays))] = array.astype(str) if array.dtype == object else array
            return {"$array": name}

        if path is None:
            return
        text = json.dumps(content, default=set_aside).encode()
        with suppress(OSError):
            make_private(self._folder)
            with replacing(path, durable=False) as file:
                np.savez(file, json=np.frombuffer(text, np.uint8), **arrays)
            _allowance[self._folder] = _allowance.get(self._folder, 0) - path.stat().st_size
            if _allowance[self._folder] < 0:
                _allowance[self._folder] = MAX_BYTES // 16
                self._shrink_to(MAX_BYTES - MAX_BYTES // 16)

    def _shrink_to(self, size: int) -> None:
        """Keep the results that were used last. The folder may hold other files too."""
        found = {path: path.stat() for path in self._folder.glob(f"*{_SUFFIX}*")}
        for path in sorted(found, key=lambda path: -found[path].st_mtime_ns):
            if (size := size - found[path].st_size) < 0:
                path.unlink(missing_ok=True)
