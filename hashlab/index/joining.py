"""Putting further items beside an index's own, and taking some out."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.threads import spans
from ..data.dataset import is_counter
from ..data.readers.folder import labels_by_folder
from ..storage.mapped import scratch
from .changes import are_among, earlier_rows
from .contents import Contents
from .losses import added_of, stop
from .moving import seen_from


def joined(old: Contents, new: Contents, folder: Path | None, by_folder: bool) -> Contents:
    """Return the old items and then the new, each of which replaces an old one with its id.

    New pictures that are labelled `by_folder` get their labels as the old ones did.
    """
    is_known = earlier_rows(new.digests, old.digests) >= 0
    outside = np.ones(len(new), bool)
    if new.numbered:
        new = _numbered_on(old, new, is_known)
        outside = outside[: len(new)]
    elif old.folder and new.folder:  # two folders may both have an IMG_0001.jpg
        ids = np.array([seen_from(old.folder, Path(new.folder, id)) for id in new.ids], object)
        outside = np.array([id.startswith("../") or Path(id).is_absolute() for id in ids])
        labels = _folder_labels(old, new, ids, outside) if by_folder else new.labels
        new = replace(new, ids=ids, labels=labels)
    elif new.source and "id" not in new.choices and is_counter(new.ids):
        clash = are_among(new.ids, old.ids) & ~is_known
        if clash.any():
            raise ValueError(
                f"The ids of {new.source} count its rows, and {new.ids[clash][0]} is taken. Pass "
                "--id none to number the items on, or --id NAME to replace those with the same ids."
            )
    is_own_source = bool(new.source) and new.source == old.source
    added = outside & ~are_among(new.ids, old.ids[~added_of(old)]) & (not is_own_source)
    return _one_after_another(old, ~are_among(old.ids, new.ids), replace(new, added=added), folder)


def with_added(index: Contents, old: Contents, reread: bool, folder: Path | None) -> Contents:
    """Return `index`, and then those of the items added to `old` that it does not have itself.

    If its source was `reread` with other choices, their stored features may be other columns.
    """
    apart = added_of(old) & (earlier_rows(old.digests, index.digests) < 0)
    taken = apart & are_among(old.ids, index.ids)
    if not (apart := apart if index.numbered else apart & ~taken).any():
        return index
    if index.numbered and taken.any():
        stop(f"its rows would take the numbers of {taken.sum():,} added items", or_add=False)
    same_features = index.descriptor == old.descriptor and old.has_features and not reread
    if index.model is None and not (same_features and index.features.shape[1] == old.n_features):
        stop(f"{apart.sum():,} added items cannot be encoded anew from the index", or_add=False)
    extra = without(old, ~apart)
    if index.model is None:  # a fit is to follow
        extra.codes = np.empty((len(extra), index.codes.shape[1]), np.uint8)
    index.features = index.features if old.has_features else None
    return _one_after_another(index, np.ones(len(index), bool), extra, folder)


def without(old: Contents, dropped: np.ndarray) -> Contents:
    """Return the contents less the items that `dropped` marks."""
    stay = np.flatnonzero(~dropped)
    columns = {name: getattr(old, name) for name in ("codes", "ids", "labels", "digests", "added")}
    kept: Any = {name: None if values is None else values[stay] for name, values in columns.items()}
    return replace(old, **kept, features=merged(old, stay, np.empty(0), None))


def _one_after_another(
    first: Contents, stay: np.ndarray, second: Contents, folder: Path | None
) -> Contents:
    labels, rows = None, np.r_[np.flatnonzero(stay), np.full(len(second), -1)]
    if first.labels is not None or second.labels is not None:
        labels = _stacked(_labels_of(first)[stay], _labels_of(second))
    return replace(
        first,
        ids=_stacked(first.ids[stay], second.ids),
        labels=labels,
        multi_label=first.multi_label or second.multi_label,
        codes=np.vstack([first.codes[stay], second.codes]),
        digests=np.r_[first.digests[stay], second.digests],
        features=merged(first, rows, second.features, folder),
        added=np.r_[added_of(first)[stay], added_of(second)],
    )


def _numbered_on(old: Contents, new: Contents, is_known: np.ndarray) -> Contents:
    if old.ids.dtype.kind not in "iu" and not old.numbered and "id" not in new.choices:
        raise ValueError(
            f"The index has ids such as {str(old.ids[0])!r}, and the added items have none. Name "
            'them with --id, or number them with --id none (in Python, id="none").'
        )
    if 2 * is_known.sum() > len(new):  # the same data again, or a longer version of it
        warnings.warn(f"{is_known.sum():,} of the rows are in the index already.", stacklevel=6)
        new = without(new, is_known)
    first = _largest_number(old.ids) + 1
    return replace(new, ids=new.ids + max(first - int(new.ids.min(initial=first)), 0))


def _folder_labels(old: Contents, new: Contents, ids: np.ndarray, outside: np.ndarray) -> Any:
    """Label pictures as the index's own are: by the subfolders of its folder."""
    if old.labels is None or "label" in old.choices or "label" in new.choices:
        return new.labels
    own = (
        np.full(len(new), Path(str(new.folder)).name, object) if new.labels is None else new.labels
    )
    inside = labels_by_folder(np.r_[old.ids[~added_of(old)], ids[~outside]])
    if inside is not None and not outside.all():
        own[~outside] = inside[-np.count_nonzero(~outside) :]
    return own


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


def _labels_of(items: Contents) -> np.ndarray:
    return np.full(len(items), "", object) if items.labels is None else items.labels


def _stacked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Join ids or labels, as text unless both are numbers."""
    if first.dtype.kind in "iufb" and second.dtype.kind in "iufb":
        both_whole = first.dtype.kind in "iu" and second.dtype.kind in "iu"
        if not both_whole or np.result_type(first, second).kind != "f":
            return np.r_[first, second]
    return np.array([str(value) for part in (first, second) for value in part.tolist()], object)
