"""Tables of results, for reading and for spreadsheets."""

import pandas as pd

from .theme import TITLES

_HIDDEN = ("precision_curve", "recall_curve", "protocol", "n_seeds")
_FORMATS = {"n_distinct": ",.0f", "bytes": ",.0f", "fit_seconds": ".2f", "encode_seconds": ".3f"}


def readable(table: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
    """Return a table from `sweep` as text, with titled columns and "mean ± deviation"."""
    shown = {}
    for name in columns or table.columns:
        if (
            name not in table
            or name in _HIDDEN
            or name.endswith("_std")
            or table[name].isna().all()
        ):
            continue
        spec = _FORMATS.get(name, ".3f" if table[name].dtype == float else "")
        cells = ["" if pd.isna(value) else format(value, spec) for value in table[name]]
        if f"{name}_std" in table and name not in _FORMATS:
            spreads = ["" if pd.isna(std) else f" ± {std:.3f}" for std in table[f"{name}_std"]]
            cells = [cell + spread for cell, spread in zip(cells, spreads, strict=True)]
        title = {"n_bits": "Bits"}.get(name) or TITLES.get(
            name, name.replace("_", " ").capitalize()
        )
        shown[title] = cells
    return pd.DataFrame(shown)
