"""The exact scan against SciPy's distances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import hashlab as hl
from hashlab.parts.exact import Space, nearest_among, nearest_by_scan


@given(
    st.integers(0, 999), st.integers(1, 700), st.integers(2, 40), st.sampled_from([1, 3, 70]),
    st.sampled_from(["f2", "f4", "f8", "u1", ">i4"]), st.sampled_from(["euclidean", "cosine"]),
)  # fmt: skip
def test_scan_and_candidates_agree_with_brute_force(seed, n, width, n_queries, dtype, metric):
    rng = np.random.default_rng(seed)
    X, queries = (rng.uniform(1, 9, (size, width)).astype(dtype) for size in (n, n_queries))
    k, space = int(rng.integers(1, n + 1)), Space.of(metric, width)
    truth = cdist(queries.astype(float), X.astype(float), metric)
    distances, rows = nearest_by_scan(queries, X, k, space)
    assert np.allclose(distances, np.sort(truth)[:, :k], atol=1e-12)
    assert np.allclose(distances, np.take_along_axis(truth, rows, 1), atol=1e-12)
    shuffled = np.tile(rng.permutation(n), (n_queries, 1))
    assert np.array_equal(nearest_among(queries, X, shuffled, k, space)[1], rows)


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_far_clusters_lose_no_digits(rng, unit):
    X = unit * (rng.integers(3, size=(3000, 1)) * 1e9 + rng.normal(size=(3000, 6)))
    assert np.array_equal(hl.nearest_neighbors(X[:50], X), cdist(X[:50], X).argsort()[:, :10])


def test_a_row_without_direction_is_refused_or_no_neighbour(rng):
    X = rng.normal(size=(40, 4))
    X[7] = 0
    rows = nearest_by_scan(X[:5], X, 40, Space.of("cosine", 4))[1]
    assert 7 not in rows
    assert (rows[:, -1] == -1).all()
    with pytest.raises(ValueError, match="only zeros in row 7"):
        hl.nearest_neighbors(X[:5], X, metric="cosine")
    for experiment in (hl.split, hl.sweep, hl.compare):
        with pytest.raises(ValueError, match="only zeros in row 7"):
            experiment(hl.Dataset(X), metric="cosine")
