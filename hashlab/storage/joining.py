"""Putting further items beside an index's own, and taking some out."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.threads import spans
from .changes import are_among, earlier_rows, is_counter
from .contents import Contents
from .mapped import scratch


def joined(old: Contents, new: Contents, folder: Path | None) -> Contents:
    """Return the old items and then the new, each of which replaces an old one with its id."""
    ids, outside = new.ids, np.ones(len(new), bool)
    is_known = earlier_rows(new.digests, old.digests) >= 0
    if new.numbered and is_known.all():
        warnings.warn("These rows are all in the index already; none was added.", stacklevel=5)
        return replace(old)
    if new.numbered and are_among(ids, old.ids).any():
        ids = ids - ids.min() + max(len(old), _largest_number(old.ids) + 1)
    elif old.folder and new.folder:  # two folders may both have an IMG_0001.jpg
        ids = np.array([_seen_from(old.folder, Path(new.folder, id)) for id in ids], object)
        outside = np.array([id.startswith("../") or Path(id).is_absolute() for id in ids])
    elif new.source and "id" not in new.choices and is_counter(ids):
        clash = are_among(ids, old.ids) & ~is_known
        if clash.any():
            raise ValueError(
                f"The ids of {new.source} count its rows, and {ids[clash][0]} is taken. Pass --id "
                "none to number the items on, or --id NAME to replace those with the same ids."
            )
    stay = np.flatnonzero(~are_among(old.ids, ids))
    was_added = np.zeros(len(old), bool) if old.added is None else old.added
    outside &= ~are_among(ids, old.ids[~was_added])
    labels = None
    if old.labels is not None or new.labels is not None:
        labels = _stacked(_labels_of(old)[stay], _labels_of(new))
    return replace(
        old,
        ids=_stacked(old.ids[stay], ids),
        labels=labels,
        codes=np.vstack([old.codes[stay], new.codes]),
        digests=np.r_[old.digests[stay], new.digests],
        features=merged(old, np.r_[stay, np.full(len(new), -1)], new.features, folder),
        numbered=old.numbered and new.numbered,
        added=np.r_[was_added[stay], outside],
    )


def without(old: Contents, dropped: np.ndarray) -> Contents:
    """Return the contents less the items that `dropped` marks."""
    if len(stay := np.flatnonzero(~dropped)) < 2:
        raise ValueError(f"An index needs at least 2 items, and {len(stay)} would be left.")
    columns = {name: getattr(old, name) for name in ("codes", "ids", "labels", "digests", "added")}
    kept: Any = {name: None if values is None else values[stay] for name, values in columns.items()}
    return replace(old, **kept, features=merged(old, stay, np.empty(0), None))


def merged(old: Contents, earlier: np.ndarray, fresh: np.ndarray, folder: Path | None) -> Any:
    """Return the `earlier` rows of the stored descriptors, with a `fresh` one for each -1."""
    if not old.has_features:
        return None
    stored, place = old.features, np.cumsum(earlier < 0) - 1
    dtype = np.result_type(stored, fresh) if len(fresh) else stored.dtype
    out = scratch((len(earlier), stored.shape[1]), dtype, folder)
    for rows in spans(len(earlier), 2**20 // stored.shape[1] + 1):
        out[rows] = stored[earlier[rows]]
        if (is_new := earlier[rows] < 0).any():
            out[rows][is_new] = fresh[place[rows][is_new]]
    return out


def _largest_number(ids: np.ndarray) -> int:
    if ids.dtype.kind in "iu":
        return int(ids.max())
    return max((int(id) for id in map(str, ids) if id.isdecimal() and len(id) < 18), default=0)


def _seen_from(folder: str, path: Path) -> str:
    same_drive = path.drive == Path(folder).drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def _labels_of(items: Contents) -> np.ndarray:
    return np.full(len(items), "", object) if items.labels is None else items.labels


def _stacked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Join ids or labels, as text unless both are numbers."""
    if first.dtype.kind in "iufb" and second.dtype.kind in "iufb":
        both_whole = first.dtype.kind in "iu" and second.dtype.kind in "iu"
        if not both_whole or np.result_type(first, second).kind != "f":
            return np.r_[first, second]
    return np.array([str(value) for part in (first, second) for value in part.tolist()], object)
