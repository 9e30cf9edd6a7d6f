"""Building an index, and bringing it up to date."""

from collections.abc import Callable
from dataclasses import replace as changed
from pathlib import Path
from typing import Any

from filelock import FileLock

from .._runtime.checks import check_choice, check_integer
from .._runtime.files import remove_partials
from ..data.dataset import METRICS, Dataset
from ..data.descriptors import descriptor_for
from ..data.readers.choices import Choices
from ..data.reading import absolute, side_file
from ..methods.registry import defaults_for, label_of, make_model, parameter_paths
from ..methods.user_files import defining_file
from ..storage.mapped import DamagedFileError
from .contents import Contents, Settings
from .index import Index
from .queries import as_dataset, like_the_items, refuse_idle_choices, remembered_for
from .saving import load_index, load_settings, save, target_of
from .searching import recall_in_words
from .updating import Plan, updated

DEFAULT_METHOD = "AtlasHash-neighbors"
# Long codes keep the default method's shortlist short. Some other methods cannot make them.
_DEFAULT_BITS, _OTHERS_BITS = 384, 128


def build_index(
    data: Any,
    path: str | Path,
    method: Any = None,
    n_bits: int | None = None,
    *,
    descriptor: str | None = None,
    metric: str | None = None,
    standardize: bool | None = None,
    keep_features: bool | None = None,
    seed: int | None = None,
    refit: bool = False,
    add: bool = False,
    replace: bool = False,
    scheduler: Any = None,
    announce: Callable[[str], None] = lambda _: None,
    **choices: Any,
) -> Index:
    """Index a collection and save it. Run again, it encodes only new or changed items.

    An update keeps the saved model, so codes stay comparable. It also remembers the earlier
    arguments, so the defaults below hold only for a new index. The model is fitted anew if a
    setting changes, if none of the old items is left, or if it was fitted to under 1,000 items and
    there are now ten times as many. An update that looks like a mistake, such as one that would
    drop most of the items, raises an error and leaves the index as it was.

    Parameters
    ----------
    data : Dataset, DataFrame, array of shape (n, n_features), path or name
        The items. A path or a data set's name is opened as by `read`.
    path : str or Path
        The index's file, which is created or updated.
    method : name or unfitted model, default "AtlasHash-neighbors"
        The hasher; see `make_model`. Passing a model always causes a new fit.
    n_bits : int, optional
        The code length. By default 384 for "AtlasHash-neighbors", as long codes let a search
        re-rank fewer items, and 128 for other names. A model that you pass keeps its own.
    descriptor : str, optional
        How pictures become features, as for `read`.
    metric : {"euclidean", "cosine"}, optional
        The distance between features; by default the data's own, or else Euclidean.
    standardize : bool, default False
        Bring each column to mean 0 and standard deviation 1. Queries stay in the data's units.
    keep_features : bool, default True
        Store the features, so that a search can re-rank by their exact distances.
    seed : int, default 0
        Seeds the fit.
    refit : bool, default False
        Fit the model anew. This also rebuilds a damaged index.
    add : bool, default False
        Add ``data`` to the index's items, and drop none of them; see `Index.add`.
    replace : bool, default False
        Keep only the items of ``data``, however many others that drops.
    scheduler : address or dask.distributed.Client, optional
        Encode on this cluster.
    announce : callable, optional
        Called with a few lines of text: what was read, what was done, and the measured recall.
    **choices
        ``label``, ``id``, ``features``, ``ignore``, ``header`` and ``decimal``, as for `read`. An
        empty string makes the index forget an earlier choice of columns.

    Returns
    -------
    index : Index
        The saved index, opened from its file.
    """
    check_choice("metric", metric or METRICS[0], METRICS)
    if add and replace:
        raise ValueError("Choose one of --add and --replace.")
    refuse_idle_choices(data, choices)
    path = target_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        remove_partials(path)
        old, known, notes = _previous(path, refit, rebuild=refit and not add)
        mode = "replace" if replace or old is None else "add" if add else "update"
        data, mode = _open(data, Choices(metric=metric, **choices), known, mode)
        seed = check_integer("seed", _first(seed, known and known.seed, 0), 0)
        if refit and method is None and known and defining_file(known.method):
            method = known.method  # the user's file may have new defaults
        model = _new_model(method, n_bits, known, seed, len(data))
        settings = Settings(
            known.method if known and method is None else label_of(method or DEFAULT_METHOD),
            model.get_params()[parameter_paths(model, "n_bits")[-1]],
            seed,
            *_distance(data, known, mode, descriptor, metric, standardize),
        )
        keep = _first(keep_features, known and known.has_features, True)
        refit = refit or not isinstance(method, str | None)
        plan = Plan(mode, settings, keep, model, refit, scheduler, path.parent)
        index, data, done = updated(old, data, plan)
        advice = "" if settings.standardize else data.dominant_column()
        summary = changed(data, metric=settings.metric, train=None).summary(index.n_features)
        lines = [*notes, summary, f"{path.name}: {done}", recall_in_words(index), advice]
        del old, known  # Windows cannot replace a file that is still mapped
        save(index, path)
        del index  # the saved one is mapped, and need not share memory with this
        announce("\n".join(filter(None, lines)))
        return load_index(path)


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def _distance(
    data: Dataset, known: Contents | None, mode: str, descriptor: str | None, metric: str | None,
    standardize: bool | None,
) -> tuple[str | None, str, bool]:  # fmt: skip
    """Settle the descriptor, the metric and the standardising: as given, or else as before."""
    # Choices that were made for vectors say nothing of pictures, and the other way round.
    applies = known and (mode == "add" or data.is_of_pictures == bool(known.descriptor))
    was = known.settings if known and applies else None
    if not data.features.shape[1] or (descriptor and data.images is None):
        descriptor = str(descriptor_for(data, descriptor or (was.descriptor if was else None)))
    else:
        descriptor = data.descriptor
    if was and mode == "add":
        if descriptor not in (None, was.descriptor):
            raise ValueError(f"--add keeps the descriptor {was.descriptor}; got {descriptor}.")
        descriptor = was.descriptor
    if standardize and descriptor:
        changed(data, descriptor=descriptor).check_distances(standardize=True)
    metric = metric or (was.metric if was and data.metric == "euclidean" else data.metric)
    return descriptor, metric, bool(_first(standardize, was and was.standardize))


