"""The papers' experiments that are not plain sweeps."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from .._runtime.stages import StageCache
from ..methods.imh import IMH
from ..methods.itq import ITQ
from ..methods.registry import make_model
from .splits import Split


def spaces(split: Split, lengths: Sequence[int]) -> pd.DataFrame:
    """Score Euclidean and Hamming search, in the original space and in IMH's embedding."""
    rows: list[tuple[str, Any, float]] = [("Euclidean, original", None, split.score_exact().map)]
    with StageCache().use():
        for n_bits in lengths:
            linear = split.fit(ITQ(n_bits, random_state=split.seed))
            imh = split.fit(IMH(n_bits, random_state=split.seed))
            rows += [
                ("Hamming, original (ITQ)", n_bits, split.score(linear, recall=False).map),
                ("Euclidean, embedded", n_bits, split.score_exact(imh.project).map),
                ("Hamming, embedded (IMH)", n_bits, split.score(imh, recall=False).map),
            ]
    table = pd.DataFrame(rows, columns=["method", "n_bits", "map"]).astype({"n_bits": "Int64"})
    return table.assign(protocol=f"{split.protocol}; seed {split.seed}")


def classification(
    split: Split, methods: dict[str, dict[str, Any]], lengths: Sequence[int], n_train: int
) -> pd.DataFrame:
    """Train a linear SVM on each method's bits, and on the raw features; test on the queries."""
    train = split.database.take(np.arange(min(n_train, len(split.database))))

    def accuracy(transform: Any) -> float:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            svm = LinearSVC(C=0.1, dual=True, max_iter=300, random_state=split.seed)
            svm.fit(transform(train.features), train.labels)
        return svm.score(transform(split.queries.features), split.queries.labels)

    rows: list[tuple[str, Any, float]] = [("Raw features", None, accuracy(np.asarray))]
    with StageCache().use():
        for method, params in methods.items():
            for n_bits in lengths:
                model = split.fit(
                    make_model(method, n_bits=n_bits, random_state=split.seed, **params)
                )
                rows.append((method, n_bits, accuracy(model.transform)))
    table = pd.DataFrame(rows, columns=["method", "n_bits", "accuracy"]).astype({"n_bits": "Int64"})
    return table.assign(
        protocol=f"{split.database.name}; a linear SVM (C = 0.1) trained on {len(train):,} items, "
        f"tested on {len(split.queries):,} held-out ones; seed {split.seed}"
    )
