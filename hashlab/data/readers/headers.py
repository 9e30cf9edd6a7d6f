"""Where a text table's data starts, and whether a header stands above it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from statistics import mode

import numpy as np

from .choices import Choices, likely, listed

Rows = Sequence[list[str]]
_DIGITS = r"\d+([.,]\d+|\.)?|\.\d+|[1-9]\d{0,2}([.,\xa0\u202f]\d{3})+([.,]\d+)?"
NUMBER = re.compile(rf"[-+\u2212]?(({_DIGITS})(e[-+]?\d+)?|nan|inf)", re.I)
_MISSING = re.compile(r"\W*(n/?a|null|none)?\W*", re.I)


def count_numbers(cell: str, bare_lists: bool = True) -> int:
    """Count the numbers of a cell that holds one, or a list of them; 0 for text."""
    if NUMBER.fullmatch(cell):
        return 1
    parts = re.split(r"[ \t\n,;|]+", cell.strip("[](){} \n"))
    is_list = cell[:1] + cell[-1:] in ("[]", "()", "{}") or (bare_lists and len(parts) > 2)
    return len(parts) if is_list and all(map(NUMBER.fullmatch, parts[:50])) else 0


def find_header(rows: Rows, path: Path, choices: Choices) -> tuple[list[str], int, int]:
    """Return the columns' names, the first row after the header, and the number of title lines."""
    data = [row for row in rows[::-1] if any(map(count_numbers, row))]
    if not data:
        raise ValueError(f"{path} has no rows of numbers in its first {len(rows)} lines.")
    width, usual = mode(map(len, data)), mode(map(_filled, data))
    last = [row for row in data if len(row) == width][:3]
    numeric = [j for j in range(width) if any(count_numbers(row[j]) for row in last)]
    kept = [i for i, row in enumerate(rows) if not _is_title(row, usual)] or [rows.index(data[0])]
    words = takewhile(
        lambda i: 2 * sum(map(bool, map(count_numbers, rows[i]))) < len(numeric), kept
    )
    # Of several wide rows of words, the first that fits is the header: the rest may be faulty data.
    first = min(words, key=lambda i: abs(_filled(rows[i]) - usual), default=kept[0])
    top, titles = rows[first], sum(map(any, rows[:first]))
    top = top[1:] if top[0] == "#" and len(top) > width else top
    below = [row for row in rows[first + 1 :] if len(row) == width and any(row)]
    if len(top) == width - 1 and any(row[-1] for row in below):
        top = ["", *top]  # R writes no title above its row names
    top, header = top + [""] * (width - len(top)), choices.header
    if not (_is_header(top, below, numeric[:99], path, choices) if header is None else header):
        return [str(j + 1) for j in range(width)], first, titles
    names = [name or f"column {j}" for j, name in enumerate([top[0].lstrip("# "), *top[1:]], 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{path} has several columns named {repeated[0]!r}; rename one.")
    return names, first + 1, titles


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_title(row: list[str], usual: int) -> bool:
    cells = [cell for cell in row if cell]
    if cells[:1] == ["#"]:  # a comment, unless it is a word's vector or np.savetxt's header
        return len(cells) not in (usual, usual + 1)
    values = [cell for cell in cells if count_numbers(cell)]
    sizes = cells[1:] == [str(usual - 1)] and cells[0].isdigit() and usual > 2  # from word2vec
    mostly_words = 2 * len(values) <= len(cells) and all(map(str.isdigit, values))
    return sizes or (mostly_words and len(cells) < max(usual - 1, min(usual, 2)))


def _is_header(top: list[str], below: Rows, numeric: list[int], path: Path, said: Choices) -> bool:
    words = {cell for cell in top if not count_numbers(cell) and not _MISSING.fullmatch(cell)}
    named = {*likely("id", words), *likely("label", words), *{said.label, said.id} & words}
    titled = [j for j in numeric if top[j] in words]
    is_named = any(all(name not in row for row in below) for name in named)
    if 2 * len(titled) > len(numeric):
        return True
    # Titles such as years and wavelengths are whole, in order, or far from the values below them.
    columns = [j for j in numeric if NUMBER.fullmatch(top[j])]
    values = np.array([[_value(row[j]) for j in columns] for row in [top, *below[:50]]])
    steps, low, high = np.diff(values), values[1:].min(initial=np.inf), values[1:].max(initial=0)
    whole = (values % 1 == 0).all(axis=1)
    even = (steps == steps[:, :1]).all(axis=1) & whole & (len(columns) > 2)
    ordered = (abs(np.sign(steps).sum(axis=1)) == len(columns) - 1) & (len(columns) > 5)
    far = (abs(values[0] - low) > 5 * (high - low)).all() and len(below) > 4
    unlike = far or any(trait[0] and not trait[1:].any() for trait in (whole, even, ordered))
    from_pandas = len(columns) > 1 and [top[j] for j in columns] == [*map(str, range(len(columns)))]
    if (is_named and whole[0]) or (from_pandas and (unlike or len(columns) > 9 or not top[0])):
        return True
    are_distinct = len(set(values[0])) == len(columns) > 1
    if titled or is_named or from_pandas or (unlike and below and are_distinct):
        raise ValueError(
            f"{path}: the row {listed(top, 6)} could be a header or an item. Pass --header or "
            "--no-header (in Python, header=True or False)."
        )
    return False


def _value(cell: str) -> float:
    digits = re.sub(r"[.,](?=.*[.,])|\s", "", cell).replace(",", ".").replace("\u2212", "-")
    return float(digits) if NUMBER.fullmatch(cell) else np.nan
