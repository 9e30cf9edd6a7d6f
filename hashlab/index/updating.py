"""From an index and data to the next state of the index. What can be reused, is."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..data.descriptors import Descriptor
from ..data.readers.folder import BY_FOLDER, described
from ..data.reading import check_distinct
from .changes import digests_of, earlier_rows, folder_of
from .contents import Contents, Settings
from .joining import joined, merged, with_added
from .losses import refuse_losses
from .searching import measure, probes_of
from .streaming import encode_rows, fit_sample

_OF_THE_MODEL = ("model", "n_fitted", "revision", "held_out", "shortlists", "recall", "code_recall")


class Plan(NamedTuple):
    """What an update is asked to do.

    `mode` is "update", "reread" (the same source, with other features), "replace" or "add". `model`
    is unfitted. Large arrays are put together in `folder`.
    """

    mode: str
    settings: Settings
    keep_features: bool
    model: Any = None
    refit: bool = False
    scheduler: Any = None
    folder: Path | None = None


def updated(old: Contents | None, data: Dataset, plan: Plan) -> tuple[Contents, Dataset, str]:
    """Return the new contents, the data as it was used, and in words what was done."""
    if not len(data):
        raise ValueError(f"{data.name} has no items.")
    check_distinct(data.ids, data.name)
    digests = digests_of(replace(data, images=None) if data.features.shape[1] else data)
    guarded = old if plan.mode in ("update", "reread") else None
    if guarded:
        refuse_losses(guarded, data, digests, plan.mode == "reread")
    if old and plan.mode != "add" and _is_outdated(old, data, plan):
        old = None
    earlier = earlier_rows(digests, old.digests) if old else np.full(len(data), -1)
    if plan.mode != "add" and earlier.max() < 0:  # a wholly new collection
        old = None
    index, data, n_encoded = _taken_in(data, digests, earlier, old, plan)
    if guarded and len(index) < len(digests):  # some pictures have proved unreadable
        refuse_losses(guarded, data, index.digests, False)

    if old and plan.mode == "add":
        if plan.keep_features and not old.has_features:
            raise ValueError("The index stores no features, and --add cannot bring them back.")
        index = joined(old, index, plan.folder, data.origin.label in ("", BY_FOLDER))
    elif guarded and guarded.added is not None:
        index = with_added(index, guarded, plan.mode == "reread", plan.folder)
    if old is None or plan.refit or plan.settings != old.settings:
        _fit(index, data.labels if index.added is None else index.dataset(False).labels, plan)
        done = "fitted the model and encoded all"
    else:
        dropped = int(np.sum(earlier_rows(old.digests, index.digests) < 0))
        dropped = max(dropped, len(old) - len(index) + n_encoded)  # one of two equal items
        done = f"encoded {n_encoded:,}, kept {len(index) - n_encoded:,}, dropped {dropped:,}"
    unchanged = old and index.model is old.model and np.array_equal(index.digests, old.digests)
    if index.has_features and not (unchanged and index.recall):
        measure(index)
    if not plan.keep_features:
        index.features, index.shortlists, index.recall = None, [], None
    items = f"{len(index):,} items" + ", standardised" * plan.settings.standardize
    return index, data, f"{items}, {index.method} at {index.n_bits} bits: {done}."


def _is_outdated(old: Contents, data: Dataset, plan: Plan) -> bool:
    width = data.features.shape[1]
    changed = plan.refit or plan.settings != old.settings or width not in (0, old.n_features)
    outgrown = old.n_fitted < 1000 and len(data) >= 10 * old.n_fitted
    lacks_features = plan.keep_features and not width and not old.has_features
    return changed or outgrown or lacks_features


def _taken_in(
    data: Dataset, digests: np.ndarray, earlier: np.ndarray, old: Contents | None, plan: Plan
) -> tuple[Contents, Dataset, int]:
    """Describe and encode the items that `old` does not have; without it, only describe them.

    `earlier` has each item's row in `old`, or -1. Returns the items' contents, the data less any
    unreadable pictures, and how many were new.
    """
    settings, features = plan.settings, data.features
    news, fresh_rows = data, np.flatnonzero(earlier < 0)
    if not features.shape[1]:
        news = replace(data.take(fresh_rows) if old else data, descriptor=settings.descriptor)
        readable = np.arange(len(news))
        if len(news):
            describer = old.describer if old else Descriptor.parse(str(settings.descriptor))
            news, readable = described(news, describer)
        if len(unreadable := np.delete(fresh_rows, readable)):
            kept = np.delete(np.arange(len(data)), unreadable)
            data, digests, earlier = data.take(kept), digests[kept], earlier[kept]
        data = replace(data, origin=news.origin, descriptor=news.descriptor)
        features, fresh_rows = news.features, np.arange(len(news))
    news.check_distances(settings.metric, settings.standardize)

    codes = np.empty((len(data), -(-(old or settings).n_bits // 8)), np.uint8)
    if old:
        codes[earlier >= 0] = old.codes[earlier[earlier >= 0]]
        if len(fresh_rows):
            codes[earlier < 0] = encode_rows(old.model, features, fresh_rows, plan.scheduler)
        if not data.features.shape[1]:
            features = merged(old, earlier, features, plan.folder)
    index = Contents(
        model=None, method=settings.method, n_bits=settings.n_bits, codes=codes, ids=data.ids,
        labels=_label_column(data), features=features, descriptor=settings.descriptor,
        metric=settings.metric, folder=folder_of(data), digests=digests, seed=settings.seed,
        feature_names=data.feature_names, source=data.origin.source, choices=data.origin.choices,
        numbered=data.numbered, multi_label=data.labels is not None and data.labels.ndim == 2,
    )  # fmt: skip
    if old:
        index = replace(index, **{name: getattr(old, name) for name in _OF_THE_MODEL})
    return index, data, len(fresh_rows)


def _fit(index: Contents, labels: Any, plan: Plan) -> None:
    settings = plan.settings
    if not index.has_features:
        raise ValueError("The index stores no features, so it cannot be fitted anew while adding.")
    if index.added is not None:  # the metric may be new to them
        index.dataset().check_distances(settings.metric, settings.standardize)
    index.method, index.n_bits, index.seed, index.descriptor, index.metric, _ = settings
    index.model = fit_sample(plan.model, index.features, labels, settings, probes_of(index.digests))
    index.held_out, index.n_fitted = True, len(index)
    index.codes = encode_rows(index.model, index.features, np.arange(len(index)), plan.scheduler)


def _label_column(data: Dataset) -> np.ndarray | None:
    if data.labels is not None and (data.class_names or data.labels.ndim == 2):
        return np.array([data.label_name(row) for row in range(len(data))], object)
    return data.labels
