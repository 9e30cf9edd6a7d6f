"""Asymmetric search against brute force."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

import hashlab as hl
from hashlab.codes import database


def brute_force(values, bits):
    return np.array([((bits != (row > 0)) * np.abs(row.astype(float))).sum(1) for row in values])


def assert_exact(index, values, bits, k):
    distances, rows = index.search(values, k, distance="asymmetric")
    every = brute_force(values, bits)
    assert np.array_equal(rows, every.argsort(axis=1, kind="stable")[:, :k])
    assert np.array_equal(distances, np.take_along_axis(every, rows, 1))


def dyadic(rng, shape, spread):
    """Values whose sums are exact in any order, with many ties and some zeros."""
    return rng.integers(-6, 7, shape) * 2.0 ** rng.integers(-spread, spread + 1, shape)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.integers(0, 700), st.integers(1, 300), st.integers(1, 800), st.integers(0, 9),
    st.sampled_from([0, 3, 15]), st.sampled_from([0.02, 0.5]), st.sampled_from([-90, 0, 90]),
)  # fmt: skip
def test_any_codes_and_values(n, n_bits, k, n_queries, spread, ones, exponent):
    rng = np.random.default_rng([n, n_bits, k])
    bits = rng.random((n, n_bits)) < ones
    values = dyadic(rng, (n_queries + 1, n_bits), spread) * 2.0**exponent
    assert_exact(hl.HammingIndex(hl.pack(bits), n_bits), values.astype("f8"), bits, k)


@pytest.mark.parametrize("n_bits", [10, 72])
@pytest.mark.parametrize("keep", [True, False])
def test_spans_segments_additions_and_memory_maps(n_bits, keep, rng, monkeypatch, tmp_path):
    monkeypatch.setattr(database, "_SEGMENT_BYTES", 80_000 * -(-n_bits // 8))
    monkeypatch.setattr(database, "_KEEP_TILES_BYTES", 2**30 * keep)
    bits, values = rng.random((170_000, n_bits)) < 0.5, dyadic(rng, (5, n_bits), 2).astype("f4")
    bits = bits[np.argsort(-brute_force(values[:1], bits)[0])]  # ever nearer to one query
    values[1] = 0
    np.save(tmp_path / "codes.npy", hl.pack(bits[:90_000]))
    index = hl.HammingIndex(np.load(tmp_path / "codes.npy", mmap_mode="r"))
    assert_exact(index, values, bits[:90_000], 10)
    assert_exact(index.add(hl.pack(bits[90_000:])), np.asfortranarray(values), bits, 300)


def test_shards(rng):
    da = pytest.importorskip("dask.array")
    bits = rng.random((3000, 20)) < 0.5
    shards = hl.HammingIndex(da.from_array(hl.pack(bits), (170, -1)))
    assert_exact(shards, dyadic(rng, (6, 20), 1), bits, 400)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.zeros((1, 2), np.uint8), "hashlab.project"),
        (np.zeros((1, 11)), r"\(n_queries, 12\)"),
        (np.zeros(12), r"shape \(12,\)"),
        (np.full((1, 12), np.nan), "NaN in row 0"),
        (np.full((1, 12), 1e308), "overflow"),
    ],
)
def test_bad_queries(values, message):
    with pytest.raises(ValueError, match=message):
        hl.HammingIndex(np.zeros((3, 2), np.uint8), 12).search(values, distance="asymmetric")


def test_scores_against_scikit_learn(rng):
    bits, values, labels = rng.random((300, 40)) < 0.5, rng.normal(size=(9, 40)), np.arange(300) % 3
    scores = hl.evaluate(values, hl.pack(bits), labels[:9], labels, distance="asymmetric")
    dots = values @ (2.0 * bits - 1).T
    expected = [average_precision_score(labels == labels[q], dots[q]) for q in range(9)]
    assert np.allclose(scores.average_precision, expected)


def test_it_finds_more_neighbours_in_a_sweep():
    def recalls(distance):
        methods = ["ITQ", "LSH", "Gemb + ITQ"]
        table = hl.sweep(
            "digits", methods, n_bits=16, seeds=1, k=10, distance=distance, shortlist=50
        )
        assert f"{distance} ranking" in table["protocol"][0].lower()
        assert (table["reranked_recall"] > table["code_recall"]).all()
        return table["neighbor_recall"], table["code_recall"]

    (by_bits, _), (by_values, as_an_index) = recalls("hamming"), recalls("asymmetric")
    assert (by_values > by_bits)[:2].all()
    assert np.allclose(by_values, as_an_index, atol=0.02)


def test_a_transformer_with_bits_alone_ranks_by_hamming_distance(rng):
    X = rng.normal(size=(200, 16))
    model = make_pipeline(Binarizer()).fit(X)
    index = hl.HammingIndex(codes := hl.encode(model, X))
    found = index.search(hl.project(model, X), distance="asymmetric")
    assert all(map(np.array_equal, found, index.search(codes), strict=True))


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_other_processors(features, tmp_path):
    import llvmlite.binding

    if features and not llvmlite.binding.get_host_cpu_features().get(features[1:]):
        pytest.skip("This processor cannot run it.")
    script = """
import numpy as np
from numba import njit
from hashlab._runtime.simd import load, look_up, store
table, indices = np.arange(99, 199, dtype="u1"), (np.arange(64) ** 2 // 7 % 16).astype("u1")
out = np.empty(64, "u1")
njit(lambda t, i, o: store(o, 0, look_up(t, 5, load(i, 0))))(table, indices, out)
assert (out == table[5 + indices]).all()
"""
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    subprocess.run([sys.executable, "-c", script], env=os.environ | target, check=True)
