import numpy as np
import pandas as pd
import panel as pn
import pytest
from sklearn.metrics import average_precision_score

import hashlab as hl


class ClassMeans(hl.Hasher):
    """Each bit parts the mean of one class from the mean of all."""

    supervised = True

    def __init__(self, n_bits=6):
        self.n_bits = n_bits

    def _fit(self, X, y, rng):
        members = y if y.ndim == 2 else np.eye(y.max() + 1)[y]
        self.seen_, self.means_ = (len(X), y.shape), (X.T @ members)[:, : self.n_bits]

    def _project(self, X):
        return X @ self.means_


@pytest.fixture
def data(blobs):
    return hl.Dataset(*blobs)


@pytest.fixture
def tagged(rng):
    """Items with one to three of 20 labels, whose features are the sum of their labels' own."""
    labels = np.zeros((600, 20), np.uint8)
    labels[np.arange(600)[:, None], rng.integers(20, size=(600, 3))] = 1
    return hl.Dataset(labels @ rng.normal(size=(20, 32)) + rng.normal(size=(600, 32)), labels)


def test_sizes_are_even_by_class_and_training_rows_come_from_the_database(data):
    split = hl.split(data, n_queries=30, n_train=60)
    assert np.bincount(split.queries.labels).tolist() == [5] * 6
    assert np.bincount(split.train.labels).tolist() == [10] * 6
    assert set(split.train.ids) < set(split.database.ids)
    assert np.array_equal(split.train.features, data.features[split.train.ids])
    assert split.fit(ClassMeans()).seen_ == (60, (60,))
    assert (split.protocol_record.n_train, len(split.database)) == (60, 210)
    assert "30 held-out queries against 210 items; a training set of 60" in split.protocol


def test_a_split_by_hand_is_swept_as_it_is_and_a_seed_changes_only_the_fit(data):
    parts = [data.take(rows) for rows in (slice(24), slice(24, 150), slice(150, None))]
    split = hl.Split(queries=parts[0], database=parts[1], train=parts[2])
    table = hl.sweep(split, ["PCAH", "LSH"], n_bits=8, seeds=2, per_seed=True)
    model = hl.PCAH(8).fit(parts[2].features)
    codes, labels = zip(*((hl.encode(model, p.features), p.labels) for p in parts[:2]), strict=True)
    assert table["map"][0] == table["map"][1] == hl.evaluate(*codes, *labels).map
    assert table["map"][2] != table["map"][3]
    other = hl.Split(parts[0], parts[1])
    assert hl.sweep(other, "PCAH", n_bits=8, seeds=1)["map"][0] != table["map"][0]
    with pytest.raises(ValueError, match="own protocol"):
        hl.sweep(split, "PCAH", metric="cosine")


@pytest.mark.parametrize("name", ["given", "mine", "standard"])
def test_no_fit_sees_a_query_and_the_protocol_tells_of_those_among_the_items(data, name):
    split = hl.Split(hl.Dataset(data.features[200:], data.labels[200:]), data, name=name)
    assert split.train.ids.tolist() == list(range(200))
    assert "40 queries (40 of them among the items)" in split.protocol
    with pytest.raises(ValueError, match="Every training item is a query"):
        hl.Split(data, data)


def test_own_queries_keep_their_labels_and_never_lose_them_silently(blobs):
    X, y = blobs
    split = hl.split(hl.Dataset(X[40:], y[40:], queries=hl.Dataset(X[:40], y[:40])))
    assert (split.relevance, len(split.queries), len(split.database)) == ("labels", 40, 200)
    with pytest.warns(UserWarning, match="queries of data have no labels"):
        assert hl.split(hl.Dataset(X[40:], y[40:], queries=X[:40])).relevance == "neighbors"
    with pytest.raises(ValueError, match="no labels for the queries"):
        hl.Split(hl.Dataset(X[:40]), hl.Dataset(X[40:], y[40:]))


def test_parts_are_matched_by_their_column_titles(blobs):
    table = pd.DataFrame(blobs[0][:, :3], columns=["a", "b", "c"])
    split = hl.Split(hl.Dataset(table[:9][["c", "a", "b"]]), hl.Dataset(table[9:]))
    assert np.array_equal(split.queries.features, table[:9])
    with pytest.raises(ValueError, match="differ in the column 'c'"):
        hl.Split(hl.Dataset(table[:9][["a", "b"]]), hl.Dataset(table[9:]))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda d: hl.split(d, n_queries=240), "n_queries .* got 240"),
        (lambda d: hl.split(d, n_train=217), "n_train .* to 216, got 217"),
        (lambda d: hl.Split(d.take(slice(0)), d), "query set .* at least one row"),
        (lambda d: hl.Split(hl.Dataset(d.features[:, :5], d.labels), d), r"\(240, 5\).* 24"),
        (lambda d: hl.Split(hl.Dataset(d.features * np.nan, d.labels), d), "query set .* NaN"),
        (lambda d: hl.split(hl.Dataset(d.features)).fit(ClassMeans()), "has no labels"),
    ],
)
def test_impossible_splits_name_the_cause(data, make, message):
    with pytest.raises(ValueError, match=message):
        make(data)


def test_a_label_matrix_is_scored_summarised_and_learnt_from(tagged):
    split = hl.split(tagged)
    assert "20 classes" in repr(tagged)
    assert "20 classes" in tagged.summary()
    assert "relevant: a shared label" in split.protocol
    shared = split.queries.labels @ split.database.labels.T > 0
    closeness = -np.linalg.norm(split.queries.features[:, None] - split.database.features, axis=2)
    expected = np.mean([*map(average_precision_score, shared, closeness, strict=True)])
    assert split.score_exact().map == pytest.approx(expected)
    assert split.fit(ClassMeans()).seen_ == (540, (540, 20))
    plain, taught = hl.sweep(split, ["IMH", "IMH-supervised"], n_bits=32, n_base=100)["map"]
    assert taught > plain + 0.01


def test_a_label_matrix_survives_an_index_and_fills_the_dashboard(tagged, tmp_path):
    hl.build_index(tagged, tmp_path / "i", "IMH-supervised", 16)
    page = hl.lab.Dashboard(tmp_path / "i", {"methods": "IMH-supervised"})
    for view in (page, page.imh, page.health):
        pn.panel(view)
    assert page.state.message == ""
    split = hl.split(tagged)
    assert page.state.workspace.exact_map() == pytest.approx(split.score_exact().map)
    assert "a shared label" in page.results._protocol.html
    assert len(hl.plots.scatter_map(tagged.features[:, :2], tagged.labels).data[0].x) == 600


def test_each_part_counts_in_its_own_role_for_the_store(data):
    a, b = data.take(slice(120)), data.take(slice(120, None))
    assert hl.Split(a, b, k=20).digest() != hl.Split(a, a, b, k=20).digest()


def test_a_sweep_tells_of_queries_with_nothing_relevant(data):
    split = hl.Split(data.take(slice(60)), data.take(np.flatnonzero(data.labels > 0)[50:]))
    assert "(10 with nothing relevant left out)" in hl.sweep(split, "ITQ", seeds=1)["protocol"][0]


def test_classes_may_come_as_sets_or_titled_columns_and_must_agree(blobs):
    X = blobs[0][:4]
    data = hl.Dataset(X, [{"sea"}, {"sky", "sea"}, set(), {"sky"}])
    assert [*map(data.label_name, range(4))] == ["sea", "sea, sky", "", "sky"]
    other = hl.Dataset(-X, pd.DataFrame(data.labels, columns=["sky", "sea"]))
    with pytest.raises(ValueError, match="another order"):
        hl.Split(other, data)
