"""CSV and its relatives, as spreadsheets and scripts really write them."""

import csv
import re
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .choices import likely, plain
from .limits import check_claimed_size

_SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_MAX_LINE = 2**24


class Layout(NamedTuple):
    """The separator, the records before the first row of data, and the columns' names."""

    separator: str
    skipped: int
    names: list[str]
    decimal: str


def read_delimited(path: Path, as_text: list[str]) -> pd.DataFrame:
    """Read a table, indexed by line number. Without a header, columns are named "1", "2" and so on.

    Columns named in `as_text`, and likely labels and ids, keep their spelling ("007").
    """
    check_claimed_size(path, [path.stat().st_size], 1)
    try:
        layout = _find_layout(path)
        textual = {*likely("label", layout.names), *likely("id", layout.names)}
        textual |= {name for name in layout.names if plain(name) in map(plain, as_text)}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            table = pd.read_csv(
                path, sep=layout.separator, skiprows=layout.skipped, header=None, index_col=False,
                names=layout.names, dtype=dict.fromkeys(textual, str), decimal=layout.decimal,
                skipinitialspace=True, skip_blank_lines=False, keep_default_na=False,
                na_values=[""], encoding="utf-8-sig",
            )  # fmt: skip
    except UnicodeDecodeError as error:
        raise ValueError(
            f'{path} is not UTF-8 text ({error.reason}); save it as "CSV UTF-8".'
        ) from None
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        cause = str(error).strip().rpartition("error: ")[2]
        raise ValueError(
            f"{path} has rows of different lengths or an open quote: {cause}"
        ) from None
    table.index += layout.skipped + 1
    table.attrs["decimal"] = layout.decimal
    return _without_blanks(table)


def _without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows and columns, comment lines and repeats of the header."""
    texts = table.select_dtypes(exclude="number").columns
    for name in texts:
        stripped = table[name].astype("string").str.strip()
        table[name] = stripped.mask(stripped == "")
    filled = table.notna()
    dropped = ~filled.any(axis=1)
    if len(texts) and texts[0] == table.columns[0]:
        dropped |= table[texts[0]].str.startswith("#").fillna(False) & (filled.sum(axis=1) == 1)
    if len(texts) == table.shape[1]:
        named = [name for name in texts if name and not _NUMBER.fullmatch(name)]
        dropped |= bool(named) & table[named].eq(named).fillna(False).all(axis=1)
    return table.loc[~dropped, filled.any()]


def _find_layout(path: Path) -> Layout:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = list(islice(iter(lambda: file.readline(_MAX_LINE), ""), 200))
    if any("\0" in line for line in lines):
        raise ValueError(f'{path} is not UTF-8 text (it holds zero bytes); save it as "CSV UTF-8".')
    separator, rows = max(
        ((sep, _rows(lines, sep)) for sep in _SEPARATORS), key=lambda s: _fit(s[1])
    )
    numeric = [row for row in rows if _count_numbers(row)]
    if not numeric:
        raise ValueError(f"{path} has no rows of numbers in its first {len(lines)} lines.")
    header, first = _find_start(rows, numeric)
    data = [row for row in rows[first:] if any(row)]
    width = Counter(map(len, data)).most_common(1)[0][0] if data else 0
    names = (
        [str(j + 1) for j in range(width)]
        if header is None
        else _names(rows[header], data, width, path)
    )
    commas = any("," in cell and _NUMBER.fullmatch(cell) for row in data for cell in row)
    return Layout(separator, first, names, "," if commas else ".")


def _find_start(rows: list[list[str]], numeric: list[list[str]]) -> tuple[int | None, int]:
    """Return the numbers of the header's record, if there is one, and of the first after it."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(sum(map(bool, row)) for row in reversed(numeric)).most_common(1)[0][0]
    votes = Counter(j for row in numeric for j, cell in enumerate(row) if _holds_numbers(cell))
    columns = [j for j, count in votes.items() if 2 * count >= max(votes.values())]
    full = [i for i, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]

    def is_data(i: int) -> bool:
        cells = [rows[i][j] for j in sorted(columns) if j < len(rows[i])]
        numbers = [cell for cell in cells if _holds_numbers(cell)]
        fractions = any(not cell.isdigit() for cell in numbers)
        mostly = 2 * len(numbers) > len(columns) or (fractions and i in full)
        return mostly and (i in full or len(numbers) > 1) and not rows[i][0].startswith("# ")

    first = next(filter(is_data, range(len(rows))), full[-1])
    # Of several wide rows above the data, the first widest is the header: the others may be faulty
    # data, and must not vanish.
    header = max((i for i in full if i < first), key=filled.__getitem__, default=None)
    words = [cell for cell in rows[first] if cell and not _holds_numbers(cell)]
    named = words and {*likely("id", words), *likely("label", words)} == set(words)
    one_off = named and not any(set(words) & set(row) for row in rows[first + 1 :])
    if header is None and (_counts_columns(rows[first], sorted(columns)) or one_off):
        header = first
    return header, first if header is None else header + 1


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def _holds_numbers(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or re.fullmatch(r"\[[-+\d\s.,eE]+\]", cell))


def _count_numbers(row: list[str]) -> int:
    return sum(map(_holds_numbers, row))


def _fit(rows: list[list[str]]) -> int:
    """Judge a separator by how much of the text it cuts into clean numbers."""
    cells = [cell for row in rows[-20:] for cell in row]
    return sum(len(cell) + 1 for cell in cells if _holds_numbers(cell))


def _counts_columns(row: list[str], columns: list[int]) -> bool:
    """Tell whether a row is the header 0, 1, 2, ... that pandas gives unnamed columns."""
    cells = [row[j] for j in columns if j < len(row) and _NUMBER.fullmatch(row[j])]
    return len(cells) > 1 and cells == [str(j) for j in range(len(cells))]


def _names(header: list[str], data: list[list[str]], width: int, path: Path) -> list[str]:
    names = [header[0].lstrip("# "), *header[1:]]
    if header[0] == "#" and len(names) > width:
        names = names[1:]
    if len(names) == width - 1 and any(row[-1] for row in data):
        names = ["", *names]  # R writes no title above its row names
    names += [""] * (width - len(names))
    names = [name or ("" if j == 0 else f"column {j + 1}") for j, name in enumerate(names)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{path} has several columns named {repeated[0]!r}; rename one.")
    return names
