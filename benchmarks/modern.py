"""Today's methods: their scores beside the peers' own code, and their fits beside plain loops."""

import numpy as np
import torch
from torch import nn

import hashlab as hl
from hashlab.reports.plan import load_source
from tests import oracles

from .timing import best_time, header, ratio_row, row

FEATURES = {"DINOv2": "dinov2-small", "VGG-16": "vgg16-fc7"}
LENGTHS = [16, 64]
# The best mAP and mAP@1000 of other implementations on `reference_split`, by features and length.
REFERENCE = {
    "PCA-RR": [(62.5, 84.3), (61.8, 88.1), (28.1, 44.9), (31.1, 53.2)],
    "GreedyHash": [(56.5, 76.2), (67.1, 89.4), (30.8, 48.7), (37.3, 58.1)],
    "Bi-half": [(81.9, 92.9), (90.9, 95.4), (37.6, 50.3), (44.7, 60.7)],
    "SDC": [(77.4, 89.3), (81.7, 92.3), (32.9, 49.2), (39.1, 57.8)],
    "CCA-ITQ": [(96.0, 96.7), (96.9, 97.1), (67.7, 73.9), (71.7, 76.7)],
    "SDH": [(95.6, 96.5), (97.1, 97.5), (69.5, 74.6), (72.7, 77.2)],
    "CSQ": [(95.8, 96.5), (96.6, 97.4), (65.6, 72.3), (69.1, 76.3)],
    "OrthoHash": [(90.8, 94.7), (95.9, 96.8), (57.5, 70.3), (67.2, 76.0)],
}
# The mAP of other implementations with the authors' settings, at 64 bits. OrthoHash has none.
AS_PUBLISHED = {
    "GreedyHash": (22.4, 27.6),
    "Bi-half": (40.5, 35.5),
    "SDC": (81.7, 39.1),
    "CCA-ITQ": (96.9, 71.7),
    "SDH": (95.2, 65.0),
    "CSQ": (94.1, 66.8),
}
# The peers' settings of each loss, and their rate. Two heads collapse at the usual 1e-4.
PEERS = {
    "CSQ": ({"centers": "random", "quantization": 1e-3, "batch_norm": False}, 1e-4),
    "OrthoHash": ({"centers": "random", "margin": 0.3}, 1e-4),
    "GreedyHash": ({"pairs": "halves"}, 1e-3),
    "Bi-half": ({}, 1e-3),
    "SDC": ({}, 1e-4),
}


def reference_split(data):
    """Of each class, 100 queries and 500 training items; all but the queries are the database."""
    rng = np.random.default_rng(0)
    rows = np.array([rng.permutation(np.flatnonzero(data.labels == c)) for c in range(10)])
    parts = rows[:, :100], rows[:, 100:], rows[:, 100:600]
    return hl.Split(*(data.take(part.ravel()) for part in parts))


def scores(splits):
    header("Ours minus the best reference", *(f"{f}, {n} bits" for f in splits for n in LENGTHS))
    for name, known in REFERENCE.items():
        tables = [
            hl.sweep(split, name, n_bits=LENGTHS, progress=False) for split in splits.values()
        ]
        gaps = 100 * np.vstack([table[["map", "map_at_k"]] for table in tables]) - known
        row(name, *("{:+.1f} / {:+.1f}".format(*pair) for pair in gaps))
        assert gaps.min() >= -2, f"{name} is more than 2 points under its reference"


def as_published(splits):
    header("With the authors' settings", *(f"{features}, ours and theirs" for features in splits))
    for name, known in AS_PUBLISHED.items():
        model = hl.make_model(name, random_state=0, **hl.make_model(name).authors)
        ours = [100 * split.score(split.fit(model), recall=False).map for split in splits.values()]
        row(name, *(f"{a:.1f} and {b:.1f}" for a, b in zip(ours, known, strict=True)))


def plain_loop(name, train, n_bits):
    """Train the peers' head with Adam for 100 epochs of batches of 64, on tensors in memory."""
    (settings, rate), d = PEERS[name], train.features.shape[1]
    method = hl.make_model(name, n_bits=n_bits, **settings)
    method.prepare(10, np.random.default_rng(0))
    torch.manual_seed(0)
    head = nn.Sequential(
        *[nn.Linear(d, d), nn.GELU()] * (name == "SDC"),
        nn.Linear(d, n_bits, bias=not method.supervised),
        *[nn.BatchNorm1d(n_bits)] * method.batch_norm,
    )
    X, Y = torch.tensor(train.features), torch.eye(10)[train.labels.astype(int)]
    adam = torch.optim.Adam(head.parameters(), rate, weight_decay=[1e-5, 5e-4][method.supervised])
    schedule = torch.optim.lr_scheduler.StepLR(adam, 80, 0.1)
    for _ in range(100):
        for batch in torch.randperm(len(X)).split(64)[: len(X) // 64]:
            adam.zero_grad()
            method.loss(head(x := X[batch]), x, Y[batch]).backward()
            adam.step()
        schedule.step()
    return lambda X: head.eval()(torch.tensor(X)).detach().numpy()


def side_by_side(title, split, peer, model):
    def quality(project):
        sides = (hl.pack(project(part.features) > 0) for part in (split.queries, split.database))
        return split.evaluate(*sides, recall=False).map

    (theirs, project), (ours, model) = peer, best_time(lambda: split.fit(model))
    maps = quality(project), quality(model.project)
    assert maps[1] > maps[0] - 0.02, f"{title} is faster only by being worse: {maps}"
    ratio_row(title, theirs, ours, "{:.3f} and {:.3f}".format(*maps))


def fits(splits):
    header("Fit to 5,000 items, 64 bits", "Peer", "hashlab", "Ratio", "Peer's mAP and ours")
    for features, split in splits.items():
        for name in PEERS:
            runs, most = [], torch.get_num_threads()
            for n_threads in sorted({1, most}):  # the peer gets the better of both
                torch.set_num_threads(n_threads)
                runs.append(best_time(lambda n=name, s=split: plain_loop(n, s.train, 64), 1))
            peer, model = min(runs, key=lambda run: run[0]), hl.make_model(name, random_state=0)
            side_by_side(f"{name}, {features}", split, peer, model)
        X, Y = split.train.features, np.eye(10)[split.train.labels]
        peer = best_time(lambda X=X, Y=Y: oracles.sdh(X, Y, 64, np.random.default_rng(0)))
        model = hl.SDH(random_state=0, **hl.SDH.authors)
        side_by_side(f"SDH with the authors' settings, {features}", split, peer, model)


def main():
    splits = {
        title: reference_split(load_source(("cifar-10", descriptor), compute_cnn=False))
        for title, descriptor in FEATURES.items()
    }
    scores(splits)
    fits(splits)
    as_published(splits)
