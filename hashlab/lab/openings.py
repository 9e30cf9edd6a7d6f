"""What pages opened with, kept on disk so that the next launch has it before anything is fitted."""

import json
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .._runtime.files import replacing
from .._runtime.fingerprints import fingerprint, source_fingerprint
from ..data.folders import cache_folder
from .source import Source

MAX_FILES = 200
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "openTSNE")


class Openings:
    """The contents of views, by the data, the code, the libraries and the view's settings.

    A cache that cannot be read or written only makes a launch slower.
    """

    def __init__(self, source: Source) -> None:
        # The number of threads changes a fit's last digits, and t-SNE magnifies those.
        threads = os.cpu_count(), sorted(kv for kv in os.environ.items() if "_THREADS" in kv[0])
        code = source_fingerprint(""), *map(version, _LIBRARIES)
        self._context = fingerprint(source.fingerprint, code, threads)

    def get(self, key: Any) -> dict[str, Any] | None:
        """Return what was kept under a key of plain values."""
        with suppress(OSError, ValueError):
            content = json.loads((path := self._path(key)).read_bytes())
            path.touch()
            return content
        return None

    def put(self, key: Any, content: dict[str, Any]) -> None:
        """Keep some content, and drop what has gone unused for longest."""
        with suppress(OSError):
            with replacing(path := self._path(key)) as file:
                file.write(json.dumps(content).encode())
            kept = sorted(path.parent.glob("opening-*.json"), key=lambda p: p.stat().st_mtime_ns)
            for old in kept[:-MAX_FILES]:
                old.unlink()

    def _path(self, key: Any) -> Path:
        return cache_folder() / f"opening-{fingerprint(self._context, key)}.json"
