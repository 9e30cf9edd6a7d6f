import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, squareform
from sklearn.manifold import Isomap, LocallyLinearEmbedding
from sklearn.manifold._t_sne import _kl_divergence

import hashlab as hl
from hashlab.parts import affinities, anchors, sne, spectral, tsne


def test_extension_follows_the_paper_with_its_literal_settings(blobs):
    X = blobs[0] + 2
    model = hl.IMH(16, n_base=30, center=False, n_iter=1000, random_state=0).fit(X)
    squares = cdist(X / np.linalg.norm(X, axis=1, keepdims=True), model.base_.T, "sqeuclidean")
    fifth = np.sort(squares, axis=1)[:, 4:5]
    assert model.sigma_ == pytest.approx(np.sqrt(fifth).mean(), rel=1e-4)
    weights = np.exp(-squares / model.sigma_**2) * (squares <= fifth)
    weights /= weights.sum(axis=1, keepdims=True)
    assert np.allclose(model.project(X), weights @ model.embedding_, atol=1e-2)
    assert np.allclose(model.embedding_.mean(axis=0), 0, atol=1e-4)
    indices, shares = model.base_weights(X)
    assert np.allclose(np.take_along_axis(weights, indices, axis=1), shares, atol=1e-4)


def test_reaches_the_authors_map_on_5000_digits(mnist):
    scores = [mnist.score(mnist.fit(hl.IMH(32, random_state=seed))).map for seed in range(3)]
    assert np.mean(scores) > 0.635 - 0.02


def test_tsne_gradient_is_scikit_learns_at_one_degree_of_freedom(rng):
    P, Y = tsne.joint_probabilities(rng.random((40, 9), "f4"), 6, 10), rng.random((40, 6), "f4")
    _, expected = _kl_divergence(Y.ravel().astype(float), squareform(P), 1, 40, 6)
    ours = 4 * tsne.tsne_gradient(P.astype("f4"), Y, 1, np.empty((40, 40), "f4"))
    assert np.allclose(ours.ravel(), expected, atol=1e-6)


def test_each_row_has_the_perplexity(rng):
    P = affinities.neighbor_probabilities(rng.standard_normal((300, 5)) ** 3, 10)
    assert np.allclose(np.exp(-(P * np.log(P + 1e-300)).sum(axis=1)), 10, rtol=1e-3)


@pytest.mark.parametrize("name", ["sne", "elastic"])
def test_gradients_match_finite_differences(name, rng):
    P, Y = affinities.neighbor_probabilities(rng.random((12, 4)), 3), rng.random((12, 3))

    def cost(flat):
        if name == "sne":
            return sne.sne_cost(P, flat.reshape(12, 3))
        return sne.elastic_cost(P + P.T, 1 - np.eye(12), flat.reshape(12, 3))

    expected = approx_fprime(Y.ravel(), lambda flat: cost(flat)[0], 1e-7)
    assert np.allclose(cost(Y)[1].ravel(), expected, atol=1e-4)


def test_training_set_term_is_the_cost_it_stands_for(rng):
    X, base, Y = rng.random((50, 4), "f4"), rng.random((4, 9), "f4"), rng.random((9, 3))
    indices, squares = anchors.nearest_anchors(X, base, 3)
    weights = np.exp(-squares / 0.25)
    placed = (weights[..., None] * Y[indices]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    cost = (weights * ((placed[:, None] - Y[indices]) ** 2).sum(axis=2)).sum()
    T = spectral.training_smoothness(indices, squares, 0.5, 9)
    assert np.trace(Y.T @ T @ Y) == pytest.approx(cost, rel=1e-4)


def test_lle_is_scikit_learns(rng):
    points = rng.random((80, 4))
    theirs = LocallyLinearEmbedding(n_neighbors=12, n_components=3, eigen_solver="dense")
    assert np.allclose(
        abs(spectral.locally_linear(points, 3)), abs(theirs.fit_transform(points)), atol=1e-4
    )


def test_diffusion_map_gives_eigenvectors_of_the_walk(rng):
    points = rng.random((60, 3))
    graph, Y = spectral.base_graph(points), spectral.diffusion_map(points, 4)
    walk = graph / graph.sum(axis=1, keepdims=True)
    assert np.allclose(walk @ Y, Y * np.sort(np.linalg.eigvals(walk).real)[::-1][1:5])


def test_any_transformer_embeds_the_base(digits):
    learner = Isomap(n_neighbors=10)
    model = digits.fit(hl.IMH(8, embedding=learner, random_state=0))
    assert learner.n_components == 2
    assert digits.score(model).map > 0.4


def test_rotation_and_labels_help(mnist):
    def score(**params):
        return mnist.score(mnist.fit(hl.IMH(32, random_state=0, **params))).map

    assert score(embedding="pca", rotate=True) > score(embedding="pca") + 0.05
    assert score(supervised=True) > score() + 0.05


def test_512_bits_on_a_base_of_1000(mnist):
    assert mnist.score(mnist.fit(hl.IMH(512, n_base=1000, random_state=0))).map > 0.6


@pytest.mark.parametrize(("embedding", "weight"), [("le", 2), ("le-b", 0)])
def test_eigenmaps_are_the_smoothest_vectors_of_the_papers_matrix(embedding, weight, rng):
    X = rng.random((300, 5))
    model = hl.IMH(6, n_base=40, embedding=embedding, center=False, random_state=0).fit(X)
    base = model.base_.T

    def gaussian_graph(points, k):
        squares = cdist(points, base, "sqeuclidean")
        last = np.sort(squares, axis=1)[:, k - 1 : k]
        return np.exp(-squares / np.sqrt(last).mean() ** 2) * (squares <= last)

    within, W = gaussian_graph(base, 20), gaussian_graph(X / np.linalg.norm(X, axis=1)[:, None], 5)
    within = np.maximum(within, within.T)
    T = np.diag(W.sum(axis=0)) - (W / W.sum(axis=1, keepdims=True)).T @ W
    expected = np.linalg.eigh(np.diag(within.sum(axis=1)) - within + weight * T)[1][:, 1:7]
    assert np.allclose(abs(expected.T @ model.embedding_), np.eye(6), atol=1e-3)
