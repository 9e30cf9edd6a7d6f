"""The supervised methods that need only NumPy, and what all supervised ones share."""

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard

import hashlab as hl
from hashlab.methods.registry import METHODS
from hashlab.parts.binary_quadratic import descend_by_columns
from hashlab.parts.classes import class_codes

NAMES = [name for name, m in METHODS.items() if m.family == "Supervised" and not m.missing]


def quick(name, n_bits=16):
    steps = {"min_steps": 150} if hasattr(METHODS[name].make, "loss") else {}
    return hl.make_model(name, n_bits=n_bits, random_state=0, **steps)


def test_cca_itq_turns_the_directions_of_the_generalised_eigenproblem(blobs):
    X, y = blobs
    X = X / 100  # so that the authors' ridge matters
    model = hl.CCAITQ(16, **hl.CCAITQ.authors).fit(X, y)
    expected = (X - X.mean(axis=0)) @ oracles.cca_itq_directions(X, np.eye(6)[y], 1e-4)[:, :16]
    values = model.project(X)
    assert np.allclose(values @ values.T, expected @ expected.T, atol=2e-3)  # a rotation apart


def test_sdh_sweeps_bits_as_the_paper_does(rng):
    W, Q = rng.normal(size=(20, 6)), rng.normal(size=(300, 20))
    B = rng.choice([-1.0, 1.0], (300, 20))
    assert np.array_equal(descend_by_columns(W @ W.T, Q, B), oracles.sweep_bits(W @ W.T, Q, B))


def test_sdh_with_the_authors_settings_scores_as_a_plain_version(mnist):
    train = mnist.train.take(slice(1500))
    plain = oracles.sdh(train.features, np.eye(10)[train.labels], 64, np.random.default_rng(0))
    sides = (hl.pack(plain(part.features) > 0) for part in (mnist.queries, mnist.database))
    model = hl.SDH(64, random_state=0, **hl.SDH.authors).fit(train.features, train.labels)
    assert mnist.score(model).map == pytest.approx(mnist.evaluate(*sides).map, abs=0.015)


def test_pca_rr_is_a_rotation_of_the_top_directions(rng):
    X = rng.normal(size=(500, 20)) * np.r_[[10] * 4, [0.1] * 16]
    weights = hl.PCARR(4, random_state=0).fit(X).weights_
    assert np.allclose(weights.T @ weights, np.eye(4), atol=1e-5)
    assert abs(weights[4:]).max() < 0.01 < abs(weights[:4]).min()


@given(st.integers(2, 70), st.integers(0, 7), st.integers(0, 99))
def test_spread_codes_differ_in_half_their_bits_where_that_can_be(n_classes, power, seed):
    codes = class_codes(n_classes, 2**power, "spread", np.random.default_rng(seed))
    assert codes.shape == (n_classes, 2**power)
    assert set(codes.ravel()) <= {-1, 1}
    assert (np.triu(codes @ codes.T, 1).max() <= 0) == (n_classes <= 2 * 2**power)


def test_other_class_codes(rng):
    first = class_codes(20, 16, "hadamard", rng)
    assert np.array_equal(first, np.vstack([hadamard(16), -hadamard(16)])[:20])
    assert len(np.unique(class_codes(10, 64, "spread", rng), axis=1).T) > 16
    for n_classes, n_bits, least in [(10, 12, 4), (10, 48, 20), (100, 16, 3)]:
        codes = class_codes(n_classes, n_bits, "spread", rng)
        assert (n_bits - np.triu(codes @ codes.T, 1).max()) / 2 >= least


@pytest.mark.parametrize("name", NAMES)
def test_one_label_an_item_equals_its_matrix(name, blobs):
    X, y = blobs
    matrix = np.eye(7, dtype=bool)[y + 1]  # with a class that no item has
    assert np.array_equal(*(quick(name).fit(X, labels).project(X) for labels in (y, matrix)))


@pytest.mark.parametrize("name", NAMES)
def test_several_labels_or_none_an_item(name, rng):
    labels = rng.random((900, 8)) < 0.15
    X = labels @ rng.normal(size=(8, 20)) + rng.normal(0, 4, (900, 4)) @ rng.normal(size=(4, 20))
    split = hl.split(hl.Dataset(X + rng.normal(0, 0.2, X.shape), labels))
    assert not labels.any(axis=1).all()
    assert split.score(split.fit(quick(name, 32))).map > split.score_exact().map + 0.2


@pytest.mark.parametrize("name", NAMES)
def test_labels_that_teach_nothing_are_refused(name, blobs):
    with pytest.raises(ValueError, match=r"2 to 10,000 classes, got 1 class\."):
        quick(name).fit(blobs[0], np.ones(240))
    with pytest.raises(ValueError, match="got 0 classes"):
        quick(name).fit(blobs[0], np.zeros((240, 3)))


def test_cca_itq_holds_with_nearly_as_many_features_as_rows(rng):
    y = np.arange(900) % 10
    X = (rng.normal(size=(10, 20))[y] + rng.normal(size=(900, 20))) @ rng.normal(size=(20, 250))
    split = hl.split(hl.Dataset(X + rng.normal(0, 3, X.shape), y), n_train=300)
    ours, bare = (split.score(split.fit(quick("CCA-ITQ").set_params(ridge=r))) for r in (None, 0))
    assert ours.map > max(bare.map + 0.2, split.score_exact().map)
