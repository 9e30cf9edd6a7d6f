"""Reuse of costly fitting stages between models, and timing that is fair despite it."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from numba.core import event

from .fingerprints import fingerprint
from .memo import Memo

_active: ContextVar[Memo | None] = ContextVar("stage_cache", default=None)
# The seconds that this thread's reused stages had taken, less those that were `untimed`.
_spared: ContextVar[float] = ContextVar("spared", default=0)


class StageCache:
    """A cache in memory through which fits share costly stages of their work.

    The stages include k-means, PCA, t-SNE and Gemb's mixtures. They are recognised by the content
    of their input, so results equal those of a plain fit. One cache may serve several threads.

    Parameters
    ----------
    max_bytes : int, default 256 MiB
        Past this size, the stages unused for longest are dropped.

    Examples
    --------
    >>> import hashlab as hl
    >>> X = hl.datasets.load("digits").features
    >>> with hl.StageCache().use():  # one k-means and one t-SNE serve all three
    ...     models = [hl.IMH(n_neighbors=k, random_state=0).fit(X) for k in (2, 5, 10)]
    """

    def __init__(self, max_bytes: int = 2**28) -> None:
        self._memo = Memo(max_bytes)

    @contextmanager
    def use(self) -> Iterator[None]:
        """Let the fits in this thread's ``with`` block use the cache."""
        token = _active.set(self._memo)
        try:
            yield
        finally:
            _active.reset(token)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._memo.limit,)  # another process starts with an empty one


def stage[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Mark a pure function of arrays and plain values as one that a `StageCache` may remember."""

    @wraps(function)
    def staged(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if (memo := _active.get()) is None:
            return function(*args, **kwargs)
        key = fingerprint(function.__module__, function.__name__, *args, *kwargs, *kwargs.values())
        (result, seconds), spent = timed(memo.get, key, lambda: timed(function, *args, **kwargs))
        _spared.set(_spared.get() + max(seconds - spent, 0))
        return copy.deepcopy(result)

    return staged


@contextmanager
def untimed() -> Iterator[None]:
    """Keep a wait, or the loading of a library, out of what `timed` reports."""
    start = time.perf_counter()
    try:
        yield
    finally:
        _spared.set(_spared.get() - (time.perf_counter() - start))


def timed[Result](
    function: Callable[..., Result], *args: Any, **kwargs: Any
) -> tuple[Result, float]:
    """Return a call's result, and the seconds that it takes with no stage reused or compiled."""
    compiling, start = [0.0], time.perf_counter() + _spared.get()
    with event.install_timer("numba:compiler_lock", compiling.append):
        result = function(*args, **kwargs)
    return result, max(time.perf_counter() + _spared.get() - start - sum(compiling), 0)
