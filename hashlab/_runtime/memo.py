"""A bounded memory of results, which several threads can share."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Condition
from typing import Any

import numpy as np
from cachetools import LRUCache

from .threads import PATIENCE_SECONDS, checkpoint


def size_of(value: Any) -> int:
    """Estimate the bytes of the arrays and the text that a value holds."""
    if isinstance(value, str):
        return 64 + len(value)
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, dict):
        return size_of(list(value.values()))
    if isinstance(value, tuple | list):
        return sum(map(size_of, value))
    return 64 + sum(map(size_of, getattr(value, "__dict__", {}).values()))


class Memo:
    """Computes each key's value once, also when threads ask at the same time.

    Once their sizes add up to more than `limit`, the values unused for longest are dropped.
    """

    def __init__(self, limit: int, size_of: Callable[[Any], int] = size_of) -> None:
        self.limit = limit
        self._values: LRUCache[Hashable, Any] = LRUCache(limit, getsizeof=size_of)
        self._running: set[Hashable] = set()
        self._changed = Condition()

    def peek(self, key: Hashable) -> Any:
        """Return the value if it is known, else None."""
        with self._changed:
            return self._values.get(key)

    def get[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return the value, computing it if it is not known."""
        with self._changed:
            while not self._changed.wait_for(lambda: key not in self._running, PATIENCE_SECONDS):
                checkpoint()
            if key in self._values:
                return self._values[key]
            self._running.add(key)
        try:
            value = compute()
            with self._changed, suppress(ValueError):  # one value may be over the limit
                self._values[key] = value
            return value
        finally:
            with self._changed:
                self._running.discard(key)
                self._changed.notify_all()
