"""Whether two aligned pictures differ by more than saving and resizing explain.

Those leave small errors wherever a picture has contrast. Another word or a moved hand leaves large
ones in a few places. So each cell of 4 x 4 pixels is judged against the errors of all the others.
"""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from .._runtime.jit import inlined, kernel

_CELL, _FEW = 4, 12


class Errors(NamedTuple):
    """Differences in levels of 255, as if each cell had a contrast of 100."""

    usual: float  # the upper quartile of the cells that have contrast
    worst: float
    runner_up: float  # the worst but for a few cells, as many as a letter covers
    usual_colour: float
    worst_colour: float
    contrast: float  # the highest around any cell
    rms: float  # of all values, as a share of their range


def errors_between(first: Image.Image, other: Image.Image) -> Errors:
    """Compare two pictures of one size, in the mode RGB or RGBa."""
    a, b = _halved(first), _halved(other)  # most noise is in the finest detail
    cells = np.empty((5, -(-a.shape[0] // _CELL), -(-a.shape[1] // _CELL)), np.float32)
    squares = _measure(a, b, cells)
    scaled = np.empty((3, cells[0].size), np.float32)
    _scale(cells, scaled)
    errors, contrast = scaled[:2], scaled[2]
    active = errors[:, contrast >= min(24, contrast.max() / 2)]
    quartile = 3 * active.shape[1] // 4
    usual, worst = np.partition(active, quartile)[:, quartile].tolist(), errors.max(axis=1).tolist()
    few = min(_FEW, errors.shape[1] // 16) + 1
    runner_up = float(np.partition(errors[0], -few)[-few])
    rms = (squares / a[..., :3].size) ** 0.5 / 255
    return Errors(usual[0], worst[0], runner_up, usual[1], worst[1], float(contrast.max()), rms)


def _halved(image: Image.Image) -> np.ndarray:
    """Do what Pillow's bilinear filter does, which would take most of a comparison's time."""
    values = np.asarray(image)
    half = np.empty(((image.height + 1) // 2, (image.width + 1) // 2, values.shape[2]), np.uint8)
    _halve(values.reshape(image.height, -1), half, np.empty(values[0].size, np.uint16))
    return half


@kernel
def _halve(rows: np.ndarray, half: np.ndarray, line: np.ndarray) -> None:
    n_channels, bottom = half.shape[2], len(rows) - 1
    last = len(line) - n_channels
    for i in range(len(half)):
        a, b = rows[max(2 * i - 1, 0)], rows[2 * i]
        c, d = rows[min(2 * i + 1, bottom)], rows[min(2 * i + 2, bottom)]
        for x in range(len(line)):
            line[x] = a[x] + 3 * (b[x] + c[x]) + d[x]
        for j in range(half.shape[1]):
            x = 2 * j * n_channels
            u, v = line[max(x - n_channels, 0) :], line[x:]
            w, z = line[min(x + n_channels, last) :], line[min(x + 2 * n_channels, last) :]
            for k in range(n_channels):
                half[i, j, k] = (u[k] + 3 * (v[k] + w[k]) + z[k] + 32) >> 6


@inlined
def _pixel(values: np.ndarray, y: int, x: int) -> Any:
    """Return red, green, blue and opacity, signed so that they can be subtracted."""
    own = values[np.uint64(y), np.uint64(x)]  # unsigned indices spare the test for negative ones
    opacity = np.int64(own[3]) if len(own) == 4 else 255
    return np.int64(own[0]), np.int64(own[1]), np.int64(own[2]), opacity


@kernel
def _measure(a: np.ndarray, b: np.ndarray, cells: np.ndarray) -> int:
    """Fill in the cells, and return the sum of all squared errors.

    A cell has five values: the largest error in brightness or opacity, the mean error in colour,
    the lowest and the highest brightness, and the most vivid colour.
    """
    (height, width, _), squares = a.shape, 0
    for i in range(cells.shape[1]):
        for j in range(cells.shape[2]):
            worst = blue = red = high = vivid = 0
            low = 255 * 256
            for y in range(_CELL * i, min(_CELL * (i + 1), height)):
                for x in range(_CELL * j, min(_CELL * (j + 1), width)):
                    r, g, u, opacity = _pixel(a, y, x)
                    other = _pixel(b, y, x)
                    dr, dg, du = r - other[0], g - other[1], u - other[2]
                    luma, error = 77 * r + 150 * g + 29 * u, 77 * dr + 150 * dg + 29 * du
                    luma += 128 * (255 - opacity)
                    worst = max(worst, 256 * abs(opacity - other[3]))
                    worst, low, high = max(worst, abs(error)), min(low, luma), max(high, luma)
                    blue, red = blue + 256 * du - error, red + 256 * dr - error
                    vivid = max(vivid, abs(r - g), abs(u - g))
                    squares += dr * dr + dg * dg + du * du
            cells[0, i, j], cells[1, i, j] = (
                worst / 256,
                max(abs(blue), abs(red)) / (256 * _CELL**2),
            )
            cells[2, i, j], cells[3, i, j], cells[4, i, j] = low / 256, high / 256, vivid
    return squares


@kernel
def _scale(cells: np.ndarray, scaled: np.ndarray) -> None:
    """Scale the errors by the contrast in and around their cell, and note that contrast."""
    _, height, width = cells.shape
    for i in range(height):
        for j in range(width):
            low, high, vivid = np.float32(255), np.float32(0), np.float32(0)
            for y in range(max(i - 1, 0), min(i + 2, height)):
                for x in range(max(j - 1, 0), min(j + 2, width)):
                    low, high = min(low, cells[2, y, x]), max(high, cells[3, y, x])
                    vivid = max(vivid, cells[4, y, x])
            contrast, at = high - low, i * width + j
            scaled[0, at] = cells[0, i, j] * np.sqrt(116 / (16 + max(contrast, vivid / 4)))
            scaled[1, at] = cells[1, i, j] * np.sqrt(116 / (16 + contrast + vivid))
            scaled[2, at] = contrast
