"""The container of a saved file: an uncompressed ZIP of one JSON manifest and its arrays."""

import json
import math
import struct
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from .._runtime.threads import spans
from ..data.readers.arrays import npy_header
from .mapped import DamagedFileError, Mapped, block_sums

FORMAT_VERSION = 2
_MANIFEST = "hashlab.json"
_IN_A_FOLDER = "index.hashlab"
# Larger arrays are memory-mapped, which opens at once, and checked as they are used.
_MAP_ABOVE_BYTES = 2**25
_ALIGNMENT = 64


def file_of(path: str | Path) -> Path:
    """Return the file that a path stands for."""
    path = Path(path).expanduser()
    return path / _IN_A_FOLDER if path.is_dir() else path


def is_archive(path: Path) -> bool:
    """Tell whether a file starts as ours do or, should its start be damaged, ends so."""
    with path.open("rb") as file:
        start = file.read(30 + len(_MANIFEST))
        if start.startswith(b"PK\3\4") and start[30:] == _MANIFEST.encode():
            return True
        with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
            return zipfile.ZipFile(file).namelist()[:1] == [_MANIFEST]
    return False


def write_archive(file: IO[bytes], content: dict[str, Any]) -> None:
    """Write JSON-like `content`. Each array becomes a member, named by ``{"$array": ...}``."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value.item()
        if value.dtype.kind in "OUT":
            return {"$text": [str(item) for item in value.tolist()]}
        arrays[name := f"{len(arrays) + 1}.npy"] = value
        if value.nbytes <= _MAP_ABOVE_BYTES:
            return {"$array": name}
        arrays[sums := f"{len(arrays) + 1}.npy"] = block_sums(value)
        return {"$array": name, "sums": {"$array": sums}}

    manifest = json.dumps({"format_version": FORMAT_VERSION} | content, indent=1, default=set_aside)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest)
        for name, array in arrays.items():
            info = zipfile.ZipInfo(name)
            # Pad the member's header (30 bytes, name, 20 for ZIP64) to align a mapped array.
            padding = -(file.tell() + 30 + len(info.filename) + 20 + 4) % _ALIGNMENT
            info.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=True) as member:
                _write_array(member, array)


def _write_array(member: IO[bytes], array: np.ndarray) -> None:
    shape = tuple(map(int, array.shape))
    header = {"descr": npy.dtype_to_descr(array.dtype), "fortran_order": False, "shape": shape}
    npy.write_array_header_1_0(member, header)
    for rows in spans(len(array), 2**22 // max(1, math.prod(shape[1:])) + 1):
        member.write(np.ascontiguousarray(array[rows]).reshape(-1).view(np.uint8).data)


def read_archive(path: Path) -> dict[str, Any]:
    """Return what `write_archive` was given, with lists for tuples and large arrays `Mapped`."""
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
                return _fill_in(content, lambda entry: _read_array(entry, archive, file, path))
        except MemoryError:
            raise
        except Exception as error:  # zipfile has many kinds, by which byte is wrong
            raise DamagedFileError(path, error) from None
    raise ValueError(
        f"{path} has format version {content['format_version']}, but this hashlab reads up to "
        f"{FORMAT_VERSION}. Upgrade hashlab."
    )


def read_manifest(path: Path) -> dict[str, Any] | None:
    """Return the content of a damaged file without its arrays, if its start is still whole."""
    with path.open("rb") as file, suppress(struct.error):
        crc, size = struct.unpack("<14xII", file.read(22))
        file.seek(30 + len(_MANIFEST))
        if size and zlib.crc32(text := file.read(min(size, path.stat().st_size))) == crc:
            return _fill_in(json.loads(text), lambda _: np.ones(1))
    return None


def _fill_in(value: Any, read_array: Callable[[dict[str, Any]], Any]) -> Any:
    if isinstance(value, list):
        return [_fill_in(item, read_array) for item in value]
    if not isinstance(value, dict):
        return value
    if "$text" in value:
        return np.array(value["$text"], object)
    if "$array" in value:
        return read_array(value)
    return {key: _fill_in(item, read_array) for key, item in value.items()}


def _read_array(
    entry: dict[str, Any], archive: zipfile.ZipFile, file: IO[bytes], path: Path, most: float = 0
) -> Any:
    info = archive.getinfo(entry["$array"])
    with archive.open(info) as member:
        shape, fortran, dtype = npy_header(member)
        size, header_size = math.prod(shape) * dtype.itemsize, member.tell()
        if dtype.kind not in "fiub" or fortran or header_size + size != info.file_size:
            raise ValueError(f"{info.filename} does not hold the {dtype} array {shape} it claims")
        if size <= (most or _MAP_ABOVE_BYTES):
            return np.frombuffer(member.read(), dtype).reshape(shape).copy()
    sums = _read_array(entry["sums"], archive, file, path, math.inf) if "sums" in entry else None
    file.seek(info.header_offset + 26)
    file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
    crcs = zlib.crc32(file.read(header_size)), info.CRC
    array = np.memmap(file, dtype, "r", file.tell(), shape)  # type: ignore[call-overload]
    return Mapped(array, path, sums, crcs)
