"""Work off the UI thread, in which only the latest request counts."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import main_thread
from typing import Any, TypeVar

import param

from ..._runtime.threads import Abandoned
from .priorities import Lanes

Result = TypeVar("Result")

_lanes = Lanes()


class Request:
    """One start of a job. Once another has begun, waiting on it raises `Abandoned`."""

    def __init__(self) -> None:
        self.stale = False

    async def now(self, function: Callable[..., Result], *args: Any) -> Result:
        """Compute what the visitor is waiting for."""
        return await self._on("urgent", partial(function, *args))

    async def later(self, function: Callable[..., Result], *args: Any) -> Result:
        """Compute what may follow, such as maps and curves."""
        return await self._on("spare", partial(function, *args))

    async def when_idle(self, function: Callable[..., Result], *args: Any) -> Result:
        """Compute what nobody has asked for yet. The function may be started more than once."""
        return await self._on("idle", partial(function, *args))

    async def _on(self, lane: str, work: Callable[[], Result]) -> Result:
        def is_stale() -> bool:  # Python waits for its pools when it exits
            return self.stale or not main_thread().is_alive()

        try:
            return await asyncio.wrap_future(_lanes.submit(lane, work, is_stale))
        finally:
            if self.stale:
                raise Abandoned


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
