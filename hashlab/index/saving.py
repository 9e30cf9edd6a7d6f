"""`save` and `load`."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import IO, Any
from weakref import WeakKeyDictionary

import numpy as np

from .._runtime.files import replacing
from ..codes.index import HammingIndex
from ..storage.archive import file_of, is_archive, read_archive, read_manifest, write_archive
from ..storage.mapped import DamagedFileError, Mapped, copied
from ..storage.migration import migrated
from ..storage.models import model_from_plain, model_to_plain
from .contents import Contents
from .index import Index
from .moving import follow_pictures, way_to_pictures

_files_of_open_indexes: WeakKeyDictionary[Index, Path] = WeakKeyDictionary()


def save(thing: Any, path: str | Path) -> Path:
    """Save a fitted hasher, a Gemb pipeline, a `HammingIndex` or an `Index` as one file.

    The file holds arrays and JSON, and no pickle. It appears whole or not at all, and replaces
    only a file that hashlab saved.

    Parameters
    ----------
    thing : model or index
        What to save. A hasher of your own must first be made known by `register`.
    path : str or Path
        The file to write, usually with the ending ".hashlab". If it names an empty folder, the file
        "index.hashlab" is made there.

    Returns
    -------
    path : Path
        The file that was written.
    """
    path = target_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, release=_unmap) as file:
        write(thing, file, path)
    return path


def _unmap(path: Path) -> None:
    """Replace the arrays that open indexes have mapped from `path` by copies, to free the file."""
    for index in [index for index, file in _files_of_open_indexes.items() if file == path]:
        vars(index).pop("hamming", None)
        for name in list(vars(index)):
            if isinstance(value := getattr(index, name), np.memmap):
                setattr(index, name, copied(value, path.parent))


def write(thing: Any, file: IO[bytes], path: Path | None = None) -> None:
    """Write the saved form to an open, empty file, which will stand at `path`."""
    if isinstance(thing, Contents):
        parts = {field.name: getattr(thing, field.name) for field in fields(thing)}
        content = {"kind": "index", **parts, "model": model_to_plain(thing.model)}
        content["way_to_folder"] = path and way_to_pictures(thing, path)
    elif isinstance(thing, HammingIndex):
        parts = {name: getattr(thing, name) for name in ("codes", "n_bits", "format")}
        content = {"kind": "codes", **parts}
    else:
        content = {"kind": "model", "model": model_to_plain(thing)}
    write_archive(file, content)


def load(path: str | Path) -> Any:
    """Load what `save` or ``hashlab index`` wrote.

    Large arrays are memory-mapped, and checked only as they are used. So damage to one raises an
    error at that time, before it can change an answer.

    Parameters
    ----------
    path : str or Path
        The file, or a folder that holds "index.hashlab".

    Returns
    -------
    thing : hasher, pipeline, HammingIndex or Index
        What was saved.
    """
    return _load(path, True)


def _load(path: str | Path, checked: bool) -> Any:
    path = file_of(path)
    if not path.exists():
        raise FileNotFoundError(f"There is no saved index or model at {path}.")
    content = read_archive(path)
    try:
        thing = _from_content(content, checked)
    except DamagedFileError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"Cannot load {path}: {error}.") from None
    if isinstance(thing, Index):
        _files_of_open_indexes[thing] = path.resolve()
        follow_pictures(thing, path, content.get("way_to_folder"))
    return thing


def _from_content(content: dict[str, Any], checked: bool) -> Any:
    if content["kind"] != "codes":
        content["model"] = model_from_plain(content["model"], checked)
    content = migrated(content)
    if content["kind"] == "model":
        return content["model"]
    if content["kind"] == "index":
        return Index(
            **{field.name: content[field.name] for field in fields(Index) if field.name in content}
        )
    is_mapped = isinstance(codes := content["codes"], Mapped)
    index = HammingIndex(codes.unchecked if is_mapped else codes, content["n_bits"])
    index.format = content["format"]
    if is_mapped:
        index._check_stored = codes.whole
    return index


def load_settings(path: Path) -> Contents | None:
    """Return a damaged index with placeholders for its arrays, if the rest can still be read."""
    with suppress(KeyError, TypeError, ValueError):
        if (content := read_manifest(path)) and content["kind"] == "index":
            return _from_content(content, False)
    return None


def load_index(path: str | Path, to_refit: bool = False) -> Index:
    """Load a file that must hold an `Index`. With `to_refit`, an edited hasher is accepted."""
    thing = _load(path, not to_refit)
    if not isinstance(thing, Index):
        raise ValueError(f"{path} holds a {type(thing).__name__}, not an index of items.")
    return thing


def target_of(path: str | Path) -> Path:
    """Return the file to write for a path, unless that would harm what is there."""
    file = file_of(path)
    if file != Path(path).expanduser() and not file.exists():
        if any(not entry.name.startswith(".") for entry in file.parent.iterdir()):
            raise FileExistsError(f"{path} is a folder with other files; name a new file.")
    elif file.exists() and not (file.is_file() and (not file.stat().st_size or is_archive(file))):
        raise FileExistsError(f"{file} exists and was not saved by hashlab; choose another name.")
    return file
