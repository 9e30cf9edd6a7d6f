"""A user's folder or file as a data set."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from . import datasets
from .dataset import Dataset
from .descriptors import descriptor_for
from .images import IMAGE_SUFFIXES, ImageFiles
from .readers import arrays
from .readers.binary import TEXMEX_TYPES, read_idx, read_texmex
from .readers.choices import Choices
from .readers.folder import described, list_images
from .readers.limits import MAX_FEATURES


def _read_table(path: Path, choices: Choices) -> Dataset:
    from .readers import tables  # only tables need pandas, which is slow to import

    is_text = path.suffix.lower() in _TEXT_TABLES
    return (tables.read_text_table if is_text else tables.read_parquet)(path, choices)


_TEXT_TABLES = (".csv", ".tsv", ".tab", ".txt")
_NAMED_CONTENTS = {
    **dict.fromkeys([*_TEXT_TABLES, ".parquet", ".pq"], _read_table),
    **dict.fromkeys([".hdf5", ".h5"], arrays.read_hdf5),
    ".npz": arrays.read_npz,
    ".mat": arrays.read_mat,
}
_IDX_NAME = re.compile(r".*[-.]idx\d?([-.]\w+)?(\.gz)?", re.IGNORECASE)


def read(
    source: str | Path,
    descriptor: str | None = None,
    *,
    label: str | None = None,
    id: str | None = None,
    features: str | None = None,
    ignore: Sequence[str] = (),
    progress: bool = True,
) -> Dataset:
    """Read a folder of pictures, a file of vectors, or a named data set.

    Parameters
    ----------
    source : path or name
        A folder (subfolders are labels), a picture, or a .npy, .npz, .csv, .tsv, .parquet, .fvecs,
        .bvecs, IDX, .hdf5 or .mat file. Unreadable pictures are skipped with a warning.
    descriptor : str, optional
        For images; see `describe`. By default "gist" for picture files and "pixels" for arrays.
    label, id : str, optional
        The column or array that holds them, if its name does not tell; "none" if there is none.
        Columns without a header are named "1", "2" and so on.
    features : str, optional
        The array or list column with the features, or column names separated by commas.
    ignore : list of str
        Columns or arrays to leave out.
    progress : bool, default True

    Returns
    -------
    data : Dataset
    """
    ignore = [ignore] if isinstance(ignore, str) else ignore
    data = open_source(source, Choices(label, id, features, ignore))
    settings = descriptor_for(data, descriptor)
    if settings is not None:
        data, _ = described(data, settings, progress)
        if not len(data):
            raise ValueError(f"No picture in {source} could be read.")
    return data


def open_source(source: str | Path, choices: Choices) -> Dataset:
    """Open a source as `read` does, but leave its images undescribed."""
    path = Path(source).expanduser()
    if str(source) in datasets.names() and not _is_users_own(path):
        return datasets.load_undescribed(str(source))
    if not path.exists():
        names = ", ".join(datasets.names())
        raise FileNotFoundError(f"{source} is no file, folder or data set (those are {names}).")
    try:
        data = _open_path(path, choices)
    except Exception as error:  # each format's library has its own errors for a damaged file
        if isinstance(error, ValueError | OSError) and str(path) in str(error):
            raise
        raise ValueError(f"Cannot read {path}: {str(error) or type(error).__name__}") from error
    if data.features.shape[1] > MAX_FEATURES:
        raise ValueError(
            f"{path} has {data.features.shape[1]:,} features; the limit is {MAX_FEATURES:,}."
        )
    if not path.is_dir():
        _check_distinct(data.ids, path)
    if (choices.label or "").lower() == "none":
        data = replace(data, labels=None)
    return replace(data, name=path.resolve().name)


def _check_distinct(ids: np.ndarray, path: Path) -> None:
    if ids.dtype.kind in "iu" and (ids[1:] > ids[:-1]).all():
        return
    import pandas as pd

    if repeated := ids[pd.Index(ids).duplicated()].tolist():
        raise ValueError(
            f"{path} has the id {repeated[0]!r} more than once. Choose another column with "
            "--id NAME, or row numbers with --id none (in Python, id=)."
        )


def _is_users_own(path: Path) -> bool:
    """Tell whether a path that is named like a data set holds the user's pictures."""
    pictures = (file for file in path.rglob("*") if file.suffix.lower() in IMAGE_SUFFIXES)
    return path.is_dir() and any(pictures)


def _open_path(path: Path, choices: Choices) -> Dataset:
    suffix = path.suffix.lower()
    if path.is_dir():
        bases = sorted(path.glob("*_base.[fb]vecs"))
        if len(bases) > 1:
            raise ValueError(
                f"{path} holds several sets; name one of {', '.join(map(str, bases))}."
            )
        return _open_path(bases[0], choices) if bases else list_images(path)
    if suffix in _NAMED_CONTENTS:
        return _NAMED_CONTENTS[suffix](path, choices)
    if (
        choices.features
        or choices.ignore
        or {str(choices.label).lower(), str(choices.id).lower()} != {"none"}
    ):
        raise ValueError(f"{path} has no named columns or arrays to choose from.")
    if suffix in IMAGE_SUFFIXES:
        return Dataset(
            np.empty((1, 0)), None, ImageFiles([path.absolute()]), np.array([path.name], object)
        )
    if suffix == ".npy":
        return arrays.from_array(arrays.read_npy(path), path)
    if suffix in TEXMEX_TYPES:
        queries = _sibling(path, "_base.", "_query.")
        return Dataset(read_texmex(path), queries=read_texmex(queries) if queries else None)
    if _IDX_NAME.fullmatch(path.name):
        labels = _sibling(path, "images-idx3", "labels-idx1") or _sibling(
            path, "images.idx3", "labels.idx1"
        )
        return arrays.from_array(read_idx(path), path, labels and read_idx(labels).astype(np.int64))
    kinds = ", ".join([".npy", *_NAMED_CONTENTS, *TEXMEX_TYPES])
    raise ValueError(f"{path} is of no known kind. Known are folders, pictures, IDX, {kinds}.")


def _sibling(path: Path, part: str, other: str) -> Path | None:
    sibling = path.with_name(path.name.replace(part, other))
    return sibling if sibling != path and sibling.exists() else None
