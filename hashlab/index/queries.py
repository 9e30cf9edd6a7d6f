"""Whatever a user gives an index, as items with the index's own columns and descriptor."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Dataset, titles_of
from ..data.readers.choices import Choices, is_none
from ..data.readers.tables import from_table
from ..data.reading import absolute, open_source, side_file
from .contents import Contents


def as_dataset(given: Any, choices: Choices) -> Dataset:
    """Take a path, a Dataset, a DataFrame or an array as items."""
    if isinstance(given, str | Path):
        return open_source(given, choices)
    if isinstance(given, Dataset):
        return given
    if isinstance(given, pd.Series):  # one row, or a column of vectors
        is_row = np.isscalar(next(iter(given), 0))
        given = given.to_frame().T.infer_objects() if is_row else given.to_frame("vector")
    if not isinstance(given, pd.DataFrame):
        return _of_numbers(given)
    if given.columns.has_duplicates:
        raise ValueError(
            f"The DataFrame has {given.columns[given.columns.duplicated()][0]!r} twice."
        )
    table, names = given.rename(columns=str), given.index
    if titles_of(table.columns):
        table = table.reset_index(drop=choices.id is None or choices.id != names.name)
        data = from_table(table, Path("The DataFrame"), choices).noting(choices=choices.given())
    else:
        data = _of_numbers(given)
    if data.numbered and choices.id is None and (names.name or names.dtype.kind not in "iu"):
        ids = names.to_numpy() if names.dtype.kind in "iu" else np.array([*map(str, names)], object)
        data = data.giving("id", ids, "its index")
    return data


def _of_numbers(given: Any) -> Dataset:
    array = given if hasattr(given, "toarray") else np.atleast_2d(given)
    try:
        return Dataset(array if array.dtype.kind in "fiub" else array.astype(float))
    except (TypeError, ValueError) as error:
        raise ValueError(f"Expected one path, or rows of numbers: {error}") from None


def refuse_idle_choices(given: Any, choices: dict[str, Any]) -> None:
    """Raise for labels or ids that come with an array, which has no columns to choose from."""
    named = [
        name for name, value in choices.items() if value is not None and not is_none(str(value))
    ]
    if named and not isinstance(given, str | Path | pd.DataFrame | Dataset):
        raise ValueError(f"{named[0]}= is for files; pass hl.Dataset(X, labels, ids=ids) instead.")


def like_the_items(index: Contents, given: Any, choices: Choices, are_queries: bool) -> Dataset:
    """Open queries or further items, as the index's own data was read if that fits them.

    Columns are matched by title where both sides have titles, and else by their order.
    """
    name = "The queries" if are_queries else "The added items"
    if not isinstance(given, str | Path | pd.DataFrame | pd.Series):  # it has only one reading
        return _fitted_to(index, as_dataset(given, choices), name)
    choices = replace(choices, metric=index.metric)
    earlier = remembered_for(index, given)
    # Another file may well lack the labels, or what was ignored, and still have the ids.
    parts = [earlier, {k: v for k, v in earlier.items() if k not in ("label", "ignore")}]
    readings = [*(choices.over(part) for part in parts), choices]
    if are_queries:  # which need neither labels nor ids
        readings += [choices.over({"label": "none"}), choices.over({"label": "none", "id": "none"})]
    if index.feature_names and choices.features is None:
        titles = tuple(index.feature_names)
        readings = [replace(c, features=titles, ignore=()) for c in readings] + readings
    elif isinstance(given, pd.DataFrame) and given.shape[1] == index.n_features:
        readings.insert(0, replace(choices, features=tuple(given.columns)))
    errors = {}
    for reading in dict.fromkeys(readings):
        try:
            return _fitted_to(index, as_dataset(given, reading), name)
        except ValueError as error:
            errors[reading] = error
    raise errors[choices]


def remembered_for(index: Contents, given: Any) -> dict[str, Any]:
    """Return those of the index's choices that apply to the data `given`.

    Labels or ids from a second file apply only to the index's own source.
    """
    is_same = isinstance(given, str | Path) and absolute(given) == index.source
    unfit = [role for role in ("label", "id") if not is_same and side_file(index.choices.get(role))]
    # Without titles to match, nothing would show that another file's first row is no header.
    unfit += [] if is_same or index.feature_names else ["header"]
    earlier = {name: value for name, value in index.choices.items() if name not in unfit}
    return earlier | {"metric": index.metric} if "metric" in earlier else earlier


def _fitted_to(index: Contents, data: Dataset, name: str) -> Dataset:
    if data.feature_names and index.feature_names:
        if absent := set(index.feature_names) - set(data.feature_names):
            raise ValueError(f"{name} lack the column {min(absent)!r}, which the index has.")
        data = data.with_columns(index.feature_names)
    elif data.feature_names and all(map(str.isdecimal, data.feature_names)):
        data = data.with_columns(sorted(data.feature_names, key=int))
    if data.images is not None:
        if data.features.shape[1] and index.descriptor in (None, data.descriptor):
            return data
        if index.descriptor is None:
            raise ValueError(f"This index holds vectors, and {data.name} holds pictures.")
        return replace(data, features=np.empty((len(data), 0)), descriptor=None)
    if data.features.shape[1] != index.n_features:
        raise ValueError(
            f"{name} have {data.features.shape[1]} features, but the index has {index.n_features}."
        )
    return data
