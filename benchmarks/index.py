"""How well and how fast an index finds true neighbours, and whether its own figure is true."""

import tempfile
from pathlib import Path

import faiss
import numpy as np

import hashlab as hl
from hashlab.reports.plan import load_source, title_of

from .timing import best_time, duration, header, row

METHODS = ["AtlasHash-neighbors", "ITQ", "AtlasHash", "LSH"]
SOURCES = [
    ("siftsmall", None),
    ("fashion-mnist", None),
    ("cifar-10", "dinov2-small"),
    ("cifar-10", "gist"),
]


def recall(results, split):
    rows = results["row"].to_numpy().reshape(-1, 10, 1)
    return f"{(rows == split.neighbors[:, None]).any(2).mean():.3f}"


def by_default(title, split, index):
    queries = split.queries.features
    (flat := faiss.IndexFlatL2(queries.shape[1])).add(split.database.features)
    ours, results = best_time(lambda: index.search(queries))
    theirs, _ = best_time(lambda: flat.search(queries, 10))
    shortlist = f"{index.shortlist:,}" if index.shortlist else "Scan"
    figures = shortlist, f"{index.recall:.3f}", recall(results, split)
    row(title, *figures, duration(theirs), duration(ours), f"{theirs / ours:.1f}x")


def main():
    splits = {title_of(source): hl.split(load_source(source)) for source in SOURCES}
    lopsided = np.random.default_rng(0).normal(0, [12, 15_000, 9, 12, 0.3], (100_000, 5))
    splits["One far larger column of five"] = hl.split(hl.Dataset(lopsided.astype("f4")))
    with tempfile.TemporaryDirectory() as folder:

        def build(title, method):
            return hl.build_index(splits[title].database, Path(folder, title + method), method)

        header("Data", "Shortlist", "Printed", "Held out", "faiss, flat", "hashlab", "Ratio")
        for title, split in splits.items():
            by_default(title, split, build(title, METHODS[0]))
        header("Recall@10 with a shortlist of 100", *METHODS)
        for title, split in list(splits.items())[: len(SOURCES)]:
            found = (build(title, m).search(split.queries.features, shortlist=100) for m in METHODS)
            row(title, *[recall(results, split) for results in found])
