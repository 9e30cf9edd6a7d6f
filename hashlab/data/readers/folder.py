"""Folders of pictures, or of Parquet shards."""

import os
import re
import stat
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..dataset import Dataset
from ..descriptors import Descriptor, describe_readable
from ..images import IMAGE_SUFFIXES, ImageFiles

# Thumbnail stores of macOS archives and of Synology drives.
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir")
BY_FOLDER = "the subfolders"
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


class SkippedImageWarning(UserWarning):
    """A picture or folder could not be read and was left out."""


def list_files(root: Path) -> tuple[list[Path], list[OSError]]:
    """List the files at any depth that are not hidden, and why some folders could not be read."""
    found, visited, errors = [], set(), list[OSError]()
    for parent, folders, files in os.walk(root, onerror=errors.append, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SYSTEM_FOLDERS)
        found += [Path(parent, name) for name in files if name[0] != "."]
    return sorted(found, key=Path.as_posix), errors


def shards_among(files: list[Path], root: Path) -> list[Path]:
    """Return the Parquet files in the order of their numbers, unless pictures outnumber them."""
    shards = [path for path in files if path.suffix.lower() in (".parquet", ".pq")]
    # Spark and Delta keep their own business in folders such as _temporary.
    shards = [path for path in shards if "/_" not in f"/{path.relative_to(root).as_posix()}"]
    shards.sort(key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix()))
    return shards if len(shards) >= sum(map(_is_picture, files if shards else [])) else []


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not _is_special(path)


def _is_special(path: Path) -> bool:
    """Tell a pipe or a device, on which reading would wait, from a file that may be unreadable."""
    try:
        return not stat.S_ISREG(path.stat().st_mode)
    except OSError:
        return False


def passed_over(files: list[Path], used: list[Path]) -> str:
    """Count the files that were not used, by their endings."""
    endings = Counter(path.suffix.lower() or "unnamed" for path in set(files) - set(used))
    common = sorted(endings.items(), key=lambda pair: (-pair[1], pair[0]))
    kinds = ", ".join(f"{count:,} {ending}" for ending, count in common[:5])
    return f"{endings.total():,} other file{'s' * (endings.total() > 1)} ({kinds})" * bool(kinds)


def from_pictures(root: Path, files: list[Path], errors: list[OSError]) -> Dataset:
    """Return a folder's pictures, undescribed. Ids are paths within it; labels, subfolders."""
    for error in errors:
        warnings.warn(f"Skipped {error.filename}: {error.strerror}.", SkippedImageWarning, 2)
    found = [path for path in files if _is_picture(path)]
    others = passed_over(files, found)
    if not found:
        only = f", only {others}" if others else ""
        raise ValueError(f"There are no pictures in {root} or its subfolders{only}.")
    # A name that is not valid Unicode could be neither printed nor exported.
    names = (os.fsencode(path.relative_to(root).as_posix()) for path in found)
    ids = np.array([name.decode(errors="backslashreplace") for name in names], object)
    images = ImageFiles([path.absolute() for path in found])
    data = Dataset(np.empty((len(found), 0)), labels_by_folder(ids), images, ids)
    data = data.noting(others, label=BY_FOLDER, id="the paths")
    return data.noting(f"{len(errors):,} unreadable folders" if errors else "")


def labels_by_folder(ids: np.ndarray) -> np.ndarray | None:
    """Label by the first level at which the subfolders differ, looking past train and test."""
    parts = [name.split("/")[:-1] for name in ids]
    while True:
        tops = [folders[0] if folders else "(top folder)" for folders in parts]
        splits = {top.lower() for top in tops} <= _SPLITS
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
    note = f"{len(failures):,} unreadable picture{'s' * (len(failures) > 1)}"
    readable = data.take(kept).noting(note) if failures else data
    return replace(readable, features=features, descriptor=str(descriptor)), kept
