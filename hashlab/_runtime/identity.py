"""Telling models apart by their parameters and by the code that Python has loaded for them."""

import dis
import sys
from collections.abc import Iterator
from functools import cached_property, partial
from importlib import import_module
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .fingerprints import fingerprint

_PLAIN = (
    str,
    bytes,
    int,
    float,
    complex,
    range,
    slice,
    np.generic,
    np.dtype,
    type(None),
    type(...),
)


class Unidentifiable(Exception):
    """A value holds something that cannot be looked into, such as an open file."""


def identity(value: Any) -> str:
    """Digest a value. A user's classes and functions count with all the code that they refer to.

    Their files would not do: one may be edited and not yet reloaded, and a notebook has none.
    """
    try:
        return fingerprint(*_contents(value, {}))
    except Exception as error:  # users' objects refuse to be copied in any way they like
        raise Unidentifiable(error) from None


def _contents(value: Any, seen: dict[Any, Any]) -> Iterator[Any]:
    if isinstance(value, _PLAIN) or (isinstance(value, np.ndarray) and value.dtype != object):
        yield value
    elif id(value) in seen and not isinstance(value, tuple | frozenset):
        yield ("as before", seen[id(value)][0])
    else:
        if not isinstance(value, tuple | frozenset):  # Python shares equal ones, or does not
            seen[id(value)] = len(seen), value  # held, so that its id is not used again
        parts = _parts(value)
        yield type(value).__name__, len(parts)
        for part in parts:
            yield from _contents(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | np.ndarray):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
    if isinstance(value, FunctionType):
        held = [value.__defaults__, value.__kwdefaults__, value.__code__]
        held += [cell.cell_contents for cell in value.__closure__ or ()]
        library = _library(value.__globals__.get("__name__"))
        return [*held, library or _used(value.__code__, value.__globals__)]
    if isinstance(value, type):
        own = {n: v for n, v in vars(value).items() if isinstance(v, FunctionType) or _is_own(n)}
        return [value.__qualname__, _library(value.__module__) or [value.__bases__, own]]
    if isinstance(value, ModuleType):
        own = {name: member for name, member in vars(value).items() if _is_own(name)}
        return [value.__name__, _library(value.__name__) or own]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if hasattr(value, "__wrapped__"):  # a static method, a cached function, a Numba kernel
        return [value.__wrapped__]
    if callable(value) and hasattr(value, "__name__"):  # compiled, as NumPy's are
        owner = getattr(value, "__self__", None)
        return [value.__name__, getattr(value, "__module__", None), owner]
    if isinstance(value, np.random.RandomState | np.random.Generator):
        raise Unidentifiable("A generator stands for new random numbers each time.")
    # Any other object is what copying would rebuild it from.
    recipe = value.__reduce_ex__(2)
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _used(code: CodeType, scope: dict[str, Any]) -> list[Any]:
    """Return the global values that some code reads, and the modules that it imports."""
    used: list[Any] = [
        _used(inner, scope) for inner in code.co_consts if isinstance(inner, CodeType)
    ]
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            used.append(scope.get(step.argval))
        elif step.opname == "IMPORT_NAME":
            used.append(import_module(step.argval))  # type: ignore[arg-type]
    return used


def _is_own(name: str) -> bool:
    return not name.startswith(("__", "_abc_"))


def _library(module: str | None) -> str:
    """Name the released package that a module belongs to, with its version; no text if none."""
    top = (module or "").partition(".")[0]
    package = sys.modules.get(top)
    place, version = str(getattr(package, "__file__", "")), getattr(package, "__version__", "")
    is_standard = top in sys.stdlib_module_names and top != "__main__"
    is_released = is_standard or top == "hashlab" or (version and "-packages" in place)
    return f"{module} {version}" if is_released else ""
