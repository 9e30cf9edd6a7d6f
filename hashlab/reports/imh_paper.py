"""The experiments of Shen et al., "Inductive Hashing on Manifolds" (CVPR 2013)."""

import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from .. import plots
from .._runtime.stages import StageCache
from ..codes.index import HammingIndex
from ..data.dataset import Dataset
from ..experiments.drawing import split
from ..experiments.running import run
from ..methods.registry import make_model
from ..plots.report import Section
from ..plots.theme import TITLES
from .plan import Plan, title_of

_COMPARED = ["IMH-tSNE", "IMH-LE", "AGH", "AGH-2", "ITQ", "SpH", "SH", "PCAH", "LSH", "STH", "BRE"]
_LATER = ["IMH-rotated", "KMH", "CompressedHash"]
_LEARNERS = ["tSNE", "SNE", "elastic", "LE", "LE-B", "LLE", "diffusion", "PCA"]


def sections(plan: Plan) -> Iterator[Section]:
    """Run the experiments one after another."""
    lengths = plan.pick([16, 64], [16, 32, 64, 128])
    sources = plan.pick([("mnist-5k", "pixels")], [("mnist", "pixels"), ("cifar-10", "gist")])
    for source in sources:
        if data := plan.load(source):
            name = f"IMH on {title_of(source)}"
            yield from _design(plan, data, name, lengths)
            yield from _comparison(plan, data, name, lengths)
            yield _retrieved(data, name)
            if source[1] == "pixels":
                yield _classification(plan, data, name)
    large = [("sift1m", None), ("gist1m", None)]
    for source in plan.pick([("mnist-5k", "gist")], [("siftsmall", None)], large):
        if data := plan.load(source):
            table = plan.sweep(data, _COMPARED, n_bits=lengths, relevance="neighbors")
            yield _curves(
                table,
                f"IMH on {title_of(source)}: Euclidean ground truth",
                "Here an item is relevant if it is among the query's nearest 2 %.",
                "radius_recall",
            )


def _curves(table: pd.DataFrame, title: str, text: str, *more_metrics: str) -> Section:
    figures = {TITLES[y]: plots.curves(table, y=y) for y in ("map", *more_metrics)}
    return Section(title, text, figures, table)


def _design(plan: Plan, data: Dataset, name: str, lengths: list[int]) -> Iterator[Section]:
    hashed = {"Hamming, original (ITQ)": "ITQ", "Hamming, embedded (IMH)": "IMH-tSNE"}
    real = {"Euclidean, original": "exact", "Euclidean, embedded": "IMH-tSNE"}
    tables = [
        plan.sweep(data, real, n_bits=lengths, distance="euclidean"),
        plan.sweep(data, hashed, n_bits=lengths),
    ]
    table = pd.concat(tables, ignore_index=True)[["method", "n_bits", "map", "map_std", "protocol"]]
    yield _curves(
        table,
        f"{name}: Euclidean against Hamming search",
        "What the embedding adds, and what taking signs costs.",
    )
    table = plan.sweep(data, [f"IMH-{learner}" for learner in _LEARNERS], n_bits=lengths)
    yield _curves(
        table,
        f"{name}: the manifold learners",
        "Eight ways to embed the base, with the same extension to other items.",
    )
    both = ["IMH-tSNE", "IMH-LE", "AGH"]
    by_m = plan.sweep(data, both, n_base=plan.pick([100, 400], [100, 200, 400, 700, 1000]))
    by_k = plan.sweep(data, both, n_neighbors=plan.pick([2, 5], [2, 3, 5, 10, 20]))
    yield Section(
        f"{name}: base size and neighbours",
        "At 64 bits, with the other parameter at its default.",
        {"Against m": plots.curves(by_m, "n_base"), "Against k": plots.curves(by_k, "n_neighbors")},
        pd.concat([by_m, by_k])[["method", "n_base", "n_neighbors", "map", "map_std", "protocol"]],
    )
    table = plan.sweep(data, both[:2], n_bits=lengths, base=["kmeans", "random"])
    yield _curves(
        table,
        f"{name}: random against k-means base",
        "Base points that are cluster centres, or just training rows.",
    )


def _comparison(plan: Plan, data: Dataset, name: str, lengths: list[int]) -> Iterator[Section]:
    table = plan.sweep(data, _COMPARED + _LATER, n_bits=lengths)
    at_64 = table[table.n_bits == 64]
    yield _curves(
        table,
        f"{name}: against the baselines",
        "Ranking the whole database, and looking up all codes within two bits of the query's.",
        "radius_f1",
    )
    yield Section(
        f"{name}: precision and recall",
        "At 64 bits, as the list of results grows from one item to the whole database.",
        {"64 bits": plots.precision_recall(at_64)},
        at_64[["method", "n_bits", "map", "map_std", "precision_at_k", "protocol"]],
    )
    yield Section(
        f"{name}: training and encoding times",
        "At 64 bits, on the machine that made this report. Each method fits its default sample "
        "and encodes the whole database.",
        {"Fit": plots.bars(at_64, "fit_seconds"), "Encode": plots.bars(at_64, "encode_seconds")},
        at_64[["method", "n_bits", "fit_seconds", "encode_seconds", "protocol"]],
    )


def _retrieved(data: Dataset, name: str) -> Section:
    parts, results = split(data), {}
    for method in ("IMH-tSNE", "IMH-LE", "AGH", "ITQ", "SH"):
        done = run(make_model(method, n_bits=32, random_state=0), parts, recall=False)
        results[method] = HammingIndex(done.items).search(done.queries[:3], k=12)
    return Section(
        f"{name}: retrieved images",
        "The first three queries at 32 bits, with each result's Hamming distance.",
        html=[plots.retrieved(parts.database, results, parts.queries, query) for query in range(3)],
    )


def _classification(plan: Plan, data: Dataset, name: str) -> Section:
    parts, lengths = split(data), plan.pick([32, 128], [32, 64, 128, 256, 512])
    train = parts.database.take(slice(20_000))

    def accuracy(transform: Any) -> float:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm = LinearSVC(C=0.1, dual=True, max_iter=300, random_state=0)
            svm.fit(transform(train.features), train.labels)
        return svm.score(transform(parts.queries.features), parts.queries.labels)

    rows = [("Raw features", None, accuracy(np.asarray))]
    with StageCache().use():
        for method, n_bits in itertools.product(["IMH-tSNE", "IMH-LE", "AGH", "ITQ"], lengths):
            base = {} if method == "ITQ" else {"n_base": 1000}
            model = parts.fit(make_model(method, n_bits=n_bits, random_state=0, **base))
            rows.append((method, n_bits, accuracy(model.transform)))
    table = pd.DataFrame(rows, columns=["method", "n_bits", "accuracy"]).astype({"n_bits": "Int64"})
    table["protocol"] = (
        f"{data.name}; a linear SVM (C = 0.1) trained on {len(train):,} items, tested on "
        f"{len(parts.queries):,} held-out ones; seed 0"
    )
    return Section(
        f"{name}: a linear SVM on the codes",
        "Codes as features for classification, with m = 1,000.",
        {"Accuracy": plots.curves(table, y="accuracy")},
        table,
    )
