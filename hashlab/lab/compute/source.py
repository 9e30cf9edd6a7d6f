"""A data set that is open, before any method has been imported."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import Any

from ...data.dataset import Dataset
from ...data.reading import read
from ...storage.archive import file_of, is_archive
from .messages import shown_path
from .settings import DEFAULT_METHODS, LADDERS

MIN_ITEMS, MAX_ITEMS = 30, 100_000


@dataclass(eq=False)
class Source:
    """A data set that the dashboard can take, and the Python expression (`code`) that loads it.

    Pages `start` with some settings, given as in their address. `summary` is for the owner.
    """

    data: Dataset
    code: str
    standardize: bool
    start: dict[str, str]
    summary: str
    _workspace: Any = None
    _building: Any = field(default_factory=Lock)

    def workspace(self) -> Any:
        """Return the workspace. The first call in a process imports scikit-learn and Numba."""
        from .workspace import Workspace

        with self._building:
            self._workspace = self._workspace or Workspace(self.data, self.code, self.standardize)
        return self._workspace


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
            raise ValueError(f"{given} was built without its descriptors; serve its data instead.")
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
    summary = summary or data.summary()
    if len(data) > MAX_ITEMS:
        step = -(-len(data) // MAX_ITEMS)
        data, code = data.take(slice(0, None, step)), f"{code}.take(slice(0, None, {step}))"
        summary += f" The dashboard shows {len(data):,} of the items."
    for part in (data, *data.own_parts().values()):
        part.check_distances(data.metric, standardize)
    advice = "" if standardize else data.dominant_column()
    return Source(data, code, standardize, start, "\n".join(filter(None, [summary, advice])))
