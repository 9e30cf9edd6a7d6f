"""The code steps of BA and SDH: many small binary quadratic programs."""

import numpy as np

from .._runtime.jit import allocating_kernel, inlined, kernel
from .._runtime.threads import run_all, spans


def minimize_binary(quadratic: np.ndarray, linear: np.ndarray, start: np.ndarray) -> np.ndarray:
    """For each row b of `linear`, minimise ``z'Qz - 2 b'z`` over z in {0, 1}^r.

    Exact for r below 16. Longer codes are relaxed to the unit cube, rounded bit by bit and improved
    by single flips; the result is never worse than the row of `start`.
    """
    r, codes = len(quadratic), start.copy()
    if r >= 16:
        run_all(lambda rows: _descend(quadratic, linear[rows], codes[rows]), spans(len(codes), 256))
        return codes
    every = (np.arange(2**r)[:, None] >> np.arange(r) & 1).astype(float)
    own_cost = ((every @ quadratic) * every).sum(axis=1)
    for rows in spans(len(codes), 2**21 >> r):
        codes[rows] = every[(own_cost - 2 * linear[rows] @ every.T).argmin(axis=1)]
    return codes


def descend_by_columns(quadratic: np.ndarray, linear: np.ndarray, start: np.ndarray) -> np.ndarray:
    """For each row b of `linear`, lower ``z'Qz - 2 b'z`` over z of +1 and -1, a bit at a time.

    The bits are swept from the row of `start`, until none changes or ten times.
    """
    others = quadratic - np.diag(quadratic.diagonal())
    codes = start.copy()

    def descend(rows: slice) -> None:
        _sweep(others, linear[rows] - codes[rows] @ others, codes[rows])

    run_all(descend, spans(len(codes), 2**22 // others.size + 64))
    return codes


@kernel
def _sweep(others: np.ndarray, pulls: np.ndarray, codes: np.ndarray) -> None:
    for row in range(len(codes)):
        z, pull = codes[row], pulls[row]
        for _ in range(10):
            changed = False
            for j in range(len(z)):
                if pull[j] * z[j] < 0:
                    z[j], changed = -z[j], True
                    for i in range(len(z)):
                        pull[i] -= 2 * z[j] * others[j, i]
            if not changed:
                break


@inlined
def _set(z: np.ndarray, slope: np.ndarray, Q: np.ndarray, j: int, value: float) -> float:
    """Move z[j] to `value`, keep ``slope = Qz - b`` in step, and return the change in cost."""
    step = value - z[j]
    change = step * (2 * slope[j] + step * Q[j, j])
    if step != 0:
        z[j] = value
        for i in range(len(z)):
            slope[i] += step * Q[j, i]
    return change


@allocating_kernel
def _descend(Q: np.ndarray, linear: np.ndarray, codes: np.ndarray) -> None:
    r = len(Q)
    z, slope = np.empty(r), np.empty(r)
    for row in range(len(codes)):
        for j in range(r):
            z[j], slope[j] = 0, -linear[row, j]
        for j in range(r):
            _set(z, slope, Q, j, 1.0 * codes[row, j])
        change = 0.0
        for _ in range(8):
            for j in range(r):
                change += _set(z, slope, Q, j, min(max(z[j] - slope[j] / Q[j, j], 0.0), 1.0))
        for _ in range(100):  # the first pass rounds, the later ones flip
            before = change
            for j in range(r):
                change += _set(z, slope, Q, j, 1.0 * (z[j] - slope[j] / Q[j, j] > 0.5))
            if change == before:
                break
        if change < 0:
            for j in range(r):
                codes[row, j] = z[j] > 0.5
