"""The GIST descriptor (Oliva and Torralba, IJCV 2001).

The filters are narrow in frequency and only the middle of each padded response is kept. So each
inverse FFT is replaced by two small real matrix products over the filter's support, done for
WIDTH images at once, one in each vector lane.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._runtime.jit import inlined, kernel
from .._runtime.simd import load, splat, square_root, store
from .._runtime.threads import run_all, spans
from ..parts.products import HEIGHT, WIDTH, product, six_rows

ORIENTATIONS = 8
GRID = 4
_PREFILTER_PAD, _GABOR_PAD = 5, 32
# Filter gains below this are dropped.
_NEGLIGIBLE = 1e-4


def gist(grey: np.ndarray, n_scales: int = 4) -> np.ndarray:
    """Compute GIST of square grey images, of shape (n, size, size) with size a multiple of 4.

    Returns float32 of shape (n, n_scales * 128), ordered by scale, orientation, row and column.
    """
    bank = _filter_bank(grey.shape[1], n_scales)
    out = np.empty((len(grey), len(bank.gains) * GRID**2), np.float32)

    def describe(rows: slice) -> None:
        lanes = np.zeros((*grey.shape[1:], WIDTH), np.float32)
        lanes[..., : rows.stop - rows.start] = grey[rows].transpose(1, 2, 0)
        out[rows] = _energies(_prefilter(lanes, bank), bank).T[: rows.stop - rows.start]

    run_all(describe, spans(len(grey), WIDTH))
    return out


class _Bank(NamedTuple):
    low_pass: np.ndarray  # (size + 10, size + 10)
    forward: np.ndarray  # cosines, then sines, of the padded DFT: (2 * period, size)
    inverse: np.ndarray  # cosines, then sines, at the distances from the centre: (size, period)
    gains: np.ndarray  # (filter, fx, fy)
    supports: np.ndarray  # (filter, fx, 2): the range of fy that matters


@lru_cache(maxsize=8)
def _filter_bank(size: int, n_scales: int) -> _Bank:
    padded = size + 2 * _PREFILTER_PAD
    cycles = np.fft.fftfreq(padded, 1 / padded)
    response = np.fft.ifft(np.exp(-((cycles * np.sqrt(np.log(2)) / 4) ** 2))).real
    low_pass = response[np.subtract.outer(np.arange(padded), np.arange(padded))]

    period = size + 2 * _GABOR_PAD
    frequencies = (np.arange(period) - period // 2) / period
    from_centre = np.arange(period) - (period - 1) / 2
    mirror = np.eye(size)[np.pad(np.arange(size), _GABOR_PAD, "symmetric")]
    phases = 2 * np.pi * np.outer(frequencies, from_centre)
    forward = np.vstack([np.cos(phases), np.sin(phases)]) @ mirror
    kept = phases[:, period // 2 : period // 2 + size // 2].T
    inverse = np.vstack([np.cos(kept), np.sin(kept)]) / period

    plane = frequencies[:, None] + 1j * frequencies
    peaks = 0.3 / 1.85 ** np.arange(n_scales).reshape(-1, 1, 1, 1)
    turns = np.angle(plane) + np.pi * np.arange(ORIENTATIONS).reshape(-1, 1, 1) / ORIENTATIONS
    turns = (turns + np.pi) % (2 * np.pi) - np.pi
    gains = np.exp(-3.5 * (abs(plane) / peaks - 1) ** 2 - 2 * np.pi * turns**2)
    gains = gains.reshape(-1, period, period)
    matters = gains > _NEGLIGIBLE
    supports = np.stack([matters.argmax(axis=2), period - matters[..., ::-1].argmax(axis=2)], 2)
    supports *= matters.any(axis=2, keepdims=True)
    matrices = (
        np.ascontiguousarray(m, np.float32) for m in (low_pass, forward, inverse, gains * matters)
    )
    return _Bank(*matrices, supports)  # type: ignore[call-arg]


def _on_both_axes(matrix: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """Apply `matrix` to both image axes of (size, size, WIDTH); they come back swapped."""
    once = product(matrix, lanes.reshape(len(lanes), -1)).reshape(len(matrix), -1, WIDTH)
    twice = product(matrix, once.transpose(1, 0, 2).reshape(len(lanes), -1))
    return twice.reshape(len(matrix), -1, WIDTH)


def _prefilter(lanes: np.ndarray, bank: _Bank) -> np.ndarray:
    lanes -= lanes.min(axis=(0, 1))
    lanes *= 255 / np.maximum(lanes.max(axis=(0, 1)), np.float32(1e-6))
    pad = (_PREFILTER_PAD, _PREFILTER_PAD)
    logs = np.pad(np.log(1 + lanes), (pad, pad, (0, 0)), "symmetric")
    white = logs - _on_both_axes(bank.low_pass, logs).transpose(1, 0, 2)
    contrast = np.sqrt(abs(_on_both_axes(bank.low_pass, white**2))).transpose(1, 0, 2)
    inner = slice(_PREFILTER_PAD, -_PREFILTER_PAD)
    return white[inner, inner] / (np.float32(0.2) + contrast[inner, inner])


def _energies(lanes: np.ndarray, bank: _Bank) -> np.ndarray:
    size, period = bank.inverse.shape
    parts = _on_both_axes(bank.forward, lanes).reshape(2, period, 2, period, WIDTH)
    spectrum = np.empty((2, period, period, WIDTH), np.float32)
    np.subtract(parts[0, :, 0], parts[1, :, 1], out=spectrum[0])
    np.add(parts[0, :, 1], parts[1, :, 0], out=spectrum[1])  # the imaginary part, negated
    cells = np.zeros((len(bank.gains), GRID, GRID, WIDTH), np.float32)
    panel = np.empty((period, WIDTH), np.float32)
    halfway = np.empty((2, size, period, WIDTH), np.float32)
    line = np.empty((2, 2, size, WIDTH), np.float32)
    _filter(spectrum, bank.gains, bank.supports, bank.inverse, cells, panel, halfway, line)
    return cells.reshape(-1, WIDTH) / (size // GRID) ** 2


@inlined
def _invert(
    inverse: np.ndarray, start: int, stop: int, panel: np.ndarray, out: np.ndarray, at: int,
    stride: int,
) -> None:  # fmt: skip
    """Multiply columns `start` to `stop` of `inverse` by the panel; store rows `stride` apart."""
    for row in range(0, len(inverse), HEIGHT):
        sums = six_rows(inverse[:, start:stop], row, panel, stop - start)
        for r in range(HEIGHT):
            if row + r < len(inverse):
                store(out, (at + (row + r) * stride) * WIDTH, sums[r])


@kernel
def _filter(
    spectrum: np.ndarray, gains: np.ndarray, supports: np.ndarray, inverse: np.ndarray,
    cells: np.ndarray, panel: np.ndarray, halfway: np.ndarray, line: np.ndarray,
) -> None:  # fmt: skip
    size, period = inverse.shape
    half = size // 2
    for f in range(len(gains)):
        first, end = period, 0
        for fx in range(period):
            if supports[f, fx, 1]:
                first, end = min(first, fx), fx + 1
        for part in range(2):
            for fx in range(first, end):
                low, high = supports[f, fx]
                for fy in range(low, high):
                    value = load(spectrum[part, fx], fy * WIDTH)
                    store(panel, (fy - low) * WIDTH, value * splat(gains[f, fx, fy]))
                _invert(inverse, low, high, panel, halfway[part], fx - first, period)
        for y in range(half):
            for part in range(2):
                for wave in range(2):
                    _invert(
                        inverse, first, end, halfway[part, wave * half + y], line[part, wave], 0, 1
                    )
            _add_moduli(line, y, cells[f])


@inlined
def _add_moduli(line: np.ndarray, y: int, cells: np.ndarray) -> None:
    """Combine cosine and sine sums into the responses at four mirror-image pixels."""
    half = line.shape[2] // 2
    cell, real, imag = 2 * half // GRID, line[0], line[1]
    for x in range(half):
        for sign_y in (-1, 1):
            for sign_x in (-1, 1):
                row = GRID // 2 + y // cell if sign_y > 0 else GRID // 2 - 1 - y // cell
                column = GRID // 2 + x // cell if sign_x > 0 else GRID // 2 - 1 - x // cell
                sy, sx = splat(np.float32(sign_y)), splat(np.float32(sign_x))
                c, s = x * WIDTH, (half + x) * WIDTH
                a = load(real[0], c) - sy * sx * load(real[1], s)
                a = a + sy * load(imag[1], c) + sx * load(imag[0], s)
                b = sy * load(real[1], c) + sx * load(real[0], s)
                b = b - load(imag[0], c) + sy * sx * load(imag[1], s)
                at = (row * GRID + column) * WIDTH
                store(cells, at, load(cells, at) + square_root(a * a + b * b))
