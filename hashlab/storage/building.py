"""Building an index, and bringing it up to date."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from .._runtime.checks import check_choice
from .._runtime.files import remove_partials
from .._runtime.threads import spans
from ..data.dataset import Dataset
from ..data.descriptors import Descriptor, descriptor_for
from ..data.images import ImageFiles
from ..data.readers.choices import Choices
from ..data.readers.folder import described
from ..data.reading import open_source
from ..evaluation.neighbors import VECTOR_METRICS
from ..methods.registry import label_of, make_model, parameter_paths
from .archive import Blocks
from .changes import digests_of, earlier_rows
from .index import Index
from .saving import load_index, save, target_of
from .streaming import encode_rows, fit_sample

DEFAULT_METHOD, DEFAULT_BITS = "AtlasHash-neighbors", 128


def build_index(
    data: Dataset | str | Path,
    path: str | Path,
    method: Any = None,
    n_bits: int | None = None,
    *,
    descriptor: str | None = None,
    metric: str | None = None,
    keep_features: bool | None = None,
    refit: bool = False,
    seed: int = 0,
    scheduler: Any = None,
    announce: Callable[[str], None] = lambda _: None,
    ignore: Sequence[str] = (),
    **columns: str | None,
) -> Index:
    """Index a collection and save it. Run again, it encodes only new or changed items.

    An update keeps the saved model and settings, so codes stay comparable. The model is fitted
    anew if a setting changes, if no item is left of the old ones, or if it was fitted to under
    1,000 items and there are now ten times as many.

    Parameters
    ----------
    data : Dataset, or what `read` takes
    path : path
    method : name or unfitted model, default "AtlasHash-neighbors"
    n_bits : int, default 128
    descriptor : str, optional
    metric : {"euclidean", "cosine"}, optional
    keep_features : bool, default True
        Store the descriptors, so that a search can re-rank its shortlist.
    refit : bool, default False
    seed : int, default 0
    scheduler : address or dask.distributed.Client, optional
        Encode on this cluster.
    announce : callable, optional
        Told what was done.
    ignore, **columns
        ``label``, ``id`` and ``features``, as for `read`.

    Returns
    -------
    index : Index
    """
    path = target_of(path)
    if not isinstance(data, Dataset):
        data = open_source(data, Choices(ignore=ignore, **columns))
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        remove_partials(path)
        old = load_index(path) if path.exists() and path.stat().st_size else None
        if old is not None:
            data = data.in_column_order(old.feature_names)
            descriptor = descriptor or (old.descriptor if data.images is not None else None)
            metric, refit = metric or old.metric, refit or not isinstance(method, str | None)
            keep_features = old.features is not None if keep_features is None else keep_features
        described_already = data.images is not None and data.features.shape[1] > 0
        settings = _Settings(
            model=_new_model(method, n_bits, old, seed),
            method=old.method if old and method is None else label_of(method or DEFAULT_METHOD),
            to_compute=None if described_already else descriptor_for(data, descriptor),
            metric=metric or data.metric,
            keep_features=keep_features is not False,
            seed=seed,
        )
        check_choice("metric", settings.metric, VECTOR_METRICS)
        index, summary = _update(None if refit else old, data, settings, scheduler)
        save(index, path)
        del index  # the saved one is mapped, and need not share memory with this
        announce(summary)
        return load_index(path)


class _Settings(NamedTuple):
    model: Any
    method: str
    to_compute: Descriptor | None
    metric: str
    keep_features: bool
    seed: int


def _update(
    old: Index | None, data: Dataset, settings: _Settings, scheduler: Any
) -> tuple[Index, str]:
    """Return the index of `data`, reusing what it can of the old one, and what was done."""
    model, method, to_compute, metric, keep, seed = settings
    n_bits = model.get_params()[parameter_paths(model, "n_bits")[-1]]
    descriptor = str(to_compute) if to_compute else data.descriptor
    digests = digests_of(data if to_compute else replace(data, images=None))
    earlier = np.full(len(data), -1)
    if old and (method, n_bits, descriptor, metric) == (
        old.method,
        old.n_bits,
        old.descriptor,
        old.metric,
    ):
        outgrown = old.n_fitted < 1000 and len(data) >= 10 * old.n_fitted
        lacks_features = keep and to_compute and old.features is None
        if not outgrown and not lacks_features:
            earlier = earlier_rows(digests, old.digests)

    features: Any = data.features
    if to_compute:
        data, kept, features = _describe_new(data, to_compute, earlier < 0)
        digests, earlier = digests[kept], earlier[kept]
    new = np.flatnonzero(earlier < 0)
    if old is None or len(new) == len(data):
        model, n_fitted, old = (
            fit_sample(model, features, data.labels, metric, seed),
            len(data),
            None,
        )
    else:
        model, n_fitted = old.model, old.n_fitted
    codes = np.empty((len(data), -(-n_bits // 8)), np.uint8)
    if old:
        codes[earlier >= 0] = old.codes[earlier[earlier >= 0]]
    encode_rows(model, features, np.arange(len(new)) if to_compute else new, codes, new, scheduler)
    if keep and to_compute and old:
        features = _merged(old.features, earlier, features)
    index = Index(
        model, method, n_bits, codes, data.ids, _label_column(data), features if keep else None,
        descriptor, metric, _folder_of(data), digests, n_fitted, data.feature_names,
    )  # fmt: skip
    return index, _summary(index, len(new), old)


def _new_model(method: Any, n_bits: int | None, old: Index | None, seed: int) -> Any:
    if n_bits is None and isinstance(method, str | None):
        n_bits = old.n_bits if old else DEFAULT_BITS
    if method is None and old:
        method = old.model[-1] if old.metric == "cosine" else old.model
    length = {} if n_bits is None else {"n_bits": n_bits}
    return make_model(DEFAULT_METHOD if method is None else method, random_state=seed, **length)


def _describe_new(
    data: Dataset, settings: Any, is_new: np.ndarray
) -> tuple[Dataset, np.ndarray, Any]:
    """Return the readable items, their rows, and the descriptors of the new ones among them."""
    new = np.flatnonzero(is_new)
    if not len(new):
        return data, np.arange(len(data)), np.empty((0, 0), np.float32)
    fresh, readable = described(data if is_new.all() else data.take(new), settings)
    kept = np.union1d(np.flatnonzero(~is_new), new[readable])
    return data if len(kept) == len(data) else data.take(kept), kept, fresh.features


def _merged(old: np.ndarray, earlier: np.ndarray, fresh: np.ndarray) -> Blocks:
    """Interleave kept and new descriptors without holding both in memory."""
    place = np.cumsum(earlier < 0) - 1

    def block(rows: slice) -> np.ndarray:
        out, is_new = old[earlier[rows]], earlier[rows] < 0
        if is_new.any():
            out[is_new] = fresh[place[rows][is_new]]
        return out

    return Blocks((len(earlier), old.shape[1]), old.dtype, map(block, spans(len(earlier), 1024)))


def _label_column(data: Dataset) -> np.ndarray | None:
    if data.labels is not None and (data.class_names or data.labels.ndim == 2):
        return np.array([data.label_name(row) for row in range(len(data))], object)
    return data.labels


def _folder_of(data: Dataset) -> str | None:
    if not isinstance(data.images, ImageFiles):
        return None
    first, name = data.images.paths[0].as_posix(), f"/{data.ids[0]}"
    return first.removesuffix(name) if first.endswith(name) else None


def _summary(index: Index, n_new: int, old: Index | None) -> str:
    head = f"{len(index):,} items, {index.method} at {index.n_bits} bits"
    if old is None:
        return f"{head}: fitted the model and encoded all."
    dropped = np.count_nonzero(earlier_rows(old.digests, index.digests) < 0)
    return f"{head}: encoded {n_new:,}, kept {len(index) - n_new:,}, dropped {dropped:,}."
