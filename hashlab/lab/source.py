"""A data set that is open, before any method has been imported."""

from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from .._runtime.fingerprints import fingerprint
from ..data.dataset import Dataset
from ..data.images import ImageFiles
from ..data.reading import read
from ..storage.archive import file_of, is_archive
from .settings import DEFAULT_METHODS, LADDERS

if TYPE_CHECKING:
    from .workspace import Workspace

MIN_ITEMS, MAX_ITEMS = 30, 100_000


class Source:
    """A data set of a size that the dashboard can take.

    Parameters
    ----------
    data : Dataset
    code : str
        The Python expression that loads it.
    start : dict of str, optional
        Settings that pages start with, as in their address.
    """

    def __init__(self, data: Dataset, code: str, start: dict[str, str] | None = None) -> None:
        if len(data) < MIN_ITEMS:
            raise ValueError(f"The dashboard needs at least {MIN_ITEMS} items, got {len(data)}.")
        if len(data) > MAX_ITEMS:
            step = -(-len(data) // MAX_ITEMS)
            data, code = data.take(slice(0, None, step)), f"{code}.take(slice(0, None, {step}))"
        self.data, self.code, self.start = data, code, start or {}
        self._workspace: Workspace | None = None
        self._building = Lock()

    @cached_property
    def fingerprint(self) -> str:
        """A digest of everything that the data set holds."""
        parts = (getattr(self.data, field.name) for field in fields(self.data))
        return fingerprint(*(p.paths if isinstance(p, ImageFiles) else p for p in parts))

    def workspace(self) -> "Workspace":
        """Return the workspace. The first call in a process imports scikit-learn and Numba."""
        from .workspace import Workspace

        with self._building:
            self._workspace = self._workspace or Workspace(self.data, self.code)
        return self._workspace


def is_index(path: str | Path) -> bool:
    """Tell whether a path holds something that hashlab saved."""
    return file_of(path).is_file() and is_archive(file_of(path))


def load_source(given: Any, descriptor: str | None = None, **columns: Any) -> Source:
    """Open a Dataset, a named data set, a user's folder or file, or an index."""
    if isinstance(given, Dataset):
        return Source(given, "data")
    if is_index(given):
        from ..storage.saving import load_index

        index = load_index(given)
        if index.features is None:
            raise ValueError(f"{given} was built without its descriptors; serve its data instead.")
        data = replace(index.dataset(), name=Path(given).name)
        n_bits = min(LADDERS["n_bits"], key=lambda stop: abs(stop - index.n_bits))
        start = {"methods": ",".join([index.method, *DEFAULT_METHODS]), "n_bits": str(n_bits)}
        return Source(data, f"hl.load({str(given)!r}).dataset()", start)
    options: dict[str, Any] = ({"descriptor": descriptor} if descriptor else {}) | columns
    arguments = ", ".join([repr(str(given)), *(f"{k}={v!r}" for k, v in options.items())])
    return Source(read(given, **options), f"hl.read({arguments})")
