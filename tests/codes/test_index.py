import pickle
from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import hamming

import hashlab as hl
from hashlab.codes import database


@st.composite
def collections(draw):
    """Queries and a database: random, clustered, all equal, or very sparse or dense."""
    n_bits = draw(st.integers(1, 1024) | st.sampled_from([1, 8, 16, 32, 64, 128, 1024]))
    n = draw(st.sampled_from([0, 1, 7, 511, 512, 513, 3000]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    density = draw(st.sampled_from([0.5, 0.5, 0.02, 0.98]))
    pool = rng.random((draw(st.sampled_from([1, 5, 4000])), n_bits)) < density
    noise = rng.random((n + 9, n_bits)) < draw(st.sampled_from([0, 1.5 / n_bits, 0.1]))
    codes = hl.pack(pool[rng.integers(len(pool), size=n + 9)] ^ noise)
    return codes[:9], codes[9:]


def assert_top_k(index, queries, codes, k):
    every = hamming(queries, codes)
    expected = np.argsort(every, axis=1, kind="stable")[:, :k]
    distances, rows = index.search(queries, k)
    assert np.array_equal(rows, expected)
    assert np.array_equal(distances, np.take_along_axis(every, expected, axis=1))


def assert_within(index, queries, codes, radius):
    matches = index.within(queries, radius)
    assert len(matches) == len(queries)
    for q, every in enumerate(hamming(queries, codes)):
        order = np.argsort(every, kind="stable")
        assert np.array_equal(matches[q], order[every[order] <= radius])
        assert np.array_equal(matches.distances_of(q), every[matches[q]])


@given(collections(), st.sampled_from([1, 2, 10, 100, 600, 10_000]))
def test_top_k_equals_brute_force(collection, k):
    queries, codes = collection
    assert_top_k(hl.HammingIndex(codes), queries, codes, k)


@given(collections(), st.sampled_from([0, 1, 2, 5, 40, 5000]))
def test_radius_equals_brute_force(collection, radius):
    queries, codes = collection
    assert_within(hl.HammingIndex(codes), queries, codes, radius)


@given(collections(), st.integers(0, 4))
def test_hash_tables_equal_brute_force(collection, radius):
    queries, codes = collection
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_LOOKUP_BYTES", 1e-3)
        patch.setattr(database.Database, "scan", None)
        index = hl.HammingIndex(codes)
        assert_within(index, queries, codes, radius)
        assert_within(index, queries, codes, radius // 2)


@given(collections(), st.booleans())
def test_adding_in_pieces_over_several_segments(collection, keep_tiles):
    queries, codes = collection
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_SEGMENT_BYTES", 512 * codes.shape[1])
        patch.setattr(database, "_KEEP_TILES_BYTES", 2**30 * keep_tiles)
        index = hl.HammingIndex(codes[:0])
        for piece in np.array_split(codes, 4):
            index.add(piece)
            assert_top_k(index, queries, codes[: len(index)], 20)
            assert_top_k(index, queries[:2], codes[: len(index)], 20)
            assert_within(index, queries, codes[: len(index)], 2)
            assert_within(index, queries[:1], codes[: len(index)], 9)


@pytest.mark.parametrize("order", ["random", "nearest first", "nearest last", "misleading sample"])
def test_large_database_in_any_order(rng, order):
    codes = rng.integers(256, size=(150_000, 8), dtype=np.uint8)
    queries = np.repeat(codes[:1], 12, axis=0)
    queries[1:, 0] = np.arange(11)
    if order.startswith("nearest"):
        codes = codes[np.argsort(hamming(queries[:1], codes)[0])[:: 1 if "first" in order else -1]]
    if order == "misleading sample":
        codes[: 60 * database._SAMPLE_STEP : database._SAMPLE_STEP] = queries[0]
    for k in (10, 100, 1000):
        assert_top_k(hl.HammingIndex(codes), queries, codes, k)


def test_agrees_with_faiss_over_several_batches(rng):
    codes = rng.integers(256, size=(9000, 4), dtype=np.uint8)
    peer, index = faiss.IndexBinaryFlat(32), hl.HammingIndex(codes[:4000])
    peer.add(codes[:4000])
    assert np.array_equal(index.search(codes, 5)[0], peer.search(codes, 5)[0])
    assert np.array_equal(index.within(codes, 1).offsets, peer.range_search(codes, 2)[0])


@given(collections())
def test_spherical_distance(collection):
    queries, codes = collection
    shared = np.bitwise_count(queries[:, None] & codes).sum(axis=2)
    every = hamming(queries, codes) / (shared + 0.1)
    distances, rows = hl.HammingIndex(codes).search(queries, 7, distance="spherical")
    assert np.allclose(distances, np.sort(every, axis=1)[:, :7])
    assert np.allclose(distances, np.take_along_axis(every, rows, axis=1))


def test_threads_search_while_one_adds(rng):
    codes = rng.integers(256, size=(20_000, 8), dtype=np.uint8)
    index = hl.HammingIndex(codes[:1000])
    with ThreadPoolExecutor(6) as pool:
        adding = pool.submit(lambda: [index.add(part) for part in np.split(codes[1000:], 19)])
        found = list(pool.map(lambda _: index.search(codes[:300], 1)[1], range(30)))
    adding.result()
    assert all(np.array_equal(rows[:, 0], np.arange(300)) for rows in found)
    assert np.array_equal(index.codes, codes)


def test_index_does_not_follow_later_changes_to_the_array(rng):
    codes = rng.integers(256, size=(50, 3), dtype=np.uint8)
    original, index = codes.copy(), hl.HammingIndex(codes, n_bits=24)
    codes[:] = 0
    assert_top_k(pickle.loads(pickle.dumps(index)), original, original, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index, codes: index.search(codes, 0), "k must be .* got 0"),
        (lambda index, codes: index.search(codes[0]), r"shape \(4,\)"),
        (lambda index, codes: index.search(codes[:, :3]), "3 bytes a row.* 4"),
        (lambda index, codes: index.search(codes / 1), "float64"),
        (lambda index, codes: index.within(codes, -1), "got -1"),
        (lambda index, codes: index.add(codes[:, :2]), "2 bytes a row"),
    ],
)
def test_bad_arguments_are_quoted(call, message):
    codes = np.zeros((5, 4), np.uint8)
    with pytest.raises(ValueError, match=message):
        call(hl.HammingIndex(codes), codes)
