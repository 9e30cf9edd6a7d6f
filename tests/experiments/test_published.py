"""The protocols and the score of deep-hashing papers."""

import numpy as np
import pytest

import hashlab as hl

ROWS = np.arange(60_000)
CIFAR = hl.Dataset(ROWS[:, None] * 1.0, ROWS % 10)


@pytest.mark.parametrize(
    ("name", "sizes", "inside"),
    [
        ("cifar10", (1000, 5000, 54_000), 0),
        ("cifar10-1", (1000, 5000, 59_000), 5000),
        ("cifar10-2", (10_000, 50_000, 50_000), 50_000),
        ("CIFAR10-3", (10_000, 5000, 50_000), 5000),
        ("cifar10-official", (10_000, 50_000, 50_000), 50_000),
    ],
)
def test_cifar_protocols(name, sizes, inside):
    split = hl.split(CIFAR, name, seed=3)
    for part, size in zip((split.queries, split.train, split.database), sizes, strict=True):
        assert np.bincount(part.labels).tolist() == [size // 10] * 10
    assert np.isin(split.train.ids, split.database.ids).sum() == inside
    assert not np.isin(split.queries.ids, [*split.train.ids, *split.database.ids]).any()
    assert (split.queries.ids.min() == 50_000) == (name == "cifar10-official")
    assert split.k == 1000
    assert f"{name.lower()} split" in split.protocol

    matrix = np.eye(10)[CIFAR.labels]
    test = hl.Dataset(CIFAR.features[50_000:], matrix[50_000:])
    in_parts = hl.Dataset(CIFAR.features[:50_000], matrix[:50_000], queries=test)
    assert hl.split(in_parts, name, seed=3).digest() == split.digest()


def test_parts_other_than_the_official_ones_are_kept():
    queries, train = CIFAR.take(slice(1000)), CIFAR.take(slice(1000, 6000))
    given = hl.Dataset(CIFAR.features[1000:], CIFAR.labels[1000:], queries=queries, train=train)
    split = hl.split(given, "cifar10-1")
    assert np.array_equal(split.queries.features, queries.features)
    assert np.array_equal(split.train.features, train.features)
    assert "own split" in split.protocol


def test_a_name_is_refused_where_it_would_mislead():
    for data, name, options, message in [
        (CIFAR.take(slice(59_000)), "cifar10-1", {}, "ten classes of 6,000"),
        (CIFAR.take(np.argsort(CIFAR.labels)), "cifar10-official", {}, "as the last rows"),
        (hl.Dataset(CIFAR.features), "cifar10", {}, "needs labels"),
        (CIFAR, "cifar10", {"n_train": 50}, "its own n_queries and n_train"),
        (CIFAR.take(slice(9000)), "coco", {}, "over 15,000 items, got 9,000"),
    ]:
        with pytest.raises(ValueError, match=message):
            hl.split(data, name, **options)


def test_published_lists_are_kept_and_get_their_cut_off(rng, tmp_path):
    X, L = rng.random((21_000, 3)), rng.random((21_000, 4)) < 0.4
    parts = {"te": slice(50), "tr": slice(50, 350), "db": slice(50, 6050)}
    arrays = {f"{n}_{p}": a[rows] for p, rows in parts.items() for n, a in (("I", X), ("L", L))}
    np.savez(tmp_path / "set.npz", **arrays)
    table = hl.sweep(hl.read(tmp_path / "set.npz"), "LSH", split="nus-wide", seeds=1)
    assert all(words in table["protocol"][0] for words in ("6,000 items", "of 300", "mAP@5000"))
    drawn = hl.split(hl.Dataset(X, L), "mirflickr")
    assert [*map(len, (drawn.queries, drawn.train, drawn.database))] == [1000, 4000, 16_000]
    assert "random, mirflickr-sized split" in drawn.protocol


def peers_map(query_bits, bits, query_labels, labels, k):
    """Ties keep the database's order, and a query with no hit scores 0."""
    total = 0.0
    for code, wanted in zip(query_bits, query_labels, strict=True):
        hits = (labels @ wanted > 0)[np.argsort((bits != code).sum(axis=1), kind="stable")[:k]]
        ranks = np.flatnonzero(hits) + 1
        total += (np.arange(1, len(ranks) + 1) / ranks).mean() if len(ranks) else 0
    return total / len(query_bits)


def test_map_at_k_is_the_peers_own_without_ties(rng):
    bits, labels = np.tri(200, dtype=np.uint8), (rng.random((200, 12)) < 0.08) * 1
    query_bits, wanted = np.zeros((12, 200), np.uint8), np.eye(12, dtype=int)
    scores = hl.evaluate(hl.pack(query_bits), hl.pack(bits), wanted, labels, k=10)
    assert (scores.by_query["map_at_k"] == 0).any()
    assert scores.map_at_k == pytest.approx(peers_map(query_bits, bits, wanted, labels, 10))


def test_map_at_k_is_the_peers_mean_over_orders_but_for_queries_without_a_label(rng):
    labels = (rng.random((140, 4)) < 0.25) * 1
    bits = (labels ^ (rng.random((140, 4)) < 0.2)).astype(np.uint8)
    scores = hl.evaluate(hl.pack(bits[:20]), hl.pack(bits[20:]), labels[:20], labels[20:], k=15)
    orders = (20 + rng.permutation(120) for _ in range(400))
    theirs = np.mean([peers_map(bits[:20], bits[o], labels[:20], labels[o], 15) for o in orders])
    share = labels[:20].any(axis=1).mean()
    assert share < 0.9
    assert scores.map_at_k * share == pytest.approx(theirs, abs=0.004)
    assert np.nan_to_num(scores.by_query["map_at_k"]).mean() == pytest.approx(theirs, abs=0.004)
