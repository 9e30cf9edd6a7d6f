"""The data and the fitted models that all visitors share, read-only."""

import io
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.fingerprints import fingerprint
from ..._runtime.memo import Memo
from ..._runtime.stages import StageCache
from ..._runtime.store import Store
from ..._runtime.threads import holding
from ...codes.encoding import encode
from ...codes.index import HammingIndex
from ...data.dataset import Dataset, share_a_label
from ...data.descriptors import Descriptor
from ...data.images import preview
from ...experiments.drawing import split
from ...experiments.preparation import prepared
from ...experiments.running import Run, run
from ...methods.registry import entry_of, full_name, make_model, parameter_paths
from ...parts.exact import Space, nearest_by_scan
from ...storage.models import model_from_plain, model_to_plain
from .messages import in_page_words
from .settings import LADDERS

_stages, _results = StageCache(2**26), Memo(2**27)
_fitting = Semaphore(4)  # each fit holds a copy of its sample


class Query(NamedTuple):
    """A held-out item, an item of the database (at `row`), or an uploaded picture."""

    data: Dataset
    held_out: int | None = None
    row: int | None = None


class Workspace:
    """One data set with its split. Items are numbered with the held-out queries first."""

    def __init__(self, data: Dataset, code: str, standardize: bool = False) -> None:
        self.data, self.code, self.split = data, code, split(data, standardize=standardize)
        self.n_queries = len(self.split.queries)
        self.n_items = self.n_queries + len(self.split.database)
        self._digest = self.split.digest()
        self._store = Store()

    def ladder(self, name: str) -> tuple[float, ...]:
        """Return a slider's values, less those that the data is too small for."""
        most = len(self.split.train) if name in ("n_base", "n_gaussians") else np.inf
        return tuple(value for value in LADDERS[name] if value <= most) or LADDERS[name][:1]

    def allowed(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Lower the settings that the data is too small for."""
        return {name: min(value, self.ladder(name)[-1]) for name, value in settings.items()}

    def known_methods(self, names: Sequence[str]) -> list[str]:
        """Return the full names of those that name a method."""
        known = []
        for name in names:
            with suppress(ValueError):
                known.append(full_name(name))
        return list(dict.fromkeys(known))

    def shared(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Compute something of this data once, for all visitors."""
        return _results.get((self._digest, key), compute)

    def run(self, method: str, settings: Mapping[str, Any]) -> Run:
        """Return a method's run: from memory, from the store, or from the stages that it lacks."""
        try:
            return self.shared(key_of(method, settings), lambda: self._stored_run(method, settings))
        except (ValueError, ImportError) as error:
            raise ValueError(f"{method} cannot run: {in_page_words(str(error))}") from error

    def runs(self, methods: Sequence[str], settings: Mapping[str, Any]) -> dict[str, Run]:
        """Return the runs of those methods that can run with these settings."""
        runs = {}
        for method in methods:
            with suppress(ValueError):
                runs[method] = self.run(method, settings)
        return runs

    def known_run(self, method: str, settings: Mapping[str, Any]) -> Run | None:
        """Return a run if it is in memory."""
        return _results.peek((self._digest, key_of(method, settings)))

    def bare_model(self, method: str, settings: Mapping[str, Any]) -> Any:
        """Return a run's model without the split's preparation, to be given `prepared` rows."""
        model = self.run(method, settings).model
        return model[-1] if self.split.preparation else model

    def prepared(self, features: np.ndarray) -> np.ndarray:
        """Return rows as the methods see them."""
        return prepared(self.split.preparation, features)

    def exact_map(self) -> float:
        """Return the mAP of exact search on the features."""

        def compute() -> float:
            if (score := self._store.get(path := self._store.path_of(self._digest))) is None:
                self._store.put(path, score := run(None, self.split, recall=False).scores.map)
            return score

        return self.shared("exact", compute)

    def known_exact_map(self) -> float | None:
        """Return `exact_map` if it is in memory."""
        return _results.peek((self._digest, "exact"))

    def query(self, item: int) -> Query:
        """Make an item the query."""
        if item < self.n_queries:
            return Query(self.split.queries.take(np.array([item])), held_out=item)
        row = item - self.n_queries
        return Query(self.split.database.take(np.array([row])), row=row)

    def picture_query(self, content: bytes) -> Query:
        """Make the bytes of a picture file the query."""
        descriptor = Descriptor.parse(str(self.data.descriptor))
        try:
            picture = descriptor.prepare(io.BytesIO(content))
        except ValueError as error:
            raise ValueError(f"The upload cannot be used: {error}.") from None
        features, shown = descriptor.compute(picture[None]), preview(io.BytesIO(content))
        data = Dataset(features, None, shown[None], np.array(["upload"]), "The upload")
        data.check_distances(self.split.metric)
        return Query(data)

    def search(self, done: Run | None, query: Query, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and rows of a query's results, by a run or by exact search."""
        vector, X = query.data.features, self.split.database.features

        def scan() -> tuple[np.ndarray, np.ndarray]:
            scaler = self.split.preparation.get("standardize")
            space = Space.of(self.split.metric, X.shape[1], scaler)
            return nearest_by_scan(vector, X, min(k + 1, len(X)), space)

        if done is None:
            (distances,), (rows,) = self.shared(("exact", fingerprint(vector), k), scan)
        else:
            (distances,), (rows,) = HammingIndex(done.items).search(
                encode(done.model, vector), k + 1
            )
        return distances[rows != query.row][:k], rows[rows != query.row][:k]

    def verdicts(self, query: Query, rows: np.ndarray) -> list[bool | None]:
        """Tell which rows are right answers, where that is known."""
        if query.held_out is not None:
            return self.split.is_relevant(query.held_out, rows).tolist()
        return share_a_label(self.split.database, rows, query.data, 0)

    def _stored_run(self, method: str, settings: Mapping[str, Any]) -> Run:
        model = make_model(method, random_state=0, **settings_of(method, settings))
        if kept := self._store.get(path := self._store.path_of(self._digest, model)):
            scores = self.split.evaluate(*kept[1:], recall=False)
            return Run(model_from_plain(kept[0]), kept[1], kept[2], scores)
        with holding(_fitting), _stages.use():
            done = run(model, self.split, recall=False)
        with suppress(TypeError):  # a user's hasher that cannot be saved is fitted at each launch
            self._store.put(path, [model_to_plain(done.model), done.queries, done.items])
        return done


def key_of(method: str, settings: Mapping[str, Any]) -> tuple[Any, ...]:
    """Return what tells a run from the others on its data. A name may be registered again."""
    return method, entry_of(method), *settings_of(method, settings).items()


def settings_of(method: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the sliders' settings that a method takes."""
    return {name: settings[name] for name in _sliders_of(method, entry_of(method))}


@lru_cache(256)
def _sliders_of(method: str, _maker: Any) -> tuple[str, ...]:
    model = make_model(method)
    # STH's n_neighbors is the degree of another graph, not the k of the slider.
    unused = () if parameter_paths(model, "n_base") else ("n_neighbors",)
    return tuple(name for name in LADDERS if name not in unused and parameter_paths(model, name))
