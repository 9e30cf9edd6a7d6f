"""What of a user's data goes into a published page: as many items as fit, and no paths."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data.dataset import Dataset
from ...plots.pictures import data_uri, tile_of
from ..views.presenters import LONGEST_SIDE
from .tables import grid

MAX_ITEMS = 5000
# With Plotly, and written in base 64, this stays under 20 MB.
_ITEM_BYTES = 12_000_000
_RESULT_BYTES = 150  # an item's exact results, scores and places on the maps
# How a path or a URL starts or ends, or else a word with a backslash or two slashes in it.
_SURELY_A_PATH = re.compile(r"^([/\\~.]|\w+:[/\\])|\.[A-Za-z]\w*(:\d+)?$|^(?=\S*$).*(\\|/.*/)")


def n_items(data: Dataset) -> int:
    """Count the items together with the data's own queries."""
    return len(data) + len(data.own_parts().get("queries", ()))


def fitting_sample(data: Dataset, methods: Sequence[str]) -> Dataset:
    """Return the data or, if its pictures, names and codes would be too large, a seeded sample."""
    rng = np.random.default_rng(0)

    def sample(part: Dataset, count: int) -> Dataset:
        return part.take(np.sort(rng.permutation(len(part))[:count]))

    some = sample(data, 100)
    tiles = [tile_of(some, row) for row in range(len(some))]
    uris = [data_uri(tile.image, LONGEST_SIDE) for tile in tiles if tile.image is not None]
    # Packed, a picture takes three quarters of its text. The rest is for its copy on the maps.
    shown = (sum(map(len, uris)) + sum(len(ascii(t.title)) for t in tiles)) / len(tiles)
    coded = sum(settings["n_bits"] / 8 for method in methods for settings in grid(method))
    most = int(np.clip(_ITEM_BYTES / (shown + coded + _RESULT_BYTES), 100, MAX_ITEMS))
    if n_items(data) <= most:
        return data
    counts = {"queries": most // 10, "train": most}
    own = {name: sample(part, counts[name]) for name, part in data.own_parts().items()}
    return replace(sample(data, most - len(own.get("queries", ()))), **own)  # type: ignore[arg-type]


def without_folders(data: Dataset) -> Dataset:
    """Return the data with the paths among its names, ids and classes cut to their last parts."""
    labels = [part.labels for part in (data, *data.own_parts().values()) if part.labels is not None]
    texts = sorted({str(label) for some in labels if some.dtype.kind in "OU" for label in some})

    def cut(part: Dataset) -> Dataset:
        if part.labels is not None and _last_parts(texts) != texts:
            numbers = np.searchsorted(texts, part.labels.astype(str))
            part = replace(part, labels=numbers, class_names=tuple(texts))
        if (short := _last_parts(ids := [*map(str, part.ids)])) != ids:
            part = replace(part, ids=np.array(short, object))
        classes, seen = _last_parts(part.class_names), Counter[str]()
        for i, name in enumerate(classes):  # perhaps only their folders told two apart
            seen[name] += 1
            classes[i] += f" ({seen[name]})" * (seen[name] > 1)
        return replace(part, name=_last_parts([part.name])[0], class_names=tuple(classes))

    return data.throughout(cut)


def _last_parts(names: Sequence[str]) -> list[str]:
    """Cut the names that are paths or URLs. One such as "AC/DC" counts only if most look alike."""
    # Closing tags and dates have slashes too.
    in_folder = [bool(re.match(r"(?=.*[^\W\d])[^<]*[/\\]", name)) for name in names]
    are_most = 2 * sum(in_folder) > len(names)

    def last_part(name: str) -> str:
        path = re.sub(r"^(\w+://[^?#]*).*", r"\1", name)  # a URL's query may hold a key
        return re.split(r"[/\\]", path.rstrip("/\\"))[-1]

    return [
        last_part(name) if looks and (are_most or _SURELY_A_PATH.search(name)) else name
        for name, looks in zip(names, in_folder, strict=True)
    ]
