"""Finding an index's nearest items, and measuring how often that is right."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._runtime.cluster import connected
from .._runtime.threads import spans
from ..codes.sharded import ShardedIndex
from ..evaluation.exact import nearest_among, nearest_by_scan
from .contents import Contents

CodeSearch = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]

TARGET_RECALL, AT_K = 0.99, 10
_MOST_PROBES = 500
_SHORTEST = 100
# The most candidates that are held at once, over all queries.
_BATCH_ENTRIES = 2**19


@contextmanager
def code_search(index: Contents, scheduler: Any) -> Iterator[CodeSearch]:
    """Yield `HammingIndex.search` for the index's codes, here or on a cluster."""
    if scheduler is None:
        yield lambda codes, k: index.hamming.search(codes, k)
        return
    with connected(scheduler) as client:
        import dask.array

        shards = dask.array.from_array(np.asarray(index.codes), (len(index) // 16 + 1, -1), False)
        yield ShardedIndex(shards, client=client).search


def default_shortlist(index: Contents, k: int) -> int:
    """Return how many codes a search for k items re-ranks; all of them stands for a scan."""
    size = (index.shortlist or len(index)) * max(k, AT_K) // AT_K
    return size if size <= _longest_useful(index) else len(index)


def nearest(
    index: Contents, vectors: np.ndarray, codes: np.ndarray, k: int, size: int, search: CodeSearch,
    may_scan: bool,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Return the distances and rows of the k nearest among each query's `size` nearest codes."""
    if size >= len(index):
        return nearest_by_scan(vectors, index.features, k, index.space)
    distances, rows = np.empty((len(codes), k)), np.empty((len(codes), k), np.int64)
    undecided = np.empty(len(codes), bool)
    for part in spans(len(codes), _BATCH_ENTRIES // max(k, size) + 1):
        hamming, candidates = search(codes[part], max(k, size))
        stored = index.features_for(candidates)
        distances[part], rows[part] = nearest_among(
            vectors[part], stored, candidates, k, index.space
        )
        undecided[part] = hamming[:, -1] == 0
    # Where more items share a query's code than fit the list, even an equal one could be missed.
    if may_scan and undecided.any():
        found = nearest_by_scan(vectors[undecided], index.features, k, index.space)
        distances[undecided], rows[undecided] = found
    return distances, rows


def probes_of(digests: np.ndarray) -> np.ndarray:
    """Return the rows that serve as queries when recall is measured, and that no fit may see.

    They are chosen by content, so an update finds the same ones, or new items.
    """
    low = np.flatnonzero(digests <= np.uint64((2**64 - 1) // (len(digests) // 50_000 + 1)))
    rows = low[np.unique(digests[low], return_index=True)[1]] if len(low) else np.zeros(1, int)
    return np.sort(rows[: np.clip(len(digests) // 10, 1, _MOST_PROBES)])


def measure(index: Contents) -> None:
    """Set the index's shortlist and recalls. Its features must be there.

    The shortlist is the first of a growing series whose recall is clearly over the target. If that
    would take longer than a scan, there is none.
    """
    probes, k = probes_of(index.digests), min(AT_K, len(index) - 1)
    vectors, codes = np.asarray(index.features[probes]), index.codes[probes]
    # Each probe finds itself, so one more is asked for. Items as near as the last one all count.
    bounds = nearest_by_scan(vectors, index.features, k + 1, index.space)[0][:, -1:] * (1 + 1e-12)

    def recalls(size: int) -> np.ndarray:
        found = nearest(index, vectors, codes, k + 1, size + 1, index.hamming.search, False)
        is_right = (found[0] <= bounds) & (found[1] != probes[:, None])
        return np.minimum(is_right.sum(axis=1), k) / k

    index.code_recall, size = float(recalls(k).mean()), _SHORTEST
    while size <= _longest_useful(index):
        found = recalls(size)
        if found.mean() - 3 * found.std() / np.sqrt(len(found)) >= TARGET_RECALL:
            index.shortlist, index.recall = size, float(found.mean())
            return
        size = int(float(f"{1.4 * size:.2g}"))
    index.shortlist, index.recall = None, 1.0


def recall_in_words(index: Contents) -> str:
    """Say how a default search works, and how many of the true neighbours it finds."""
    if index.code_recall is None:
        return "Recall was not measured; --refit does that."
    alone = f"{index.code_recall:.3f} from the codes alone"
    if not index.has_features:
        return f"No features are stored. Recall@10 was measured as {alone}."
    if index.shortlist is None:
        return (
            "Recall@10 is 1.000: a search scans the stored features, which is faster here than a "
            f"shortlist that reaches {TARGET_RECALL}. It is {alone}."
        )
    return f"Recall@10 is {index.recall:.3f} with a shortlist of {index.shortlist:,}, and {alone}."


def _longest_useful(index: Contents) -> int:
    """Return the shortlist that takes as long as a scan, by their costs in nanoseconds a query.

    A formula and not a timing, so that an index does not depend on the load of the machine.
    """
    width = index.n_features
    spared_an_item, a_candidate = 0.25 + 0.008 * width - 0.0004 * index.n_bits, 35 + 0.2 * width
    return int(len(index) * spared_an_item / a_candidate)
