"""The data sets that a server offers. Visitors choose among names, and can never give a path."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..._runtime.memo import Memo
from ...data import datasets
from ...data.dataset import Dataset
from ...data.reading import is_data_set, read
from ...storage.archive import file_of, is_archive
from .messages import shown_path
from .settings import DEFAULT_METHODS, LADDERS

MIN_ITEMS, MAX_ITEMS = 30, 100_000
AS_GIVEN = "as given"
_FOR_PICTURES = ("pixels", "gist")


class Source(NamedTuple):
    """A data set that the dashboard can take, and the Python expression (`code`) that loads it.

    Pages `start` with some settings, given as in their address. `summary` is for the owner.
    `n_read` counts the items before any were left out.
    """

    data: Dataset
    code: str
    standardize: bool
    start: dict[str, str]
    summary: str
    n_read: int


def is_index(path: str | Path) -> bool:
    """Tell whether a path holds something that hashlab saved."""
    return file_of(path).is_file() and is_archive(file_of(path))


def load_source(
    given: Any, descriptor: str | None = None, *, standardize: bool = False, public: bool = False,
    **choices: Any,
) -> Source:  # fmt: skip
    """Open a Dataset, a named data set, a user's folder or file, or an index.

    If it is `public`, the Python that loads it names no absolute path.
    """

    def typed(value: Any) -> str:
        text = str(value) if isinstance(value, Path) else value
        return repr(shown_path(text) if public and isinstance(text, str) else text)

    options: dict[str, Any] = ({"descriptor": descriptor} if descriptor else {}) | choices
    start, summary = {}, ""
    if isinstance(given, Dataset):
        data, code = given, "data"
    elif is_index(given):
        from ...index.saving import load_index

        if options:
            raise ValueError(f"{given} is an index, which has its own --{min(options)}.")
        if not (index := load_index(given)).has_features:
            raise ValueError(f"{given} was built without its descriptors; name its data instead.")
        data = replace(index.dataset(), name=Path(given).name)
        code = f"hl.load({typed(given)}).dataset()"
        n_bits = min(LADDERS["n_bits"], key=lambda stop: abs(stop - index.n_bits))
        start = {"methods": ",".join([index.method, *DEFAULT_METHODS]), "n_bits": str(n_bits)}
        standardize, summary = standardize or index.settings.standardize, index.summary(data.name)
    else:
        arguments = ", ".join([typed(given), *(f"{k}={typed(v)}" for k, v in options.items())])
        data, code = read(given, **options), f"hl.read({arguments})"
    if len(data) < MIN_ITEMS:
        raise ValueError(f"The dashboard needs at least {MIN_ITEMS} items, got {len(data)}.")
    summary, n_read = summary or data.summary(), len(data)
    if len(data) > MAX_ITEMS:
        step = -(-len(data) // MAX_ITEMS)
        data, code = data.take(slice(0, None, step)), f"{code}.take(slice(0, None, {step}))"
    for part in (data, *data.own_parts().values()):
        part.check_distances(data.metric, standardize)
    advice = "" if standardize else data.dominant_column()
    summary = "\n".join(filter(None, [summary, advice]))
    return Source(data, code, standardize, start, summary, n_read)


class Catalog:
    """The owner's data first, then the named data sets that are on disk; see `load_source`.

    Pages open with the owner's `methods` in front of the usual ones.
    """

    def __init__(
        self, given: Any = datasets.DEFAULT, descriptor: str | None = None, *,
        methods: Sequence[str] = (), **columns: Any,
    ) -> None:  # fmt: skip
        self.own = load_source(given, descriptor, **columns)
        self.is_public = bool(columns.get("public"))
        if methods:
            others = self.own.start.get("methods", ",".join(DEFAULT_METHODS))
            self.own.start["methods"] = ",".join([*methods, others])
        self._given, self._columns, data = given, columns, self.own.data
        self.first = data.name
        offered = [(data.descriptor or AS_GIVEN).removeprefix("grey-").partition("@")[0]]
        has_pictures = data.descriptor is not None and data.images is not None
        if has_pictures and not isinstance(given, Dataset) and not is_index(given):
            offered += [name for name in _FOR_PICTURES if name not in offered]
        self.descriptors = {self.first: offered}
        for name in filter(is_data_set, datasets.on_disk()):  # and no folder of the same name
            self.descriptors.setdefault(
                name, [AS_GIVEN] if name == "siftsmall" else [*_FOR_PICTURES]
            )
        self._kept, self._others = Memo(1, size_of=lambda _: 1), Memo(3, size_of=lambda _: 1)

    def workspace(self, name: str = "", descriptor: str = "") -> Any:
        """Return the workspace of an offered data set, by default the owner's."""
        from .workspace import Workspace  # with scikit-learn and Numba, for which no page waits

        if not name or (name, descriptor) == (self.first, self.descriptors[self.first][0]):
            return self._kept.get(0, lambda: Workspace(*self.own[:3]))
        is_offered = descriptor in self.descriptors.get(name, ())
        if not is_offered or not (name == self.first or is_data_set(name)):
            raise ValueError(f"{name!r} with {descriptor!r} is not offered here.")
        given, columns = (self._given, self._columns) if name == self.first else (name, {})
        load = partial(
            load_source, given, None if descriptor == AS_GIVEN else descriptor, **columns
        )
        return self._others.get((name, descriptor), lambda: Workspace(*load()[:3]))
