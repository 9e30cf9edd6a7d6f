"""From a comparison's table to what to use, and the command that builds it."""

import itertools
import os
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..data.dataset import Dataset
from ..data.readers.choices import Choices
from ..experiments.references import REFERENCES
from ..methods import registry
from ..methods.user_files import defining_file

SHORTLIST = 100
_ENOUGH_RECALL, _AS_GOOD = 0.98, 0.01


def index_command(data: Dataset, standardize: bool) -> list[str]:
    """Return the command that indexes the data just as it is measured, but for the method."""
    source = data.origin.source or "DATA"
    stem = Path(source).resolve().name.partition(".")[0] or "index"
    flags = replace(Choices(**data.origin.choices), metric=data.metric).as_flags()
    flags += ["--descriptor", data.descriptor] if data.descriptor else []
    # Name a new file, as an existing index would add the choices that it remembers.
    names = (f"{stem}{f'-{n}' * (n > 1)}.hashlab" for n in itertools.count(1))
    out = next(name for name in names if not Path(name).exists())
    return ["hashlab", "index", source, out, *flags, *["--standardize"] * standardize]


def recommend(table: pd.DataFrame, labelled: bool, n_items: int, command: list[str]) -> list[str]:
    """Return the lines of advice. The table's first row is exact search."""
    exact, ran = table.iloc[0], table.iloc[1:][table["error"].iloc[1:].isna()]
    is_reference = ran["method"].isin(REFERENCES.keys() - registry.METHODS.keys())
    hashed, references = ran[~is_reference], ran[is_reference]
    if ran.empty and table["error"].notna().any():
        raise ValueError(f"No method ran. {table['error'].dropna().iloc[0]}")
    if hashed.empty:
        return ["Only references ran, and an index takes none of them."]

    def shortest(column: str, enough: float) -> pd.Series:
        good = hashed[hashed[column] >= min(enough, hashed[column].max() - _AS_GOOD)]
        return good.sort_values(["bytes", column], ascending=[True, False]).iloc[0]

    def named(row: pd.Series) -> str:
        return f"{row['method']} at {row['n_bits']} bits"

    def typed(row: pd.Series, *flags: str) -> str:
        words = [*command, "--method", row["method"], "--bits", str(row["n_bits"]), *flags]
        if flags:  # use another file, or this would drop the other command's stored features
            words[3] = words[3].replace(".hashlab", "-codes.hashlab")
        words += ["--hashers", file] if (file := defining_file(row["method"])) else []
        return "    " + (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words)

    def rival(row: pd.Series, column: str, title: str) -> str:
        """Name a reference that does better in no more bytes."""
        small = references[references["bytes"] <= row["bytes"]].sort_values(column)
        if small.empty or (other := small.iloc[-1])[column] < row[column] + _AS_GOOD:
            return ""
        return (
            f"The reference {other['method']} is the better choice, with {title} "
            f"{other[column]:.2f} in {other['bytes']:,.0f} byte{'s' * bool(other['bytes'] > 1)} "
            "an item."
        )

    near, alone = (shortest(name, _ENOUGH_RECALL) for name in ("reranked_recall", "code_recall"))
    advice = [
        f"To find similar items, use {named(near)} and keep the features: "
        f"{near['disk_mb_with_features']:,.2f} MB on disk. Re-ranking {SHORTLIST} finds "
        f"{near['reranked_recall']:.0%} of the true neighbours, and an index re-ranks as many as "
        "it needs for 99%.",
        typed(near),
        f"From codes alone, {named(alone)} finds {alone['code_recall']:.0%} of them, in "
        f"{alone['bytes']:,.0f} bytes an item and {alone['disk_mb']:,.2f} MB on disk.",
        typed(alone, "--no-keep-features"),
        rival(alone, "code_recall", "a recall of"),
    ]
    if labelled:
        best = shortest("map", 1)
        advice.append(
            f"To find items of the same class, use {named(best)} and search with --distance "
            f"hamming: mAP {best['map']:.2f}, where exact search has {exact['map']:.2f}."
        )
        advice += [typed(best), rival(best, "map", "mAP")]
    if n_items < 1000:
        advice.append(f"With only {n_items:,} items, differences within the spread mean little.")
    return advice
