"""Files of named arrays: .npy, .npz, HDF5 and MATLAB."""

import math
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from ..dataset import Dataset
from .choices import Choices, ambiguous, find, likely
from .limits import check_claimed_size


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


def read_npz(path: Path, choices: Choices) -> Dataset:
    """Read the features, labels and ids among the arrays of an .npz file."""
    with zipfile.ZipFile(path) as archive:

        def read(member: str, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
            _refuse_objects(f"{member} in {path}", dtype)
            check_claimed_size(path, shape, dtype.itemsize)
            return npy.read_array(archive.open(member))

        entries = {}
        for member in archive.namelist():
            shape, _, dtype = npy_header(archive.open(member))
            entries[member.removesuffix(".npy")] = Entry(shape, partial(read, member, shape, dtype))
        return _assemble(entries, path, choices)


def read_hdf5(path: Path, choices: Choices, matlab: bool = False) -> Dataset:
    """Read ann-benchmarks' layout, MATLAB's version 7.3, or any HDF5 file of named arrays."""
    import h5py

    def read(node: Any) -> np.ndarray:
        if matlab and h5py.check_dtype(ref=node.dtype):  # a cell array of text
            cells = [file[cell][()].astype("<u2").tobytes() for cell in node[()].ravel()]
            return np.array([cell.decode("utf-16-le") for cell in cells], object)
        if node.dtype.kind in "fiu" and not node.chunks and (offset := node.id.get_offset()):
            array = np.memmap(path, node.dtype, "r", offset, node.shape)
        else:
            check_claimed_size(path, node.shape, node.dtype.itemsize)
            array = (node.asstr() if h5py.check_string_dtype(node.dtype) else node)[()]
        return array.T if matlab else array

    def note(name: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset) and node.shape and not name.startswith("#"):
            entries[name] = Entry(node.shape[:: -1 if matlab else 1], partial(read, node))

    entries: dict[str, Entry] = {}
    with h5py.File(path) as file:
        file.visititems(note)
        data = _assemble(entries, path, choices, matlab)
        if choices.features is None and {"train", "test", "neighbors"} <= set(entries):
            angular = file.attrs.get("distance") in ("angular", b"angular")
            metric = "cosine" if angular else "euclidean"
            return replace(data, queries=entries["test"].read(), metric=metric)
        return data


def read_mat(path: Path, choices: Choices) -> Dataset:
    """Read a MATLAB file of any version."""
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] == 2:
        return read_hdf5(path, choices, matlab=True)

    def read(name: str, shape: tuple[int, ...]) -> np.ndarray:
        check_claimed_size(path, shape, 8)
        array = loadmat(path, variable_names=[name])[name]
        if array.dtype == object:  # a cell array
            return np.array([str(np.squeeze(cell)) for cell in array.ravel()], object)
        if array.dtype.kind == "U":  # the rows of a character matrix are padded
            return np.char.rstrip(array)
        return array.toarray() if hasattr(array, "toarray") else array

    found = {name: Entry(shape, partial(read, name, shape)) for name, shape, _ in whosmat(path)}
    return _assemble(found, path, choices, matlab=True)


def _refuse_objects(source: object, dtype: np.dtype) -> None:
    if dtype.hasobject:
        raise ValueError(
            f"{source} holds Python objects, which are never unpickled. Save it with a numeric or "
            "text dtype, such as array.astype(str)."
        )


def _assemble(
    entries: dict[str, Entry], path: Path, choices: Choices, matlab: bool = False
) -> Dataset:
    ignored = [find(name, list(entries), path) for name in choices.ignore]
    names = [name for name in entries if name not in ignored]
    label, id_ = choices.pick("label", names, path), choices.pick("id", names, path)
    rest = [name for name in names if name not in (label, id_, *likely("label", names))]
    rest = [name for name in rest if sum(n > 1 for n in entries[name].shape) > 1] or rest
    vectors = [name for name in likely("features", rest) if len(entries[name].shape) == 2]
    chosen = choices.pick("features", names if choices.features else vectors or rest, path)
    if chosen is None and len(rest) != 1:
        raise ambiguous(path, "features", rest or names)
    features = entries[chosen or rest[0]].read()
    labels, ids = (None if name is None else _column(entries[name].read()) for name in (label, id_))
    # MATLAB code keeps items in columns as often as in rows; the labels' length tells which.
    known = next((side for side in (labels, ids) if side is not None), None)
    if matlab and known is not None and features.ndim == 2 and len(features) not in known.shape:
        features = features.T
    if labels is not None and labels.ndim == 2:
        labels = labels if len(labels) == len(features) else labels.T
        labels = labels.argmax(axis=1) if (labels.sum(axis=1) == 1).all() else labels
    return from_array(features, path, labels, ids)


def _column(array: np.ndarray) -> np.ndarray:
    array = np.array(array.ravel() if 1 in array.shape else array)
    if array.dtype.kind == "f" and np.isfinite(array).all() and (array % 1 == 0).all():
        return array.astype(np.int64)
    return np.char.decode(array) if array.dtype.kind == "S" else array


def from_array(array: np.ndarray, path: Path, labels: Any = None, ids: Any = None) -> Dataset:
    """Take an array as one vector, as rows of vectors, or as uint8 images yet to be described."""
    if array.dtype.kind not in "fiub" or not array.size:
        raise ValueError(
            f"{path} holds no numbers to hash: found {array.dtype} of shape {array.shape}."
        )
    if array.ndim > 2 and array.dtype == np.uint8 and array.shape[3:] in ((), (3,)):
        return Dataset(np.empty((len(array), 0)), labels, array, ids)
    return Dataset(array.reshape(len(array) if array.ndim > 1 else 1, -1), labels, ids=ids)
