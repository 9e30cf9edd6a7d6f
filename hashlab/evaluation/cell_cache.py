"""Finished sweep cells on disk, found by the data, the protocol, the model and its code."""

import inspect
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

from .._runtime.files import replacing
from .._runtime.fingerprints import fingerprint, source_fingerprint
from ..data.folders import cache_folder


class CellCache:
    """One JSON file a cell, so that an interrupted sweep loses only the cell it was in.

    Parameters
    ----------
    folder : Path, optional
    *context
        Arrays and plain values that every result depends on.
    """

    def __init__(self, folder: Path | None, *context: Any) -> None:
        self._folder = folder or cache_folder() / "sweeps"
        self._folder.mkdir(parents=True, exist_ok=True)
        code = source_fingerprint("_runtime", "codes", "methods", "evaluation")
        self._context = fingerprint(code, sklearn.__version__, *context)

    def get(self, model: Any, seed: int) -> dict[str, Any] | None:
        """Return the stored record of an unfitted model, if there is one."""
        path = self._path(model, seed)
        try:
            return json.loads(path.read_bytes()) if path else None
        except (FileNotFoundError, ValueError):
            return None

    def put(self, model: Any, seed: int, record: dict[str, Any]) -> None:
        """Store a record, unless a later change to the model could go unnoticed."""
        if path := self._path(model, seed):
            with replacing(path) as file:
                file.write(json.dumps(record).encode())

    def _path(self, model: Any, seed: int) -> Path | None:
        try:
            return self._folder / f"{fingerprint(self._context, seed, _identity(model))}.json"
        except (TypeError, OSError):  # a function as a parameter, or a class defined in a notebook
            return None


def _identity(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return fingerprint(value)
    if isinstance(value, list | tuple):
        return [_identity(item) for item in value]
    if isinstance(value, dict):
        return {key: _identity(item) for key, item in value.items()}
    if not hasattr(value, "get_params"):
        raise TypeError(value)
    known = {"hashlab", "sklearn", *sys.stdlib_module_names}
    foreign = [base for base in type(value).__mro__ if base.__module__.split(".")[0] not in known]
    sources = [Path(inspect.getfile(base)).read_bytes() for base in foreign]
    return type(value).__qualname__, sources, _identity(value.get_params(deep=False))
