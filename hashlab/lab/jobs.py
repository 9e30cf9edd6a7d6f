"""Work off the UI thread, in which only the latest request counts."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from threading import Condition
from typing import Any, TypeVar

import param

from .._runtime.threads import Abandoned, abandoned, checkpoint

Result = TypeVar("Result")

_urgent_pool = ThreadPoolExecutor(3, "hashlab-urgent")
_spare_pool = ThreadPoolExecutor(2, "hashlab-spare")
_urgent_running = 0
_urgent_done = Condition()


class Request:
    """One start of a job. Once another has begun, waiting on it raises `Abandoned`."""

    def __init__(self) -> None:
        self.stale = False

    async def now(self, function: Callable[..., Result], *args: Any) -> Result:
        """Compute what the visitor is waiting for."""
        return await self._on(_urgent_pool, _as_urgent, function, *args)

    async def later(self, function: Callable[..., Result], *args: Any) -> Result:
        """Compute what may follow, such as maps and curves."""
        return await self._on(_spare_pool, _after_urgent, function, *args)

    async def _on(self, pool: ThreadPoolExecutor, *call: Any) -> Any:
        def work() -> Any:
            abandoned.set(lambda: self.stale)
            checkpoint()
            return call[0](*call[1:])

        try:
            return await asyncio.get_running_loop().run_in_executor(pool, Context().run, work)
        finally:
            if self.stale:
                raise Abandoned


def _as_urgent(function: Callable[..., Result], *args: Any) -> Result:
    global _urgent_running
    with _urgent_done:
        _urgent_running += 1
    try:
        return function(*args)
    finally:
        with _urgent_done:
            _urgent_running -= 1
            _urgent_done.notify_all()


def _after_urgent(function: Callable[..., Result], *args: Any) -> Result:
    with _urgent_done:  # bounded, so that a busy class still gets its maps
        _urgent_done.wait_for(lambda: not _urgent_running, timeout=1)
    return function(*args)


class Job:
    """A coroutine function that is started again whenever its inputs change.

    Parameters
    ----------
    work : async callable
        Takes a `Request`.
    on_error : callable
        Takes the message of an error in the latest request.
    """

    def __init__(
        self, work: Callable[[Request], Awaitable[None]], on_error: Callable[[str], None]
    ) -> None:
        self._work, self._on_error, self._latest = work, on_error, Request()

    def cancel(self, *_: object) -> None:
        """Drop the running request; its thread stops at the next checkpoint."""
        self._latest.stale = True

    def start(self, *_: object) -> None:
        """Begin anew, without waiting."""
        param.parameterized.async_executor(self._renew())

    def finish(self) -> None:
        """Begin anew and wait. A notebook drops changes made before a cell's output connects."""
        with ThreadPoolExecutor(1) as own_loop:
            own_loop.submit(asyncio.run, self._renew()()).result()

    def _renew(self) -> Callable[[], Coroutine[Any, Any, None]]:
        self.cancel()
        self._latest = request = Request()

        async def guarded() -> None:
            try:
                if not request.stale:
                    await self._work(request)
            except Abandoned:
                pass
            except Exception as error:
                logging.getLogger("hashlab").debug("A view failed", exc_info=True)
                self._on_error(str(error) or type(error).__name__)

        return guarded
