"""Which method and code length suit a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import plots
from .._runtime.checks import check_integer
from .._runtime.extras import install_command
from .._runtime.outputs import write_report
from ..codes.packing import MAX_BITS
from ..data.dataset import Dataset
from ..data.reading import read
from ..experiments.references import EXACT, Sign, resolved, row_name
from ..experiments.splits import Split
from ..experiments.sweeps import sweep
from ..methods.registry import defaults_for, is_supervised, make_model
from ..parts.features import sample_rows
from ..plots.report import Section, readable, render_report
from .advice import SHORTLIST, index_command, recommend

METHODS = ("AtlasHash", "AtlasHash-neighbors", "ITQ", "IMH-tSNE", "Gemb + ITQ", "LSH", "sign")
_QUANTIZER_ROWS = 1000
_COLUMNS = ["method", "n_bits", "bytes", "code_recall", "disk_mb", "reranked_recall"]
_COLUMNS += ["disk_mb_with_features", "map", "fit_seconds", "error"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`. It prints as a table with the recommendation.

    Attributes
    ----------
    table : DataFrame
        As from `sweep`, with a row for exact search. ``disk_mb`` is the size of an index of all the
        items without their features, and ``disk_mb_with_features`` with them.
    recommendation : str
    """

    name: str
    table: pd.DataFrame
    recommendation: str

    def write_report(self, path: str | Path) -> None:
        """Write one self-contained HTML page."""
        shown = [name for name in (*_COLUMNS, "protocol") if name != "fit_seconds"]
        table, spreads = self.table, [f"{name}_std" for name in shown]
        longest = self.table[self.table["n_bits"].fillna(-1).isin([-1, table["n_bits"].max()])]
        # A row without a code length has its place on an axis of bytes too.
        coded = self.table.dropna(subset="code_recall").drop(columns="n_bits")
        by_bytes = {
            "From codes alone": plots.curves(coded, "bytes", "code_recall"),
            f"After re-ranking {SHORTLIST}": plots.curves(coded, "bytes", "reranked_recall"),
        }
        sections = [
            Section("Recommendation", self.recommendation, table=table.filter(shown + spreads)),
            Section(
                "How many bytes?",
                "The share of the ten true neighbours that a search finds. Re-ranking needs the "
                "features on disk, beside the codes.",
                by_bytes,
            ),
            Section(
                "Ranking the relevant items",
                "By Hamming distance. Dotted lines are references without a code length.",
                {"": plots.curves(table)},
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
    methods: Sequence[Any] | None = None,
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
    data : Dataset, path or name
        The items. A path or a data set's name is opened by `read`. Without labels, the nearest 2 %
        of the items count as relevant to a query.
    methods : list of names or models, optional
        As for `sweep`. By default six hashers, "sign" and, with faiss and 1,000 items or more, "PQ"
        and "OPQ" (the last up to 384 features). Exact search is always added, and so is
        "classifier" if a method is supervised.
    n_bits : list of int, default (32, 64, 128)
        The code lengths to try.
    metric : {"euclidean", "cosine"}, optional
        The distance between features; by default the data's own, or else Euclidean.
    standardize : bool, default False
        Bring each column to mean 0 and deviation 1 first, as `build_index` can.
    max_items : int, default 20000
        Of a larger collection, a random sample of this size is measured.
    **options
        Passed to `sweep`, such as ``scheduler`` or ``seeds``. By default there are 3 seeds, or 1 if
        there are over 5,000 items.

    Returns
    -------
    comparison : Comparison
        It prints as a table with a recommendation, and holds both as ``table`` and
        ``recommendation``. ``comparison.write_report(path)`` writes an HTML page.
    """
    if isinstance(data, Split):
        raise TypeError("compare draws its own splits. To score a Split, pass it to sweep.")
    if isinstance(methods, Mapping):
        raise TypeError("compare takes a list of methods. To label them with a dict, use sweep.")
    data = data if isinstance(data, Dataset) else read(data, metric=metric)
    data = replace(data, metric=metric or data.metric)
    command, whole, lacking = index_command(data, standardize), data, ""
    if len(data) < 20:
        raise ValueError(f"A comparison needs at least 20 items, got {len(data)}.")
    if len(data) > check_integer("max_items", max_items, 20):
        name = f"{data.name} (a sample of {max_items:,} from {len(data):,})"
        data = replace(
            data.take(sample_rows(len(data), max_items, np.random.default_rng(0))), name=name
        )
    if methods is None:
        methods, lacking = default_methods(data), install_command("faiss")
        lacking *= len(data) >= _QUANTIZER_ROWS
    rows = [resolved(m) for m in ([methods] if isinstance(methods, str) else methods)]
    rows = [row for row in rows if row is not None]  # exact search comes first in any case
    if data.features.shape[1] > MAX_BITS:  # too many for one bit each
        rows = [row for row in rows if not isinstance(row, Sign)]
    options = defaults_for(rows, len(data)) | {"standardize": standardize} | options
    if options.get("seeds") is None:
        options["seeds"] = 3 if len(data) <= 5000 else 1
    options.setdefault("k", int(np.clip(len(data) // 20, 10, 1000)))
    labelled = options.get("relevance") != "neighbors"
    labelled &= all(
        part.labels is not None for part in (data, data.own_parts().get("queries", data))
    )
    is_supervised_run = any(is_supervised(make_model(row)) for row in rows)
    if labelled and is_supervised_run and "Classifier" not in map(row_name, rows):
        rows.append("classifier")
    table = sweep(data, [EXACT, *rows], n_bits=n_bits, shortlist=SHORTLIST, **options)
    table = _with_sizes(table, whole)
    lines = recommend(table, labelled, len(data), command)
    if data is not whole:
        lines.append(f"Among all {len(whole):,} items, recall will be lower than in this sample.")
    lines.append(lacking and f"To compare with the quantisers PQ and OPQ too, run: {lacking}")
    lines.append("" if standardize else data.dominant_column())
    return Comparison(data.name, table, "\n".join(filter(None, lines)))


def default_methods(data: Dataset) -> list[str]:
    """Return the rows that `compare` runs unless it is given others."""
    # Centroids need rows to learn from, and OPQ takes minutes on wider features.
    if len(data) < _QUANTIZER_ROWS or install_command("faiss"):
        return [*METHODS]
    return [*METHODS, "PQ", *["OPQ"] * (data.features.shape[1] <= 384)]


def _with_sizes(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Add the size of an index's file: codes, a digest an item, ids, labels and the model."""
    columns = [column for column in (data.ids, data.labels) if column is not None]
    names = sum(
        column.nbytes if column.dtype.kind in "fiub" else sum(len(str(x)) + 8 for x in column)
        for column in columns
    )
    is_coded = table["method"] != EXACT
    common = table["model_bytes"] + names + len(data) * (8 + table["bytes"] * is_coded)
    return table.assign(
        code_recall=table.get("code_recall", np.nan),
        disk_mb=common.where(is_coded) / 1e6,
        disk_mb_with_features=(common + data.features.nbytes) / 1e6,
    )
