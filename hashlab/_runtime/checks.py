"""Argument checks whose messages quote the offending value."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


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