def _previous(
    path: Path, refit: bool, rebuild: bool
) -> tuple[Index | None, Contents | None, list[str]]:
    """Return the index at `path`, what is known of its settings, and a note if it is damaged."""
    if not path.exists() or not path.stat().st_size:
        return None, None, []
    try:
        old = load_index(path, to_refit=refit)
        # Reading them checks them. A rebuild needs the features only of the added items.
        _ = old.ids, old.digests, rebuild and old.added is not None and (old.features, old.codes)
    except DamagedFileError:
        if not rebuild:
            raise
        known = load_settings(path)
        how = "with its settings" if known else "without its settings, which were lost"
        return None, known, [f"The index was damaged. It is rebuilt {how}; repeat any --add."]
    return old, old, []


def _open(given: Any, choices: Choices, known: Contents | None, mode: str) -> tuple[Dataset, str]:
    """Open the data as it was last time, but for `choices`. The mode may become "reread"."""
    if known and mode == "add":
        return _located(like_the_items(known, given, choices, are_queries=False)), mode
    earlier = remembered_for(known, given) if known else {}
    try:
        data = as_dataset(given, choices.over(earlier))
    except ValueError as error:
        if not (flags := Choices(**earlier).as_flags()):
            raise
        if mode != "replace":
            hint = f'The index remembers {" ".join(flags)}; an empty "" takes a choice back.'
            raise ValueError(f"{error} {hint}") from None
        data = as_dataset(given, choices)
    if metric := choices.metric or earlier.get("metric"):
        data = changed(data, metric=metric).noting(choices=data.origin.choices | {"metric": metric})
    data = _located(data)
    if known and set(data.feature_names) == set(known.feature_names):
        data = data.with_columns(known.feature_names)
    if not known or mode != "update" or not known.source or data.origin.source != known.source:
        return data, mode
    now, then = Choices(**data.origin.choices), Choices(**earlier)
    shaping = ["features", "ignore", "header", "decimal"]
    shaping += ["label", "id"] if data.features.shape[1] not in (0, known.n_features) else []
    return data, "reread" if any(getattr(now, n) != getattr(then, n) for n in shaping) else mode


def _located(data: Dataset) -> Dataset:
    """Make the paths in an origin absolute, so that they hold from any folder."""
    choices = dict(data.origin.choices)
    for role in ("label", "id"):
        if side := side_file(choices.get(role)):
            choices[role] = f"{side[0].absolute()}:{side[1]}".removesuffix(":")
    return data.noting(source=data.origin.source and absolute(data.origin.source), choices=choices)


def _new_model(method: Any, n_bits: int | None, old: Contents | None, seed: int, n: int) -> Any:
    if n_bits is None and isinstance(method, str | None):
        name = old.method if old and method is None else label_of(method or DEFAULT_METHOD)
        n_bits = _DEFAULT_BITS if name == DEFAULT_METHOD else _OTHERS_BITS
        if old and (name == old.method or old.n_bits != _DEFAULT_BITS):
            n_bits = old.n_bits
    params = {} if n_bits is None else {"n_bits": n_bits}
    if method is None and old:
        method = old.model[-1] if old.metric == "cosine" or old.scaler else old.model
    method = DEFAULT_METHOD if method is None else method
    return make_model(method, random_state=seed, **params, **defaults_for([method], n))
