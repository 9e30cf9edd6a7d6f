"""The door to Dask, which is an extra."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .extras import require


def is_dask(array: Any) -> bool:
    """Tell a Dask array without importing Dask."""
    return hasattr(array, "__dask_graph__") and hasattr(array, "chunks")


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yield a client with workers: the one given, or one connected to an address for the block."""
    require("dask", "A scheduler")
    from distributed import Client

    own = not isinstance(scheduler, Client)
    try:
        client = Client(scheduler, timeout=5, set_as_default=False) if own else scheduler
    except OSError:
        raise ConnectionError(f"No Dask scheduler answers at {scheduler}.") from None
    try:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            raise ConnectionError(f"The Dask scheduler at {scheduler} has no workers.") from None
        with warnings.catch_warnings():
            # Data is sent inside the graph on purpose: the scheduler can then replace lost copies.
            warnings.filterwarnings("ignore", "Sending large graph")
            yield client
    finally:
        if own:
            client.close()
