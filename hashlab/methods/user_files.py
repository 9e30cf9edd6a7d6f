"""Hashers from a Python file that the user names. Nothing else makes hashlab run their code."""

import runpy
import sys
from inspect import isabstract
from pathlib import Path
from traceback import extract_tb
from typing import Any

from .base import Hasher
from .registry import METHODS, RESERVED, Method, entry_of, plain_name

# No module has this name, so a class travels to a cluster's workers whole, and not by its name.
_MODULE = "__hashers__"


def register_file(path: str | Path) -> list[str]:
    """Run a Python file of your own, and `register` each `Hasher` in it under its class's name.

    This is what the commands' ``--hashers`` does. A file that calls `register` itself gets only the
    names that it registers. It may import the modules beside it.

    Parameters
    ----------
    path : str or Path
        The file, whose name ends in ".py".

    Returns
    -------
    names : list of str
        The names that were registered.
    """
    before = dict(METHODS)
    try:
        members = _run(path)
        found = {name: method for name, method in METHODS.items() if method is not before.get(name)}
    finally:
        METHODS.clear()
        METHODS.update(before)
    for kind in [] if found else filter(_is_own_hasher, members.values()):
        if plain_name(name := kind.__name__) in RESERVED:
            raise ValueError(f"{path} defines {name}, a name that hashlab has; rename the class.")
        found[name] = Method(kind, (kind.__doc__ or "").strip().partition("\n")[0][:60])
    if not found:
        raise ValueError(
            f"{path} defines no hasher. That is a subclass of hashlab.Hasher with _fit and "
            "_project, or of hashlab.NeuralHasher with a loss."
        )
    for name, method in found.items():
        METHODS[name] = method._replace(family="Your own", file=str(path))
    return list(found)


def defining_file(name: str) -> str:
    """Return the path of the user's file that defines a named method, if one does."""
    method = entry_of(name)
    return method.file if method else ""


def _run(path: str | Path) -> dict[str, Any]:
    file = Path(path).expanduser().absolute()
    if file.suffix.lower() != ".py" or not file.is_file():
        raise FileNotFoundError(f"There is no Python file {path}; name one that ends in .py.")
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        return runpy.run_path(str(file), run_name=_MODULE)
    except (Exception, SystemExit) as error:
        steps = [step for step in extract_tb(error.__traceback__) if step.filename == str(file)]
        where = f"{path}, line {steps[-1].lineno}" if steps else path
        raise ImportError(f"{where}: {type(error).__name__}: {error}") from error


def _is_own_hasher(kind: Any) -> bool:
    is_hasher = isinstance(kind, type) and issubclass(kind, Hasher) and not isabstract(kind)
    return is_hasher and kind.__module__ == _MODULE and not kind.__name__.startswith("_")
