"""The rows that a hasher is read against, each against its definition."""

import faiss
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.multiclass import OneVsRestClassifier

import hashlab as hl
from hashlab._runtime import extras
from hashlab.experiments.references import OPQ, PQ, RaBitQ
from hashlab.experiments.running import run
from hashlab.parts.features import standardize


def row_of(split, name, **grid):
    return hl.sweep(split, name, seeds=1, cache=False, **grid).iloc[0]


def shuffled_map(split, likeness):
    """mAP when ties are broken at random."""
    noise = np.random.default_rng(0).random(likeness.shape) * 1e-12
    rows = np.arange(likeness.shape[1])
    judged = [(split.is_relevant(q, rows), own) for q, own in enumerate(likeness + noise)]
    return np.mean([average_precision_score(*pair) for pair in judged if pair[0].any()])


def standardised(split):
    X = split.train.features
    return [(p.features - X.mean(0)) / X.var(0).mean() ** 0.5 for p in (split.train, split.queries)]


def test_sign_cuts_at_zero_or_else_at_the_mean(blobs):
    X, y = blobs
    X[:, 0] = abs(X[:, 0])
    split = hl.split(hl.Dataset(X, y))
    cuts = np.r_[split.train.features[:, 0].mean(), np.zeros(23)]
    sides = (np.packbits(part.features > cuts, axis=1) for part in (split.queries, split.database))
    row = row_of(split, "sign", n_bits=[8, 64])
    assert (row["map"], row["bytes"]) == (split.evaluate(*sides).map, 3)


@pytest.mark.parametrize("n_classes", [2, 10])
def test_classifier_ranks_by_the_probability_of_the_stored_class(n_classes):
    data = hl.datasets.load("digits")
    split = hl.split(hl.Dataset(data.features, data.labels % n_classes), n_queries=60)
    X, queries = standardised(split)
    regression = LogisticRegression(max_iter=1000).fit(X, split.train.labels)
    likeness = regression.predict_log_proba(queries)[:, regression.predict(X)]
    row = row_of(split, "classifier")
    assert row["map"] == pytest.approx(shuffled_map(split, likeness), abs=0.01)
    assert (row["bytes"], row["n_distinct"], row["supervised"]) == (1, n_classes, True)


def test_classifier_with_several_labels_an_item(rng):
    labels = rng.random((600, 10)) < 0.2
    split = hl.split(hl.Dataset(labels + rng.normal(0, 0.4, labels.shape), labels))
    X, queries = standardised(split)
    regression = OneVsRestClassifier(LogisticRegression()).fit(X, split.train.labels)
    chances = regression.predict_proba(X)
    stored = (chances > 0.5) | (chances == chances.max(axis=1, keepdims=True))
    likeness = 1 - (1 - regression.predict_proba(queries)[:, None] * stored).prod(axis=2)
    row = row_of(split, "classifier")
    assert row["map"] == pytest.approx(shuffled_map(split, likeness), abs=0.01)
    assert row["bytes"] == 2


@pytest.mark.parametrize("model", [PQ(24), OPQ(12), RaBitQ(100), RaBitQ(256)], ids=repr)
def test_quantisers_find_what_faiss_finds_in_as_many_bytes(model, capfd):
    split = hl.split(hl.datasets.load("digits").take(slice(500)), k=10)
    done = run(model.set_params(random_state=0), split)
    index = faiss.IndexPreTransform(model.index_)
    for transform in model.transforms_[::-1]:
        index.prepend_transform(transform)
    sides = split.queries.features, split.database.features
    queries, X = (standardize(side, model.mean_, model.scale_) for side in sides)
    index.reset()
    index.add(X)
    found = [
        np.isin(*pair) for pair in zip(split.neighbors, index.search(queries, 10)[1], strict=True)
    ]
    assert done.scores.neighbor_recall == pytest.approx(np.mean(found), abs=0.01)
    assert done.scores.neighbor_recall > 0.5
    assert done.items.shape[1] == index.sa_code_size() == -(-model.n_bits // 8)
    if not isinstance(model, RaBitQ):
        assert model.index_.pq.M * model.index_.pq.nbits == model.n_bits
    assert capfd.readouterr().err == ""


def test_a_reference_is_fitted_behind_the_splits_preparation(blobs, rng):
    X, y = np.tile(blobs[0], (2, 1)) + rng.normal(size=(480, 24)), np.tile(blobs[1], 2)
    lengths = 2.0 ** rng.integers(-6, 6, (480, 1))
    rows = [row_of(hl.split(hl.Dataset(Z, y), metric="cosine"), "pq") for Z in (X, X * lengths)]
    assert rows[0]["map"] == rows[1]["map"] > 0.9
    assert "PQ ranked by faiss" in rows[0]["protocol"]


def test_what_a_reference_cannot_do_is_said(digits, blobs, monkeypatch):
    with pytest.warns(UserWarning, match="more than 64 bits in all; got n_bits=64"):
        row_of(digits, "RaBitQ")
    with pytest.warns(UserWarning, match="256 centroids .* got 216"):
        row_of(hl.Dataset(*blobs), "PQ")
    with pytest.raises(ValueError, match="Only sweep and compare take"):
        hl.make_model("OPQ")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.warns(UserWarning, match=r'pip install "\.\[faiss\]"'):
        row_of(digits, "OPQ")


def test_compare_adds_the_classifier_and_recommends_only_what_can_be_indexed():
    result = hl.compare("digits", ["CCA-ITQ", "sign", "PQ"], [16], seeds=1)
    assert [*result.table["method"]] == ["Exact search", "CCA-ITQ", "Sign", "PQ", "Classifier"]
    assert result.recommendation.count("--method CCA-ITQ") == 3
    assert "The reference PQ is the better choice" in result.recommendation
    assert "The reference Classifier is the better choice" in result.recommendation
    with pytest.warns(UserWarning, match="RaBitQ"):
        assert "Only references" in hl.compare("digits", ["sign", "RaBitQ"], [8]).recommendation
    with pytest.raises(TypeError, match="list of methods"):
        hl.compare("digits", {"ITQ": hl.LSH()})
