"""From a table's columns to a data set, so that labels and ids never pass for features."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..dataset import Dataset
from .choices import Choices, ambiguous, find, likely, listed, plain
from .delimited import read_delimited
from .limits import check_claimed_size


def read_text_table(path: Path, choices: Choices) -> Dataset:
    """Read CSV, TSV or numbers separated by spaces."""
    table = read_delimited(path, [str(name) for name in (choices.label, choices.id) if name])
    if table.empty:
        raise ValueError(f"{path} has no rows of data.")
    firsts = table.select_dtypes(exclude="number").iloc[0].dropna()
    lists = [
        name for name, cell in firsts.items() if re.match(r"\[\s*[-+.\d].*\]$", cell, re.DOTALL)
    ]
    vectors = {name: _parse_lists(table[name], path) for name in lists}
    return _assemble(table.drop(columns=lists), vectors, path, choices, "line")


def read_parquet(path: Path, choices: Choices) -> Dataset:
    """Read a Parquet file whose features are numeric columns, or one column of lists."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    with path.open("rb") as stream:
        file = pq.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        values = sum(
            group.column(j).num_values for group in groups for j in range(group.num_columns)
        )
        check_claimed_size(path, [values], 4)
        table, vectors = file.read(), {}
    if not len(table):
        raise ValueError(f"{path} has no rows of data.")
    for name, column in zip(table.column_names, table.columns, strict=True):
        inner = (
            getattr(column.type, "value_type", None) if pa.types.is_nested(column.type) else None
        )
        if inner and (pa.types.is_floating(inner) or pa.types.is_integer(inner)):
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            vectors[name] = (pc.list_flatten(column).to_numpy(), lengths)
    frame = table.drop_columns(list(vectors)).to_pandas(ignore_metadata=True)
    return _assemble(frame.set_axis(range(1, len(table) + 1)), vectors, path, choices, "row")


def _parse_lists(column: pd.Series, path: Path) -> tuple[np.ndarray, np.ndarray]:
    rows = []
    for line, cell in column.fillna("").items():
        try:
            rows.append(np.array(cell.strip("[]").replace(",", " ").split(), float))
        except ValueError as error:
            raise ValueError(f"{path}, line {line}, column {column.name!r}: {error}.") from None
    return np.concatenate(rows), np.array([len(row) for row in rows])


def _assemble(
    table: pd.DataFrame, vectors: dict[str, Any], path: Path, choices: Choices, unit: str
) -> Dataset:
    """`vectors` holds each list column as its flat values and its rows' lengths."""
    names = [*table.columns, *vectors]
    label, id_ = (choices.pick(role, list(table.columns), path) for role in ("label", "id"))
    left_out = {label, id_, *(find(name, names, path) for name in choices.ignore)}
    left_out |= {*likely("label", names), *likely("id", names)}
    if choices.features is not None and choices.features not in vectors:
        wanted = [find(name, names, path) for name in choices.features.split(",")]
    else:
        wanted = [name for name in vectors or names if name not in left_out]
        wanted = [choices.features] if choices.features else wanted
        if label is not None and not vectors:  # with the label known, other text can only be notes
            notes = [name for name in wanted if _is_prose(table[name])]
            wanted = [name for name in wanted if name not in notes]
            if notes and wanted:
                warnings.warn(f"{path}: left out the text in {listed(notes)}.", stacklevel=2)
    if not wanted:
        raise ValueError(f"{path} has no feature columns; it has {listed(names)}.")
    if wanted[0] in vectors:
        if len(wanted) > 1:
            raise ambiguous(path, "features", wanted)
        values, lengths = vectors[wanted[0]]
        if (odd := (lengths != lengths[0]) | (lengths == 0)).any():
            raise ValueError(
                f"{path}, {unit} {table.index[odd.argmax()]}: {wanted[0]!r} has "
                f"{lengths[odd.argmax()]} values; the first row has {lengths[0]}."
            )
        features = values.reshape(len(table), -1)
    else:
        features = _numbers(table[wanted], path, unit)
        if choices.label is None and choices.features is None:
            _refuse_unnamed_label(features, wanted, label is None, path)
    _refuse_totals(table, path, unit)
    labels, ids = (
        _words(table[name], path, unit) if name is not None else None for name in (label, id_)
    )
    titled = not vectors and not all(name.isdigit() for name in wanted)
    titles = tuple(name.strip().lower() for name in wanted) if titled else ()
    titles = titles if len(set(titles)) == len(titles) else tuple(wanted)
    return Dataset(features, labels, ids=ids, feature_names=titles)  # type: ignore[arg-type]


