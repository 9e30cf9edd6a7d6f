"""Learning to hash: short binary codes under which similar items stay close."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import lazy_loader

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
    from .methods.registry import *  # noqa: F403

__version__ = "0.1.0"

# Public are the names in _public.pyi, and the hashers in the registry. Each loads on first use.
_STUB = __file__.replace("__init__.py", "_public.pyi")
_load, _, _listed = lazy_loader.attach_stub(__name__, _STUB)


def _hashers() -> dict[str, type]:
    members, base = vars(import_module(".methods.registry", __name__)), _load("Hasher")
    return {name: c for name, c in members.items() if isinstance(c, type) and issubclass(c, base)}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name not in _listed and name[0].isupper() and (hasher := _hashers().get(name)):
        return hasher
    return _load(name)


def __dir__() -> list[str]:
    return sorted({*_listed, *_hashers()})
