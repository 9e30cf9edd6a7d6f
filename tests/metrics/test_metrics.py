import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import average_precision, hamming
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

import hashlab as hl


def at_distances(distances, relevant, **options):
    """Score one all-zero query against items at the given distances."""
    codes = hl.pack(np.arange(8) < np.array(distances)[:, None])
    return hl.evaluate(np.zeros((1, 1), np.uint8), codes, [1], relevant, **options)


def test_reference_values():
    scores = at_distances([0, 0, 1, 1, 1, 2], [1, 0, 1, 1, 0, 0], k=4)
    assert scores.map == pytest.approx(0.670370, abs=1e-6)
    assert scores.truncated_map == pytest.approx(0.537037, abs=1e-6)
    assert at_distances([3] * 10, [1] * 3 + [0] * 7).map == pytest.approx(0.450031, abs=1e-6)


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), max_size=5), st.integers(1, 7))
def test_scores_are_means_over_all_orders_of_ties(items, k):
    distances, relevant = np.array([*items, (1, True)]).T
    orders = map(list, itertools.permutations(range(len(distances))))
    lists = [relevant[order] for order in orders if (np.diff(distances[order]) >= 0).all()]
    scores = at_distances(distances, relevant, k=k)
    assert scores.map == pytest.approx(np.mean([average_precision(hits) for hits in lists]))
    assert scores.map_at_k == pytest.approx(
        np.mean([average_precision(hits[:k]) for hits in lists])
    )
    assert scores.precision_at_k == pytest.approx(np.mean([hits[:k].mean() for hits in lists]))
    precision, recall = scores.precision_recall_curve()
    hits = np.mean(np.cumsum(lists, axis=1), axis=0)
    assert np.allclose(precision, hits / np.arange(1, len(hits) + 1))
    assert np.allclose(recall, hits / hits[-1])


@given(
    st.integers(1, 1024) | st.integers(1, 12), st.sampled_from(["one", "matrix", "sets", "near"])
)
def test_histograms_and_radius_scores_equal_brute_force(n_bits, kind):
    rng = np.random.default_rng(n_bits)
    codes = hl.pack(rng.random((121, n_bits)) < 2.5 / n_bits)
    matrix, labels = rng.random((121, 70)) < 0.05, rng.choice(list("abc"), 121)
    relevant = labels[:10, None] == labels[10:] if kind == "one" else matrix[:10] @ matrix[10:].T
    labels = {"matrix": matrix, "sets": [set(np.flatnonzero(row)) for row in matrix]}.get(
        kind, labels
    )
    truth = {"query_labels": labels[:10], "labels": labels[10:]}
    if kind == "near":
        ranks = rng.random((10, 111)).argsort(axis=1)
        truth, relevant = {"neighbors": ranks[:, :6]}, ranks.argsort(axis=1) < 6
    scores = hl.evaluate(codes[:10], codes[10:], **truth)

    distances, judged = hamming(codes[:10], codes[10:]), relevant.any(axis=1)
    for q in range(10):
        assert np.array_equal(
            np.repeat(np.arange(scores.counts.shape[1]), scores.relevant[q]),
            np.sort(distances[q, relevant[q]]),
        )
    inside = distances <= 2
    hits = (inside & relevant).sum(axis=1)[judged]
    precision = np.mean(hits / np.maximum(inside.sum(axis=1)[judged], 1))
    recall = np.mean(hits / relevant.sum(axis=1)[judged])
    assert (scores.radius_precision, scores.radius_recall) == pytest.approx((precision, recall))
    assert scores.radius_f1 == pytest.approx(2 * precision * recall / (precision + recall + 1e-300))
    assert scores.empty_lookups == np.mean(~inside.any(axis=1))
    assert scores.n_distinct == len(np.unique(codes[10:], axis=0))


def test_neighbour_recall_shares_out_a_cut_tie():
    scores = at_distances([0, 1, 1, 1, 1, 2], [1] * 6, neighbors=[[0, 2, 5]], k=3)
    assert scores.neighbor_recall == pytest.approx((1 + 0.5 + 0) / 3)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_exact_search_is_scikit_learns(metric, blobs, rng):
    X, y = blobs[0] + 4 * rng.standard_normal((240, 24)) + 1e4 * (metric == "euclidean"), blobs[1]
    distances = cdist(X[:20], X[20:], metric)
    neighbors = hl.nearest_neighbors(X[:20], X[20:], 8, metric=metric)
    assert np.array_equal(neighbors, distances.argsort(axis=1)[:, :8])
    scores = hl.evaluate_exact(
        X[:20], X[20:], y[:20], y[20:], neighbors=neighbors, k=4, metric=metric
    )
    expected = [average_precision_score(y[20:] == y[q], -distances[q]) for q in range(20)]
    assert np.allclose(scores.average_precision, expected)
    assert scores.neighbor_recall == 0.5


def test_spherical_ranking_is_hamming_ranking_when_all_codes_have_equal_weight(rng):
    codes, y = hl.pack(rng.random((200, 20)).argsort(axis=1) < 10), rng.integers(3, size=200)
    plain, spherical = (
        hl.evaluate(codes[:9], codes[9:], y[:9], y[9:], k=30, distance=distance)
        for distance in ("hamming", "spherical")
    )
    assert (spherical.map, spherical.map_at_k) == pytest.approx((plain.map, plain.map_at_k))
    assert "spherical" in spherical.protocol


def test_queries_with_nothing_relevant_are_left_out_and_reported():
    codes = np.arange(4, dtype=np.uint8)[:, None]
    scores = hl.evaluate(codes[:2], codes, ["a", "z"], ["a", "b", "b", "b"])
    assert scores.map == pytest.approx(1)
    assert "1 with nothing relevant" in repr(scores)


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ({}, "Say what is relevant"),
        ({"query_labels": [0], "labels": [0, 1]}, r"each of 2 codes, got \(1,\)"),
        ({"query_labels": ["0", "1"], "labels": [0, 1]}, "No query shares a label"),
        ({"query_labels": [0, np.nan], "labels": [0, 1]}, "missing, got nan"),
        ({"neighbors": [[0], [-1]]}, "got -1"),
        ({"neighbors": [[0, 0], [0, 1]]}, "row 0 twice"),
    ],
)
def test_bad_relevance_is_named(truth, message):
    with pytest.raises(ValueError, match=message):
        hl.evaluate(np.zeros((2, 1), np.uint8), np.zeros((2, 1), np.uint8), **truth)