def _is_prose(column: pd.Series) -> bool:
    numeric = pd.api.types.is_numeric_dtype(column)
    return not numeric and not column.astype(str).str.match(r"\W*\d").any()


def _numbers(table: pd.DataFrame, path: Path, unit: str) -> np.ndarray:
    numbers, comma = table.copy(deep=False), table.attrs.get("decimal") == ","
    for name in table.select_dtypes(exclude=["number", "bool"]).columns:
        text = table[name].astype("string").str.replace("\u2212", "-")
        if comma:  # beside decimal commas, a point could be a thousands separator
            text = text.str.replace(".", "?").str.replace(",", ".")
        numbers[name] = pd.to_numeric(text, errors="coerce").astype(float)
        if numbers[name].isna().all() and not comma:
            example = table[name].dropna().iloc[0]
            raise ValueError(
                f"{path}: column {name!r} holds text, such as {example!r:.40}. Say what it is "
                "with --label, --id or --ignore (in Python, label=, id= or ignore=)."
            )
    features = numbers.to_numpy(np.float32 if (numbers.dtypes == np.float32).all() else float)
    if (bad := ~np.isfinite(features)).any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        cell = table.iat[row, column]
        found = "nothing" if pd.isna(cell) else repr(str(cell))
        marks = " with a decimal comma, as elsewhere in the file" if comma else ""
        raise ValueError(
            f"{path}, {unit} {table.index[row]}, column {table.columns[column]!r}: "
            f"expected a finite number{marks}, found {found}."
        )
    return np.ascontiguousarray(features)


def _refuse_unnamed_label(
    features: np.ndarray, names: list[str], unlabelled: bool, path: Path
) -> None:
    """Stop at a first or last column that stands out as a counter, or as a class."""
    whole = (features == np.round(features)).all(axis=0)
    stems = [re.sub(r"\d", "", plain(name)) for name in names]
    for j in (0, len(names) - 1) if len(names) > 2 and len(features) > 4 else ():
        column, odd_name = features[:, j], stems.count(stems[j]) == 1 and len(set(stems)) == 2
        if not whole[j] or not np.ptp(column) or (stems[j] and stems.count(stems[j]) > 1):
            continue
        if (np.diff(column) == 1).all() or odd_name or (unlabelled and whole.sum() <= 2):
            raise ValueError(
                f"{path}: column {names[j]!r} holds whole numbers, unlike a feature. Pass "
                f"--label {names[j]!r} or --id {names[j]!r}, or --label none to keep it as a "
                "feature (in Python, label= or id=)."
            )


def _refuse_totals(table: pd.DataFrame, path: Path, unit: str) -> None:
    for cell in table.select_dtypes(exclude="number").iloc[-1]:
        if plain(str(cell)) in ("total", "totals", "grandtotal", "sum") and unit == "line":
            raise ValueError(
                f"{path}, line {table.index[-1]}: {cell!r} looks like a row of sums; remove it."
            )


def _words(column: pd.Series, path: Path, unit: str) -> np.ndarray:
    """Return labels or ids: integers if all are spelt as such, else text."""
    if (missing := column.isna()).any():
        raise ValueError(f"{path}, {unit} {missing.idxmax()}: column {column.name!r} is empty.")
    text = column.astype(str)
    whole = text.str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
    return text.astype(np.int64).to_numpy() if whole else text.to_numpy(object)
