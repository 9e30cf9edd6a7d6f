"""Groups of nearly equal items."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from tqdm.auto import tqdm

from .._runtime.checks import check_number
from .._runtime.threads import spans
from ..parts.exact import nearest_among
from .contents import Contents
from .searching import code_search, nearest

_CANDIDATES = 16


def duplicate_groups(
    index: Contents, tolerance: float, scheduler: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Link each item to those of its nearest codes that are close; return (group numbers, rows)."""
    check_number("tolerance", tolerance, 0, 1)
    n, X, rng = len(index), index.features, np.random.default_rng(0)
    if X is None:
        # Two typical items differ in half of the bits; a small distance flips about 0.45 as many.
        limit = 0.45 * tolerance * index.n_bits
    else:
        pairs = rng.integers(n, size=(2, 1000))
        typical = np.median(nearest_among(X[pairs[0]], X, pairs[1, :, None], 1, index.space)[0])
        limit = tolerance * typical
        limit = limit * tolerance + 1e-15 if index.metric == "cosine" else limit  # that is squared
    links, k = [], min(_CANDIDATES, n)
    with code_search(index, "hamming", scheduler) as search:
        for part in tqdm(spans(n, 2**16), "Comparing", unit="block", delay=1, leave=False):
            codes = index.codes[part]
            if X is None:
                distances, rows = search(codes, k)
            else:
                distances, rows = nearest(index, X[part], codes, k, k, search, True)
            items, places = np.nonzero(distances <= limit)
            links.append([items + part.start, rows[items, places]])
    first, second = np.hstack(links)
    _, component = connected_components(
        sparse.coo_array((np.ones(len(first)), (first, second)), (n, n))
    )
    sizes = np.bincount(component)[component]
    rows = np.flatnonzero(sizes > 1)
    rows = rows[np.lexsort((component[rows], -sizes[rows]))]
    return np.cumsum(np.diff(component[rows], prepend=-1) != 0), rows
