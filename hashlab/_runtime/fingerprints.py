"""Digests by which results are found again: of data, and of models with their loaded code."""

import dis
import hashlib
import pickle
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import xxhash


def fingerprint(*values: Any) -> str:
    """Digest arrays by their whole content, and plain values by their repr."""
    digest = xxhash.xxh3_128()
    for value in values:
        if isinstance(value, np.ndarray) and value.dtype != object:
            digest.update(f"{value.dtype}{value.shape}".encode())
            step = max(1, 2**24 // max(1, value[:1].nbytes))
            for start in range(0, len(value), step):
                digest.update(np.ascontiguousarray(value[start : start + step]).view(np.uint8).data)
        else:
            plain = value.tolist() if isinstance(value, np.ndarray) else value
            digest.update(f"{plain!r};".encode())
    return digest.hexdigest()


def file_fingerprint(path: Path) -> str:
    """Digest a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]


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
        self._with_hashers: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return fingerprint(value) if value.dtype != object else [value.tolist()]
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, MappingProxyType):
            return [dict(value)]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
        if isinstance(value, property | cached_property):
            return [value.fget, value.fset] if isinstance(value, property) else [value.func]
        if isinstance(value, FunctionType | type | ModuleType):
            is_new = value not in self._seen
            number = self._seen.setdefault(value, len(self._seen))
            return self._spelt_out(value) if is_new else number
        if hasattr(value, "__wrapped__"):  # a class method, a cached function, a Numba kernel
            return [
                type(value),
                value.__wrapped__,
                self._library(type(value).__module__) or vars(value),
            ]
        return None

    def _spelt_out(self, value: Any) -> list[Any]:
        if isinstance(value, FunctionType):
            code, scope = value.__code__, value.__globals__
            held: list[Any] = [value.__defaults__, value.__kwdefaults__]
            held += [cell.cell_contents for cell in value.__closure__ or ()]
            return [
                code,
                held,
                self._library(scope.get("__name__", "")) or [vars(value), _used(code, scope)],
            ]
        # An installed hasher may be edited all the same.
        if isinstance(value, type) and hasattr(value, "_project"):
            self._with_hashers.add(value.__module__.partition(".")[0])
        # The function that gives a class's annotations holds the class's whole namespace.
        members = [(n, m) for n, m in vars(value).items() if not n.startswith("__annotate")]
        own = {
            n: m for n, m in members if type(m) is FunctionType or not n.startswith(("__", "_abc"))
        }
        library = self._library(value.__module__ if isinstance(value, type) else value.__name__)
        return [value.__name__, library or [getattr(value, "__bases__", ()), own]]

    def _library(self, module: str) -> str:
        """Name a module of a released package, with the version; no text for a user's own."""
        package = sys.modules.get(top := module.partition(".")[0])
        place, version = str(getattr(package, "__file__", "")), getattr(package, "__version__", "")
        is_installed = version and "-packages" in place and top not in self._with_hashers
        is_released = is_installed or top in ("hashlab", *sys.stdlib_module_names)
        return f"{module} {version}" if is_released else ""


def _used(code: CodeType, scope: dict[str, Any]) -> list[Any]:
    """Return the global values that some code reads, and the modules that it imports."""
    used: list[Any] = [_used(inner, scope) for inner in code.co_consts if type(inner) is CodeType]
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for i, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            used.append(scope.get(step.argval))
        elif step.opname == "IMPORT_NAME":  # the two steps before it give the level and the names
            with suppress(ImportError):
                level, names = steps[i - 2].argval, steps[i - 1].argval
                used.append(__import__(step.argval, scope, None, names, level))
    return used
