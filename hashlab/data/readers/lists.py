"""The list files of deep-hashing code: on each line a picture's path, and then its labels."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..._runtime.files import open_text
from ..dataset import Dataset
from ..images import IMAGE_SUFFIXES, ImageFiles
from .choices import Choices
from .parts import own_parts

_ENDINGS = "|".join(suffix[1:] for suffix in IMAGE_SUFFIXES)
_LINE = re.compile(rf'"?(.+?\.(?:{_ENDINGS}))"?[\s,;]+((?:[\d\s,;\[\]]|\.0+\b)+)', re.IGNORECASE)
_WHOLE = re.compile(r"(\d+)(?:\.0+)?")


def is_list(path: Path) -> bool:
    """Tell a list from a table of vectors with names: it has one class number, or only 0 and 1."""
    with open_text(path) as file:
        matches = filter(None, (_LINE.fullmatch(line.strip()) for line in islice(file, 50)))
        rows = [_WHOLE.findall(match[2]) for match in matches]
    return bool(rows) and all(len(row) == 1 or {*row} <= {"0", "1"} for row in rows)


def read_lists(path: Path, choices: Choices) -> Dataset:
    """Read a list. That of a database brings the queries and the training set beside it."""
    files = {file.stem: file for file in path.parent.glob("*.[tT][xX][tT]")}
    parts = own_parts(files, choices, path)
    lists = {part: files[roles["features"]] for part, roles in parts.items()}
    if lists.pop("database", None) != path:
        return _read_list(path)
    others: Any = {part: _read_list(file) for part, file in lists.items()}
    return replace(_read_list(path), **others)


def _read_list(path: Path) -> Dataset:
    names, rows, n_titles = [], list[list[str]](), 0
    with open_text(path) as file:
        for number, line in enumerate(map(str.strip, file), 1):
            match = _LINE.fullmatch(line)
            values = _WHOLE.findall(match[2]) if match else []
            if match and len(values) == len(rows[0] if rows else values):
                names.append(match[1].replace("\\", "/"))
                rows.append(values)
            elif line.strip(",; \t") and (rows or re.search(rf"\.({_ENDINGS})\b", line, re.I)):
                wanted = f"{len(rows[0])} whole numbers" if rows else "its labels"
                raise ValueError(f"{path}, line {number}: expected a picture's path and {wanted}.")
            else:
                n_titles += bool(line.strip(",; \t"))
    if not rows:
        raise ValueError(f"{path} lists no pictures.")
    labels = np.array(rows, np.int64)
    here = path.absolute().parent
    roots = (here, here.parent, *sorted(filter(Path.is_dir, here.iterdir())))
    root = next((root for root in roots if any((root / n).is_file() for n in names[:20])), None)
    if root is None:
        raise ValueError(
            f"{path} lists pictures such as {names[0]!r}, but they are not in its folder, the one "
            "above or one below. Copy the list to the folder in which those paths start."
        )
    images, ids = ImageFiles([root / name for name in names]), np.array(names, object)
    data = Dataset(np.empty((len(ids), 0)), labels, images, ids)
    left_out = f"{n_titles} line{'s' * (n_titles > 1)} without data" * bool(n_titles)
    return data.noting(left_out, label=path.name, id="the paths")
