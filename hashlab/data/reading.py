"""A user's folder or file as a data set."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.checks import check_choice, check_label_matrix
from . import datasets
from .dataset import METRICS, Dataset
from .descriptors import descriptor_for
from .images import IMAGE_SUFFIXES, ImageFiles
from .readers import arrays, folder
from .readers.binary import TEXMEX_TYPES, read_idx, read_texmex
from .readers.choices import Choices, is_none
from .readers.limits import MAX_FEATURES
from .readers.lists import is_list, read_lists
from .readers.matrices import with_numbered_columns

_TEXT_TABLES = (".csv", ".tsv", ".tab", ".txt", ".vec")
_JSON_LINES = (".jsonl", ".ndjson")
_TABLES = (*_TEXT_TABLES, *_JSON_LINES, ".parquet", ".pq")
_NAMED_ARRAYS = {
    ".hdf5": arrays.read_hdf5, ".h5": arrays.read_hdf5, ".npz": arrays.read_npz,
    ".mat": arrays.read_mat,
}  # fmt: skip
_TABLE_KINDS = "|".join(suffix[1:] for suffix in _TABLES)
_IDX_NAME = re.compile(r".*[-.]idx\d?([-.]\w+)?(\.gz)?", re.IGNORECASE)
_SIDE_FILE = re.compile(rf"(.+[.](?:npy|{_TABLE_KINDS})(?:[.]gz)?)(?::(.*))?", re.IGNORECASE)


def read(
    source: str | Path,
    descriptor: str | None = None,
    *,
    label: str | Path | None = None,
    id: str | Path | None = None,
    features: str | None = None,
    ignore: Sequence[str] = (),
    header: bool | None = None,
    decimal: str | None = None,
    metric: str | None = None,
    progress: bool = True,
) -> Dataset:
    """Read a folder of pictures, a file of vectors, or a named data set.

    Where a file could be read in two ways, the error names the argument that settles it.

    Parameters
    ----------
    source : path or name
        A folder of pictures (subfolders are labels) or of Parquet shards, a picture, or a .npy,
        .npz, .csv, .tsv, .jsonl, .parquet, .fvecs, .bvecs, IDX, .hdf5 or .mat file. Text may be
        gzipped. A .txt file may list pictures with their labels. Unreadable pictures are skipped
        with a warning.
    descriptor : str, optional
        How images become features; see `describe`. By default "pixels" for arrays, and
        "dinov2-small@154" for picture files. DINOv2's weights are downloaded once; if that fails,
        the default becomes "gist".
    label : str or Path, optional
        The column or array with the labels. By default it is found by its name, and "none" says
        that there is none. Columns without a header are named "1", "2" and so on. A second file is
        given as "labels.txt", or as "metadata.tsv:COLUMN".
    id : str or Path, optional
        The column, array or second file with the ids, in the same forms as ``label``.
    features : str, optional
        The name of the array or of the column of lists that holds the features, or the names of
        several columns, separated by commas.
    ignore : list of str
        Columns or arrays to leave out.
    header : bool, optional
        Whether a text table's first row holds titles.
    decimal : {".", ","}, optional
        A text table's decimal mark.
    metric : {"euclidean", "cosine"}, optional
        What makes two items near; by default what the file says, or else Euclidean distance.
    progress : bool, default True
        Show a progress bar on stderr while pictures are described.

    Returns
    -------
    data : Dataset
        The items. `Dataset.summary` says what was read, and what was left out.
    """
    choices = Choices(label, id, features, ignore, header, decimal, metric)  # type: ignore[arg-type]
    data = open_source(source, choices)
    settings = descriptor_for(data, descriptor)
    if settings is not None:
        data = data.throughout(lambda part: folder.described(part, settings, progress)[0])
        if not all(map(len, [data, *data.own_parts().values()])):
            raise ValueError(f"No picture in {source} could be read.")
    return data


def open_source(source: str | Path, choices: Choices) -> Dataset:
    """Open a source as `read` does, but leave its images undescribed."""
    path, choices = Path(source).expanduser(), choices.over({})
    check_choice("metric", choices.metric or METRICS[0], METRICS)
    sides = {role: side for role in ("id", "label") if (side := side_file(getattr(choices, role)))}
    own = replace(choices, **dict.fromkeys(sides))  # type: ignore[arg-type]
    if is_data_set(source):
        _refuse_columns(source, own)
        data = datasets.load_undescribed(str(source))
    elif not path.exists():
        names = ", ".join(datasets.names())
        raise FileNotFoundError(f"{source} is no file, folder or data set (those are {names}).")
    else:
        try:
            data = _naming_errors(path, _open_path, path, own)
        except ValueError:
            if not sides:
                raise
            # What was asked about the file's own labels or ids no longer matters.
            settled: Any = dict.fromkeys(sides, "none")
            data = _naming_errors(path, _open_path, path, replace(own, **settled))
        data = replace(data, name=path.resolve().name)
    if data.features.shape[1] > MAX_FEATURES:
        raise ValueError(
            f"{path} has {data.features.shape[1]:,} features; the limit is {MAX_FEATURES:,}."
        )
    if is_none(choices.label):
        data = data.throughout(lambda part: replace(part, labels=None))
    for role, (file, column) in sides.items():
        from .readers.sides import with_side

        data = _naming_errors(file, with_side, data, role, file, column)
    check_distinct(data.ids, path)
    data = replace(
        _naming_errors(path, _with_plain_labels, data), metric=choices.metric or data.metric
    )
    return data.noting(source=str(source), choices=choices.given())


def _with_plain_labels(data: Dataset) -> Dataset:
    """Read -1 in label matrices as 0, and one-hot ones as class numbers if all parts' are so."""
    parts = (data, *data.own_parts().values())
    labels = [part.labels for part in parts if part.labels is not None]
    is_one_hot = all(one.ndim == 2 and (np.sum(one > 0, axis=1) == 1).all() for one in labels)

    def plain(part: Dataset) -> Dataset:
        if part.labels is None or part.labels.ndim != 2:
            return part
        check_label_matrix(abs(part.labels))
        members = (part.labels > 0).astype(np.uint8)
        return replace(part, labels=members.argmax(axis=1) if is_one_hot else members)

    return data.throughout(plain)


