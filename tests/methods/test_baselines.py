"""Each baseline against a property of its own maths."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from scipy.spatial.distance import cdist, pdist
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.svm import LinearSVC

import hashlab as hl
from hashlab.methods import sth
from hashlab.parts import anchors, pca
from hashlab.parts.binary_quadratic import minimize_binary
from hashlab.parts.features import unit_length
from hashlab.parts.products import product
from hashlab.parts.svm import BitClassifiers


@given(st.integers(0, 40), st.integers(1, 70), st.integers(1, 70))
def test_product_and_nearest_anchors_equal_numpy(n, d, m):
    rng = np.random.default_rng(n)
    X, W = rng.standard_normal((n, d), "f4"), rng.standard_normal((d, m), "f4")
    assert np.allclose(product(X, W), X @ W, atol=1e-4)
    indices, squares = anchors.nearest_anchors(X, W, min(m, 4))
    every = cdist(X, W.T, "sqeuclidean")
    assert np.allclose(squares, np.sort(every, axis=1)[:, :4], atol=1e-3)
    assert np.allclose(squares, np.take_along_axis(every, indices, axis=1), atol=1e-3)


@pytest.mark.parametrize("shape", [(300, 20), (20, 300), (1300, 1300)])
def test_principal_axes_are_scikit_learns(shape, rng):
    X = rng.standard_normal(shape, "f4") * (0.8 ** np.arange(shape[1]) + 1e-3).astype("f4")
    X -= X.mean(axis=0)
    axes, _ = pca.principal_axes(X, 5)
    assert np.allclose(abs(PCA(5, random_state=0).fit(X).components_ @ axes), np.eye(5), atol=1e-2)


def test_lsh_bits_differ_in_proportion_to_the_angle():
    X = np.array([[1, 0, 0], [np.cos(1), np.sin(1), 0]])
    bits = hl.LSH(4096, center=False, random_state=0).fit_transform(X)
    assert (bits[0] != bits[1]).mean() == pytest.approx(1 / np.pi, abs=0.02)


def test_pcah_is_the_signs_of_pca(blobs):
    agreement = (hl.PCAH(6).fit_transform(blobs[0]) == (PCA(6).fit_transform(blobs[0]) > 0)).mean(0)
    assert set(agreement) <= {0, 1}


def test_itq_is_a_rotation_whose_loss_never_rises(digits):
    X, losses = digits.database.features, []
    for n_iter in (0, 1, 2, 5, 20, 50):
        model = hl.ITQ(16, n_iter=n_iter, random_state=0).fit(X)
        assert np.allclose(model.weights_.T @ model.weights_, np.eye(16), atol=1e-4)
        losses.append(((np.sign(model.project(X)) - model.project(X)) ** 2).sum())
    assert (np.diff(losses) < 0).all()


def test_sh_cuts_a_long_direction_several_times(rng):
    X = rng.random((5000, 2)) * [3.5, 1]
    line = np.column_stack([np.linspace(0.1, 3.4, 200), np.full(200, 0.25)])
    cuts = np.count_nonzero(np.diff(hl.SH(4).fit(X).transform(line), axis=0), axis=0)
    assert cuts.tolist() == [1, 2, 3, 0]


def test_sph_spheres_hold_half_and_share_a_quarter(digits):
    bits = hl.SpH(16, random_state=0).fit_transform(digits.database.features).astype(float)
    overlaps = (bits.T @ bits / len(bits))[~np.eye(16, dtype=bool)]
    assert np.allclose(bits.mean(axis=0), 0.5, atol=0.01)
    assert abs(overlaps - 0.25).mean() <= 0.026


def test_agh_values_are_eigenvectors_of_the_anchor_graph(digits):
    X = digits.database.features[:400]
    model = hl.AGH(6, n_base=40, n_neighbors=3, random_state=0).fit(X)
    Z, Y = anchors.weight_matrix(*model.base_weights(X), 40).toarray(), model.project(X)
    graph = Z / Z.sum(axis=0) @ Z.T
    values = np.linalg.eigvalsh(graph)[::-1]
    assert np.allclose(graph @ Y, Y * values[values < 0.999][:6], atol=1e-3)
    assert np.allclose(Y.T @ Y / len(Y), np.eye(6), atol=1e-3)


def test_agh_second_layer_is_balanced(digits):
    X = digits.database.features
    assert np.allclose(hl.AGH(12, n_layers=2).fit(X).project(X).mean(axis=0), 0, atol=1e-3)


def test_compressed_hashing_cuts_at_the_medians(digits):
    bits = hl.CompressedHash(16, random_state=0).fit_transform(digits.database.features)
    assert np.allclose(bits.mean(axis=0), 0.5, atol=0.01)


@pytest.mark.parametrize("n", [200, 1100])
def test_sth_solves_the_generalised_eigenproblem(n, rng):
    graph = sth.cosine_graph(unit_length(rng.standard_normal((n, 5), "f4")), 25)
    W, D = graph.toarray(), np.diag(graph.sum(axis=1))
    vectors = sth.laplacian_eigenvectors(graph, 4, rng)
    values = linalg.eigvalsh(D - W, D)[1:5]
    assert np.allclose((D - W) @ vectors, D @ vectors * values, atol=1e-3)


def test_bit_classifiers_are_linear_svms(rng):
    X = rng.standard_normal((300, 8), "f4") * np.arange(1, 9, dtype="f4") / 10
    X -= X.mean(axis=0)
    bits = X[:, 5:] + 0.3 * rng.standard_normal((300, 3)) > 0.2
    weights, intercepts = BitClassifiers(X, C=1).fit(bits)
    for bit in range(3):
        theirs = LinearSVC(C=1, tol=1e-8).fit(X, bits[:, bit])
        assert np.allclose(weights[:, bit], theirs.coef_[0], atol=0.02)
        assert intercepts[bit] == pytest.approx(theirs.intercept_[0], abs=0.02)


@pytest.mark.parametrize("r", [6, 16])
def test_ba_code_step_against_enumeration(r, rng):
    decoder, X = rng.standard_normal((r, 40)), 2 * rng.standard_normal((30, 40))
    every, start = np.array(list(itertools.product([0, 1], repeat=r))), rng.random((30, r)) > 0.5
    found = minimize_binary(decoder @ decoder.T, X @ decoder.T, start)
    ours, before = (((X - z @ decoder) ** 2).sum(axis=1) for z in (found, start))
    best = cdist(X, every @ decoder, "sqeuclidean").min(axis=1)
    assert (ours <= before).all()
    assert np.isclose(ours, best).mean() >= (1 if r < 16 else 0.7)


def test_ba_reconstructs_better_than_the_itq_it_starts_from(digits):
    X = digits.database.features

    def error(model):
        design = np.column_stack([model.fit_transform(X), np.ones(len(X))])
        return np.linalg.lstsq(design, X)[1].sum()

    assert error(hl.BA(16, random_state=0)) < error(hl.BA(16, n_iter=1, random_state=0))


def test_bre_lowers_the_loss_that_its_codes_really_have(digits):
    X = digits.database.features[:200]
    model = hl.BRE(16, pairs="extremes", n_iter=30, random_state=0).fit(X)
    assert (np.diff(model.losses_) <= 1e-12).all()
    assert model.losses_[-1] < 0.5 * model.losses_[0]
    true, coded = pdist(X - X.mean(axis=0), "cosine"), pdist(model.transform(X), "hamming")
    near, far = np.argsort(true)[:995], np.argsort(true)[-398:]
    errors = np.hstack([coded[near], coded[far] - true[far] / true.max()])
    assert (errors**2).mean() == pytest.approx(model.losses_[-1], rel=0.05)


def test_kmh_lowers_its_objective_and_encodes_the_nearest_codeword(digits):
    X = digits.database.features
    model = hl.KMH(4).fit(X)
    assert model.losses_[-1] < 0.95 * model.losses_[0]
    nearest = cdist((X - model.mean_) / model.scale_, model.codewords_.T).argmin(axis=1)
    assert np.array_equal(model.transform(X) @ [1, 2, 4, 8], nearest)


def test_whrank_orders_ties_and_finds_more_true_neighbours(mnist):
    X, queries = mnist.database.features, mnist.queries.features
    model = hl.ITQ(24, random_state=0).fit(X)
    index, ranker = hl.HammingIndex(hl.encode(model, X)), hl.WhRank(model, random_state=0).fit(X)
    plain, ordered = index.search(hl.encode(model, queries), 10), ranker.search(index, queries, 10)
    assert np.array_equal(ordered[0], plain[0])

    def recall(rows):
        return (rows[:, :, None] == mnist.neighbors[:, None]).any(axis=2).mean()

    weighted = ranker.search(index, queries, 10, ties_only=False)
    assert recall(plain[1]) + 0.01 < recall(ordered[1]) < recall(weighted[1])


def test_whrank_weighs_a_bit_by_the_odds_that_a_neighbour_keeps_it(digits):
    X, queries = digits.database.features, digits.queries.features
    model = hl.ITQ(16, random_state=0).fit(X)
    ranker, values = hl.WhRank(model, random_state=0).fit(X), model.project(queries)
    neighbour = norm(values + ranker.shift_, ranker.spread_)
    odds = np.where(values > 0, 1, -1) * (neighbour.logsf(0) - neighbour.logcdf(0))
    unclipped = abs(odds) < 15
    assert unclipped.mean() > 0.9
    assert np.allclose(ranker.bit_weights(queries)[unclipped], odds[unclipped], atol=1e-4)


def test_whrank_learns_how_far_the_values_of_true_neighbours_stray(blobs):
    X = blobs[0]
    values = (model := hl.ITQ(8, random_state=0).fit(X)).project(X)
    near = np.argsort(np.linalg.norm(X[:, None] - X, axis=2), axis=1)[:, 1:6]
    gaps, ranker = values[near] - values[:, None], hl.WhRank(model, n_neighbors=5).fit(X)
    assert np.allclose(ranker.shift_, gaps.mean(axis=(0, 1)), atol=1e-5)
    assert np.allclose(ranker.spread_, gaps.std(axis=(0, 1)), atol=1e-5)
