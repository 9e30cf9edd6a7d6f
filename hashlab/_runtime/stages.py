"""Reuse of costly fitting stages between models that would compute the same thing."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from .clock import stopwatch
from .fingerprints import fingerprint
from .memo import Memo

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass
class Usage:
    """One ``with`` block's use of a cache, and how long the stages it reused had taken."""

    cache: "StageCache"
    seconds_saved: float = 0


_active: ContextVar[Usage | None] = ContextVar("stage_cache", default=None)


class StageCache:
    """Memory in which fits share their stages: k-means, PCA, base embeddings and mixtures.

    Stages are recognised by the content of their input, so results equal those of a plain fit.
    One cache may serve several threads.

    Parameters
    ----------
    max_bytes : int, default 256 MiB
        Past this size, the stages unused for longest are dropped.

    Examples
    --------
    >>> with hl.StageCache().use():  # one k-means and one t-SNE serve all three
    ...     models = [hl.IMH(n_neighbors=k, random_state=0).fit(X) for k in (2, 5, 10)]
    """

    def __init__(self, max_bytes: int = 2**28) -> None:
        self._memo = Memo(max_bytes)

    @contextmanager
    def use(self) -> Iterator[Usage]:
        """Let the fits in this thread's ``with`` block use the cache."""
        token = _active.set(usage := Usage(self))
        try:
            yield usage
        finally:
            _active.reset(token)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._memo.max_bytes,)  # another process starts with an empty one

    def _get(self, key: str, compute: Callable[[], Result], usage: Usage) -> Result:
        def timed() -> tuple[Result, float]:
            with stopwatch() as watch:
                result = compute()
            usage.seconds_saved -= watch.seconds  # spent and not saved; added back below
            return result, watch.seconds

        result, seconds = self._memo.get(key, timed)
        usage.seconds_saved += seconds
        return copy.deepcopy(result)


def stage(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a pure function of arrays and plain values as one that a `StageCache` may remember."""

    @wraps(function)
    def staged(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        usage = _active.get()
        if usage is None:
            return function(*args, **kwargs)
        name = f"{function.__module__}.{function.__qualname__}"
        key = fingerprint(name, *args, *kwargs, *kwargs.values())
        return usage.cache._get(key, lambda: function(*args, **kwargs), usage)

    return staged
