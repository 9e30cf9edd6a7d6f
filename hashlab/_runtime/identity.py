"""Telling models apart by their parameters and by the code that Python has loaded for them."""

import dis
import pickle
import sys
from functools import cached_property
from importlib import import_module
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import xxhash

from .fingerprints import fingerprint


def identity(value: Any) -> str | None:
    """Digest a value, or return None if it holds something opaque, such as an open file.

    A user's classes and functions count with all the code that they refer to. Their files would
    not do: one may be edited and not yet reloaded, and a notebook has none.
    """
    digest = xxhash.xxh3_128()
    try:
        _Describer(SimpleNamespace(write=digest.update)).dump(value)
    except Exception:  # objects refuse in any way they like
        return None
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Walks a value as pickle does, but spells out the code that pickle would only name."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # no back references, which depend on what Python happens to share
        self._seen: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, np.random.RandomState | np.random.Generator):
            raise TypeError("A generator stands for other numbers each time.")
        if isinstance(value, np.ndarray):
            return fingerprint(value) if value.dtype != object else [value.tolist()]
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
        if isinstance(value, property | cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if isinstance(value, FunctionType | type | ModuleType):
            is_new = value not in self._seen
            number = self._seen.setdefault(value, len(self._seen))
            return _spelt_out(value) if is_new else number
        # A static method, a cached function or a Numba kernel.
        return [value.__wrapped__] if callable(value) and hasattr(value, "__wrapped__") else None


def _spelt_out(value: Any) -> list[Any]:
    if isinstance(value, FunctionType):
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        scope = value.__globals__
        used = _library(scope.get("__name__")) or _used(value.__code__, scope)
        return [value.__code__, value.__defaults__, value.__kwdefaults__, held, used]
    own = {
        name: member
        for name, member in vars(value).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }
    library = _library(value.__module__ if isinstance(value, type) else value.__name__)
    return [value.__name__, library or [getattr(value, "__bases__", ()), own]]


def _used(code: CodeType, scope: dict[str, Any]) -> list[Any]:
    """Return the global values that some code reads, and the modules that it imports."""
    used: list[Any] = [_used(inner, scope) for inner in code.co_consts if type(inner) is CodeType]
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            used.append(scope.get(step.argval))
        elif step.opname == "IMPORT_NAME":
            used.append(import_module(step.argval))
    return used


def _library(module: str | None) -> str:
    """Name the released package that a module belongs to, with its version; no text if none."""
    package = sys.modules.get(top := (module or "").partition(".")[0])
    place, version = str(getattr(package, "__file__", "")), getattr(package, "__version__", "")
    is_released = top in ("hashlab", *sys.stdlib_module_names) or (version and "-packages" in place)
    return f"{module} {version}" if is_released else ""
