"""Matrices of numbers, in which a class or a counter may stand beside the features."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..dataset import Dataset
from .choices import Choices, columns, find, is_none, likely, plain, undecided


def with_numbered_columns(data: Dataset, path: Path, choices: Choices) -> Dataset:
    """Take the labels and ids out of a matrix's columns, which are named "1", "2" and so on."""
    X, names = data.features, [str(j + 1) for j in range(data.features.shape[1])]
    taken = find(choices.ignore, names, path)
    data = data.noting(columns(taken))
    for role in ("label", "id"):
        if (given := getattr(choices, role)) is not None and not is_none(given):
            taken += find([given], names, path)
            data = data.giving(role, as_column(X[:, int(taken[-1]) - 1]), f"column {taken[-1]!r}")
    kept = np.delete(np.arange(len(names)), [int(name) - 1 for name in taken])
    if choices.features is not None:
        kept = np.array(choices.named_features(names, path), int) - 1
    if names and not len(kept):
        raise ValueError(f"{path} has no column left for the features.")
    if len(kept):  # a slice stays memory-mapped
        X = X[:, kept[0] : kept[-1] + 1] if (np.diff(kept) == 1).all() else X[:, kept]
    if choices.label is None and choices.features is None:
        refuse_unnamed_roles(X, [names[j] for j in kept], data.labels is None, path)
    return replace(data, features=X)


def as_column(array: np.ndarray) -> np.ndarray:
    """Return labels or ids as a flat array in memory, with whole numbers as integers."""
    array = np.array(array.ravel() if 1 in array.shape else array)
    if array.dtype.kind == "f" and (abs(array) < 2**63).all() and (array % 1 == 0).all():
        return array.astype(np.int64)
    return np.char.decode(array) if array.dtype.kind == "S" else array


def refuse_unnamed_roles(X: np.ndarray, names: Sequence[str], unlabelled: bool, path: Path) -> None:
    """Stop at a first or last column that stands out as a counter, an id or a class."""
    if len(names) < 3 or len(X) < 5:
        return
    sample = np.asarray(X[:: len(X) * len(names) // 2**20 + 1], float)
    with np.errstate(invalid="ignore"):
        ranges = np.ptp(sample, axis=0)
        whole = (sample % 1 == 0).all(axis=0) & (ranges > 0)
    stems = [re.sub(r"\d", "", plain(name)) for name in names]
    mostly_fractions = 2 * whole.sum() < np.count_nonzero(ranges)
    for j in (j for j in (0, len(names) - 1) if whole[j] and not likely("id", [names[j]])):
        column = np.asarray(X[:: len(X) // 20_000 + 1, j], float)
        values, counts = np.unique(column, return_counts=True)
        few = unlabelled and 2 * len(values) <= max(len(column), 20)
        like_classes = few and values[0] in (0, 1) and (np.diff(values) == 1).all()
        if stems[j] and stems.count(stems[j]) > 1:  # one of V1, V2 and so on
            stands_out = like_classes and mostly_fractions and whole.sum() == 1
        elif (np.diff(np.asarray(X[:1000, j], float)) == 1).all() or (
            stems.count(stems[j]) == 1 and len(set(stems)) == 2
        ):
            stands_out = True
        elif mostly_fractions or whole.sum() <= 2:
            like_ids = j == 0 and len(values) == len(column)
            stands_out = like_classes or (whole.sum() <= 2 and (few or like_ids))
        else:  # among pixels or counts, classes have another range, and each value is common
            is_narrow = 4 * ranges[j] < np.median(ranges) and counts.max() < 0.7 * len(column)
            is_even = counts.max() < 2 * counts.min() and np.mean(ranges == ranges[j]) < 0.2
            stands_out = like_classes and (is_narrow or is_even)
        if stands_out:
            raise undecided(path, names[j], "holds whole numbers, as labels and ids do", "label")
