"""Threads for the server's work, in three lanes: urgent, spare and idle."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from threading import Condition
from typing import Any

from ..._runtime.threads import Abandoned, abandoned, checkpoint

# Idle work waits out the gaps between the steps of other work.
_QUIET_SECONDS = 0.3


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
