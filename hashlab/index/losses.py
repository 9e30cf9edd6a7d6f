"""Stopping an update that would lose items by mistake."""

import os
from pathlib import Path
from typing import NoReturn

import numpy as np

from ..data.dataset import Dataset, is_counter
from .changes import are_among, earlier_rows, folder_of
from .contents import Contents


def refuse_losses(old: Contents, data: Dataset, digests: np.ndarray, reread: bool) -> None:
    """Raise if `data` does not look like the index's collection in a later state.

    If it is `reread`, from the same source with other features, its content tells nothing.
    """
    folder, own = folder_of(data), ~added_of(old)
    gone = own & (earlier_rows(old.digests, digests) < 0)
    if gone.any() and _has_lasting_ids(old, data):
        gone[gone] = ~are_among(old.ids[gone], data.ids)
    elif reread:
        gone &= np.cumsum(own) > len(data)

    if not reread and (kinds := _kinds(old, data))[0] != kinds[1]:
        stop("the index holds {}, and this data has {}".format(*kinds))
    has_no_ids = data.numbered and is_counter(data.ids) and "id" not in data.origin.choices
    if has_no_ids and not old.numbered:
        stop(f"the index has ids such as {str(old.ids[0])!r}, and this data has none (see --id)")
    if 2 * gone.sum() > own.sum():
        stop(f"it would drop {gone.sum():,} of the index's {len(old):,} items")
    if folder and (lost := [id for id in old.ids[gone] if _is_unreachable(Path(folder), id)]):
        stop(
            f"it would drop {len(lost):,} pictures, such as {lost[0]!r}, that are unreadable now "
            "or whose folder is empty, as an unmounted one is"
        )


def stop(cause: str, or_add: bool = True) -> NoReturn:
    """Raise the error that ends an update."""
    flags = "--replace to keep only this data" + ", or --add to add it" * or_add
    raise ValueError(
        f"The update stopped and the index is untouched: {cause}. Pass {flags} (in Python, "
        f"replace=True{' or add=True' * or_add})."
    )


def added_of(index: Contents) -> np.ndarray:
    """Mark the items that did not come from the index's own source."""
    return np.zeros(len(index), bool) if index.added is None else index.added


def _has_lasting_ids(old: Contents, data: Dataset) -> bool:
    """Tell whether an id stays with its item when the content changes, and is not just a place."""
    if old.numbered or data.numbered:
        return False
    if (folder := folder_of(data)) and old.folder:
        return folder == old.folder
    origin = data.origin
    is_key = "id" in origin.choices or (origin.source == old.source and "id" in origin.id.lower())
    return is_key or not is_counter(data.ids)


def _kinds(old: Contents, data: Dataset) -> list[str]:
    def kind(are_pictures: bool, width: int, titles: object) -> str:
        return "pictures" if are_pictures else f"vectors of {width:,} features{titles}"

    differing = old.feature_names and data.feature_names
    only = [set(old.feature_names), set(data.feature_names)] if differing else [set(), set()]
    titles = [f" with {min(a - b)!r}" if a - b else "" for a, b in (only, only[::-1])]
    return [
        kind(old.descriptor is not None, old.n_features, titles[0]),
        kind(data.is_of_pictures, data.features.shape[1], titles[1]),
    ]


def _is_unreachable(folder: Path, id: str) -> bool:
    """Tell a picture that cannot be had now from one that was deleted."""
    path = folder / str(id)
    while not os.path.lexists(path.parent):
        path = path.parent
    is_empty = True  # as a broken link counts
    try:
        with os.scandir(path.parent) as entries:
            is_empty = next(entries, None) is None
        path.lstat()
    except FileNotFoundError:
        return is_empty
    except NotADirectoryError:
        return False
    except OSError:
        pass
    return True
