"""Exports, whose formats have no room to say who wrote them. A hidden file beside each does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .files import replacing
from .fingerprints import file_fingerprint


def check_ours(path: Path) -> None:
    """Raise unless `path` is free, or holds just what `writing` put there."""
    mark = _mark_of(path)
    if path.exists() and not (
        path.is_file() and mark.is_file() and file_fingerprint(path).encode() == mark.read_bytes()
    ):
        raise FileExistsError(
            f"{path} exists, and hashlab did not write it as it is. Choose another name, or "
            "delete it yourself."
        )


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Write a file as `replacing` does, over nothing but an earlier one of ours."""
    check_ours(path)
    with replacing(path) as file:
        yield file
    with replacing(_mark_of(path)) as mark:
        mark.write(file_fingerprint(path).encode())


def _mark_of(path: Path) -> Path:
    return path.resolve().with_name(f".{path.resolve().name[:200]}.written")
