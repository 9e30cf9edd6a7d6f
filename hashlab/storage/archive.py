"""The container of a saved file: an uncompressed ZIP of one JSON manifest and its arrays."""

import json
import math
import struct
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from .._runtime.threads import spans
from ..data.readers.arrays import npy_header

FORMAT_VERSION = 1
_MANIFEST = "hashlab.json"
_IN_A_FOLDER = "index.hashlab"
# Larger arrays are memory-mapped, which opens at once but skips their checksum.
_MAP_ABOVE_BYTES = 2**25
_ALIGNMENT = 64


class Blocks(NamedTuple):
    """An array that is written as its blocks of rows come."""

    shape: tuple[int, ...]
    dtype: np.dtype
    blocks: Iterable[np.ndarray]


def file_of(path: str | Path) -> Path:
    """Return the file that a path stands for."""
    path = Path(path).expanduser()
    return path / _IN_A_FOLDER if path.is_dir() else path


def is_archive(path: Path) -> bool:
    """Tell whether a file starts as ours do."""
    with path.open("rb") as file:
        start = file.read(30 + len(_MANIFEST))
    return start.startswith(b"PK\3\4") and start[30:] == _MANIFEST.encode()


def write_archive(file: IO[bytes], content: dict[str, Any]) -> None:
    """Write JSON-like `content`. Each array becomes a member, named by ``{"$array": ...}``."""
    arrays: list[Any] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "OUT":
            return {"$text": [str(item) for item in value.tolist()]}
        if isinstance(value, np.ndarray | Blocks):
            arrays.append(value)
            return {"$array": f"{len(arrays)}.npy"}
        if isinstance(value, dict):
            return {key: set_aside(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [set_aside(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    manifest = json.dumps({"format_version": FORMAT_VERSION, **set_aside(content)}, indent=1)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest)
        for number, array in enumerate(arrays, 1):
            info = zipfile.ZipInfo(f"{number}.npy")
            # Pad the member's header (30 bytes, name, 20 for ZIP64) to align a mapped array.
            padding = -(file.tell() + 30 + len(info.filename) + 20 + 4) % _ALIGNMENT
            info.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=True) as member:
                _write_array(member, array)


def _write_array(member: IO[bytes], array: Any) -> None:
    shape = tuple(map(int, array.shape))
    header = {"descr": npy.dtype_to_descr(array.dtype), "fortran_order": False, "shape": shape}
    npy.write_array_header_1_0(member, header)
    step = 2**22 // max(1, math.prod(shape[1:])) + 1
    blocks = (
        array.blocks if isinstance(array, Blocks) else (array[r] for r in spans(len(array), step))
    )
    for block in blocks:
        member.write(np.ascontiguousarray(block, array.dtype).reshape(-1).view(np.uint8).data)


def read_archive(path: Path) -> dict[str, Any]:
    """Return the content that `write_archive` was given; tuples come back as lists."""
    if not is_archive(path):
        raise ValueError(f"{path} is not a file that hashlab saved.")
    # One handle serves throughout, so a writer that replaces the file cannot mix two versions.
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if any(info.compress_type != zipfile.ZIP_STORED for info in archive.infolist()):
                raise ValueError("it was compressed by another program")
            content = json.loads(archive.read(_MANIFEST))
            if content["format_version"] <= FORMAT_VERSION:
                return _fill_in(content, archive, file)
        except (
            zipfile.BadZipFile,
            KeyError,
            ValueError,
            TypeError,
            EOFError,
            struct.error,
        ) as error:
            raise ValueError(f"{path} is cut short or damaged ({error}).") from None
    raise ValueError(
        f"{path} has format version {content['format_version']}, but this hashlab reads up to "
        f"{FORMAT_VERSION}. Upgrade hashlab."
    )


def _fill_in(value: Any, archive: zipfile.ZipFile, file: IO[bytes]) -> Any:
    if isinstance(value, list):
        return [_fill_in(item, archive, file) for item in value]
    if not isinstance(value, dict):
        return value
    if "$text" in value:
        return np.array(value["$text"], object)
    if "$array" not in value:
        return {key: _fill_in(item, archive, file) for key, item in value.items()}
    info = archive.getinfo(value["$array"])
    with archive.open(info) as member:
        shape, fortran, dtype = npy_header(member)
        size = math.prod(shape) * dtype.itemsize
        if dtype.kind not in "fiub" or fortran or member.tell() + size != info.file_size:
            raise ValueError(
                f"{info.filename} does not hold the {dtype} array {shape} that it claims"
            )
        if size <= _MAP_ABOVE_BYTES:
            return np.frombuffer(member.read(), dtype).reshape(shape).copy()
        file.seek(info.header_offset + 26)
        start = info.header_offset + 30 + sum(struct.unpack("<HH", file.read(4))) + member.tell()
    return np.memmap(file, dtype, "r", start, shape)  # type: ignore[call-overload]
