"""`save` and `load`."""

from dataclasses import fields
from pathlib import Path
from typing import IO, Any

from .._runtime.files import replacing
from ..codes.index import HammingIndex
from .archive import file_of, is_archive, read_archive, write_archive
from .index import Index
from .models import model_from_plain, model_to_plain


def save(thing: Any, path: str | Path) -> Path:
    """Save a fitted hasher, a Gemb pipeline, a `HammingIndex` or an `Index` as one file.

    The file holds arrays and JSON, and no pickle. It appears whole or not at all, and replaces
    only a file that hashlab saved.

    Parameters
    ----------
    thing : model or index
    path : path
        The usual ending is ".hashlab". In an empty folder, the file "index.hashlab" is made.

    Returns
    -------
    path : Path
    """
    path = target_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        write(thing, file)
    return path


def write(thing: Any, file: IO[bytes]) -> None:
    """Write the saved form to an open, empty file."""
    if isinstance(thing, Index):
        parts = {field.name: getattr(thing, field.name) for field in fields(thing)}
        content = {"kind": "index", **parts, "model": model_to_plain(thing.model)}
    elif isinstance(thing, HammingIndex):
        content = {
            "kind": "codes",
            "codes": thing.codes,
            "n_bits": thing.n_bits,
            "format": thing.format,
        }
    else:
        content = {"kind": "model", "model": model_to_plain(thing)}
    write_archive(file, content)


def load(path: str | Path) -> Any:
    """Load what `save` or ``hashlab index`` wrote. Large arrays are memory-mapped.

    Parameters
    ----------
    path : path

    Returns
    -------
    thing : hasher, pipeline, HammingIndex or Index
    """
    path = file_of(path)
    if not path.exists():
        raise FileNotFoundError(f"There is no saved index or model at {path}.")
    content = read_archive(path)
    try:
        if content["kind"] == "codes":
            index = HammingIndex(content["codes"], content["n_bits"])
            index.format = content["format"]
            return index
        content["model"] = model_from_plain(content["model"])
        if content["kind"] == "model":
            return content["model"]
        return Index(**{field.name: content[field.name] for field in fields(Index)})
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"Cannot load {path}: {error}.") from None


def load_index(path: str | Path) -> Index:
    """Load a file that must hold an `Index`."""
    thing = load(path)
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
