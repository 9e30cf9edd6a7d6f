"""Rows of retrieved images as HTML, for notebooks, reports and the dashboard alike."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from PIL import Image

from ..data.dataset import Dataset, share_a_label
from ..data.images import shrunk
from .theme import markers_of, outline_of

templates = Environment(
    loader=PackageLoader("hashlab.plots"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
templates.globals.update(markers_of=markers_of, outline_of=outline_of)


class Pictures(Markup):
    """HTML that a notebook displays, and that a template takes as it is."""

    def _repr_html_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return f"Pictures({self.count('<img')} images, as HTML)"


@dataclass
class Tile:
    """One item: its picture, or else its name; a caption; and whether it is a right answer."""

    image: np.ndarray | str | None  # pixels, or their `data_uri`
    name: str
    caption: str = ""
    right: bool | None = None
    key: str | None = None  # makes the tile a button
    differing: str = ""  # the `bars_of` the bits that are not the query's
    label: str = ""
    is_missing: bool = False  # it has a picture, whose file cannot be read now

    @property
    def title(self) -> str:
        """The name with the class."""
        return f"{self.name} ({self.label})" if self.label else self.name

    @property
    def uri(self) -> str:
        """The picture as an ``<img>`` takes it, or no text."""
        return "" if self.image is None else data_uri(self.image)


@dataclass
class Strip:
    """A titled row of tiles, with a headline figure and a note or an error under the title."""

    title: str
    tiles: list[Tile] = field(default_factory=list)
    headline: str = ""
    note: str = ""
    error: str = ""
    stale: bool = False
    aside: str = ""  # under the headline
    n_bits: int = 0
    code: str = ""  # the query's bits
    ones: str = ""  # the `bars_of` them


def bars_of(bits: np.ndarray) -> str:
    """Return an SVG path with a bar for each bit that is set."""
    return "".join(f"M{i} 0h.85v1h-.85z" for i in np.flatnonzero(bits))


def data_uri(image: np.ndarray | str, longest: int = 160) -> str:
    """Encode a uint8 image for an ``<img>``: small or transparent ones exactly, photos as JPEG."""
    if isinstance(image, str):
        return image
    picture, buffer = Image.fromarray(image), io.BytesIO()
    kind = "png" if max(image.shape) <= 64 or picture.mode == "RGBA" else "jpeg"
    shrunk(picture, longest).save(buffer, kind)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def mosaic(cells: Sequence[np.ndarray | None]) -> np.ndarray:
    """Lay square pictures of one size out in a square, row by row. None stays black.

    A browser cuts them out again, which is far cheaper than a file for each.
    """
    across, side = (
        math.isqrt(len(cells) - 1) + 1,
        max(len(c) if c is not None else 1 for c in cells),
    )
    sheet = Image.new("RGB", (across * side, across * side))
    for i, cell in enumerate(cells):
        if cell is not None:
            sheet.paste(Image.fromarray(cell), (i % across * side, i // across * side))
    return np.asarray(sheet)


def tile_of(data: Dataset, row: int, caption: str = "", **more: Any) -> Tile:
    """Return the tile of one item of a data set."""
    image = None if data.images is None else data.images[int(row)]
    more |= {"label": data.label_name(row), "is_missing": data.images is not None and image is None}
    return Tile(image, str(data.ids[row]), caption, **more)


def strip_macros() -> Any:
    """Return the macros `tile`, `strip` and `frame`, which Jinja compiles on their first use."""
    return templates.get_template("strips.html").module


def form_of(tiles: Sequence[Tile], large: bool) -> str:
    """Name the layout for some tiles: "lists" of names, or pictures in "rows" or "large"."""
    if tiles and not any(tile.image is not None or tile.is_missing for tile in tiles):
        return "lists"
    return "large" if large else "rows"


def render_strips(
    strips: Sequence[Strip], query: Tile | None = None, large: bool = False
) -> Pictures:
    """Return self-contained HTML: the query, and a row of pictures or a list of names a strip.

    `large` pictures have their names and their differing bits under them.
    """
    tiles = [tile for strip in strips for tile in strip.tiles]
    form, rows = form_of(tiles or ([query] if query else []), large), Markup()
    macros, markers = strip_macros(), markers_of(strip.title for strip in strips)
    for strip in strips:
        row = Markup().join(
            macros.tile(tile, form, strip.n_bits, tabindex=-1 if i else 0)
            for i, tile in enumerate(strip.tiles)
        )
        has_buttons = any(tile.key for tile in strip.tiles)
        rows += macros.strip(strip, markers[strip.title], row, has_buttons)
    missing = any(tile.is_missing for tile in tiles)
    return Pictures(macros.frame(query and macros.tile(query, form), rows, form, missing))


def retrieved(
    database: Dataset, results: Mapping[str, tuple[Any, Any]], queries: Dataset, query: int = 0
) -> Pictures:
    """Show what each method found for one query. The HTML displays in a notebook cell.

    Parameters
    ----------
    database : Dataset
        The items that were searched.
    results : dict
        For each method's name, the (distances, rows) that `HammingIndex.search` gave for `queries`,
        both of shape (n_queries, k).
    queries : Dataset
    query : int, default 0
        Which query to show.

    Returns
    -------
    html : str
        The query, and a row of results for each method.
    """
    strips = []
    for method, (distances, rows) in results.items():
        verdicts = share_a_label(database, rows[query], queries, query)
        found = zip(distances[query], rows[query], verdicts, strict=True)
        tiles = [tile_of(database, row, f"{d:.3g}", right=right) for d, row, right in found]
        strips.append(Strip(method, tiles))
    return render_strips(strips, tile_of(queries, query, queries.label_name(query)))
