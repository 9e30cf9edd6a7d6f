"""Finding an index's pictures after they have moved with its file."""

import os
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from .changes import digests_of, file_digest
from .contents import Contents

_PROBED = 20


def seen_from(folder: str | Path, path: Path) -> str:
    """Return the way from a folder to a path; on another drive, the path itself."""
    same_drive = path.drive == Path(folder).drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def way_to_pictures(index: Contents, file: Path) -> str | None:
    """Return what a file records, beside the absolute path, of where its pictures are."""
    return index.folder and seen_from(file.resolve().parent, Path(index.folder).resolve())


def follow_pictures(index: Contents, file: Path, way: str | None) -> None:
    """Point a loaded index to its pictures: where `way` leads, where they were, or beside it."""
    if not index.folder:
        return
    home, was = file.resolve().parent, Path(index.folder).resolve()
    first = (home / way).resolve() if way else was
    if first == was and was.is_dir():
        return
    # Another folder may have the same name, and files such as IMG_0001.jpg too.
    places = dict.fromkeys([first, was, home / was.name, home])
    now = next((place for place in places if _holds_pictures_of(index, place)), was)
    if now == was:
        return

    def moved(path: str) -> str:
        return str(now / Path(path).relative_to(was)) if Path(path).is_relative_to(was) else path

    index.folder, index.source = now.as_posix(), moved(index.source)
    index.choices |= {k: moved(v) for k, v in index.choices.items() if k in ("label", "id")}


def _holds_pictures_of(index: Contents, folder: Path) -> bool:
    for row in np.unique(np.linspace(0, len(index) - 1, _PROBED).astype(int)):
        if (file := folder / index.ids[row]).is_file():
            known = [file_digest(file)]
            if index.has_features:  # pictures that came described are known by their features
                rows = np.array([row])
                known += digests_of(Dataset(index.features_for(rows)[rows])).tolist()
            if int(index.digests[row]) in known:
                return True
    return False
