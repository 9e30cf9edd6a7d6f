"""Building an index, and bringing it up to date."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from tqdm.auto import tqdm

from .._runtime.checks import check_choice
from .._runtime.cluster import connected
from .._runtime.files import remove_partials
from .._runtime.threads import spans
from ..data.dataset import Dataset
from ..data.images import ImageFiles
from ..data.readers.choices import Choices
from ..data.readers.folder import described
from ..data.reading import descriptor_for, open_source
from ..methods.encoding import encode
from ..methods.features import NotFiniteError, check_finite, sample_rows
from ..methods.registry import fit_fairly, label_of, make_model, parameter_paths
from .archive import Blocks
from .changes import digests_of, earlier_rows
from .index import Index
from .saving import load_index, save, target_of

DEFAULT_METHOD, DEFAULT_BITS = "AtlasHash-neighbors", 128
_FIT_VALUES = 2**25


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
        model = _new_model(method, n_bits, old, seed)
        name = old.method if old and method is None else label_of(method or DEFAULT_METHOD)
        n_bits = model.get_params()[parameter_paths(model, "n_bits")[-1]]
        metric, keep = metric or data.metric, keep_features is not False
        check_choice("metric", metric, ["euclidean", "cosine"])
        settings = None if data.features.shape[1] else descriptor_for(data, descriptor)
        if data.images is None:
            descriptor_for(data, descriptor)
        text = str(settings) if settings else data.descriptor

        digests = digests_of(data if settings or text else replace(data, images=None))
        earlier = np.full(len(data), -1)
        if old and not refit and (name, n_bits, text, metric) == _settings_of(old):
            outgrown = old.n_fitted < 1000 and len(data) >= 10 * old.n_fitted
            if not outgrown and (old.features is not None or not keep or not settings):
                earlier = earlier_rows(digests, old.digests)
        features: Any = data.features
        if settings:
            data, kept, features = _describe_new(data, settings, earlier < 0)
            digests, earlier = digests[kept], earlier[kept]
        new = np.flatnonzero(earlier < 0)
        if old is None or len(new) == len(data):
            model, n_fitted, old = _fit(model, features, data.labels, metric, seed), len(data), None
        else:
            model, n_fitted = old.model, old.n_fitted

        codes = np.empty((len(data), -(-n_bits // 8)), np.uint8)
        if old:
            codes[earlier >= 0] = old.codes[earlier[earlier >= 0]]
        _encode_rows(
            model, features, np.arange(len(new)) if settings else new, codes, new, scheduler
        )
        if keep and settings and old:
            features = _merged(old.features, earlier, features)
        folder = _folder_of(data)
        index = Index(
            model, name, n_bits, codes, data.ids, _label_column(data), features if keep else None,
            text, metric, folder, digests, n_fitted, data.feature_names,
        )  # fmt: skip
        save(index, path)
        announce(_summary(index, len(new), old))
        return load_index(path)


def _settings_of(index: Index) -> tuple[Any, ...]:
    return index.method, index.n_bits, index.descriptor, index.metric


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


def _fit(model: Any, X: np.ndarray, labels: Any, metric: str, seed: int) -> Any:
    if len(X) < 2:
        raise ValueError(f"An index needs at least 2 readable items, got {len(X)}.")
    # A pipeline would transform every row to fit its last step, so the sample is drawn here.
    limit = int(np.clip(_FIT_VALUES // X.shape[1], 5000, 60_000))
    rows = sample_rows(len(X), limit, np.random.default_rng(seed))
    model = make_pipeline(Normalizer(), model) if metric == "cosine" else model
    return fit_fairly(model, _finite_rows(X, rows), None if labels is None else labels[rows])


def _finite_rows(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    block = X[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] < len(rows) else X[rows]
    try:
        check_finite(block)
    except NotFiniteError as error:
        raise error.moved(rows) from None
    return np.asarray(block)


def _encode_rows(
    model: Any,
    X: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    places: np.ndarray,
    scheduler: Any,
) -> None:
    """Encode ``X[rows]`` into ``codes[places]``, a block at a time."""
    parts = spans(len(rows), 2**22 // max(1, X.shape[1]) + 1)
    blocks = (_finite_rows(X, rows[part]) for part in parts)
    encoded = (
        _on_cluster(model, blocks, scheduler) if scheduler else (encode(model, b) for b in blocks)
    )
    bar = tqdm(encoded, "Encoding", len(parts), leave=False, unit="block", delay=1)
    for block, part in zip(bar, parts, strict=True):
        codes[places[part]] = block


def _on_cluster(model: Any, blocks: Iterator[np.ndarray], scheduler: Any) -> Iterator[np.ndarray]:
    """Send the blocks from here, a few ahead, so that workers need not see the file."""
    with connected(scheduler) as client:
        from dask import delayed

        shared, waiting = client.compute(delayed(model, traverse=False)), []
        ahead = 2 * sum(client.nthreads().values())
        for block in blocks:
            waiting.append(client.submit(encode, shared, block, pure=False))
            if len(waiting) > ahead:
                yield waiting.pop(0).result()
        yield from client.gather(waiting)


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
