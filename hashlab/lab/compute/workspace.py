"""The data and the fitted models that all visitors share, read-only."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from threading import Semaphore
from typing import Any
from uuid import uuid4

import numpy as np

from ..._runtime.memo import Memo
from ..._runtime.stages import StageCache
from ..._runtime.store import Store
from ..._runtime.threads import holding
from ...data.dataset import Dataset
from ...data.ink import Form, form_of
from ...experiments.drawing import split
from ...experiments.preparation import prepared
from ...experiments.running import Run, run
from ...methods.registry import entry_of, full_name, make_model, parameter_paths
from ...storage.models import model_from_plain, model_to_plain
from .messages import in_page_words
from .settings import LADDERS

_stages, _results = StageCache(2**26), Memo(2**27)
_fitting = Semaphore(4)  # each fit holds a copy of its sample


class Workspace:
    """One data set with its split. Items are numbered with the held-out queries first."""

    def __init__(self, data: Dataset, code: str, standardize: bool = False) -> None:
        self.data, self.code, self.split = data, code, split(data, standardize=standardize)
        self.n_queries = len(self.split.queries)
        self.n_items = self.n_queries + len(self.split.database)
        self.has_pictures = data.images is not None
        self._digest = self.split.digest()
        self._store = Store()
        self.id = uuid4().hex  # for what follows from the pictures, which the digest leaves out

    @cached_property
    def form(self) -> Form | None:
        """The form of the data's figures, if a drawing can be searched for among them."""
        return form_of(self.data.images) if self.has_pictures and self.data.descriptor else None

    def ladder(self, name: str) -> tuple[float, ...]:
        """Return a slider's values, less those that the data is too small for."""
        most = len(self.split.train) if name in ("n_base", "n_gaussians") else np.inf
        return tuple(value for value in LADDERS[name] if value <= most) or LADDERS[name][:1]

    def allowed(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Lower the settings that the data is too small for."""
        return {name: min(value, self.ladder(name)[-1]) for name, value in settings.items()}

    def shared(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Compute something of this data once, for all visitors."""
        return _results.get((self._digest, key), compute)

    def known(self, key: Any) -> Any:
        """Return something that is `shared` if it is in memory, else None."""
        return _results.peek((self._digest, key))

    def run(self, method: str, settings: Mapping[str, Any]) -> Run:
        """Return a method's run: from memory, from the store, or from the stages that it lacks."""
        try:
            return self.shared(key_of(method, settings), lambda: self._stored_run(method, settings))
        except (ValueError, ImportError) as error:
            cause = re.sub(f"^{re.escape(method)} ", "it ", in_page_words(str(error)))
            raise ValueError(f"{method} cannot run: {cause}") from error

    def runs(self, methods: Sequence[str], settings: Mapping[str, Any]) -> dict[str, Run]:
        """Return the runs of those methods that can run with these settings."""
        runs = {}
        for method in methods:
            with suppress(ValueError):
                runs[method] = self.run(method, settings)
        return runs

    def known_run(self, method: str, settings: Mapping[str, Any]) -> Run | None:
        """Return a run if it is in memory."""
        return self.known(key_of(method, settings))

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
        return self.known("exact")

    def chance(self) -> float:
        """Return the mAP of a random ranking."""
        return self.shared("chance", lambda: self.split.score_chance().map)

    def locate(self, item: int) -> tuple[Dataset, int]:
        """Return the part of the split that holds an item, and its row there."""
        if item < self.n_queries:
            return self.split.queries, int(item)
        return self.split.database, int(item) - self.n_queries

    def features_of(self, items: np.ndarray) -> np.ndarray:
        """Return the features of some items."""
        return np.array([part.features[row] for part, row in map(self.locate, items)])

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


def known_methods(names: Sequence[str]) -> list[str]:
    """Return the full names of those that name a method."""
    known = []
    for name in names:
        with suppress(ValueError):
            known.append(full_name(name))
    return list(dict.fromkeys(known))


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
