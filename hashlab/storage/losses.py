"""Stopping an update that would lose items by mistake."""

import os
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from .changes import are_among, earlier_rows, folder_of, is_counter
from .contents import Contents


def refuse_losses(old: Contents, data: Dataset, digests: np.ndarray, reread: bool) -> None:
    """Raise if `data` does not look like the index's collection in a later state.

    If it is `reread`, from the same source with other columns, its content tells nothing.
    """
    folder = folder_of(data)
    gone = earlier_rows(old.digests, digests) < 0
    # An item whose content has changed is known by its id, unless that is only its place.
    has_names = not (old.numbered or data.numbered or is_counter(data.ids))
    if gone.any() and has_names and (folder == old.folder or not folder or not old.folder):
        gone[gone] = ~are_among(old.ids[gone], data.ids)
    if reread:
        gone = np.arange(len(old)) >= len(data)
        gone |= False if old.added is None else old.added

    if not reread and (kinds := _kinds(old, data))[0] != kinds[1]:
        cause = "the index holds {}, and this data has {}".format(*kinds)
    elif data.numbered and not old.numbered and "id" not in data.origin.choices:
        cause = f"the index has ids such as {str(old.ids[0])!r}, and this data has none (see --id)"
    elif 2 * gone.sum() > len(old):
        cause = f"it would drop {gone.sum():,} of the index's {len(old):,} items"
    elif old.added is not None and (added := (gone & old.added).sum()):
        cause = f"it would drop {added:,} items that were added from elsewhere"
    elif folder and (lost := [id for id in old.ids[gone] if _is_unreachable(Path(folder), id)]):
        cause = (
            f"it would drop {len(lost):,} pictures, such as {lost[0]!r}, that are unreadable now "
            "or whose folder is empty, as an unmounted one is"
        )
    else:
        return
    raise ValueError(
        f"The update stopped and the index is untouched: {cause}. Pass --replace to keep only this "
        "data, or --add to add it (in Python, replace=True or add=True)."
    )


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
