"""Recall@10 from codes alone, against faiss's quantisers with their defaults."""

import faiss
import numpy as np

import hashlab as hl
from hashlab.reports.plan import load_source

from .atlas import SEEDS
from .sentences import glosses
from .timing import best_time, duration, header, row


def recall(rows, truth):
    return (rows[:, :, None] == truth[:, None]).any(axis=1).mean()


def ours(train, X, queries, truth, n_bits, seed):
    model = hl.make_model("AtlasHash-neighbors", n_bits=n_bits, random_state=seed)
    seconds, _ = best_time(lambda: model.fit(train), 1)
    index, values = hl.HammingIndex(hl.encode(model, X)), hl.project(model, queries)
    found = index.search(values, distance="asymmetric"), index.search(hl.pack(values > 0))
    return *(recall(rows, truth) for _, rows in found), seconds


def theirs(train, X, queries, truth, key):
    index = faiss.index_factory(X.shape[1], key)
    seconds, _ = best_time(lambda: index.train(train), 1)
    index.add(X)
    return recall(index.search(queries, 10)[1], truth), seconds


def main():
    sets = {
        "siftsmall": hl.Dataset(hl.datasets.load("siftsmall").features),  # its own queries are few
        "MiniLM": glosses(),
        "DINOv2": load_source(("cifar-10", "dinov2-small")),
        "Fashion-MNIST": load_source(("fashion-mnist", None)),
    }
    header("Data", "Bits", "PQ", "OPQ", "Asymmetric", "Hamming", "OPQ's fit", "Our fit")
    for name, n_train in [*((name, None) for name in sets), ("DINOv2", 2000)]:
        split = hl.split(sets[name], "standard", seed=SEEDS[0])
        X, queries = (np.asarray(side.features, "f4") for side in (split.database, split.queries))
        train = X[np.random.default_rng(0).permutation(len(X))[:n_train]]
        task = train, X, queries, split.neighbors
        for m in (8,) if n_train else (8, 16):
            (pq, _), (opq, time) = (theirs(*task, f"{r}PQ{m}np") for r in ("", f"OPQ{m},"))
            *found, seconds = np.mean([ours(*task, 8 * m, seed) for seed in SEEDS], axis=0)
            title = f"{name}, {n_train:,} training rows" if n_train else name
            recalls = (f"{share:.3f}" for share in (pq, opq, *found))
            row(title, 8 * m, *recalls, duration(time), duration(seconds))
