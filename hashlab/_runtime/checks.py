"""Argument checks whose messages quote the offending value."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_integer(name: str, value: Any, low: int = 1, high: int | None = None) -> int:
    """Return `value` if it is an integer from `low` to `high`."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < low or (high is not None and value > high):
        span = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {span}, got {value!r}.")
    return int(value)


def check_number(
    name: str, value: Any, low: float = 0, high: float = math.inf, *, above: bool = False
) -> float:
    """Return `value` if it is a finite number from `low` (or strictly `above` it) to `high`."""
    real = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not real or not low <= value <= high or (above and value == low):
        span = f"above {low}" if above else f"of at least {low}"
        span += f" and at most {high}" if math.isfinite(high) else ""
        raise ValueError(f"{name} must be a number {span}, got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise unless `value` is one of `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_rows(name: str, needed: int, n_rows: int) -> None:
    """Raise if the parameter `name` asks for more training rows than there are."""
    if needed > n_rows:
        raise ValueError(
            f"{name}={needed} needs at least {needed} training rows, got n_samples={n_rows}."
        )


def check_label_matrix(labels: np.ndarray) -> None:
    """Raise unless a matrix of labels holds only 0 and 1."""
    if (wrong := ~np.isin(labels, (0, 1))).any():
        raise ValueError(
            f"A label matrix has a column for each class and holds 0 and 1, got {labels[wrong][0]}."
        )


class NotFiniteError(ValueError):
    """A feature is NaN or infinite. The arguments are its value, its row and its column."""

    def __str__(self) -> str:
        value, row, column = self.args
        name = "NaN" if np.isnan(value) else f"infinity ({value})"
        return f"X contains {name} in row {row}, column {column}; features must be finite."


@contextmanager
def taken_from(rows: Any) -> Iterator[None]:
    """Let a `NotFiniteError` in some rows name its row in the array that they were taken from."""
    try:
        yield
    except NotFiniteError as error:
        value, row, column = error.args
        rows = range(rows.start, rows.stop) if isinstance(rows, slice) else rows
        raise NotFiniteError(value, int(rows[row]), column) from None


def check_finite(X: np.ndarray) -> None:
    """Raise `NotFiniteError` for the first NaN or infinity in X."""
    step = 2**18 // max(1, X.shape[1]) + 1
    for start in range(0, len(X) if X.dtype.kind == "f" else 0, step):
        if not (finite := np.isfinite(X[start : start + step])).all():
            row, column = np.argwhere(~finite)[0].tolist()
            raise NotFiniteError(X[start + row, column], start + row, column)
