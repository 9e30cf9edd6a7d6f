"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, without the GIL, and keep the result on disk.

    Numba stores it beside the source or, for a read-only install, in the user's cache folder.
    Arithmetic is never reordered, so a row's result does not depend on where the row stands.
    The kernel cannot create arrays; in return its views of arrays cost no reference counting.
    """
    return numba.njit(function, cache=True, nogil=True, error_model="numpy", _nrt=False)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """Compile a `kernel` that may create arrays."""
    return numba.njit(function, cache=True, nogil=True, error_model="numpy")


def inlined(function: Callable[..., Any]) -> Any:
    """Compile `function` as a part of each kernel that calls it."""
    return numba.njit(function, error_model="numpy", forceinline=True, _nrt=False)


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a contiguous, read-only view, so that memory maps need no second compilation."""
    view = np.require(array, requirements="CAE").view()
    view.flags.writeable = False
    return view
