"""Writing for users: exports, tables and reports, over no file that is not ours.

An export's format has no room to say who wrote it, so a hidden file beside each does.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from .files import replacing
from .fingerprints import file_fingerprint

_MARK = b'<meta name="generator" content="hashlab">'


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


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Return CSV in which a spreadsheet finds no formula: such text gets an apostrophe in front."""

    def inert(value: object) -> object:
        value = value.tolist() if hasattr(value, "tolist") else value
        is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
        return f"'{value}" if is_formula else value

    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    table = table.assign(**{name: table[name].map(inert) for name in texts})
    return table.to_csv(index=False, header=header, lineterminator="\r\n")


def check_report_path(path: Path) -> None:
    """Raise unless `path` is free, or holds a page that hashlab wrote."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name an .html file.")
    if path.exists():
        with path.open("rb") as file:
            if _MARK not in file.read(400):
                raise FileExistsError(
                    f"{path} exists and is not a hashlab report or demo; choose another name."
                )


def write_report(path: Path, page: str) -> None:
    """Write a page, replacing only an earlier report."""
    check_report_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(page.encode())
