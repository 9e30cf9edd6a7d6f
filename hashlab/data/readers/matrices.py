"""Matrices of numbers, in which a class or a counter may stand beside the features."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..dataset import Dataset
from .choices import Choices, columns, find, is_none, plain, undecided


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
    if choices.label is None and choices.features is None and data.queries is None:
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
        whole, ranges = (sample % 1 == 0).all(axis=0), np.ptp(sample, axis=0)
    stems = [re.sub(r"\d", "", plain(name)) for name in names]
    for j in (0, len(names) - 1):
        if not whole[j] or (stems[j] and stems.count(stems[j]) > 1):
            continue
        column = np.asarray(X[:: len(X) // 20_000 + 1, j], float)
        values, counts = np.unique(column, return_counts=True)
        few, unique = 2 * len(values) <= max(len(column), 20), len(values) == len(column)
        counter = (np.diff(np.asarray(X[:1000, j], float)) == 1).all()
        odd_name = stems.count(stems[j]) == 1 and len(set(stems)) == 2
        among_fractions = whole.sum() <= 2 and ((few and unlabelled) or (unique and j == 0))
        # Among pixels, a class is the column that runs 0, 1, 2, ... and uses each value.
        among_pixels = (
            unlabelled and few and values[0] in (0, 1) and (np.diff(values) == 1).all()
            and counts.max() < 0.7 * len(column) and 4 * ranges[j] < np.median(ranges)
        )  # fmt: skip
        if len(values) > 1 and (counter or odd_name or among_fractions or among_pixels):
            raise undecided(path, names[j], "holds whole numbers, as labels and ids do")
