"""Which method and code length suit a data set."""

import itertools
import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import plots
from .._runtime.checks import check_integer
from .._runtime.outputs import write_report
from ..codes.packing import MAX_BITS
from ..data.dataset import Dataset
from ..data.readers.choices import Choices
from ..data.reading import read
from ..experiments.references import EXACT, REFERENCES, Sign, resolved, row_name
from ..experiments.splits import Split
from ..experiments.sweeps import sweep
from ..methods import registry
from ..methods.registry import defaults_for, is_supervised, make_model
from ..methods.user_files import defining_file
from ..parts.features import sample_rows
from ..plots.report import Section, readable, render_report

METHODS = ("AtlasHash", "AtlasHash-neighbors", "ITQ", "IMH-tSNE", "Gemb + ITQ", "LSH", "sign")
_COLUMNS = ["method", "n_bits", "bytes", "map", "neighbor_recall", "n_distinct"]
_COLUMNS += ["fit_seconds", "error"]
_ENOUGH_RECALL, _AS_GOOD = 0.98, 0.01


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`. It prints as a table with the recommendation.

    Attributes
    ----------
    table : DataFrame
        As from `sweep`, with a row for exact search.
    recommendation : str
    """

    name: str
    table: pd.DataFrame
    recommendation: str

    def write_report(self, path: str | Path) -> None:
        """Write one self-contained HTML page."""
        table = self.table.filter(regex=f"^({'|'.join(_COLUMNS)}|protocol|n_seeds)(_std)?$")
        longest = self.table[self.table["n_bits"].fillna(-1).isin([-1, table["n_bits"].max()])]
        figures = {
            "Ranking the relevant items": plots.curves(table),
            "Finding the true neighbours": plots.curves(table, y="neighbor_recall"),
        }
        sections = [
            Section("Recommendation", self.recommendation, table=table),
            Section(
                "By code length", "Dotted lines are references without a code length.", figures
            ),
            Section(
                "Precision and recall",
                f"At {table['n_bits'].max()} bits, as the list of results grows.",
                {"": plots.precision_recall(longest)},
            ),
        ]
        summary = "Each method was scored on held-out queries. Only supervised ones saw labels."
        write_report(Path(path), render_report(f"Hashing {self.name}", summary, sections))

    def __repr__(self) -> str:
        shown = readable(self.table, _COLUMNS).to_string(index=False)
        return f"{shown}\n\nProtocol: {self.table['protocol'].iloc[0]}.\n\n{self.recommendation}"

    def _repr_html_(self) -> str:
        shown = readable(self.table, _COLUMNS).to_html(index=False, border=0)
        advice = "".join(
            f"<pre>{line}</pre>" if line.startswith("    ") else f"<p>{line}</p>"
            for line in escape(self.recommendation).splitlines()
        )
        return f"{shown}<p><small>{escape(self.table['protocol'].iloc[0])}.</small></p>{advice}"


def compare(
    data: Dataset | str | Path,
    methods: Sequence[Any] = METHODS,
    n_bits: Sequence[int] = (32, 64, 128),
    *,
    metric: str | None = None,
    standardize: bool = False,
    max_items: int = 20_000,
    **options: Any,
) -> Comparison:
    """Compare methods and code lengths on your data, beside exact search.

    Parameters
    ----------
    data : Dataset, or what `read` takes
        Without labels, each query's nearest 2 % count as relevant.
    methods : list of names or models
        The references that `sweep` takes count too. "classifier" joins any supervised method.
    n_bits : list of int
    metric : {"euclidean", "cosine"}, optional
    standardize : bool, default False
        Bring each column to mean 0 and deviation 1 first, as `build_index` can.
    max_items : int, default 20000
        Larger data is sampled.
    **options
        Passed to `sweep`, such as ``seeds`` or ``scheduler``.

    Returns
    -------
    comparison : Comparison
    """
    if isinstance(data, Split):
        raise TypeError("compare draws its own splits. To score a Split, pass it to sweep.")
    if isinstance(methods, Mapping):
        raise TypeError("compare takes a list of methods. To label them with a dict, use sweep.")
    data = data if isinstance(data, Dataset) else read(data, metric=metric)
    data = replace(data, metric=metric or data.metric)
    command = _index_command(data, standardize)
    if len(data) < 20:
        raise ValueError(f"A comparison needs at least 20 items, got {len(data)}.")
    if len(data) > check_integer("max_items", max_items, 20):
        name = f"{data.name} (a sample of {max_items:,} from {len(data):,})"
        data = replace(
            data.take(sample_rows(len(data), max_items, np.random.default_rng(0))), name=name
        )
    rows = [resolved(m) for m in ([methods] if isinstance(methods, str) else methods)]
    rows = [row for row in rows if row is not None]  # exact search comes first in any case
    if data.features.shape[1] > MAX_BITS:  # too many for one bit each
        rows = [row for row in rows if not isinstance(row, Sign)]
    options = defaults_for(rows, len(data)) | {"standardize": standardize} | options
    options.setdefault("k", int(np.clip(len(data) // 20, 10, 1000)))
    labelled = options.get("relevance") != "neighbors"
    labelled &= all(
        part.labels is not None for part in (data, data.own_parts().get("queries", data))
    )
    is_supervised_run = any(is_supervised(make_model(row)) for row in rows)
    if labelled and is_supervised_run and "Classifier" not in map(row_name, rows):
        rows.append("classifier")
    table = sweep(data, [EXACT, *rows], n_bits=n_bits, **options)
    lines = _recommend(table, labelled, options["k"], len(data), command)
    lines.append("" if standardize else data.dominant_column())
    return Comparison(data.name, table, "\n".join(filter(None, lines)))


def _index_command(data: Dataset, standardize: bool) -> list[str]:
    """Return the command that indexes the data just as it is measured, but for the method."""
    source = data.origin.source or "DATA"
    stem = Path(source).resolve().name.partition(".")[0] or "index"
    flags = replace(Choices(**data.origin.choices), metric=data.metric).as_flags()
    flags += ["--descriptor", data.descriptor] if data.descriptor else []
    # An index that exists would add the choices that it remembers.
    names = (f"{stem}{f'-{n}' * (n > 1)}.hashlab" for n in itertools.count(1))
    out = next(name for name in names if not Path(name).exists())
    return ["hashlab", "index", source, out, *flags, *["--standardize"] * standardize]


def _recommend(
    table: pd.DataFrame, labelled: bool, k: int, n_items: int, command: list[str]
) -> list[str]:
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

    def typed(row: pd.Series) -> str:
        words = [*command, "--method", row["method"], "--bits", str(row["n_bits"])]
        words += ["--hashers", file] if (file := defining_file(row["method"])) else []
        return "    " + (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words)

    def rival(row: pd.Series, column: str, title: str) -> str:
        """Name a reference that does better in no more bytes."""
        small = references[references["bytes"] <= row["bytes"]].sort_values(column)
        if small.empty or (other := small.iloc[-1])[column] < row[column] + _AS_GOOD:
            return ""
        return (
            f"The reference {other['method']} does better, with {title} {other[column]:.2f} in "
            f"{other['bytes']:,.0f} byte{'s' * bool(other['bytes'] > 1)} an item."
        )

    near = shortest("neighbor_recall", _ENOUGH_RECALL)
    advice = [
        f"To find similar items, use {named(near)}: its first {k:,} results hold "
        f"{near['neighbor_recall']:.0%} of the true neighbours, in {near['bytes']:,.0f} bytes an "
        f"item against {exact['bytes']:,.0f}.",
        typed(near),
        rival(near, "neighbor_recall", "a recall of"),
    ]
    if labelled:
        best = shortest("map", 1)
        advice.append(
            f"To find items of the same class, use {named(best)} and search with --shortlist 0: "
            f"mAP {best['map']:.2f}, where exact search has {exact['map']:.2f}."
        )
        advice += [typed(best), rival(best, "map", "mAP")]
    if n_items < 1000:
        advice.append(f"With only {n_items:,} items, differences within the spread mean little.")
    return advice
