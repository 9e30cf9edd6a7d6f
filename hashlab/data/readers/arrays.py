"""Files of named arrays: .npy, .npz, HDF5 and MATLAB."""

import math
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from ..dataset import Dataset
from .choices import Choices, ambiguous, find, is_none, likely, listed, plain
from .limits import check_claimed_size
from .matrices import as_column, with_numbered_columns
from .parts import PLAIN_NAMES, own_parts

_METRICS = {"euclidean": "euclidean", "l2": "euclidean", "angular": "cosine", "cosine": "cosine"}


class Entry(NamedTuple):
    """An array that has not been read yet."""

    shape: tuple[int, ...]
    read: Callable[[], np.ndarray]


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Return an .npy stream's (shape, Fortran order, dtype), leaving it at the data."""
    old = npy.read_magic(file) == (1, 0)
    return npy.read_array_header_1_0(file) if old else npy.read_array_header_2_0(file)


def read_npy(path: Path) -> np.ndarray:
    """Map an .npy file."""
    with path.open("rb") as file:
        shape, _, dtype = npy_header(file)
        _refuse_objects(path, dtype)
        if file.tell() + math.prod(shape) * dtype.itemsize > path.stat().st_size:
            raise ValueError(f"{path} is cut short: it claims an array of shape {shape}.")
    return np.load(path, mmap_mode="r")


def read_saved_codes(path: Path, choices: Choices) -> Dataset:
    """Read the .npy files that DeepHash saves, given the database's, ``*trn_binary.npy``."""
    names = ("trn_binary", "trn_label", "tst_binary", "tst_label")
    files = {name: path.with_name(path.name.replace(names[0], name)) for name in names}
    arrays = {name: read_npy(file) for name, file in files.items() if file.exists()}
    entries = {name: Entry(array.shape, array.view) for name, array in arrays.items()}
    return assemble(entries, path, choices, is_benchmark=True)


def read_npz(path: Path, choices: Choices) -> Dataset:
    """Read the features, labels and ids among the arrays of an .npz file, or a sparse matrix."""
    with zipfile.ZipFile(path) as archive:

        def read(member: str, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
            _refuse_objects(f"{member} in {path}", dtype)
            check_claimed_size(path, shape, dtype.itemsize)
            return npy.read_array(archive.open(member))

        entries = {}
        for member in archive.namelist():
            shape, _, dtype = npy_header(archive.open(member))
            if shape:
                entries[member[:-4]] = Entry(shape, partial(read, member, shape, dtype))
        if {"shape", "data"} <= set(entries) and "format.npy" in archive.namelist():
            from scipy.sparse import load_npz

            for size in [entries["shape"].read().tolist(), *(e.shape for e in entries.values())]:
                check_claimed_size(path, size, 8)
            return from_array(load_npz(path).toarray(), path).noting(features="a sparse matrix")
        return assemble(entries, path, choices)


def read_hdf5(path: Path, choices: Choices, matlab: bool = False) -> Dataset:
    """Read ann-benchmarks' layout, MATLAB's version 7.3, or any HDF5 file of named arrays."""
    import h5py

    def read(node: Any) -> np.ndarray:
        if isinstance(node, h5py.Group) or "MATLAB_object_decode" in node.attrs:
            raise ValueError(
                f"{path}: {node.name[1:]!r} is a sparse matrix or a MATLAB object. Save it as a "
                "plain array, with toarray(), full() or cellstr()."
            )
        if node.dtype.kind in "fiu" and not node.chunks and (offset := node.id.get_offset()):
            array = np.memmap(path, node.dtype, "r", offset, node.shape)
        else:
            check_claimed_size(path, node.shape, node.dtype.itemsize)
            array = (node.asstr() if h5py.check_string_dtype(node.dtype) else node)[()]
        if matlab and h5py.check_dtype(ref=node.dtype):
            return _from_cells([read(file[cell]) for cell in array.ravel()])
        if matlab and node.attrs.get("MATLAB_class") in ("char", b"char"):
            rows = [row.astype("<u2").tobytes().decode("utf-16-le").rstrip() for row in array.T]
            return np.array([""] if "MATLAB_empty" in node.attrs else rows, object)
        return array.T if matlab else array

    def note(name: str, node: Any) -> None:
        if isinstance(node, h5py.Group) and {"indptr", "jc"} & set(node):
            entries[name] = Entry((2, 2), partial(read, node))  # its parts are no arrays of items
        elif getattr(node, "shape", ()) and name[0] != "#" and node.parent.name[1:] not in entries:
            entries[name] = Entry(node.shape[:: -1 if matlab else 1], partial(read, node))

    entries: dict[str, Entry] = {}
    with h5py.File(path) as file:
        file.visititems(note)
        data = assemble(entries, path, choices, matlab, is_benchmark="distance" in file.attrs)
        named = file.attrs.get("distance", file.attrs.get("metric", "l2"))
        distance = np.asarray(named).astype(str).item()
    if (metric := choices.metric or _METRICS.get(plain(distance))) is None:
        raise ValueError(
            f"{path} is meant for the distance {distance!r}, which hashlab does not have. Pass "
            "--metric euclidean or --metric cosine (in Python, metric=) to use one of those."
        )
    return replace(data, metric=metric)


def read_mat(path: Path, choices: Choices) -> Dataset:
    """Read a MATLAB file of any version."""
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] == 2:
        return read_hdf5(path, choices, matlab=True)

    def read(name: str, shape: tuple[int, ...]) -> np.ndarray:
        check_claimed_size(path, shape, 8)
        array = loadmat(path, variable_names=[name])[name]
        if array.dtype == object:  # a cell array
            return _from_cells(array.ravel())
        if array.dtype.kind == "U":  # the rows of a character matrix are padded
            return np.char.rstrip(array)
        return array.toarray() if hasattr(array, "toarray") else array

    found = {name: Entry(shape, partial(read, name, shape)) for name, shape, _ in whosmat(path)}
    return assemble(found, path, choices, matlab=True)


