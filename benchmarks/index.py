"""`Index.search` at its defaults, against faiss's exact search and its HNSW at equal recall."""

import tempfile
from pathlib import Path

import faiss
import numpy as np

import hashlab as hl
from hashlab.reports.plan import load_source, title_of

from .neighbors import recall
from .timing import best_time, duration, header, row

SOURCES = [
    ("siftsmall", None),
    ("fashion-mnist", None),
    ("cifar-10", "dinov2-small"),
    ("cifar-10", "gist"),
]


def million(split):
    """Return a million blends, each of an item with two others of its class."""
    rng, X, labels = np.random.default_rng(0), split.database.features, split.database.labels
    blocks = []
    for label in np.tile(np.arange(10), 10):
        a, b, c = X[rng.choice(np.flatnonzero(labels == label), (3, 10_000))]
        blocks.append((0.5 * a + 0.3 * b + 0.2 * c).astype("f4"))
    return np.vstack(blocks)


def singly(search, queries):
    return best_time(lambda: [search(query[None], 10) for query in queries[:100]])[0] / 100


def measure(X, queries, path):
    """Return a row for each of the two tables."""
    (flat := faiss.IndexFlatL2(X.shape[1])).add(X)
    exact, (_, truth) = best_time(lambda: flat.search(queries, 10), 2)
    building, index = best_time(lambda: hl.build_index(X, path), 1)
    ours, results = best_time(lambda: index.search(queries))
    found = recall(results["row"].to_numpy().reshape(-1, 10), truth)
    graph = faiss.IndexHNSWFlat(X.shape[1], 32)
    linking, _ = best_time(lambda: graph.add(X), 1)
    # The narrowest search that finds as much. No graph matches a scan, so 0.995 does for that.
    while recall(graph.search(queries, 10)[1], truth) < min(found, 0.995 if found == 1 else 1):
        if graph.hnsw.efSearch > 2000:
            break
        graph.hnsw.efSearch += graph.hnsw.efSearch // 8
    theirs, (_, rows) = best_time(lambda: graph.search(queries, 10))
    speed = [f"{index.shortlist:,}" if index.shortlist else "Scan", f"{index.recall:.3f}"]
    speed += [f"{found:.3f}", duration(ours), f"{exact / ours:.1f}x"]
    speed += [f"{theirs / ours:.1f}x at {recall(rows, truth):.3f}"]
    links = 4 * graph.hnsw.neighbors.size()
    costs = [map(duration, (singly(side.search, queries) for side in (index, graph)))]
    costs += [map(duration, (building, linking))]
    costs += [(f"{size / 1e6:.1f} MB" for size in (path.stat().st_size - X.nbytes, links))]
    return speed, [" / ".join(pair) for pair in costs]


def tasks():
    for source in SOURCES:
        split = hl.split(load_source(source), seed=10)
        yield title_of(source), split.database.features, split.queries.features
        if source[1] == "dinov2-small":
            yield "A million blends of those", million(split), split.queries.features


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = {
            title: measure(np.asarray(X, "f4"), np.asarray(queries, "f4"), Path(folder, title))
            for title, X, queries in tasks()
        }
    header("Data", "Shortlist", "Printed", "Held out", "Time", "Against flat", "Against HNSW")
    for title, (speed, _) in rows.items():
        row(title, *speed)
    header("hashlab / HNSW", "One query", "Building", "Size beside the features")
    for title, (_, costs) in rows.items():
        row(title, *costs)
