"""A default search finds the true neighbours, and an index says truly how often."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import hashlab as hl


def recall_of(index, queries, X, k=10, **options):
    truth = NearestNeighbors(n_neighbors=k).fit(X).kneighbors(queries)[1]
    found = index.search(queries, k, **options)["row"].to_numpy().reshape(-1, k)
    return (found[:, :, None] == truth[:, None]).any(axis=2).mean()


@pytest.fixture(scope="module")
def flat():
    """Items and queries near a flat of six dimensions, where codes do well."""
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(41_000, 6)) @ rng.normal(size=(6, 128))).astype("f4")
    return X[1000:], X[:1000]


def test_the_shortlist_reaches_the_recall_that_is_printed(flat, tmp_path):
    (X, queries), said = flat, []
    model = hl.AtlasHash(128, balance=0, n_hidden=64, n_iter=150)
    index = hl.build_index(X, tmp_path / "i", model, announce=said.append)
    assert f"Recall@10 is {index.recall:.3f} with a shortlist of {index.shortlist}" in said[0]
    assert recall_of(index, queries, X) == pytest.approx(index.recall, abs=0.005)
    assert min(recall_of(index, queries, X, k) for k in (1, 10, 20, 200)) >= 0.99
    assert recall_of(index, queries, X, shortlist=0) == pytest.approx(index.code_recall, abs=0.04)
    tracemalloc.start()
    index.search(X[:10_000], k=1, shortlist=2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * 2000 * 4  # under half of what the shortlists' rows would take


def test_codes_alone_are_measured_on_items_that_the_fit_did_not_see(mnist, tmp_path):
    X, queries, said = mnist.database.features, mnist.queries.features, []
    index = hl.build_index(X, tmp_path / "i", keep_features=False, announce=said.append)
    assert f"{index.code_recall:.3f} from the codes alone" in said[0]
    assert recall_of(index, queries, X) == pytest.approx(index.code_recall, abs=0.03)


def test_a_row_finds_itself_among_many_with_its_code(flat, tmp_path):
    X = flat[0].copy()
    X[:500] = X[0] + 1e-3 * X[:500]
    index = hl.build_index(X, tmp_path / "i", "LSH")
    index.shortlists = [100]
    assert index.search(X[:500], k=1)["row"].tolist() == list(range(500))
    assert index.add(hl.Dataset(X[7:8], ids=[-1])).duplicates(0)["id"].tolist() == [7, -1]


@pytest.mark.parametrize("noise", [0, 0.05])
def test_copies_among_the_items_do_not_flatter_the_shortlist(rng, tmp_path, noise):
    X = np.repeat(rng.normal(size=(2000, 128)), 12, axis=0)
    X, queries = X + noise * rng.normal(size=X.shape), rng.normal(size=(200, 128))
    index = hl.build_index(X, tmp_path / "i", "LSH")
    for k in (10, 40):
        found = index.search(queries, k)["distance"].to_numpy().reshape(-1, k)
        assert (found <= np.sort(cdist(queries, X))[:, [k - 1]] + 1e-9).mean() >= 0.99


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_one_far_larger_column(rng, tmp_path, metric):
    X, said = rng.normal([40, 50_000, 170, 75, 0.5], [12, 15_000, 9, 12, 0.3], (3100, 5)), []
    X, queries, path = X[100:], X[:100], tmp_path / "i"
    index = hl.build_index(X, path, "ITQ", metric=metric, announce=said.append)
    assert np.array_equal(
        index.search(queries)["row"], cdist(queries, X, metric).argsort()[:, :10].ravel()
    )
    assert "Column '2' has 100.0% of the variance" in said[0]

    hl.build_index(X, path, standardize=True)
    index = hl.build_index(X, path, announce=said.append)
    assert "encoded 0" in said[1]
    assert "--standardize" not in said[1]
    truth = cdist(*((side - X.mean(axis=0)) / X.std(axis=0) for side in (queries, X)), metric)
    assert np.allclose(index.search(queries)["distance"], np.sort(truth)[:, :10].ravel())
    assert np.array_equal(hl.encode(index.model, X), index.codes)
    assert not hl.build_index(X, path, standardize=False).settings.standardize


def test_a_query_without_a_distance_is_refused(blobs, tmp_path):
    index, queries = hl.build_index(blobs[0], tmp_path / "i", "ITQ", metric="cosine"), blobs[0][:3]
    for value, message in [(0, "only zeros in row 1"), (np.nan, "NaN in row 1")]:
        queries[1] = value
        with pytest.raises(ValueError, match=message):
            index.search(queries)


def test_an_index_ranks_codes_asymmetrically_unless_asked_for_hamming(blobs, tmp_path):
    X = blobs[0]
    index = hl.build_index(X, tmp_path / "i", "ITQ", 16)
    bare = hl.build_index(X, tmp_path / "bare", "ITQ", 16, keep_features=False)
    by_values = hl.HammingIndex(index.codes).search(
        hl.project(index.model, X[:3]), 8, distance="asymmetric"
    )
    by_bits = hl.HammingIndex(index.codes).search(index.codes[:3], 8)
    for found, column, (distances, rows) in [
        (index.search(X[:3], 8, shortlist=0), "asymmetric", by_values),
        (bare.search(X[:3], 8), "asymmetric", by_values),
        (index.search(X[:3], 8, distance="hamming"), "hamming", by_bits),
    ]:
        assert found["row"].tolist() == rows.ravel().tolist()
        assert found[column].tolist() == distances.ravel().tolist()
    for found, rows in [
        (index.search(id=0, k=7, shortlist=0), by_values[1][0]),
        (bare.search(id=0, k=7), by_bits[1][0]),
    ]:
        assert found["row"].tolist() == [row for row in rows if row][:7]


def test_compare_states_what_the_index_then_has(tmp_path):
    data = hl.datasets.load("mnist-5k")
    row = hl.compare(data, ["ITQ"], [64], seeds=1).table.iloc[1]
    for keep, column in [(False, "disk_mb"), (True, "disk_mb_with_features")]:
        index = hl.build_index(data, tmp_path / column, "ITQ", 64, keep_features=keep)
        assert (tmp_path / column).stat().st_size / 1e6 == pytest.approx(row[column], rel=0.05)
    assert index.code_recall == pytest.approx(row["code_recall"], abs=0.04)


def test_the_long_default_code_is_for_the_default_method_alone(blobs, tmp_path):
    assert hl.build_index(blobs[0], tmp_path / "i").n_bits == 384
    assert hl.build_index(blobs[0], tmp_path / "i", "ITQ").n_bits == 128
    assert hl.build_index(blobs[0], tmp_path / "i", n_bits=384).method == "ITQ"
    assert hl.build_index(blobs[0], tmp_path / "i").n_bits == 384
