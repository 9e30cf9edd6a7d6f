"""An index's groups of copies, as a table."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.checks import check_number
from ..duplicates.grouping import Match
from ..duplicates.pictures import inspect_all, picture_groups
from ..duplicates.vectors import default_tolerance, equal_rows, vector_groups
from .contents import Contents


def duplicate_table(index: Contents, tolerance: float | None) -> pd.DataFrame:
    """Return what `Index.duplicates` describes."""
    if tolerance is not None:
        check_number("tolerance", tolerance, 0, 1)
    pictures: dict[int, Any] = {}
    if index.folder:
        pictures = inspect_all(index.dataset(with_features=False).images.paths)
        groups = picture_groups(pictures, 1 if tolerance is None else tolerance)
    elif index.has_features:
        tolerance = default_tolerance(index.n_features) if tolerance is None else tolerance
        by_direction = index.metric == "cosine"
        groups = vector_groups(index.features, index.digests, tolerance, index.scaler, by_direction)
    else:
        warnings.warn("The index stores no features, so only equal rows are found.", stacklevel=3)
        groups = equal_rows(index.digests)

    own, members = Match("best copy" if pictures else "first", 0.0), []
    largest_first = sorted(groups, key=lambda first: (-len(groups[first]), first))
    for number, first in enumerate(largest_first, 1):
        copies = sorted(groups[first].items(), key=lambda copy: (copy[1].distance, copy[0]))
        members += [(number, row, *match) for row, match in [(first, own), *copies]]
    found = np.array(
        members, [("group", int), ("row", int), ("match", object), ("distance", float)]
    )
    table = {"group": found["group"], **index.describe_rows(found["row"])}
    table |= {name: found[name] for name in ("match", "distance")}
    if pictures:
        sizes = [(*pictures[row].size, pictures[row].n_bytes) for row in found["row"]]
        table |= zip(
            ("width", "height", "bytes"), np.array(sizes, int).reshape(-1, 3).T, strict=True
        )
    return pd.DataFrame(table | {"row": found["row"]})
