"""The data sets that a server offers. Visitors choose among names, and can never give a path."""

from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache

from ..data import datasets
from ..data.dataset import Dataset
from ..data.reading import read
from ..storage.archive import file_of, is_archive
from ..storage.saving import load_index
from .workspace import Workspace

_AS_GIVEN = "as given"
_FOR_PICTURES = ("pixels", "gist")


class Catalog:
    """The owner's data first, then the named data sets that are on disk.

    Parameters
    ----------
    source : Dataset, name or path
        A path may also be an index whose descriptors were kept.
    descriptor : str, optional
    **columns
        As for `read`.
    """

    def __init__(
        self, source: Any = datasets.DEFAULT, descriptor: str | None = None, **columns: Any
    ) -> None:
        self._own = open_workspace(source, descriptor, columns)
        self._source, self._columns, data = source, columns, self._own.data
        self.first = data.name
        offered = [(data.descriptor or _AS_GIVEN).removeprefix("grey-").partition("@")[0]]
        has_pictures = data.descriptor is not None and data.images is not None
        if has_pictures and not isinstance(source, Dataset) and not _is_index(source):
            offered += [name for name in _FOR_PICTURES if name not in offered]
        self.descriptors = {self.first: offered}
        for name in datasets.on_disk():
            self.descriptors.setdefault(
                name, [_AS_GIVEN] if name == "siftsmall" else [*_FOR_PICTURES]
            )
        self._others: LRUCache[tuple[str, str], Workspace] = LRUCache(3)
        self._loading = Lock()

    def workspace(self, name: str, descriptor: str) -> Workspace:
        """Return the workspace of an offered data set, loading it if need be."""
        if descriptor not in self.descriptors.get(name, ()):
            raise ValueError(f"{name!r} with {descriptor!r} is not offered here.")
        if name == self.first and descriptor == self.descriptors[name][0]:
            return self._own
        with self._loading:
            if (name, descriptor) not in self._others:
                source, columns = (
                    (self._source, self._columns) if name == self.first else (name, {})
                )
                chosen = None if descriptor == _AS_GIVEN else descriptor
                self._others[name, descriptor] = open_workspace(source, chosen, columns)
            return self._others[name, descriptor]


def _is_index(source: str | Path) -> bool:
    return file_of(source).is_file() and is_archive(file_of(source))


def open_workspace(source: Any, descriptor: str | None, columns: dict[str, Any]) -> Workspace:
    """Load a data set, a user's folder or file, or an index."""
    if isinstance(source, Dataset):
        return Workspace(source, "data")
    if _is_index(source):
        index = load_index(source)
        if index.features is None:
            raise ValueError(f"{source} was built without its descriptors; serve its data instead.")
        data = replace(index.dataset(), name=Path(source).name)
        return Workspace(data, f"hl.load({str(source)!r}).dataset()")
    options: dict[str, Any] = ({"descriptor": descriptor} if descriptor else {}) | columns
    arguments = ", ".join([repr(str(source)), *(f"{k}={v!r}" for k, v in options.items())])
    return Workspace(read(source, **options), f"hl.read({arguments})")
