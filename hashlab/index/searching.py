"""Finding an index's nearest items, and measuring how often that is right."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from .._runtime.cluster import connected
from .._runtime.threads import spans
from ..codes.encoding import project
from ..codes.sharded import ShardedIndex
from ..parts.exact import nearest_among, nearest_by_scan
from .contents import Contents

CodeSearch = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]

TARGET_RECALL = 0.99
# Shortlists are measured for up to this many results. A search for more is a scan.
_MEASURED_KS = (10, 100)
_MOST_PROBES, _SHORTEST = 500, 24
# How many of a probe's nearest items are looked at. Those before a jump in distance by the factor
# _GAP count as its near copies.
_DEPTH, _GAP = 256, 1.5
# The most candidates that are held at once, over all queries.
_BATCH_ENTRIES = 2**19


@contextmanager
def code_search(index: Contents, distance: str, scheduler: Any = None) -> Iterator[CodeSearch]:
    """Yield `HammingIndex.search` for the index's codes, here or on a cluster."""
    if scheduler is None:
        yield lambda asked, k: index.hamming.search(asked, k, distance=distance)
        return
    with connected(scheduler) as client:
        import dask.array

        shards = dask.array.from_array(np.asarray(index.codes), (len(index) // 16 + 1, -1), False)
        yield partial(ShardedIndex(shards, client=client).search, distance=distance)


def default_shortlist(index: Contents, k: int) -> int:
    """Return how many codes a search for k items re-ranks. ``len(index)`` means an exact scan."""
    sizes = zip(_MEASURED_KS, index.shortlists, strict=False)
    return next((size for most, size in sizes if k <= most), len(index))


def nearest(
    index: Contents, vectors: np.ndarray, asked: np.ndarray, k: int, size: int, search: CodeSearch,
    may_scan: bool,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Return the distances and rows of the k nearest among each query's `size` nearest codes.

    `asked` has the queries as `search` takes them.
    """
    if size >= len(index):
        return nearest_by_scan(vectors, index.features, k, index.space)
    distances, rows = np.empty((len(asked), k)), np.empty((len(asked), k), np.int64)
    undecided = np.empty(len(asked), bool)
    for part in spans(len(asked), _BATCH_ENTRIES // max(k, size, asked.shape[1] // 2) + 1):
        by_code, candidates = search(asked[part], max(k, size))
        stored = index.features_for(candidates)
        distances[part], rows[part] = nearest_among(
            vectors[part], stored, candidates, k, index.space
        )
        undecided[part] = by_code[:, -1] == 0
    # Where more items share a query's code than fit the list, even an equal one could be missed.
    if may_scan and undecided.any():
        found = nearest_by_scan(vectors[undecided], index.features, k, index.space)
        distances[undecided], rows[undecided] = found
    return distances, rows


def probes_of(digests: np.ndarray) -> np.ndarray:
    """Return the probes: rows that serve as queries when recall is measured. No fit may see them.

    They are chosen by content, so an update finds the same ones, or new items.
    """
    low = np.flatnonzero(digests <= np.uint64((2**64 - 1) // (len(digests) // 50_000 + 1)))
    rows = low[np.unique(digests[low], return_index=True)[1]] if len(low) else np.zeros(1, int)
    return np.sort(rows[: np.clip(len(digests) // 10, 1, _MOST_PROBES)])


def measure(index: Contents) -> None:
    """Set the index's shortlists and recalls. Its features must be there.

    A shortlist is the first of a growing series whose recall is clearly over the target. If that
    would take longer than a scan, there is none.
    """
    if not index.held_out:
        index.shortlists, index.recall, index.code_recall = [], 1.0, None
        return
    probes, depth = probes_of(index.digests), min(_DEPTH, len(index))
    vectors, X = np.asarray(index.features[probes]), index.features
    truth = nearest_by_scan(vectors, X, depth, index.space)[0]
    # A new query has no copies among the items, so a probe's own do not count as neighbours. It
    # may have no near copies either, and a shortlist has to do for that case too.
    copies = (truth == 0).sum(axis=1).clip(1)
    jumps = truth[:, 1:] > truth[:, :-1] * (_GAP**2 if index.space.cosine else _GAP)
    near_copies = (jumps * np.arange(1, depth)).max(axis=1).clip(copies)

    def recalls(found: np.ndarray, skipped: np.ndarray, k: int) -> np.ndarray:
        """Return the share of the k neighbours after the `skipped` ones. Ties count alike."""
        wanted, each = np.minimum(k, depth - skipped), np.arange(len(probes))
        low, high = (truth[each, end - 1][:, None] for end in (skipped, skipped + wanted))
        hits = ((found > low) & (found <= high)).sum(axis=1)
        shares = np.minimum(hits, wanted)[wanted > 0] / wanted[wanted > 0]
        return shares if 2 * len(shares) > len(probes) else np.zeros(1)

    values = project(index.model, vectors)
    search = partial(index.hamming.search, distance="asymmetric")
    by_code = search(values, depth)[1]
    # Only the copies and ten more results count. The rest are replaced by the probe itself.
    by_code = np.where(np.arange(depth) < copies[:, None] + 10, by_code, probes[:, None])
    found = nearest_among(vectors, X, by_code, depth, index.space)[0]
    index.code_recall, index.recall = float(recalls(found, copies, 10).mean()), 1.0
    index.shortlists, size = [], _SHORTEST
    while size <= _longest_useful(index) and len(index.shortlists) < len(_MEASURED_KS):
        found, _ = nearest(index, vectors, values, min(depth, size), size, search, may_scan=False)
        k = _MEASURED_KS[len(index.shortlists)]
        usual, hard = (recalls(found, skipped, k) for skipped in (copies, near_copies))
        if all(r.mean() - 3 * r.std() / np.sqrt(len(r)) >= TARGET_RECALL for r in (usual, hard)):
            index.recall = index.recall if index.shortlists else float(usual.mean())
            index.shortlists.append(size)
        size = int(float(f"{1.25 * size:.2g}"))


def recall_in_words(index: Contents) -> str:
    """Say how a default search works, and how many of the true neighbours it finds."""
    if index.code_recall is None:
        scans = "Recall@10 is 1.000: a search scans the stored features. " * index.has_features
        return f"{scans}The codes' recall can be measured only after --refit."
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
    """Return the length at which a shortlist takes as long as an exact scan.

    The costs, in nanoseconds for each query, come from a formula and not a timing, so that an index
    does not depend on the load of the machine.
    """
    width = index.n_features
    spared_an_item, a_candidate = 0.25 + 0.008 * width - 0.0006 * index.n_bits, 110 + 0.15 * width
    return int(len(index) * spared_an_item / a_candidate)
