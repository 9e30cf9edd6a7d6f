"""What a run is worth as an index: its recall@10 with and without re-ranking, and its size."""

from typing import Any

from ..codes.encoding import project
from ..codes.index import HammingIndex
from .references import Reference
from .running import Run
from .splits import Split


def as_an_index(done: Run, split: Split, shortlist: int) -> dict[str, float]:
    """Return a run's ``code_recall``, ``reranked_recall`` and ``model_bytes``.

    No re-ranking is run, as it would find exactly those true neighbours that are on the shortlist.
    """
    if done.model is None:
        return {"reranked_recall": 1.0, "model_bytes": 0}
    truth, bare = split.neighbors, done.model[-1] if split.preparation else done.model
    depth = min(max(shortlist, truth.shape[1]), len(done.items))
    if isinstance(bare, Reference):
        rows = bare.nearest(done.queries, done.items, depth)
    else:
        values = project(done.model, split.queries.features)
        rows = HammingIndex(done.items).search(values, depth, distance="asymmetric")[1]
    hits = (rows[:, :, None] == truth[:, None]).any(axis=2).mean(axis=0) / truth.shape[1]
    recalls = {"code_recall": hits[: truth.shape[1]].sum(), "reranked_recall": hits.sum()}
    return recalls | {"model_bytes": _size(done.model)}


def _size(value: Any) -> int:
    """Return the bytes of all the arrays in a model."""
    if hasattr(value, "nbytes"):
        return value.nbytes
    if hasattr(value, "get_params"):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(_size, value)) if isinstance(value, list | tuple) else 0
