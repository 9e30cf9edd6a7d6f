"""From a table's columns to a data set, so that labels and ids never pass for features."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from ..dataset import Dataset
from .choices import Choices, ambiguous, columns, find, likely, listed, plain
from .headers import NUMBER, count_numbers
from .matrices import refuse_unnamed_roles

_VECTOR_NAME = re.compile(r"(emb|embeddings?|vec|vectors?|features|descriptors?)\W*$", re.I)
_THOUSANDS = re.compile(r"^-?[1-9]\d{0,2}([,\xa0\u202f]\d{3})+(?=\.|$)")
# Vectors in a form that is not read, such as "tensor([0.1, 0.2])" or base 64.
_NO_PROSE = r"[\[({]\W*\d+\.\d|\d\.\d+[,; ]+-?\d|^[\w+/=]{64,}$"


def from_table(table: pd.DataFrame, path: Path, choices: Choices) -> Dataset:
    """Give each column its role. Those without one are named in the data set's origin."""
    if table.empty:
        raise ValueError(f"{path} has no rows of data.")
    names, wanted = list(table.columns), choices.named_features(list(table.columns), path)
    taken = {*wanted, *find(choices.ignore, names, path)}
    odd = {*table.select_dtypes(exclude=["number", "bool"]), *table.columns[table.isna().all()]}
    lists = [name for name in names if name in odd and _holds_vectors(table[name])]
    spoken_for = {plain(choice) for choice in (choices.label, choices.id) if choice}
    vectors = [name for name in lists if name not in taken and plain(name) not in spoken_for]
    rest = [name for name in names if name not in taken and name not in vectors]
    vectors = [name for name in vectors if not likely("label", [name])]
    guessing = not wanted and not vectors
    label, like_labels = choices.pick("label", rest, path, table.__getitem__, guessing)
    id_, like_ids = choices.pick("id", rest, path, table.__getitem__, guessing)
    rest = [name for name in rest if name not in (label, id_, *like_labels, *like_ids)]
    notes = [n for n in rest if n in odd and _is_note(table[n], bool(label or choices.label))]
    if guessing and notes:
        warnings.warn(f"{path}: left out the text in {listed(notes)}.", stacklevel=2)
    if len(vectors) > 1 and not wanted:
        raise ambiguous(path, "features", vectors)
    if not (wanted := wanted or vectors or [name for name in rest if name not in notes]):
        raise ValueError(f"{path} has no feature columns; it has {listed(names)}.")

    if len(wanted) == 1 and wanted[0] in lists:
        data, rivals = Dataset(_vectors(table[wanted], path)), [n for n in rest if n not in odd]
        is_sure = choices.features or _VECTOR_NAME.search(wanted[0])
        if len(rivals) >= min(data.features.shape[1], 4) and not is_sure:
            raise ambiguous(path, "features", [wanted[0], ",".join(rivals)])
    else:
        data = Dataset(_numbers(table[wanted], path), feature_names=tuple(wanted))
        if guessing and choices.label is None:
            refuse_unnamed_roles(data.features, wanted, label is None, path)
    for role, name in (("label", label), ("id", id_)):
        if name is not None:
            data = data.giving(role, words(table[name], path), f"column {name!r}")
    unused = table.columns.difference([label, id_, *wanted], sort=False)
    data = data.noting(table.attrs.get("left_out", ""), features=columns(wanted))
    return data.noting(columns(unused))


def words(column: pd.Series, path: Path) -> np.ndarray:
    """Return labels or ids: integers if all are spelt as such, else text."""
    if (missing := column.isna()).any():
        place = _place(column, missing.argmax(), path)
        raise ValueError(f"{place}: column {column.name!r} is empty.")
    text = column.astype(str)
    whole = text.str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
    return text.astype(np.int64).to_numpy() if whole else text.to_numpy(object)


def _place(table: pd.DataFrame | pd.Series, row: Any, path: Path) -> str:
    return f"{path}, {table.attrs.get('unit', 'row')} {table.index[row]}"


def _holds_vectors(column: pd.Series) -> bool:
    cells, is_label = column.dropna().iloc[:9].tolist(), likely("label", [str(column.name)])
    lists = [isinstance(c, list) if is_label else count_numbers(str(c)) > 1 for c in cells]
    return 2 * sum(lists) > len(lists) or bool(_VECTOR_NAME.search(str(column.name)))


def _is_note(column: pd.Series, label_is_known: bool) -> bool:
    cells = column.dropna()
    is_text = label_is_known and infer_dtype(cells.iloc[:9].tolist()) == "string"
    is_text = is_text and not cells.str.match(r"\W*\d").any()
    return cells.empty or (is_text and cells.str.contains(_NO_PROSE).mean() < 0.5)


def _vectors(table: pd.DataFrame, path: Path) -> np.ndarray:
    try:
        lists = pa.array(table.iloc[:, 0])
        if not pa.types.is_nested(lists.type):
            text = pc.replace_substring_regex(lists, "[,;|]", " ")
            lists = pc.ascii_split_whitespace(pc.utf8_trim(text, "[](){} \n"))
        values = pc.list_flatten(lists)
        is_numeric = pa.types.is_floating(values.type) or pa.types.is_integer(values.type)
        values = np.asarray(values if is_numeric else values.cast(pa.float64()))
    except pa.ArrowException as error:
        raise ValueError(
            f"{path}: column {table.columns[0]!r} should hold vectors such as [0.1, 0.2] "
            f"({error!s:.90}). If it is not the features, pass --features or --ignore."
        ) from None
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    if (odd := (lengths != lengths[0]) | (lengths == 0)).any():
        raise ValueError(
            f"{_place(table, odd.argmax(), path)}: {table.columns[0]!r} has "
            f"{lengths[odd.argmax()]} values; the first row has {lengths[0]}."
        )
    return _finite(values.reshape(len(table), -1), table, path)


def _numbers(table: pd.DataFrame, path: Path) -> np.ndarray:
    numbers, comma = table.copy(deep=False), table.attrs.get("decimal") == ","
    marks = str.maketrans("\u2212.,", "-,." if comma else "-.,")
    for name in table.select_dtypes(exclude=["number", "bool"]):
        text = [
            _THOUSANDS.sub(_digits, str(cell).translate(marks)) for cell in table[name].tolist()
        ]
        numbers[name] = pd.to_numeric(text, errors="coerce").astype(float)
        if not any(map(NUMBER.fullmatch, text[:3])) and numbers[name].isna().mean() > 0.5:
            raise ValueError(
                f"{path}: column {name!r} holds text, such as {table[name].iloc[0]!r:.40}. Say "
                "what it is with --label, --id or --ignore (in Python, label=, id= or ignore=)."
            )
    features = numbers.to_numpy(np.float32 if (numbers.dtypes == np.float32).all() else float)
    return _finite(np.ascontiguousarray(features), table, path)


def _digits(match: re.Match[str]) -> str:
    return match[0].replace(match[1][0], "")


def _finite(features: np.ndarray, table: pd.DataFrame, path: Path) -> np.ndarray:
    if (bad := ~np.isfinite(features)).any():
        row, j = divmod(int(bad.argmax()), bad.shape[1])
        cell, j = (table.iat[row, j], j) if table.shape == bad.shape else (features[row, j], 0)
        marks = " with a decimal comma, as elsewhere" * (table.attrs.get("decimal") == ",")
        raise ValueError(
            f"{_place(table, row, path)}, column {table.columns[j]!r}: expected a finite "
            f"number{marks}, found {'nothing, or NaN' if pd.isna(cell) else repr(str(cell))}."
        )
    return features
