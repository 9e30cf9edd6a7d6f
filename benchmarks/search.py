"""Search against faiss, and mAP against sorting."""

from functools import partial

import faiss
import numpy as np

import hashlab as hl

from .timing import best_time, header, ratio_row

N, N_QUERIES = 1_000_000, 1000
rng = np.random.default_rng(0)


def random_codes(n, n_bits):
    return rng.integers(256, size=(n, n_bits // 8), dtype=np.uint8)


def learned_codes(method):
    """Codes of a million blends of two like digits, sorted by class, and those of some queries."""
    split = hl.split(hl.datasets.load("mnist"))
    model, X, labels = (
        split.fit(hl.make_model(method, random_state=0)),
        split.database.features,
        split.database.labels,
    )
    blocks = []
    for label in np.repeat(np.arange(10), 10):
        first, second = X[rng.choice(np.flatnonzero(labels == label), (2, N // 100))]
        blocks.append(hl.encode(model, 0.75 * first + 0.25 * second))
    return np.vstack(blocks), hl.encode(model, split.queries.features)


def fastest_flat(codes, queries, k):
    """Return faiss's flat index at the best of its settings, tried on a part of the work."""
    peer = faiss.IndexBinaryFlat(8 * codes.shape[1])
    peer.add(codes)

    def trial(setting):
        peer.use_heap, peer.query_batch_size = setting
        return best_time(lambda: peer.search(queries[:256], k), 1)[0]

    peer.use_heap, peer.query_batch_size = min([(True, 32), (True, 256), (False, 32)], key=trial)
    return peer


def top_k(name, codes, queries, k):
    peer, index = fastest_flat(codes, queries, k), hl.HammingIndex(codes)
    assert np.array_equal(index.search(queries[:64], k)[0], peer.search(queries[:64], k)[0])
    theirs, ours = (best_time(partial(side.search, queries, k))[0] for side in (peer, index))
    ratio_row(f"Top-{k:,}, {name}", theirs, ours)


def asymmetric(codes):
    """Both sides rank 8-byte codes for real-valued queries, by 16 tables of 16 entries."""
    values, index = rng.standard_normal((N_QUERIES, 64), "f4"), hl.HammingIndex(codes)
    signs = hl.unpack(codes).astype("f4") * 2 - 1
    peer = faiss.index_factory(64, "PQ16x4fs")
    peer.train(signs[:20_000])
    peer.add(signs)
    search = partial(index.search, distance="asymmetric")
    exact = faiss.knn(values[:64], signs, 10, faiss.METRIC_INNER_PRODUCT)[1]
    assert (search(values[:64], 10)[1] == exact).mean() > 0.99  # the oracle has only float32
    for k in (10, 100):
        times = (best_time(partial(side, values, k))[0] for side in (peer.search, search))
        ratio_row(f"Asymmetric top-{k}, 64 bits", *times)
    times = (
        best_time(lambda s=s: [s(query[None], 10) for query in values[:200]])[0] / 200
        for s in (peer.search, search)
    )
    ratio_row("Asymmetric, one query at a time", *times)


def one_at_a_time(codes, queries):
    def ask(side):
        return [side.search(queries[i : i + 1], 10)[0] for i in range(500)]

    peer, index = fastest_flat(codes, queries[:1], 10), hl.HammingIndex(codes)
    assert np.array_equal(ask(peer), ask(index))
    ratio_row(
        "One query at a time, 64 bits",
        *(best_time(partial(ask, s))[0] / 500 for s in (peer, index)),
    )


def radius(codes):
    queries = codes[:N_QUERIES] ^ hl.pack(rng.random((N_QUERIES, 64)) < 0.03)

    def their_build(n_tables=3, bits=21, flips=0):
        peer = faiss.IndexBinaryMultiHash(64, n_tables, bits)
        peer.nflip = flips
        peer.add(codes)
        return peer

    def our_build():
        index = hl.HammingIndex(codes)
        index.within(queries, 2)  # the tables are built by the first large call
        return index

    peers, index = [their_build(), their_build(2, 32, 1)], our_build()
    for peer in peers:
        assert np.array_equal(index.within(queries, 2).offsets, peer.range_search(queries, 3)[0])
    theirs = min(best_time(partial(their_build, *setting), 1)[0] for setting in [(), (2, 32, 1)])
    ratio_row("Radius 2, building the tables", theirs, best_time(our_build)[0])
    theirs = min(
        best_time(lambda p=p: [p.range_search(queries, 3) for _ in range(20)])[0] for p in peers
    )
    ratio_row(
        "Radius 2, searching",
        theirs / 20,
        best_time(lambda: [index.within(queries, 2) for _ in range(20)])[0] / 20,
    )


def mean_average_precision():
    split = hl.split(hl.datasets.load("mnist"))
    model = split.fit(hl.ITQ(64, random_state=0))
    queries, codes = (hl.encode(model, side.features) for side in (split.queries, split.database))
    wanted, labels = split.queries.labels, split.database.labels

    def by_sorting(order_of):
        scores = []
        for query, label in zip(queries, wanted, strict=True):
            ranks = np.flatnonzero(labels[order_of(query)] == label) + 1
            scores.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
        return np.mean(scores)

    def usual(query):
        return np.argsort(np.bitwise_count(codes ^ query).sum(axis=1), kind="stable")

    def tuned(query):
        return np.argsort(
            np.bitwise_count(codes.view("u8")[:, 0] ^ query.view("u8")), kind="stable"
        )

    ours, score = best_time(lambda: hl.evaluate(queries, codes, wanted, labels).map, 5)
    for name, order_of in [("the usual argsort", usual), ("a radix argsort of bytes", tuned)]:
        theirs, their_score = best_time(partial(by_sorting, order_of), 1)
        assert abs(score - their_score) < 1e-3
        ratio_row(f"mAP over 69,000 items, against {name}", theirs, ours)


def main():
    header("Work", "Peer", "hashlab", "Ratio")
    for n_bits in (16, 32, 64, 128, 256, 1024):
        codes, queries = random_codes(N, n_bits), random_codes(N_QUERIES, n_bits)
        for k in (10, 100, 1000) if n_bits == 64 else (10, 100):
            top_k(f"{n_bits:,} bits", codes, queries, k)
    for method in ("IMH-tSNE", "ITQ"):
        codes, queries = learned_codes(method)
        for k in (10, 100):
            top_k(f"{method} codes sorted by class", codes, queries, k)
    codes, queries = random_codes(N, 64), random_codes(N_QUERIES, 64)
    top_k("10,000 codes of 64 bits", codes[:10_000], queries, 10)
    one_at_a_time(codes, queries)
    asymmetric(codes)
    radius(codes)
    mean_average_precision()