def _from_cells(cells: Any) -> np.ndarray:
    return np.array([str(as_column(np.asarray(cell)).squeeze()) for cell in cells], object)


def _refuse_objects(source: object, dtype: np.dtype) -> None:
    if dtype.hasobject:
        raise ValueError(
            f"{source} holds Python objects, which are never unpickled. Save it with a numeric or "
            "text dtype, such as array.astype(str)."
        )


def assemble(
    entries: dict[str, Entry], path: Path, choices: Choices, matlab: bool = False,
    is_benchmark: bool = False,
) -> Dataset:  # fmt: skip
    """Make a data set of named arrays, with the queries and the training set that they hold."""
    if not (parts := own_parts(entries, choices, path)):
        return _one_part(entries, path, choices, matlab, True)
    main, others = parts.pop("database"), dict[str, Any]()
    taken = {name for roles in parts.values() for name in roles.values()}
    rest = {name: entry for name, entry in entries.items() if name not in taken}
    ignore = [name for name in choices.ignore if name in rest or name not in PLAIN_NAMES.values()]
    own = replace(choices, ignore=ignore, **main)  # type: ignore[arg-type]
    data = _one_part(rest, path, own, matlab, not is_benchmark and "neighbors" not in entries)
    by_number = {role: c for role, c in choices.given().items() if str(c).isdecimal()}
    for part, roles in parts.items():
        arrays = {name: entries[name] for name in roles.values()}
        if len(data) != entries[main["features"]].shape[0]:  # the items stand in columns
            turned = arrays[roles["features"]].read().T
            arrays[roles["features"]] = Entry(turned.shape, turned.view)
        own = Choices(ignore=[*filter(str.isdecimal, ignore)]).over(by_number | roles)
        others[part] = _one_part(arrays, path, own, False, False)
    return replace(data, **others)


def _one_part(
    entries: dict[str, Entry], path: Path, choices: Choices, matlab: bool, may_ask: bool
) -> Dataset:
    """Give each array its role. A choice by number that names no array names a column."""
    read = cache(lambda name: entries[name].read())

    def is_column(choice: str | None) -> bool:
        return choice is not None and choice.isdecimal() and choice not in entries

    ignored = find([name for name in choices.ignore if not is_column(name)], list(entries), path)
    wanted = choices.named_features(list(entries), path)
    names, roles = [name for name in entries if name not in ignored + wanted], {}
    rest = [name for name in names if name not in likely("label", names)]
    for role in ("label", "id"):
        if not is_column(getattr(choices, role)):
            roles[role] = choices.pick(role, names, path, read)[0]
    rest = [name for name in rest if name not in roles.values()]
    rest = [name for name in rest if sum(n > 1 for n in entries[name].shape) > 1] or rest
    usual = [name for name in likely("features", rest) if len(entries[name].shape) == 2]
    if len(wanted := wanted or usual or rest) != 1:
        raise ambiguous(path, "features", wanted or names)
    features = read(wanted[0])
    if features.ndim == 1 and any("indptr" in name or "indices" in name for name in entries):
        raise ValueError(f"{path} holds parts of a sparse matrix; use scipy.sparse.save_npz.")
    sides_of = [name for name in roles.values() if name is not None]
    sides = {role: as_column(read(name)) for role, name in roles.items() if name is not None}
    if not choices.label and "train" in str(roles.get("label")) and "test" in wanted[0]:
        raise ambiguous(path, "label", names)
    # MATLAB code keeps items in columns as often as in rows; the labels' length tells which.
    lengths = {n for name in (*sides_of, *likely("label", entries)) for n in entries[name].shape}
    if matlab and features.ndim == 2 and [n in lengths for n in features.shape] == [False, True]:
        features = features.T
    data = from_array(features, path).noting(features=f"array {wanted[0]!r}")
    for role, side in sides.items():
        if side.dtype.kind == "f" and (missing := np.isnan(side)).any():
            raise ValueError(f"{path}: {roles[role]!r} is NaN in row {np.argwhere(missing)[0, 0]}.")
        if role == "label" and side.ndim == 2:
            side = side if len(side) == len(data) else side.T
        data = data.giving(role, side, f"array {roles[role]!r}")
    if unused := [name for name in names + ignored if name not in (*wanted, *roles.values())]:
        data = data.noting(listed(unused, 6))
    label, id_ = (c if is_column(c) or is_none(c) else None for c in (choices.label, choices.id))
    numbered = Choices(
        label or (None if may_ask else "none"), id_, ignore=list(filter(is_column, choices.ignore))
    )
    return with_numbered_columns(data, path, numbered)


def from_array(array: np.ndarray, path: Path) -> Dataset:
    """Take an array as one vector, as rows of vectors, or as uint8 images yet to be described."""
    if array.dtype.kind not in "fiub" or not array.size:
        raise ValueError(
            f"{path} holds no numbers to hash: found {array.dtype} of shape {array.shape}."
        )
    if array.ndim > 2 and array.dtype == np.uint8 and array.shape[3:] in ((), (3,)):
        return Dataset(np.empty((len(array), 0)), images=array)
    return Dataset(array.reshape(len(array) if array.ndim > 1 else 1, -1))
