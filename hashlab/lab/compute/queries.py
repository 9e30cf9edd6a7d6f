"""Queries and their results: an item of the data, or a picture that a visitor brings."""

import io
from typing import NamedTuple

import numpy as np

from ..._runtime.fingerprints import fingerprint
from ...codes.encoding import encode
from ...codes.index import HammingIndex
from ...data.dataset import Dataset, share_a_label
from ...data.descriptors import Descriptor
from ...data.images import preview, thumbnail
from ...data.ink import conform, has_form
from ...experiments.running import Run
from ...parts.exact import Space, nearest_by_scan
from .settings import DEFAULT_METHODS, DEFAULTS
from .workspace import Workspace

N_RESULTS = 18


class Picture(NamedTuple):
    """The bytes of a picture file, and whether it is an "upload" or a "drawing"."""

    content: bytes
    kind: str = "upload"


class Query(NamedTuple):
    """One row of `data`, which is the workspace's `item` or was made from a visitor's `picture`."""

    data: Dataset
    item: int | None = None
    picture: Picture | None = None


def item_query(workspace: Workspace, item: int) -> Query:
    """Make an item the query."""
    part, row = workspace.locate(item)
    return Query(part.take(np.array([row])), item)


def picture_query(workspace: Workspace, picture: Picture) -> Query:
    """Make a picture the query. Among figures such as digits, it is first given their form."""
    if workspace.data.descriptor is None:
        raise ValueError(f"The {picture.kind} cannot be used: this data holds only vectors.")
    descriptor, form = Descriptor.parse(workspace.data.descriptor), workspace.form

    def query_of(source: io.BytesIO | np.ndarray, shown: np.ndarray) -> Query:
        features = descriptor.compute(descriptor.prepare(source)[None])
        data = Dataset(features, None, shown[None], np.array([picture.kind]), "it")
        data.check_distances(workspace.split.metric)
        return Query(data, picture=picture)

    try:
        file = io.BytesIO(picture.content)
        shown = preview(file)
        if form is None or (whole := thumbnail(file, 512)) is None:
            return query_of(file, shown)
        if picture.kind == "upload":
            plain = query_of(file, shown)
            if has_form(whole, form) or _is_an_item(workspace, plain):
                return plain
        return query_of(figure := conform(whole, form), figure)
    except ValueError as error:
        cause = str(error).removesuffix(".")
        raise ValueError(f"The {picture.kind} cannot be used: {cause}.") from None


def _is_an_item(workspace: Workspace, query: Query) -> bool:
    own, nearest = query.data.features, workspace.features_of(search(workspace, None, query, 1)[1])
    return bool(np.linalg.norm(own - nearest) <= 1e-3 * np.linalg.norm(own))


def typical_item(workspace: Workspace) -> int:
    """Return a held-out query on which the default methods differ as their mAP does.

    The candidates are the tenth whose average precisions are nearest to the methods' mAP, less the
    half that is harder for exact search. Of those, it is the one whose results on show have the
    most similar gaps between the methods.
    """

    def choose() -> int:
        runs = [*workspace.runs(DEFAULT_METHODS, workspace.allowed(DEFAULTS)).values()]
        split, gaps = workspace.split, np.zeros(workspace.n_queries)
        for run in runs:
            gaps += (run.scores.average_precision - run.scores.map) ** 2
        picked = np.argsort(gaps, kind="stable")[: max(len(gaps) // 10, 5)]
        k = min(N_RESULTS, len(split.database))

        def precisions(found: np.ndarray) -> np.ndarray:
            return np.mean([*map(split.is_relevant, picked, found, strict=True)], axis=1)

        exact = precisions(_scan(workspace, split.queries.features[picked], split.database, k)[1])
        lifts = [
            precisions(HammingIndex(run.items).search(run.queries[picked], k)[1]) - run.scores.map
            for run in runs
        ]
        unlike = np.var(lifts, axis=0) if runs else gaps[picked]
        return int(picked[np.lexsort([unlike, exact < np.median(exact)])[0]])

    return workspace.shared("typical", choose)


def search(
    workspace: Workspace, run: Run | None, query: Query, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and the item numbers of a query's results, by a run or exactly.

    An item is searched for in the database, as the scores are. A visitor's picture is searched for
    among all items, the held-out ones too.
    """
    split, vector = workspace.split, query.data.features
    first = 0 if query.item is None else workspace.n_queries

    def scan() -> tuple[np.ndarray, np.ndarray]:
        distances, rows = _scan(workspace, vector, split.database, k + 1)
        if first:
            return distances, rows
        nearer, held_out = _scan(workspace, vector, split.queries, k + 1)
        distances = np.hstack([nearer, distances])
        order = np.argsort(distances[0], kind="stable")
        return distances[:, order], np.hstack([held_out, rows + workspace.n_queries])[:, order]

    if run is None:
        (distances,), (rows,) = workspace.shared(("exact", fingerprint(vector), first, k), scan)
    else:
        index = HammingIndex(run.items if first else np.vstack([run.queries, run.items]))
        (distances,), (rows,) = index.search(encode(run.model, vector), k + 1)
    return _others(distances, rows + first, query.item, k)


def search_all_exactly(workspace: Workspace, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return what an exact `search` gives for each item in turn."""
    split = workspace.split
    vectors = np.vstack([split.queries.features, split.database.features])
    found = zip(*_scan(workspace, vectors, split.database, k + 1), strict=True)
    return [_others(d, rows + workspace.n_queries, i, k) for i, (d, rows) in enumerate(found)]


def _others(
    distances: np.ndarray, items: np.ndarray, query: int | None, k: int
) -> tuple[np.ndarray, np.ndarray]:
    return distances[items != query][:k], items[items != query][:k]


def _scan(
    workspace: Workspace, vectors: np.ndarray, items: Dataset, k: int
) -> tuple[np.ndarray, np.ndarray]:
    split = workspace.split
    space = Space.of(split.metric, vectors.shape[1], split.preparation.get("standardize"))
    return nearest_by_scan(vectors, items.features, min(k, len(items)), space)


def verdicts(workspace: Workspace, query: Query, items: np.ndarray) -> list[bool | None]:
    """Tell which items are right answers, where that is known."""
    if query.item is None:
        return [None] * len(items)
    rows = items - workspace.n_queries
    if query.item < workspace.n_queries:
        return workspace.split.is_relevant(query.item, rows).tolist()
    return share_a_label(workspace.split.database, rows, query.data, 0)
