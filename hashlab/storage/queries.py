"""Whatever a user gives an index, as items with the index's own columns and descriptor."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Dataset, titles_of
from ..data.readers.choices import Choices
from ..data.readers.tables import from_table
from ..data.reading import open_source, side_file
from .contents import Contents


def as_dataset(given: Any, choices: Choices) -> Dataset:
    """Take a path, a Dataset, a DataFrame or an array as items."""
    if isinstance(given, str | Path):
        return open_source(given, choices)
    if isinstance(given, pd.Series):
        given = given.to_frame().T.infer_objects()
    if isinstance(given, pd.DataFrame) and titles_of(given.columns):
        table = given.rename(columns=str).reset_index(drop=given.index.name is None)
        return from_table(table, Path("The DataFrame"), choices).noting(choices=choices.given())
    return given if isinstance(given, Dataset) else Dataset(np.atleast_2d(given))


def like_the_items(index: Contents, given: Any, choices: Choices, are_queries: bool) -> Dataset:
    """Open queries or further items, as the index's own data was read if that fits them.

    Columns are matched by title where both sides have titles, and else by their order.
    """
    name = "The queries" if are_queries else "The added items"
    choices = replace(choices, metric=index.metric)
    readings = [choices.over(for_other_data(index.choices)), choices]
    if are_queries:  # which need neither labels nor ids
        readings += [choices.over({"label": "none"}), choices.over({"label": "none", "id": "none"})]
    if index.feature_names and choices.features is None:
        titles = tuple(index.feature_names)
        readings = [replace(c, features=titles, ignore=()) for c in readings] + readings
    elif isinstance(given, pd.DataFrame) and given.shape[1] == index.n_features:
        given = Dataset(given)
    errors = {}
    for reading in dict.fromkeys(readings):
        try:
            return _fitted_to(index, as_dataset(given, reading), name)
        except ValueError as error:
            errors[reading] = error
    raise errors[choices]


def for_other_data(choices: dict[str, Any]) -> dict[str, Any]:
    """Drop the choices that name a second file, whose rows belong to the data it came with."""
    return {k: v for k, v in choices.items() if k not in ("label", "id") or not side_file(v)}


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
