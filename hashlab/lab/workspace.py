"""The data and the fitted models that all visitors share, read-only."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Semaphore
from typing import Any

import numpy as np

from .._runtime.memo import Memo
from .._runtime.stages import StageCache
from .._runtime.threads import holding
from ..codes.index import HammingIndex
from ..data.dataset import Dataset, share_a_label
from ..data.descriptors import Descriptor
from ..data.images import preview
from ..evaluation.exact import Space, nearest_by_scan
from ..evaluation.scores import Scores
from ..evaluation.splits import split
from ..methods.encoding import encode
from ..methods.registry import full_name, make_model, maker_of
from .menu import in_page_words, settings_of
from .settings import LADDERS

_stages, results = StageCache(2**26), Memo(2**27)
_fitting = Semaphore(4)  # each fit holds a copy of its sample


@dataclass(frozen=True, eq=False)
class Run:
    """A fitted model, the database's codes, and their scores."""

    model: Any
    index: HammingIndex
    scores: Scores


@dataclass(frozen=True, eq=False)
class Query:
    """A held-out item, an item of the database (at `row`), or an uploaded picture."""

    data: Dataset
    held_out: int | None = None
    row: int | None = None


class Workspace:
    """One data set with its split. Items are numbered with the held-out queries first.

    Parameters
    ----------
    data : Dataset
    code : str
        The Python expression that loads it.
    """

    def __init__(self, data: Dataset, code: str) -> None:
        self.data, self.code, self.split = data, code, split(data)
        self.n_queries = len(self.split.queries)
        self.n_items = self.n_queries + len(self.split.database)
        self.map_protocol = self.split.protocol.partition("; mAP@")[0]
        self.key = object()  # in the shared memory, without keeping the data alive

    def ladder(self, name: str) -> tuple[float, ...]:
        """Return a slider's values, less those that the data is too small for."""
        most = len(self.split.database) if name in ("n_base", "n_gaussians") else np.inf
        return tuple(value for value in LADDERS[name] if value <= most)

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

    def run(self, method: str, settings: Mapping[str, Any]) -> Run:
        """Fit and score a method, computing only the stages that no earlier run has."""

        def compute() -> Run:
            with holding(_fitting), _stages.use():
                model = self.split.fit(make_model(method, random_state=0, **own))
            sides = (self.split.queries, self.split.database)
            query_codes, codes = (encode(model, side.features) for side in sides)
            return Run(
                model, HammingIndex(codes), self.split.evaluate(query_codes, codes, recall=False)
            )

        own = settings_of(method, settings)
        try:
            return results.get(self.key_of(method, settings), compute)
        except ValueError as error:
            raise ValueError(f"{method} cannot run: {in_page_words(str(error))}") from error

    def runs(self, methods: Sequence[str], settings: Mapping[str, Any]) -> dict[str, Run]:
        """Return the runs of those methods that can run with these settings."""
        runs = {}
        for method in methods:
            with suppress(ValueError):
                runs[method] = self.run(method, settings)
        return runs

    def exact_map(self) -> float:
        """Return the mAP of exact search on the features."""
        key = (self.key, "exact mAP")
        return results.get(key, lambda: self.split.score_exact(recall=False).map)

    def known_exact_map(self) -> float | None:
        """Return `exact_map` if it needs no computing."""
        return results.peek((self.key, "exact mAP"))

    def known_run(self, method: str, settings: Mapping[str, Any]) -> Run | None:
        """Return a run if it needs no computing."""
        return results.peek(self.key_of(method, settings))

    def key_of(self, method: str, settings: Mapping[str, Any]) -> tuple[Any, ...]:
        """Return all that a run depends on."""
        return self.key, method, maker_of(method), *settings_of(method, settings).items()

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
            prepared = descriptor.prepare(io.BytesIO(content))
        except ValueError as error:
            raise ValueError(f"The upload cannot be used: {error}.") from None
        shown = preview(io.BytesIO(content))
        features = descriptor.compute(prepared[None])
        data = Dataset(
            features, None, shown[None], np.array(["upload"]), "The upload", metric=self.data.metric
        )
        data.check_distances()
        return Query(data)

    def search(self, run: Run | None, query: Query, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and rows of a query's results, by a run or by exact search."""
        if run is None:
            key = (self.key, "exact", query.held_out, query.row, k)
            uploaded = query.held_out is None and query.row is None
            distances, rows = (
                self._exact(query, k + 1)
                if uploaded
                else results.get(key, lambda: self._exact(query, k + 1))
            )
        else:
            (distances,), (rows,) = run.index.search(encode(run.model, query.data.features), k + 1)
        return distances[rows != query.row][:k], rows[rows != query.row][:k]

    def verdicts(self, query: Query, rows: np.ndarray) -> list[bool | None]:
        """Tell which rows are right answers, where that is known."""
        if query.held_out is not None:
            return self.split.is_relevant(query.held_out, rows).tolist()
        if query.data.labels is None or self.split.database.labels is None:
            return [None] * len(rows)
        return share_a_label(self.split.database.labels[rows], query.data.labels[0]).tolist()

    def _exact(self, query: Query, k: int) -> tuple[np.ndarray, np.ndarray]:
        X = self.split.database.features
        space = Space.of(self.split.metric, X.shape[1])
        (distances,), (rows,) = nearest_by_scan(query.data.features, X, min(k, len(X)), space)
        return distances, rows
