"""A sweep as a paper's table of methods by code lengths."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

from .._runtime.checks import check_choice, check_integer
from ..plots.results import variants
from ..plots.theme import TITLES
from ..plots.typesetting import Entry, ResultsTable

_SCORES = (
    "map", "map_at_k", "map_by_class", "precision_at_k", "neighbor_recall", "radius_precision",
    "radius_recall", "radius_f1",
)  # fmt: skip
_LEVEL = 0.05
_NEEDED = ("method", "bytes", "supervised", "k", "error", "protocol")


def results_table(
    results: pd.DataFrame | Mapping[str, pd.DataFrame], score: str = "map", *, decimals: int = 1
) -> ResultsTable:
    """Set a sweep's results as a table of methods by code lengths, for a paper.

    A cell is the mean and the standard deviation over the seeds, in per cent. Supervised and
    unsupervised methods form two parts, and in each part the best of a column is bold. It gets a
    dagger if it beats every rival in its part under each seed, and also in a paired t-test over the
    queries (two-sided, p < 0.05). Rows without a code length, such as exact search, do not compete.
    The caption has the protocol.

    Parameters
    ----------
    results : DataFrame, or a dict of them
        From `sweep`. A dict's tables stand side by side, under their keys.
    score : str, default "map"
        The column to show: "map", "map_at_k", "map_by_class", "precision_at_k", "neighbor_recall",
        "radius_precision", "radius_recall" or "radius_f1". Only "map", "map_at_k" and
        "precision_at_k" are tested for a dagger.
    decimals : int, default 1
        The number of decimals, from 0 to 6.

    Returns
    -------
    table : ResultsTable
        It shows itself in a notebook, and has ``to_latex``, ``to_markdown`` and ``to_html``.

    Examples
    --------
    >>> import hashlab as hl
    >>> results = hl.sweep("digits", ["ITQ", "LSH", "SDH", "classifier"], n_bits=[16, 32])
    >>> hl.results_table(results).to_markdown().splitlines()[0]
    '| Method | 16 bits | 32 bits |'
    """
    check_choice("score", score, _SCORES)
    check_integer("decimals", decimals, 0, 6)
    given = results if isinstance(results, Mapping) else {"": results}
    groups = {str(title): _checked(table, score) for title, table in given.items()}
    if not groups:
        raise ValueError("results_table needs at least one table from sweep.")
    lengths = {title: sorted(set(t["n_bits"].dropna())) or [None] for title, t in groups.items()}
    rows, blocks, tested = pd.concat(groups.values()), {}, False
    for supervised, block in rows.groupby("supervised"):
        names = block.sort_values("spans", kind="stable")["name"].unique()
        cells: dict[str, list[Entry]] = {name: [] for name in names}
        for title, table in groups.items():
            own = table[table["supervised"] == supervised]
            leaders = {n: _leaders(own[own["n_bits"].isin([n]) & ~own["spans"]], score, decimals)
                       for n in lengths[title]}  # fmt: skip
            tested |= any(
                lead is not None for column in leaders.values() for lead in column.values()
            )
            for name in names:
                cells[name] += _entries(own[own["name"] == name], leaders, score, decimals)
        blocks["Supervised" if supervised else "Unsupervised"] = cells
    columns = {title: [f"{n} bits" if n else "" for n in own] for title, own in lengths.items()}
    caption = [*_legend(rows, score, blocks, tested), *_protocols(groups)]
    return ResultsTable(columns, blocks, " ".join(caption))


def _checked(table: Any, score: str) -> pd.DataFrame:
    """Return a sweep's table with each row's `name`, and whether it `spans` the code lengths."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Expected the table that sweep returns, got {type(table).__name__}.")
    if "seed" in table:
        raise ValueError("The table has a row for each seed. Run the sweep without per_seed=True.")
    if missing := [name for name in (score, *_NEEDED, "n_seeds") if name not in table]:
        raise ValueError(f"Expected the table that sweep returns, with its column {missing[0]!r}.")
    if table.empty:
        raise ValueError("The table has no rows.")
    table = table.reset_index(drop=True)
    table = table.assign(n_bits=pd.array(table.get("n_bits", [None] * len(table)), "Int64"))
    named = [rows.assign(name=name) for name, _, _, rows in variants(table, "n_bits")]
    table = pd.concat(named).assign(spans=lambda rows: rows["n_bits"].isna())
    if len(twice := table["name"][table.duplicated(["name", "n_bits"])]):
        raise ValueError(
            f"{twice.iloc[0]} has several rows for one code length. To set sweeps side by side, "
            'pass them as a dict, such as {"MNIST": first, "CIFAR-10": second}.'
        )
    return table.assign(**{score: table[score].where(table["error"].isna())})