def is_data_set(source: str | Path) -> bool:
    """Tell a data set's name from a path. A user's folder is never taken for one, even if empty."""
    if not isinstance(source, str) or source not in datasets.names():
        return False
    return not os.path.lexists(source) or any(Path(source).glob("*-ubyte*"))


def absolute(source: str | Path) -> str:
    """Return a source as it can be found from any folder."""
    return str(source if is_data_set(source) else Path(source).expanduser().resolve())


def side_file(choice: str | None) -> tuple[Path, str] | None:
    """Return the file and the column, if a choice of labels or ids names a second file."""
    match = _SIDE_FILE.fullmatch(choice or "")
    return (Path(match[1]).expanduser(), match[2] or "") if match else None


def check_distinct(ids: np.ndarray, source: object) -> None:
    """Raise if two items have the same id."""
    if ids.dtype.kind in "iu" and (ids[1:] > ids[:-1]).all():
        return
    seen = set()
    for id in ids.tolist():
        if id in seen:
            raise ValueError(
                f"{source} has the id {id!r} more than once. Choose another column with "
                "--id NAME, or row numbers with --id none (in Python, id=)."
            )
        seen.add(id)


def _naming_errors(path: Path, reader: Any, *arguments: Any) -> Dataset:
    try:
        return reader(*arguments)
    except UnicodeError:
        raise ValueError(
            f"{path} is not UTF-8 text, or holds zero bytes; save it as UTF-8."
        ) from None
    except Exception as error:  # each format's library has its own errors for a damaged file
        if isinstance(error, ValueError | OSError) and str(path) in str(error):
            raise
        raise ValueError(f"Cannot read {path}: {str(error) or type(error).__name__}") from error


def _open_path(path: Path, choices: Choices) -> Dataset:
    suffix = path.suffix.lower()
    if path.is_dir():
        return _open_folder(path, choices)
    if suffix == ".txt" and choices.features is None and is_list(path):
        _refuse_columns(path, replace(choices, ignore=()))
        data = read_lists(path, choices)
        return replace(data, ids=None) if is_none(choices.id) else data  # type: ignore[arg-type]
    if path.name.endswith("trn_binary.npy"):
        return arrays.read_saved_codes(path, choices)
    if (kind := Path(path.name.lower().removesuffix(".gz")).suffix) in _TABLES:
        from .readers import columnar, delimited, tables  # pandas is slow to import

        if kind in _TEXT_TABLES:
            return tables.from_table(delimited.read_delimited(path, choices), path, choices)
        reader = columnar.read_json_lines if kind in _JSON_LINES else columnar.read_parquet
        return tables.from_table(reader(path), path, choices)
    if suffix in _NAMED_ARRAYS:
        return _NAMED_ARRAYS[suffix](path, choices)
    if suffix == ".npy":
        return with_numbered_columns(arrays.from_array(arrays.read_npy(path), path), path, choices)
    _refuse_columns(path, choices)
    if suffix in IMAGE_SUFFIXES:
        images, ids = ImageFiles([path.absolute()]), np.array([path.name], object)
        return Dataset(np.empty((1, 0)), None, images, ids).noting(id="the file's name")
    if suffix in TEXMEX_TYPES:
        queries = _sibling(path, "_base.", "_query.")
        return Dataset(read_texmex(path), queries=read_texmex(queries) if queries else None)
    if _IDX_NAME.fullmatch(path.name):
        data = arrays.from_array(read_idx(path), path)
        for mark in "-.":
            if labels := _sibling(path, f"images{mark}idx3", f"labels{mark}idx1"):
                data = data.giving("label", read_idx(labels).astype(np.int64), labels.name)
        return data
    kinds = ", ".join([".npy", *_NAMED_ARRAYS, *_TABLES, *TEXMEX_TYPES])
    raise ValueError(f"{path} is of no known kind. Known are folders, pictures, IDX, {kinds}.")


def _open_folder(path: Path, choices: Choices) -> Dataset:
    bases = sorted([*path.glob("*_base.[fb]vecs"), *path.glob("*trn_binary.npy")])
    bases += filter(
        is_list, (file for file in path.glob("*.*") if file.name.lower() == "database.txt")
    )
    if len(bases) > 1:
        raise ValueError(f"{path} holds several sets; name one of {', '.join(map(str, bases))}.")
    if bases:
        return _open_path(bases[0], choices)
    files, errors = folder.list_files(path)
    if not (shards := folder.shards_among(files, path)):
        _refuse_columns(path, choices)
        return folder.from_pictures(path, files, errors)
    from .readers import columnar, tables

    if errors:
        raise errors[0]
    data = tables.from_table(columnar.read_parquet(path, shards), path, choices)
    features = f"{data.origin.features} of {len(shards):,} Parquet files"
    return data.noting(folder.passed_over(files, shards), features=features)


def _refuse_columns(source: object, choices: Choices) -> None:
    roles = [choice for choice in (choices.label, choices.id) if choice and not is_none(choice)]
    if roles or choices.features or choices.ignore:
        raise ValueError(f"{source} has no named columns or arrays to choose from.")


def _sibling(path: Path, part: str, other: str) -> Path | None:
    sibling = path.with_name(path.name.replace(part, other))
    return sibling if sibling != path and sibling.exists() else None
