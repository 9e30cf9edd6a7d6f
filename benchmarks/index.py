"""Which method finds similar items best, as `hashlab index` and `hashlab search` use it."""

import tempfile
from pathlib import Path

import hashlab as hl
from hashlab.reports.plan import load_source, title_of

from .timing import header, row

METHODS = ["AtlasHash-neighbors", "ITQ", "AtlasHash", "LSH"]
SOURCES = [
    ("siftsmall", None),
    ("fashion-mnist", None),
    ("cifar-10", "dinov2-small"),
    ("cifar-10", "gist"),
]


def main():
    header("Recall@10 at 128 bits: shortlist of 100 / default", *METHODS)
    for source in SOURCES:
        split, cells = hl.split(load_source(source)), []
        for method in METHODS:
            with tempfile.TemporaryDirectory() as folder:
                index, recalls = hl.build_index(split.database, Path(folder, "index"), method), []
                for shortlist in (100, None):
                    rows = index.search(split.queries.features, shortlist=shortlist)[
                        "row"
                    ].to_numpy()
                    recalls.append(
                        (rows.reshape(-1, 10, 1) == split.neighbors[:, None]).any(2).mean()
                    )
            cells.append("{:.3f} / {:.3f}".format(*recalls))
        row(title_of(source), *cells)
