from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import hashlab as hl
from hashlab.parts import landmarks, network, tuning
from hashlab.parts.layout import map_landmarks

DISTANCES = ("hamming", "asymmetric")


def test_keeps_classes_like_imh_and_neighbours_like_itq(mnist):
    atlas, imh, itq = (
        mnist.score(mnist.fit(method(64, random_state=0)))
        for method in (hl.AtlasHash, hl.IMH, hl.ITQ)
    )
    assert atlas.map > imh.map + 0.03
    assert atlas.neighbor_recall > max(imh.neighbor_recall + 0.01, itq.neighbor_recall - 0.07)
    assert atlas.n_distinct > 1.5 * imh.n_distinct


def test_balance_trades_neighbours_for_classes(mnist):
    with hl.StageCache().use():
        scores = [
            mnist.score(mnist.fit(hl.AtlasHash(32, balance=b, random_state=0))) for b in (0, 0.5, 1)
        ]
    assert scores[0].map < scores[1].map < scores[2].map + 0.01
    assert scores[0].neighbor_recall > scores[1].neighbor_recall > scores[2].neighbor_recall


@pytest.mark.parametrize("balance", [0, 0.4, 1])
def test_gradient_matches_finite_differences(balance, rng):
    X, noise = rng.standard_normal((20, 4)), np.zeros((20, 6))
    shapes, places = [(4, 6), (4, 5), (5, 6), (1, 2)], 0.4 * rng.standard_normal((20, 2))
    objective = (
        tuning.RegionsAndNeighbors(None, places, balance)
        if balance
        else tuning.NearestFirst(None, X)
    )
    ends = np.cumsum([a * b for a, b in shapes])

    def loss(flat):
        weights = [part.reshape(s) for part, s in zip(np.split(flat, ends), shapes, strict=False)]
        return network.gradients(weights, X, partial(objective, np.arange(20)), 1.5, noise)

    start = 0.4 * rng.standard_normal(ends[-1])
    expected = approx_fprime(start, lambda flat: loss(flat)[0], 1e-7)
    assert np.allclose(np.hstack([*map(np.ravel, loss(start)[1])]), expected, rtol=1e-3, atol=1e-3)


def test_training_for_neighbours_beats_its_start_under_both_distances(mnist):
    def recalls(**params):
        model = mnist.fit(hl.AtlasHash(32, balance=0, random_state=0, **params))
        return np.array([mnist.score(model, distance=d, k=10).neighbor_recall for d in DISTANCES])

    before, after = recalls(n_iter=0), recalls()
    assert (after > before + 0.03).all()
    assert after[1] > 1.15 * after[0]


def test_small_cells_still_give_enough_landmarks(rng):
    points = np.vstack([rng.standard_normal((3000, 4)), 100 * rng.standard_normal((30, 4))])
    cells = landmarks.group_landmarks(points.astype("f4"), 0)
    rows, distances = cells.nearest(points, 200, n_cells=1)
    assert np.isfinite(distances).all()
    assert all(len(set(own)) == 200 for own in rows)


@pytest.mark.parametrize(("n", "least"), [(900, 0.999), (12_000, 0.95)])
def test_landmark_search_against_exact_search(n, least, rng):
    points, queries = rng.standard_normal((n, 7), "f4"), rng.standard_normal((200, 7), "f4")
    rows, distances = landmarks.group_landmarks(points, 0).nearest(queries, 8)
    assert np.allclose(
        distances, np.linalg.norm(points[rows] - queries[:, None], axis=2), atol=1e-3
    )
    assert (rows[:, :, None] == hl.nearest_neighbors(queries, points, 8)[:, None]).any(
        2
    ).mean() > least


def test_the_model_does_not_grow_past_its_sample(rng):
    model = hl.AtlasHash(8, max_samples=300, n_iter=5).fit(rng.random((5000, 6)))
    assert model.map_.shape == (300, 16)


@pytest.mark.parametrize("n_dims", [3, 16, 40])
def test_the_map_parts_clusters_in_any_number_of_dimensions(n_dims, blobs):
    X, labels = blobs
    layout = map_landmarks(X.astype("f4"), n_dims, 8, 5, 2.8, 0)[1]
    assert layout.shape == (240, n_dims)
    assert (labels[hl.nearest_neighbors(layout, layout, 30)] == labels[:, None]).mean() > 0.95
