"""AtlasHash's quality: the table, the ablation, the frontier, and data that it was not tuned on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import hashlab as hl
from hashlab.reports.plan import load_source, title_of

from .sentences import embedded
from .timing import header, row

SOURCES = [
    ("mnist", None), ("fashion-mnist", None), ("cifar-10", "dinov2-small"),
    ("cifar-10", "vgg16-fc7"), ("cifar-10", "gist"),
]  # fmt: skip
ABLATIONS = {
    "AtlasHash": {},
    "No tuning (`n_iter=0`)": {"n_iter": 0},
    "No map (`balance=0`)": {"balance": 0},
    "No neighbour loss (`balance=1`)": {"balance": 1},
    "Plain t-SNE (`exaggeration=1`)": {"exaggeration": 1},
    "No whitening (`whiten=0`)": {"whiten": 0},
    "10,000 landmarks": {"max_samples": 10_000},
}
# No default was chosen on the splits of these seeds.
SEEDS = [10, 11, 12]
RIVALS = ["AtlasHash", "IMH-tSNE", "ITQ"]


def cells(table):
    return [
        f"{m:.3f} / {r:.3f}" for m, r in zip(table["map"], table["neighbor_recall"], strict=True)
    ]


def main_table(sets):
    header("mAP / recall", "Bits", *RIVALS, "AtlasHash's mAP@1000", "Its distinct codes")
    for name, n_bits in [*((name, 64) for name in sets), ("mnist", 16)]:
        table = hl.sweep(sets[name], RIVALS, n_bits=n_bits, seeds=SEEDS)
        row(
            name,
            n_bits,
            *cells(table),
            f"{table['map_at_k'][0]:.3f}",
            f"{table['n_distinct'][0]:,.0f}",
        )


def ablation(sets):
    names = list(sets)[:3]
    models = {name: hl.AtlasHash(**params) for name, params in ABLATIONS.items()}
    header(f"mAP / recall, seed {SEEDS[0]}", *names)
    for line in zip(
        models,
        *(cells(hl.sweep(sets[name], models, seeds=SEEDS[:1])) for name in names),
        strict=True,
    ):
        row(*line)


def frontier(data):
    others = ["IMH-tSNE", "IMH-LE", "Gemb + ITQ", "AGH", "AGH-2", "ITQ", "PCAH", "LSH", "SH", "SpH"]
    others += ["STH", "BRE", "BA", "KMH", "CompressedHash"]
    table = hl.sweep(
        data, ["AtlasHash", *others], balance=[0, 0.1, 0.25, 0.5, 0.75, 1], seeds=SEEDS[:1]
    )
    Path("hashlab-report").mkdir(exist_ok=True)
    hl.plots.frontier(table).update_layout(height=520).write_html("hashlab-report/frontier.html")
    print("\nThe frontier is in hashlab-report/frontier.html.")


def docstrings():
    """Embed the first sentences of docstrings, labelled by the SciPy or scikit-learn module."""
    import importlib
    import inspect

    modules = [
        f"scipy.{name}"
        for name in ["special", "linalg", "stats", "signal", "ndimage", "optimize", "interpolate"]
    ]
    modules += ["scipy.sparse.linalg", "sklearn.metrics", "sklearn.datasets", "numpy.ma", "os"]
    texts = {
        " ".join(doc.split("\n\n")[:2])[:300]: name
        for name in modules
        for key, member in inspect.getmembers(importlib.import_module(name), callable)
        if key[0] != "_" and (doc := inspect.getdoc(member))
    }
    return hl.Dataset(embedded(list(texts)), np.array(list(texts.values())))


def held_out(sets):
    rng, mnist, fashion = np.random.default_rng(0), sets["mnist"], sets["fashion-mnist"]
    first, second = rng.integers(len(mnist), size=(2, 20_000))
    pairs = np.hstack([mnist.features[first], fashion.features[second]])
    uneven = rng.random(len(fashion)) < 0.6**fashion.labels
    trials = {
        "500 rows of `digits`": hl.datasets.load("digits").take(slice(500)),
        "100 classes: a digit beside a garment": hl.Dataset(
            pairs, 10 * mnist.labels[first] + fashion.labels[second]
        ),
        "Garments, classes from 7,000 down to 70": fashion.take(np.flatnonzero(uneven)),
        "No clusters: 20,000 x 64 Gaussian": hl.Dataset(rng.standard_normal((20_000, 64), "f4")),
        "siftsmall": hl.datasets.load("siftsmall"),
    }
    try:
        trials["Sentence embeddings of docstrings"] = docstrings()
    except ImportError:
        print("\nThe sentence embeddings need the bench extra.")
    methods = [*RIVALS, "AtlasHash-neighbors"]
    header("mAP / recall, 64 bits", *methods)
    for name, data in trials.items():
        row(name, *cells(hl.sweep(replace(data, name=name), methods, seeds=SEEDS)))


def main():
    sets = {title_of(source): load_source(source) for source in SOURCES}
    main_table(sets)
    ablation(sets)
    held_out(sets)
    frontier(sets["mnist"])
