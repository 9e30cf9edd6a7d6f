"""One thread pool for all kernels.

Kernels are serial and release the GIL. Numba's own `parallel=True` is avoided: it can abort the
process when two threads enter it at once.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from threading import Event, Lock
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController, threadpool_limits

from .checks import check_integer

# How long a waiting thread goes between checkpoints.
PATIENCE_SECONDS = 0.1

_limit: int | None = None
# Set by a caller that may lose interest, to a function that says whether it has.
abandoned: ContextVar[Callable[[], bool] | None] = ContextVar("abandoned", default=None)


class Abandoned(BaseException):
    """Unwinds a computation whose result is no longer wanted, as Ctrl-C would."""


def checkpoint() -> None:
    """Raise `Abandoned` if this thread's work is no longer wanted. Long loops call it."""
    if (ask := abandoned.get()) is not None and ask():
        raise Abandoned


@contextmanager
def holding(lock: Any) -> Iterator[None]:
    """Hold a lock or semaphore, unless this thread's work is abandoned while it waits."""
    while not lock.acquire(timeout=PATIENCE_SECONDS):
        checkpoint()
    try:
        yield
    finally:
        lock.release()


def set_threads(n_threads: int | None) -> None:
    """Limit the threads that hashlab, and the BLAS and OpenMP libraries under it, use.

    Parameters
    ----------
    n_threads : int or None
        The most threads to use. None restores the default: ``OMP_NUM_THREADS`` if it is set, or
        else every usable core.
    """
    import sklearn.neighbors  # noqa: F401  (a library must be loaded before it can be limited)

    global _limit
    _limit = None if n_threads is None else check_integer("n_threads", n_threads)
    threadpool_limits(thread_count())


def thread_count() -> int:
    """Return how many threads one call may use."""
    return _limit or _default_count()


@cache
def _default_count() -> int:
    from joblib import cpu_count

    requested = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(requested)) if requested.isdigit() else cpu_count()


@cache
def _pool(process: int, n_threads: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but none of its threads.
    return ThreadPoolExecutor(n_threads - 1, thread_name_prefix="hashlab")


def spans(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into slices of at most `step`."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def run_all[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task]
) -> list[Result]:
    """Apply `function` to every task on the pool, and return the results in order.

    The caller works too, so calls can nest and never wait for a busy pool. An error or Ctrl-C
    ends the call as soon as the running tasks do, so keep tasks short.
    """
    checkpoint()
    if len(tasks) < 2 or thread_count() < 2:
        return [function(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    queue = iter(range(len(tasks)))
    failed = Event()

    def work() -> None:
        try:
            with serial_blas if serial_blas.users else nullcontext():
                while not failed.is_set() and (i := next(queue, None)) is not None:
                    checkpoint()
                    results[i] = function(tasks[i])
        except BaseException:
            failed.set()
            raise

    pool = _pool(os.getpid(), thread_count())
    helpers = [pool.submit(work) for _ in range(min(thread_count(), len(tasks)) - 1)]
    try:
        work()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return results


class _SerialBlas:
    """Keeps BLAS and LAPACK on one thread, for as long as any thread is inside a ``with`` block.

    How they split a sum depends on the number of threads, which changes its last digit, and methods
    such as t-SNE magnify that. `parts.products` spreads large products in a way that changes no
    digit.
    """

    def __init__(self) -> None:
        self._lock, self.users, self._before = Lock(), 0, list[int]()

    def __enter__(self) -> None:
        with self._lock:
            self._before = self._before if self.users else [b.num_threads for b in _blas()]
            self.users += 1
            _limit_blas([1] * len(self._before))  # in each thread, as MKL's limit is by thread

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.users -= 1
            if not self.users:
                _limit_blas(self._before)


@cache
def _blas() -> list[Any]:
    import scipy.linalg  # noqa: F401  (it brings a second BLAS)

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _limit_blas(counts: list[int]) -> None:
    # From threadpoolctl 3.8, OpenBLAS's limit is otherwise left to the thread that set it first.
    release = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    release(force=True)
    for library, count in zip(_blas(), counts, strict=True):
        library.set_num_threads(count)
    release(force=True)


serial_blas = _SerialBlas()
