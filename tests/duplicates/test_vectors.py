import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets

import hashlab as hl
from hashlab.duplicates.vectors import relative_distances, vector_groups


@pytest.fixture
def table(tmp_path):
    def table(X, tolerance=None, **options):
        return hl.build_index(X, tmp_path / "i", "LSH", 8, **options).duplicates(tolerance)

    return table


def groups(found):
    return sorted(sorted(ids) for _, ids in found.groupby("group")["id"])


@pytest.mark.parametrize("name", ["wine", "breast_cancer", "digits", "diabetes"])
def test_real_tables_hold_only_the_planted_copies(name, table, rng):
    X = getattr(datasets, f"load_{name}")().data
    near = [X[1].astype(np.float16), X[2] * (1 + 3e-4 * rng.standard_normal(X.shape[1]))]
    found, n = table(np.vstack([X, X[0], *near, X[3] + 1e-5])), len(X)
    assert groups(found) == [[i, n + i] for i in range(4)]
    assert found["match"][found["id"].isin([0, n, n + 2])].tolist() == [
        "first", "equal", "nearly equal",
    ]  # fmt: skip


def test_no_column_and_no_offset_hides_a_difference(table, rng):
    people = np.c_[
        1.7e9 + np.arange(300), 5e4 + rng.random(300), 20 + np.arange(300) % 50,
        1 + np.arange(300) // 50, np.ones(300),
    ]  # fmt: skip
    assert table(people).empty
    assert table(290 + rng.standard_normal((300, 48)), replace=True).empty
    assert table([48.85, 2.35] + 0.1 * rng.standard_normal((100, 2)), replace=True).empty
    assert table(np.c_[2000 + np.arange(30), np.ones((30, 19))], replace=True).empty
    sensors = 1e3 * np.arange(40) + rng.standard_normal((300, 40))
    assert table(sensors, replace=True, standardize=True).empty
    assert table(np.eye(300, 5000), replace=True, standardize=False).empty


def test_a_table_that_is_mostly_copies(table, rng):
    X = rng.standard_normal((900, 40))
    X[3:400], X[400:] = X[2], X[2] + 0.01 * rng.standard_normal((500, 40))
    assert groups(table(X)) == [list(range(2, 900))]


def test_a_walk_of_small_steps_is_no_chain(table, rng):
    X = rng.standard_normal(40) + np.linspace(0, 1, 200)[:, None] * rng.standard_normal(40)
    found = table(X, 0.05)
    firsts = found.groupby("group")["row"].transform("first")
    assert np.allclose(found["distance"], relative_distances(X[firsts], X[found["row"]]))
    assert 0.02 < found["distance"].max() <= 0.05
    assert found["group"].nunique() > 10


def test_under_cosine_only_the_direction_counts(table, rng):
    X = rng.standard_normal((50, 20))
    X[9] = 7 * X[4]
    assert table(X).empty
    assert groups(table(X, 0, metric="cosine")) == [[4, 9]]


def test_without_features_only_equal_rows_are_found(table, rng):
    X = rng.standard_normal((50, 20))
    X[9], X[10] = X[4], X[5] + 1e-6
    with pytest.warns(UserWarning, match="only equal rows"):
        assert groups(table(X, keep_features=False)) == [[4, 9]]


def test_the_distance_by_hand():
    a, b = np.array([[100, 10, 1, 0, 0.0]]) * np.pi, np.array([[100, 8, 2, 0, 4.0]]) * np.pi
    # The median of the smaller values that are not zero is 8, and four columns are in use.
    assert relative_distances(a, b) == pytest.approx(np.sqrt((0.2**2 + 1 / 64 + 0.25) / 4))


@given(st.integers(0, 999), st.integers(2, 60), st.sampled_from([0, 1e-4, 0.02]))
def test_groups_equal_those_of_all_pairs(seed, width, tolerance):
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((30, width)) * rng.lognormal(0, 2, width)
    X = centres[rng.integers(30, size=80)] * (1 + tolerance / 50 * rng.random((80, width)))
    first, second = np.indices((80, 80)).reshape(2, -1)
    distances = relative_distances(X[first], X[second]).reshape(80, 80)
    found = vector_groups(X, np.unique(X, axis=0, return_inverse=True)[1], tolerance, None, False)
    free = np.delete(np.arange(80), [row for copies in found.values() for row in copies])
    assert all(distances[row, list(copies)].max() <= tolerance for row, copies in found.items())
    assert np.array_equal(distances[np.ix_(free, free)] <= tolerance, np.eye(len(free)))
