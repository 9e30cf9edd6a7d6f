"""Timing that leaves out the one-off compiling and loading of kernels."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from numba.core import event


@dataclass
class Reading:
    """The duration of a ``with stopwatch()`` block, set when the block ends."""

    seconds: float = 0


@contextmanager
def stopwatch() -> Iterator[Reading]:
    """Time a block, less the time in which Numba's compiler was busy."""
    reading, compiling, start = Reading(), [0.0], time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        yield reading
    reading.seconds = max(time.perf_counter() - start - sum(compiling), 0)
