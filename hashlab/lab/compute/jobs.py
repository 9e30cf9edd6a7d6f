"""Work off the UI thread, in three lanes (urgent, spare, idle). Only the latest request counts."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from functools import partial
from threading import Condition, main_thread
from typing import Any

import panel as pn
import param

from ..._runtime.threads import Abandoned, abandoned, checkpoint

# Idle work waits out the gaps between the steps of other work.
_QUIET_SECONDS = 0.3
# A wait that is shorter than this needs no explanation on the page.
_BRIEF_SECONDS = 0.4


class Lanes:
    """Spare work lets urgent work go first. Idle work runs alone, and gives way to any other."""

    def __init__(self) -> None:
        # Urgent threads are many because a whole class may wait for one load or one fit.
        self._pools = {
            lane: ThreadPoolExecutor(size, f"hashlab-{lane}")
            for lane, size in (("urgent", 32), ("spare", 2), ("idle", 1))
        }
        self._pending = dict.fromkeys(self._pools, 0)
        self._changed, self._busy_until = Condition(), 0.0

    def submit(self, lane: str, work: Callable[[], Any], is_stale: Callable[[], bool]) -> Future:
        """Queue some work. Once `is_stale`, it raises `Abandoned` at its next checkpoint."""
        self._count(lane, 1)
        future = self._pools[lane].submit(Context().run, self._run, lane, work, is_stale)
        future.add_done_callback(lambda _: self._count(lane, -1))
        return future

    def _count(self, lane: str, change: int) -> None:
        with self._changed:
            self._pending[lane] += change
            if lane != "idle":
                self._busy_until = time.monotonic() + _QUIET_SECONDS
            self._changed.notify_all()

    def _busy(self) -> bool:
        pending = self._pending["urgent"] + self._pending["spare"]
        return pending > 0 or time.monotonic() < self._busy_until

    def _run(self, lane: str, work: Callable[[], Any], is_stale: Callable[[], bool]) -> Any:
        if lane == "idle":
            return self._run_when_idle(work, is_stale)
        if lane == "spare":
            with self._changed:  # bounded, so that a busy class still gets its maps
                self._changed.wait_for(lambda: is_stale() or not self._pending["urgent"], timeout=1)
        abandoned.set(is_stale)
        checkpoint()
        return work()

    def _run_when_idle(self, work: Callable[[], Any], is_stale: Callable[[], bool]) -> Any:
        # It starts again and does not pause, as urgent work may be waiting for the same result.
        abandoned.set(lambda: is_stale() or self._busy())
        while not is_stale():
            with suppress(Abandoned):
                checkpoint()
                return work()
            time.sleep(_QUIET_SECONDS / 3)
        raise Abandoned


_lanes = Lanes()


async def _between_callbacks() -> None:
    """Return when no callback of this page runs. None can start until the caller next waits.

    Bokeh runs them in threads. A job that changed the page meanwhile could read half of a change
    of the settings, or update a widget that the browser has not been sent yet.
    """
    if context := pn.state.curdoc and pn.state.curdoc.session_context:
        await context.with_locked_document(lambda _: asyncio.sleep(0))


class Request:
    """One start of a job. Once another has begun, waiting on it raises `Abandoned`."""

    def __init__(self) -> None:
        self.stale = False

    async def now[Result](
        self, function: Callable[..., Result], *args: Any, if_slow: Callable[[], Any] | None = None
    ) -> Result:
        """Compute what the visitor is waiting for. `if_slow` is called if that takes a while."""
        return await self._on("urgent", partial(function, *args), if_slow)

    async def later[Result](
        self, function: Callable[..., Result], *args: Any, if_slow: Callable[[], Any] | None = None
    ) -> Result:
        """Compute what may follow, such as maps and curves."""
        return await self._on("spare", partial(function, *args), if_slow)

    async def when_idle[Result](self, function: Callable[..., Result], *args: Any) -> Result:
        """Compute what nobody has asked for yet. The function may be started more than once."""
        return await self._on("idle", partial(function, *args))

    async def pause(self, seconds: float) -> None:
        """Let some time pass."""
        await asyncio.sleep(seconds)
        await self._resume()

    async def _on[Result](
        self, lane: str, work: Callable[[], Result], if_slow: Callable[[], Any] | None = None
    ) -> Result:
        def is_stale() -> bool:  # Python waits for its pools when it exits
            return self.stale or not main_thread().is_alive()

        result = asyncio.wrap_future(_lanes.submit(lane, work, is_stale))
        try:
            if if_slow and not (await asyncio.wait([result], timeout=_BRIEF_SECONDS))[0]:
                await _between_callbacks()
                if not self.stale:
                    if_slow()
            return await result
        finally:
            await self._resume()

    async def _resume(self) -> None:
        await _between_callbacks()
        if self.stale:
            raise Abandoned


class Job:
    """A coroutine function that is started again whenever its inputs change.

    `work` takes a `Request`, and `on_error` the message of an error in the latest one.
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
                await _between_callbacks()
                if not request.stale:
                    await self._work(request)
            except Abandoned:
                pass
            except Exception as error:
                logging.getLogger("hashlab").debug("A view failed", exc_info=True)
                self._on_error(str(error) or type(error).__name__)

        return guarded
