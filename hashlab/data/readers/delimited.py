"""CSV and its relatives, as spreadsheets and scripts really write them."""

import csv
import re
import warnings
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import IO, Any

import pandas as pd

from ..._runtime.files import open_text
from .choices import Choices, likely, plain
from .headers import NUMBER, count_numbers, find_header
from .limits import check_claimed_size

_MAX_LINE = 2**24
_UNTITLED = r"(column )?\d+"
csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))


def read_delimited(path: Path, choices: Choices) -> pd.DataFrame:
    """Read a table, indexed by line number. Likely labels and ids keep their spelling ("007")."""
    check_claimed_size(path, [path.stat().st_size], 1)
    with open_text(path) as file, warnings.catch_warnings():
        lines = list(islice(iter(lambda: file.readline(_MAX_LINE), ""), 200))
        if any("\0" in line for line in lines):
            raise UnicodeError
        lines = lines[: max(12, 2**19 // max(map(len, lines), default=1))]
        # NumPy wraps the arrays in a table's cells over many lines.
        last = re.sub(r'"\[[^"]*("|$)', "0", "".join(lines)).strip().split("\n")[-8:]
        separator = max("\t;|, ", key=lambda separator: _fit(last, separator))
        file.seek(0)
        quoting = csv.QUOTE_NONE if _has_stray_quotes(file, separator) else csv.QUOTE_MINIMAL
        dialect: Any = {"delimiter": separator, "quoting": quoting, "skipinitialspace": True}
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, **dialect)]
        names, first, n_titles = find_header(rows, path, choices)
        file.seek(0)
        marked = islice((line for line in file if "." in line or "," in line), len(lines))
        later = [line.strip().split(separator) for line in marked if '"' not in line]
        decimal = choices.decimal or _decimal_mark(rows[first:] + later, separator, path)
        chosen = {plain(choice) for choice in (choices.label, choices.id) if choice}
        textual = [n for n in names if plain(n) in chosen] + likely("label", names)
        file.seek(0)
        list(islice(csv.reader(file, **dialect), first))
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            table = pd.read_csv(
                file, names=names, index_col=False, decimal=decimal, skip_blank_lines=False,
                dtype=dict.fromkeys(textual + likely("id", names), str), keep_default_na=False,
                na_values=[""], **dialect,
                low_memory=len(names) < 500,  # its chunks cost time by the square of the width
            )  # fmt: skip
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            line = first + int([*re.findall(r"(?:line|row) (\d+)", str(error)), 1][0])
            raise ValueError(
                f"{path}, line {line}: the rows have different lengths, or a quote is left open. "
                f"The first rows have {len(names)} columns, separated by {separator!r}."
            ) from None
    # The copy joins the columns into blocks, without which each later step is slow on a wide table.
    table = _without_blanks(table.copy().set_axis(table.index + first + 1), path)
    skipped = n_titles + (int(table.index[-1]) - first - len(table) if len(table) else 0)
    note = f"{skipped:,} line{'s' * (skipped > 1)} without data" * bool(skipped)
    table.attrs = {"unit": "line", "decimal": decimal, "left_out": note}
    return table


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """Judge a separator by how many numbers it sets apart, in rows of the usual length."""
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
    rows = [row for row in rows if sum(map(bool, row)) > 1 or "[" in "".join(row)]
    rows = [row for row in rows if any(count_numbers(cell.strip()) for cell in row)]
    width = mode(map(len, reversed(rows))) if rows else 0
    cells = [cell.strip() for row in rows if len(row) == width for cell in row if cell]
    counts = [count_numbers(cell, bare_lists=separator != " ") for cell in cells]
    is_prose = separator == " " and counts.count(0) > 2 * len(rows)
    return min(sum(counts), 0.5) if is_prose else sum(counts), -counts.count(0)


def _has_stray_quotes(file: IO[str], separator: str) -> bool:
    """Tell whether unpaired quotes are part of words, and do not enclose cells of several lines.

    They are if the lines that would open and close a cell have numbers in the same columns.
    """
    odd = (line.strip().split(separator) for line in file if line.count('"') % 2)
    forms = [bytes(bool(NUMBER.fullmatch(cell)) for cell in cells) for cells in odd]
    pairs = zip(forms[::2], [*forms[1::2], *forms[-1:]], strict=False)
    return any(opening == closing and any(opening) for opening, closing in pairs)


def _decimal_mark(rows: list[list[str]], separator: str, path: Path) -> str:
    numbers = [cell for row in rows for cell in row[:99] if NUMBER.fullmatch(cell)]
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    grouped = marked and all(re.fullmatch(r"\W?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    are_mixed = separator != "," and len(marked) < len(numbers)
    if grouped and ("," in marked[0] or separator == ";" or are_mixed):
        raise ValueError(
            f"{path}: the mark in {marked[0]!r} could stand before decimals or thousands. Name the "
            "decimal mark with --decimal , or --decimal . (in Python, decimal=)."
        )
    telling = r"[^,]*,(\d{1,2}|\d{4,})([eE].*)?|\W?(0|\d{4,}|.*[.\s].*),\d{3}|.*\..*\..*"
    return "," if any(re.fullmatch(telling, cell) for cell in marked) else "."


def _without_blanks(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Drop empty rows, untitled empty columns, comment lines and repeats of the header."""
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    for name in texts:
        table[name] = table[name].astype("string").str.strip().replace("", None)
    filled = table.notna()
    dropped = ~filled.any(axis=1)
    if table.columns[0] in texts:
        dropped |= table.iloc[:, 0].str.startswith("#").fillna(False) & (filled.sum(axis=1) == 1)
    if len(texts) == table.shape[1] and (named := [*texts[~texts.str.fullmatch(_UNTITLED)]]):
        dropped |= table[named].eq(named).fillna(False).all(axis=1)
    table = table.loc[~dropped, filled.any() | ~table.columns.str.fullmatch(_UNTITLED)]
    for line, row in table.select_dtypes("string").tail(1).iterrows():
        if any(re.fullmatch("(grand)?totals?|sum", plain(str(cell))) for cell in row):
            raise ValueError(f"{path}, line {line} looks like a row of sums; remove it.")
    return table
