"""The data sets that a server offers. Visitors choose among names, and can never give a path."""

from threading import Lock
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from ..._runtime.threads import holding
from ...data import datasets
from ...data.dataset import Dataset
from ...data.reading import is_data_set
from .source import Source, is_index, load_source

if TYPE_CHECKING:
    from .workspace import Workspace

_AS_GIVEN = "as given"
_FOR_PICTURES = ("pixels", "gist")


class Catalog:
    """The owner's data first, then the named data sets that are on disk.

    Parameters
    ----------
    given : Dataset, name or path
        A path may also be an index whose descriptors were kept.
    descriptor : str, optional
    **columns
        As for `load_source`.
    """

    def __init__(
        self, given: Any = datasets.DEFAULT, descriptor: str | None = None, **columns: Any
    ) -> None:
        self.own = load_source(given, descriptor, **columns)
        self._given, self._columns, data = given, columns, self.own.data
        self.first = data.name
        offered = [(data.descriptor or _AS_GIVEN).removeprefix("grey-").partition("@")[0]]
        has_pictures = data.descriptor is not None and data.images is not None
        if has_pictures and not isinstance(given, Dataset) and not is_index(given):
            offered += [name for name in _FOR_PICTURES if name not in offered]
        self.descriptors = {self.first: offered}
        for name in filter(is_data_set, datasets.on_disk()):  # and no folder of the same name
            self.descriptors.setdefault(
                name, [_AS_GIVEN] if name == "siftsmall" else [*_FOR_PICTURES]
            )
        self._others: LRUCache[tuple[str, str], Source] = LRUCache(3)
        # A lock each, so that one visitor's slow choice holds up nobody else's.
        self._loading = {(n, d): Lock() for n, ds in self.descriptors.items() for d in ds}
        self._looking = Lock()

    def workspace(self, name: str, descriptor: str) -> "Workspace":
        """Return the workspace of an offered data set, loading it if need be."""
        is_offered = descriptor in self.descriptors.get(name, ())
        if not is_offered or not (name == self.first or is_data_set(name)):
            raise ValueError(f"{name!r} with {descriptor!r} is not offered here.")
        if name == self.first and descriptor == self.descriptors[name][0]:
            return self.own.workspace()
        key = name, descriptor
        with holding(self._loading[key]):
            with self._looking:
                source = self._others.get(key)
            if source is None:
                given, columns = (self._given, self._columns) if name == self.first else (name, {})
                chosen = None if descriptor == _AS_GIVEN else descriptor
                source = load_source(given, chosen, **columns)
                with self._looking:
                    self._others[key] = source
        return source.workspace()
