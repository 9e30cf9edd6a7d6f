"""Labels or ids in a second file, such as the Embedding Projector's metadata.tsv."""

import csv
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ..._runtime.files import open_text
from ..dataset import Dataset
from .arrays import read_npy
from .choices import find, likely, listed, plain
from .columnar import read_json_lines, read_parquet
from .matrices import as_column
from .tables import words


def with_side(data: Dataset, role: str, path: Path, column: str) -> Dataset:
    """Give the items their labels or ids from a column of another file.

    If the file also lists the items' own ids, rows are matched by those, and else by their order.
    """
    if path.suffix.lower() == ".npy" and (values := as_column(read_npy(path))).ndim != 1:
        if role == "id" or values.ndim > 2:
            raise ValueError(f"{path} should hold one value an item, not {values.shape}.")
        return data.giving(role, values, path.name)
    table = _read_side(path, len(data), column)
    names = list(table.columns)
    guessed = names if len(names) == 1 else likely(role, names)
    found = find([column], names, path) if column else guessed
    if len(found) != 1:
        raise ValueError(
            f"{path} has the columns {listed(names)}. Choose one, as in --{role} {path.name}:NAME."
        )
    place = path.name if len(names) == 1 else f"column {found[0]!r} of {path.name}"
    if key := _key_of(table.drop(columns=found), data):
        own, listed_ids = pd.Index(data.ids.astype(str)), pd.Index(table[key].astype(str))
        if len(odd := [*own.difference(listed_ids), *listed_ids[listed_ids.duplicated()]]):
            raise ValueError(f"{path} should have the id {odd[0]!r} once in its column {key!r}.")
        table, place = table.iloc[listed_ids.get_indexer(own)], f"{place}, matched by {key!r}"
    elif data.images is not None and not data.numbered:
        raise ValueError(f"{path} needs a column of the pictures' paths, such as {data.ids[0]!r}.")
    elif len(table) != len(data):
        hint = f" If the first is a title, pass {path.name}:TITLE." * (len(table) == len(data) + 1)
        raise ValueError(
            f"{path} has {len(table):,} rows, but there are {len(data):,} items.{hint}"
        )
    return data.giving(role, words(table[found[0]], path), place)


def _key_of(table: pd.DataFrame, data: Dataset) -> str | None:
    """Return the column that should list the items' own ids: by its title, or by names in it."""
    if data.numbered:
        return None
    titled = [
        name for name in table if plain(name) and plain(f"column {name}") == plain(data.origin.id)
    ]
    titled = titled or [name for name in likely("id", table.columns) if "id" in plain(name)]
    are_names = data.ids.dtype.kind not in "iu"
    listing = [name for name in table if are_names and table[name].isin(data.ids).any()]
    return next(iter([name for name in listing if name in titled] or listing or titled), None)


def _read_side(path: Path, n_items: int, column: str) -> pd.DataFrame:
    kind = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if kind == "npy":
        return pd.DataFrame({"1": as_column(read_npy(path))})
    if kind in ("parquet", "pq", "jsonl", "ndjson"):
        return read_parquet(path) if kind[0] == "p" else read_json_lines(path)
    with open_text(path) as file:
        separator = max(",;\t", key=file.read(4096).count) if kind == "csv" else "\t"
        file.seek(0)
        # The Projector quotes nothing, so there a quote is part of a word; R quotes all text.
        is_quoted = kind == "csv" or re.match(r'"[^"\t]+"\s', file.readline())
        file.seek(0)
        quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
        reader = csv.reader(file, delimiter=separator, quoting=quoting)
        rows = [[cell.strip() or None for cell in row] for row in reader]
    table = pd.DataFrame(rows, range(1, len(rows) + 1)).dropna(how="all").dropna(how="all", axis=1)
    table.attrs["unit"] = "line"
    top = table.iloc[0].fillna("").tolist() if len(table) else []
    # As in the Projector, several columns have a header and one has none, unless it is plainly so.
    titles = [column] if column else likely("label", top) + likely("id", top)
    is_titled = bool({*titles} & {*top}) and len(table) == n_items + 1
    if is_titled or top in (["id"], ["label"]) or (len(top) > 1 and not column.isdecimal()):
        return table[1:].set_axis(top, axis=1)
    return table.set_axis([str(j + 1) for j in range(len(top))], axis=1)
