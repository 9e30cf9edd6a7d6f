"""Where hashlab keeps files, and writing one so that it is either whole or as it was before."""

import glob
import gzip
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

from platformdirs import user_cache_path


def data_folder() -> Path:
    """Return the folder of the named data sets: HASHLAB_DATA, or the user's cache folder."""
    return Path(os.environ.get("HASHLAB_DATA") or user_cache_path("hashlab")).expanduser()


def cache_folder() -> Path:
    """Return the folder of results that can be computed again: HASHLAB_CACHE, or the user's."""
    folder = os.environ.get("HASHLAB_CACHE") or user_cache_path("hashlab") / "computed"
    return Path(folder).expanduser()


def make_private(folder: Path) -> None:
    """Make a folder if it is missing, for this user alone: what is computed tells of the data."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)


@contextmanager
def replacing(
    path: Path, release: Callable[[Path], None] = lambda _: None, durable: bool = True
) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of `path` once the block has ended without error.

    Windows cannot replace a file that is open or mapped; `release` is then asked to let go of it.
    Unless the file is `durable`, a power cut may leave it damaged.
    """
    path = path.resolve()
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        with suppress(PermissionError):
            partial.replace(path)
            return
        release(path)
        try:
            partial.replace(path)
        except PermissionError:
            raise PermissionError(
                f"Cannot replace {path}: it is protected, or open in another program."
            ) from None
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(path: Path) -> None:
    """Delete what killed writers of `path` left behind. Call it only under that file's lock."""
    path = path.resolve()
    for partial in path.parent.glob(f".{glob.escape(path.name[:100])}.{'[0-9a-f]' * 8}.partial"):
        partial.unlink(missing_ok=True)


def open_text(path: Path) -> IO[str]:
    """Open UTF-8 text, gzipped if its name says so."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig")  # type: ignore[operator]
