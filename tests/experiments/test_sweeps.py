import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import hashlab as hl
from hashlab.experiments import cells
from hashlab.parts import anchors


class FirstColumns(BaseEstimator):
    """A hasher that knows nothing of hashlab."""

    seen = []  # noqa: RUF012

    def __init__(self, n_bits=8):
        self.n_bits = n_bits

    def fit(self, X, y=None):
        self.seen.append((X, y))
        return self

    def transform(self, X):
        return X[:, : self.n_bits] > 0


@pytest.fixture
def data(blobs):
    return hl.Dataset(*blobs)


def test_split_is_seeded_disjoint_and_even(data):
    split = hl.split(data, seed=3)
    assert sorted([*split.queries.ids, *split.database.ids]) == list(range(240))
    assert np.bincount(split.queries.labels).tolist() == [4] * 6
    assert np.array_equal(split.queries.ids, hl.split(data, seed=3).queries.ids)
    assert set(split.queries.ids) != set(hl.split(data, seed=4).queries.ids)


def test_table_holds_the_mean_and_spread_of_plain_fits(data):
    table = hl.sweep(data, ["imh", "itq", "exact"], n_bits=[2, 8], n_neighbors=[2, 4], seeds=2)
    assert table.method.tolist() == ["IMH-tSNE"] * 4 + ["ITQ"] * 2 + ["Exact search"]
    maps = []
    for seed in range(2):
        split = hl.split(data, seed=seed)
        maps.append(split.score(split.fit(hl.IMH(2, n_neighbors=4, random_state=seed))).map)
    assert table.loc[1, ["map", "map_std"]].tolist() == pytest.approx(
        [np.mean(maps), np.std(maps, ddof=1)]
    )
    assert table.neighbor_recall.iloc[-1] == 1
    assert "24 held-out queries against 216" in table.protocol[0]


def test_own_hasher_sees_neither_labels_nor_queries(data):
    table = hl.sweep(data, [FirstColumns()], n_bits=12, seeds=1, cache=False)
    X, y = FirstColumns.seen[-1]
    assert y is None
    assert np.array_equal(X, hl.split(data).database.features)
    assert table["map"][0] > 0.7


def test_one_kmeans_serves_every_k_and_length(data, monkeypatch):
    calls, original = [], anchors.random_anchors
    monkeypatch.setattr(anchors, "random_anchors", lambda *args: calls.append(1) or original(*args))
    hl.sweep(data, ["IMH", "AGH"], n_bits=[4, 8], n_neighbors=[2, 3], seeds=1, cache=False)
    assert len(calls) == 1


def test_resumes_after_an_interruption_and_notices_other_data(data, tmp_path, monkeypatch):
    calls, original = [], cells.run

    def measure(*args):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return original(*args)

    def run(data):
        return hl.sweep(data, "ITQ", n_bits=[2, 4, 8, 16], seeds=1, cache=tmp_path)

    monkeypatch.setattr(cells, "run", measure)
    with pytest.raises(KeyboardInterrupt):
        run(data)
    pd.testing.assert_frame_equal(run(data), run(data))
    assert len(calls) == 3 + 2
    data.features[100, 0] += 1
    run(data)
    assert len(calls) == 3 + 2 + 4


def test_a_failed_cell_keeps_the_others(data):
    with pytest.warns(UserWarning, match="1 of 2 rows failed"):
        table = hl.sweep(data, "PCAH", n_bits=[99, 4], seeds=1)
    assert "n_bits=99" in table.error[0]
    assert table["map"][1] > 0.5


def test_without_labels_neighbours_are_relevant(blobs):
    table = hl.sweep(hl.Dataset(blobs[0]), ["ITQ", "exact"], seeds=1, metric="cosine")
    assert table["map"][0] < table["map"][1] == pytest.approx(1)
    assert "nearest by cosine" in table.protocol[0]


def test_typos_are_refused_before_any_work(data):
    with pytest.raises(ValueError, match="'n_bit'"):
        hl.sweep(data, "ITQ", n_bit=[8])
    with pytest.raises(ValueError, match="Unknown method 'ITX'"):
        hl.sweep(data, "ITX")
