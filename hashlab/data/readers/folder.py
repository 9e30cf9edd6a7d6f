"""Folders of pictures."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..dataset import Dataset
from ..descriptors import Descriptor, describe_readable
from ..images import IMAGE_SUFFIXES, ImageFiles

# Thumbnail stores of macOS archives and of Synology drives.
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir")


class SkippedImageWarning(UserWarning):
    """A picture or folder could not be read and was left out."""


def list_images(root: Path) -> Dataset:
    """List a folder's pictures, undescribed. Ids are paths within it; labels, subfolders."""

    def skip(error: OSError) -> None:
        warnings.warn(f"Skipped {error.filename}: {error.strerror}.", SkippedImageWarning, 2)

    found, visited = [], set()
    for parent, folders, files in os.walk(root, onerror=skip, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SYSTEM_FOLDERS)
        paths = (Path(parent, name) for name in files if name[0] != ".")
        found += [
            path.relative_to(root)
            for path in paths
            if path.suffix.lower() in IMAGE_SUFFIXES and (path.is_file() or not path.exists())
        ]
    if not found:
        raise ValueError(f"There are no pictures in {root} or its subfolders.")
    found.sort(key=Path.as_posix)
    # A name that is not valid Unicode could be neither printed nor exported.
    ids = np.array(
        [os.fsencode(path.as_posix()).decode(errors="backslashreplace") for path in found], object
    )
    images = ImageFiles([root.absolute() / path for path in found])
    return Dataset(np.empty((len(found), 0)), _labels(ids), images, ids)


def _labels(ids: np.ndarray) -> np.ndarray | None:
    """Label by the first level at which the subfolders differ, looking past train and test."""
    parts = [name.split("/")[:-1] for name in ids]
    while True:
        tops = [folders[0] if folders else "(top folder)" for folders in parts]
        splits = {top.lower() for top in tops} <= {"train", "test", "val", "valid", "validation"}
        if all(parts) and (len(set(tops)) == 1 or splits):
            parts = [folders[1:] for folders in parts]
        else:
            return np.array(tops, object) if len(set(tops)) > 1 else None


def described(
    data: Dataset, descriptor: Descriptor, progress: bool = True
) -> tuple[Dataset, np.ndarray]:
    """Describe the images, naming and dropping the unreadable; also return the rows kept."""
    features, failures = describe_readable(data.images, descriptor, progress=progress)
    for row, cause in failures.items():
        warnings.warn(f"Skipped {data.ids[row]}: {cause}.", SkippedImageWarning, 3)
    kept = np.delete(np.arange(len(data)), list(failures))
    readable = data.take(kept) if failures else data
    return replace(readable, features=features, descriptor=str(descriptor)), kept
