"""Search results as a page of pictures."""

from pathlib import Path

import pandas as pd

from .._runtime.outputs import write_report
from ..data.dataset import Dataset
from ..index.index import Index
from ..plots.pictures import Strip, render_strips, tile_of
from ..plots.report import Section, render_report

_MAX_ROWS = 200


def contact_sheet(
    index: Index, results: pd.DataFrame, path: str | Path, queries: Dataset | None = None
) -> None:
    """Write results as one self-contained HTML page, for up to 200 queries or groups.

    Parameters
    ----------
    index : Index
    results : DataFrame
        From `Index.search` or `Index.duplicates`.
    path : path
    queries : Dataset, optional
        From `Index.queries_from`, to show the queries' pictures too.
    """
    items, by = index.dataset(with_features=False), "group" if "group" in results else "query"
    groups, blocks = results.groupby(by, sort=False), []
    for number, (name, found) in zip(range(_MAX_ROWS), groups, strict=False):
        tiles = [tile_of(items, row, Path(str(items.ids[row])).name) for row in found["row"]]
        query = None if queries is None else tile_of(queries, number, str(name))
        blocks.append(
            render_strips(
                [Strip(f"Group {name}" if by == "group" else "", tiles)], query, wrap=True
            )
        )
    title = "Near-duplicates" if by == "group" else "Most similar first"
    shown = (
        f"The first {_MAX_ROWS} of {len(groups):,} are shown." if len(groups) > _MAX_ROWS else ""
    )
    table = results[results[by].isin(results[by].unique()[:_MAX_ROWS])].drop(columns="row")
    section = Section(title, shown, table=table, html=blocks)
    summary = f"From {len(index):,} items, hashed with {index.method} at {index.n_bits} bits."
    write_report(Path(path), render_report("Search results", summary, [section]))
