"""The experiments of the Gemb paper (Hoang et al., ICIP 2017), beside its published figures."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from .. import plots
from ..data.dataset import Dataset
from ..experiments.drawing import split
from ..methods.gemb import Gemb
from ..methods.registry import make_model
from ..parts.maps import project_2d
from ..plots.report import Section
from .plan import Plan, Source, title_of

# Full mAP in per cent, from Table 1 of the paper's poster: each data set at each code length.
_LENGTHS = [16, 32, 64]
_COLUMNS: Any = [*product(["cifar-10", "labelme-12-50k"], ["gist", "vgg16-fc7"], _LENGTHS)]
_PUBLISHED = {
    "SH": [12.88, 12.71, 12.99, 18.31, 16.54, 15.78, 10.74, 10.76, 10.95, 12.60, 12.59, 12.24],
    "SpH": [14.46, 15.13, 15.88, 18.82, 20.93, 23.40, 11.86, 13.02, 13.67, 13.59, 15.10, 17.03],
    "BA": [15.34, 16.86, 17.74, 25.38, 26.16, 27.99, 14.21, 14.55, 15.43, 16.96, 18.42, 20.80],
    "ITQ": [16.59, 17.42, 18.02, 26.82, 27.38, 28.73, 15.07, 16.06, 16.58, 18.06, 19.40, 20.71],
    "Gemb + BA":
        [20.80, 22.20, 22.45, 27.24, 28.52, 29.97, 19.95, 21.64, 21.69, 22.63, 24.05, 24.19],
    "Gemb + ITQ":
        [21.36, 22.44, 22.59, 27.61, 29.12, 30.01, 20.79, 21.69, 21.92, 23.37, 24.26, 25.37],
}  # fmt: skip
_LITERAL = "Gemb + ITQ, authors' settings"


def sections(plan: Plan) -> Iterator[Section]:
    """Run the experiments one after another."""
    sources = plan.pick(
        [("mnist-5k", "gist")],
        [("cifar-10", "gist"), ("cifar-10", "vgg16-fc7"), ("mnist", "gist")],
        [("labelme-12-50k", "gist"), ("labelme-12-50k", "vgg16-fc7")],
    )
    for source in sources:
        if data := plan.load(source):
            yield _table(plan, data, source)
            if source == sources[0] or source[0] == "mnist":
                yield from _pictures(data, f"Gemb on {title_of(source)}")


def _table(plan: Plan, data: Dataset, source: Source) -> Section:
    lengths = plan.pick([16, 32], _LENGTHS)
    literal = {"absolute_ridge": 1e-3, "normalize": False, "gemb__n_iter": 10}
    if source[1] == "vgg16-fc7":
        # The top 128 principal components hold 73.7 % of the whole descriptor's variance.
        literal |= {
            "alpha": 0.05,
            "variance": 0.65 / (0.737 if data.features.shape[1] == 128 else 1),
        }
    tables = [plan.sweep(data, list(_PUBLISHED), n_bits=lengths, split="tenth")]
    for n_bits in lengths:
        model = make_model("Gemb + ITQ", n_bits=n_bits, **literal)
        tables.append(plan.sweep(data, {_LITERAL: model}, split="tenth"))
    table = pd.concat(tables, ignore_index=True)
    published = [
        dict(zip(_COLUMNS, _PUBLISHED[method.partition(",")[0]], strict=True)).get((*source, n))
        for method, n in zip(table.method, table.n_bits, strict=True)
    ]
    table.insert(3, "published_map", np.array(published, float) / 100)
    return Section(
        f"Gemb on {title_of(source)}: the paper's table",
        "N equals the code length. The paper averages within each class first, as the column "
        '"mAP, mean of the classes" does.',
        {
            "mAP": plots.curves(table, y="map_by_class"),
            "Precision of the first results": plots.curves(table, y="precision_at_k"),
        },
        table,
    )


def _pictures(data: Dataset, name: str) -> Iterator[Section]:
    parts = split(data)
    models = {n: parts.fit(Gemb(n, random_state=0)) for n in (32, 64)}
    shown = parts.database.take(np.arange(min(2000, len(parts.database))))
    logs, alpha = models[32].predict_log_proba(shown.features), models[32].alpha
    yield Section(
        f"{name}: posteriors before and after the power",
        "With N = 32. Posteriors are nearly all 0 or 1; the power brings the runners-up back.",
        {
            "All items": plots.posterior_histogram(logs, alpha),
            "One item": plots.posteriors(logs[0], alpha),
        },
    )
    labels = [shown.label_name(row) for row in range(len(shown))]
    plain = project_2d(shown.features).points
    maps = {"Without Gemb": plain} | {
        f"N = {n}": project_2d(model.transform(shown.features), start=plain).points
        for n, model in models.items()
    }
    yield Section(
        f"{name}: t-SNE maps",
        f"{len(shown):,} items, coloured by class. The sizes of clusters and the gaps between them "
        "say little.",
        {caption: plots.scatter_map(points, labels) for caption, points in maps.items()},
    )
