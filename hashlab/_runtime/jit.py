"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
import numpy as np

_jit: Any = partial(numba.njit, error_model="numpy")


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    compiled = _jit(function, nogil=True, **options)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    return compiled


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, without the GIL, and keep the result on disk.

    Numba stores it beside the source or, for a read-only install, in the user's cache folder.
    Arithmetic is never reordered, so a row's result does not depend on where the row stands.
    The kernel cannot create arrays; in return its views of arrays cost no reference counting.
    """
    return _cached(function, _nrt=False)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """Compile a `kernel` that may create arrays."""
    return _cached(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile `function` as a part of each kernel that calls it."""
    return _jit(function, forceinline=True, _nrt=False)


def summing(function: Callable[..., Any]) -> Any:
    """Compile a helper of kernels whose sums may be split into lanes, in the same way each call."""
    return _jit(function, fastmath={"reassoc"}, _nrt=False)


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a contiguous, read-only view, so that memory maps need no second compilation."""
    view = np.require(array, requirements=["C", "A", "E"]).view()
    view.flags.writeable = False
    return view
