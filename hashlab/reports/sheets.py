"""Search results as a page of pictures."""

from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from .._runtime.outputs import write_report
from .._runtime.threads import run_all
from ..data.dataset import Dataset
from ..data.images import ImageFiles, thumbnail
from ..index.index import Index
from ..plots.pictures import Tile, data_uri, templates, tile_of
from ..plots.report import Section, render_report

_MAX_ROWS, _MAX_IN_A_ROW, _LONGEST = 200, 100, 360


def contact_sheet(
    index: Index, results: pd.DataFrame, path: str | Path, queries: Dataset | None = None
) -> None:
    """Write search results or duplicates as one self-contained HTML page.

    It shows up to 200 queries or groups. Each has up to 100 whole pictures, with their ranks,
    distances and names.

    Parameters
    ----------
    index : Index
        The index that gave the results.
    results : DataFrame
        From `Index.search` or `Index.duplicates`.
    path : str or Path
        The HTML file to write.
    queries : Dataset, optional
        From `Index.queries_from`, to show the queries' pictures too.
    """
    items, by = index.dataset(with_features=False), "group" if "group" in results else "query"
    groups, rows, tiles = results.groupby(by, sort=False), list[Any](), []
    for number, (name, found) in zip(range(_MAX_ROWS), groups, strict=False):
        records = found.head(_MAX_IN_A_ROW).to_dict("records")
        shown = run_all(lambda record: _tile(items, record["row"], _caption(record)), records)
        count = f"the first {len(shown)} of " * (len(found) > len(shown)) + f"{len(found):,}"
        if by == "group":
            rows.append((f"Group {name}: {count} copies", shown[0], shown[1:]))
        else:
            query = None if queries is None else _tile(queries, number, "Query")
            rows.append((f"Most similar to {name}: {count} results", query, shown))
        tiles += shown
    notes = []
    if len(groups) > _MAX_ROWS:
        notes.append(f"The first {_MAX_ROWS} of {len(groups):,} are shown.")
    if n_missing := len({tile.name for tile in tiles if tile.is_missing}):
        notes.append(
            f"Pictures that are missing from their folder ({n_missing:,}) are shown by name. If "
            "they have moved, run hashlab index on their new folder."
        )
    if by == "group":
        notes.append("Each item matches the framed first one of its group. Nothing was deleted.")
    cards = templates.get_template("sheet.html").render(rows=rows, uri=data_uri, longest=_LONGEST)
    table = results[results[by].isin(results[by].unique()[:_MAX_ROWS])].drop(columns="row")
    title = "Duplicates" if by == "group" else "Most similar first"
    text = "\n".join(notes) if rows else "Nothing was found."
    section = Section(title, text, table=table if rows else None, html=[Markup(cards)])
    summary = f"From {len(index):,} items, hashed with {index.method} at {index.n_bits} bits."
    write_report(Path(path), render_report("Search results", summary, [section]))


def _tile(data: Dataset, row: int, caption: str) -> Tile:
    if not isinstance(data.images, ImageFiles):
        return tile_of(data, row, caption)
    image, label = thumbnail(data.images.paths[row], _LONGEST), data.label_name(row)
    return Tile(image, str(data.ids[row]), caption, label=label, is_missing=image is None)


def _caption(result: dict[Any, Any]) -> str:
    measure = next(name for name in ("distance", "asymmetric", "hamming") if name in result)
    name = {"asymmetric": "asymmetric distance", "hamming": "Hamming distance"}.get(
        measure, measure
    )
    distance = f"{name} {result[measure]:.4g}"
    if "rank" in result:
        return f"Rank {result['rank']}, {distance}"
    lines = [result["match"].capitalize(), *[distance.capitalize()] * bool(result[measure])]
    if "width" in result:
        size = f"{result['width']} \N{MULTIPLICATION SIGN} {result['height']} pixels"
        lines.append(f"{size}, {result['bytes']:,} bytes")
    return "\n".join(lines)