def _leaders(rows: pd.DataFrame, score: str, decimals: int) -> dict[str, bool | None]:
    """Return the best of some rows, and whether its lead is significant, if that can be tested."""
    rows = rows.dropna(subset=score).sort_values(score, ascending=False)
    if len(rows) < 2:
        return {}
    shown = rows[score].map(lambda value: f"{100 * value:.{decimals}f}")
    best, *others = rows.get("by_query", [None] * 2)
    verdicts = [_is_ahead(best, other, score) for other in others]
    leaders = rows["name"][shown == shown.iloc[0]]
    return dict.fromkeys(leaders, None if None in verdicts else all(verdicts) and len(leaders) < 2)


def _is_ahead(ours: Any, theirs: Any, score: str) -> bool | None:
    """Tell whether one row's lead is significant. None says that their queries are not paired."""
    if not all(isinstance(side, dict) and score in side for side in (ours, theirs)):
        return None
    if not all(np.array_equal(ours[name], theirs[name]) for name in ("query", "seed")):
        return None
    both = pd.DataFrame({"ours": ours[score], "theirs": theirs[score]})
    # A query that several seeds share is one piece of evidence, not several.
    by_seed, by_query = (both.groupby(ours[name]).mean().dropna() for name in ("seed", "query"))
    if len(by_query) < 2 or (by_seed["ours"] <= by_seed["theirs"]).any():
        return False
    test = ttest_rel(by_query["ours"], by_query["theirs"])
    return bool(test.statistic > 0 and test.pvalue < _LEVEL)


def _entries(
    rows: pd.DataFrame, leaders: dict[Any, dict[str, Any]], score: str, decimals: int
) -> list[Entry]:
    """Return one method's cells under the code lengths that `leaders` has."""

    def entry(row: Any, **look: Any) -> Entry:
        mean, spread = (
            "" if pd.isna(value) else f"{100 * value:.{decimals}f}"
            for value in (row.get(score), row.get(f"{score}_std"))
        )
        return Entry(mean, spread, **look) if mean else Entry(span=look.get("span", 1))

    if rows["spans"].any():
        size = (row := rows[rows["spans"]].iloc[0])["bytes"]
        return [entry(row, span=len(leaders), size=f"{size:,.0f} byte{'s' * bool(size != 1)}")]
    found, entries = {row["n_bits"]: row for _, row in rows.iterrows()}, []
    for n_bits, best in leaders.items():
        name = (row := found.get(n_bits, {})).get("name", "")
        entries.append(entry(row, best=name in best, significant=bool(best.get(name))))
    return entries


def _legend(rows: pd.DataFrame, score: str, blocks: dict[str, Any], tested: bool) -> Iterator[str]:
    entries = [entry for block in blocks.values() for row in block.values() for entry in row]
    cut_offs, title = rows["k"].unique(), TITLES[score]
    title = title.replace("@k", f"@{cut_offs[0]}") if len(cut_offs) == 1 else title
    has_spread = any(entry.spread for entry in entries)
    yield f"{title} in per cent{', as mean and standard deviation over the seeds' * has_spread}."
    if any(entry.best for entry in entries):
        yield f"The best of each column{' and part' * (len(blocks) > 1)} is bold."
    if tested:
        yield (
            "A dagger marks a lead over every rival that holds under each seed, and in a paired "
            f"t-test over the queries (p < {_LEVEL})."
        )
    if any(entry.size for entry in entries):
        yield "Rows in italics have no code length and do not compete; they give an item's size."
    if not all(entry.mean for entry in entries):
        yield "A dash stands for a fit that failed or was not run."


def _protocols(groups: dict[str, pd.DataFrame]) -> Iterator[str]:
    """Yield the protocols, with the clauses that all of them share given once."""
    clauses = {}
    for title, table in groups.items():
        for protocol, rows in (sweeps := table.groupby("protocol", sort=False)):
            names = [title, *(rows["name"].unique() if len(sweeps) > 1 else [])]
            clauses[", ".join(filter(None, names))] = str(protocol).split("; ")
    first = next(iter(clauses.values()))
    shared = [clause for clause in first if all(clause in own for own in clauses.values())]
    if shared:
        yield f"Protocol: {'; '.join(shared)}."
    for owners, own in clauses.items():
        if rest := [clause for clause in own if clause not in shared]:
            yield f"For {owners}: {'; '.join(rest)}."
