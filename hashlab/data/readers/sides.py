"""Labels or ids in a second file, such as the Embedding Projector's metadata.tsv."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..dataset import Dataset
from .arrays import read_npy
from .choices import find, likely, listed
from .columnar import read_json_lines, read_parquet
from .delimited import open_text
from .matrices import as_column
from .tables import words


def with_side(data: Dataset, role: str, path: Path, column: str) -> Dataset:
    """Give the items their labels or ids from a column of another file.

    If the file also lists the items' own ids, rows are matched by those, and else by their order.
    """
    table = _read_side(path, len(data), column)
    names = list(table.columns)
    found = (
        find([column], names, path)
        if column
        else names[:1]
        if len(names) == 1
        else likely(role, names)
    )
    if len(found) != 1:
        raise ValueError(
            f"{path} has the columns {listed(names)}. Choose one, as in --{role} {path.name}:NAME."
        )
    own = pd.Index(data.ids.astype(str))
    keys = {n: table[n].astype(str) for n in names if n != found[0] and not data.numbered}
    key = max(keys, key=lambda name: own.isin(keys[name]).sum(), default=None)
    known = own.isin(keys[key]) if key else np.zeros(len(own), bool)
    if key and (known.all() or (known.any() and likely("id", [key]))):
        if not known.all() or keys[key].duplicated().any():
            odd = own[~known][0] if not known.all() else keys[key][keys[key].duplicated()].iloc[0]
            raise ValueError(f"{path} should have the id {odd!r} once in its column {key!r}.")
        table = table.iloc[pd.Index(keys[key]).get_indexer(own)]
    elif data.images is not None and not data.numbered:
        raise ValueError(f"{path} needs a column with the pictures' paths, such as {own[0]!r}.")
    elif len(table) != len(data):
        raise ValueError(f"{path} has {len(table):,} rows, but there are {len(data):,} items.")
    place = path.name if len(names) == 1 else f"column {found[0]!r} of {path.name}"
    return data.giving(role, words(table[found[0]], path), place)


def _read_side(path: Path, n_items: int, column: str) -> pd.DataFrame:
    kind = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if kind == "npy":
        return pd.DataFrame(as_column(read_npy(path))).rename(columns=lambda j: str(j + 1))
    if kind in ("parquet", "pq", "jsonl", "ndjson"):
        return read_parquet(path) if kind[0] == "p" else read_json_lines(path)
    with open_text(path) as file:
        separator = max(",;\t", key=file.read(4096).count) if kind == "csv" else "\t"
        file.seek(0)
        # The Projector quotes nothing, so there a quote is part of a word.
        quoting: Any = csv.QUOTE_MINIMAL if kind == "csv" else csv.QUOTE_NONE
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
