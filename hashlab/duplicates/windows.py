"""Where in one picture another may have been cut out.

A box is (left, top, right, bottom), in shares of the picture's width and height.
"""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from .._runtime.jit import kernel
from .files import OUTLINE, Picture

WHOLE = np.array([0.0, 0, 1, 1])
_FREQUENCIES, _STEP, _LEAST_AREA, _BLENDED = 8, 0.07, 0.58, 8
# A crop with this many times the resolution of the whole is worth keeping in its own right.
_MOST_ENLARGED = 1.6
_BOUNDS, _RIDGE = np.array([[0, 0, 0.55, 0.55], [0.45, 0.45, 1, 1]]), 1e-6 * np.eye(4)
_SPANS = np.array([(a * _STEP, 1 - b * _STEP) for a in range(6) for b in range(6 - a)])
_ROWS, _COLUMNS = np.array(
    [
        (i, j)
        for (i, down), (j, across) in product(enumerate(np.diff(_SPANS)), repeat=2)
        if down * across >= _LEAST_AREA
    ]
).T
# The windows of a picture that are looked for among the other pictures. The first is WHOLE.
BOXES = np.c_[_SPANS[_COLUMNS, 0], _SPANS[_ROWS, 0], _SPANS[_COLUMNS, 1], _SPANS[_ROWS, 1]]


def _cosines() -> np.ndarray:
    """Return the cosine transform of each span, of shape (n_spans, _FREQUENCIES, OUTLINE)."""
    edges = (np.linspace(0, 1, OUTLINE + 1) - _SPANS[:, :1]) / np.diff(_SPANS)
    edges, frequencies = edges.clip(0, 1)[:, None], np.arange(_FREQUENCIES)[:, None]
    return np.diff(edges * np.sinc(frequencies * edges)).astype(np.float32)


_COSINES = _cosines()
# Fine detail is weak in photos. It is lifted only halfway, as no window is quite in place.
_WEIGHTS = np.sqrt(np.hypot(*np.indices((_FREQUENCIES,) * 2))).astype(np.float32).ravel()


def signatures(outlines: np.ndarray) -> np.ndarray:
    """Return the lowest frequencies of whole outlines, as rows of unit length."""
    return _unit(_COSINES[0] @ outlines @ _COSINES[0].T)


def window_signatures(outline: np.ndarray) -> np.ndarray:
    """Return the signature of each of the `BOXES` in one outline."""
    cosines = _COSINES.reshape(-1, OUTLINE)
    every = (cosines @ outline @ cosines.T).reshape(*_COSINES.shape[:2] * 2)
    return _unit(every[_ROWS, :, _COLUMNS])


def best_windows(windows: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return for the signatures of supposed parts the nearest window, and how well they fit.

    A crop lies between windows, so the fit is the cosine with the best blend of the nearest few.
    """
    cosines, fits = parts @ windows.T, np.zeros(len(parts))
    close = np.flatnonzero(cosines.max(axis=1, initial=0) > 0.8)
    nearest = np.argpartition(-cosines[close], _BLENDED)[:, :_BLENDED]
    some, wanted = windows[nearest], np.take_along_axis(cosines[close], nearest, 1)[..., None]
    shares = np.linalg.solve(some @ some.mT + 0.02 * np.eye(_BLENDED), wanted)
    fits[close] = np.sqrt((shares * wanted).sum(axis=(1, 2)))
    return cosines.argmax(axis=1), fits


def _unit(coefficients: np.ndarray) -> np.ndarray:
    rows = coefficients.reshape(len(coefficients), -1) * _WEIGHTS
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-3))


def start_of_crop(first: Picture, other: Picture, window: np.ndarray) -> np.ndarray | None:
    """Return the box in which the outline of `first` shows that of `other`, if there is one."""
    whole, part = (Image.fromarray(p.outline.astype(np.float32)) for p in (first, other))
    box, likeness = aligned(whole, part, window, (16, 32))
    kept = np.divide(other.size, first.size)
    if likeness < 0.99 and kept.max() <= 1 and _LEAST_AREA <= kept.prod() < 1:
        # Lines of text fit in many places. Try them all, for a crop that was not resized.
        size = tuple(np.round(kept * OUTLINE).astype(int).tolist())
        wanted = np.asarray(part.resize(size, Image.Resampling.BILINEAR))
        places = sliding_window_view(np.asarray(whole), wanted.shape)
        fits = np.einsum("ijyx,yx->ij", places, wanted - wanted.mean())
        fits /= places.std(axis=(2, 3)) + 1e-3
        corner = np.array(np.unravel_index(fits.argmax(), fits.shape)[::-1]) / OUTLINE
        slid = aligned(whole, part, np.r_[corner, corner + kept].clip(0, 1), (32,))
        box, likeness = max((box, likeness), slid, key=lambda found: found[1])
    shown = box[2:] - box[:2]
    is_trimmed = shown.min() < 0.997
    return box if likeness > 0.9 and is_trimmed and (kept / shown).max() < _MOST_ENLARGED else None


def in_pixels(box: np.ndarray, image: Image.Image) -> tuple[float, float, float, float]:
    """Return a box as Pillow takes it."""
    return tuple((box * (image.size * 2)).tolist())


def aligned(
    whole: Image.Image, part: Image.Image, box: np.ndarray, sides: tuple[int, ...]
) -> tuple[np.ndarray, float]:
    """Move the edges of a box in `whole` until it shows `part`, by Gauss-Newton steps.

    Both have the mode F, and are looked at with each of `sides` in turn. Also returns their
    correlation before the last step.
    """
    for side in sides:
        size = min(side, part.width), min(side, part.height)
        wanted = np.asarray(part.resize(size, Image.Resampling.BILINEAR))
        for _ in range(4):
            seen = np.asarray(whole.resize(size, Image.Resampling.BILINEAR, in_pixels(box, whole)))
            gram, pull = _RIDGE.copy(), np.zeros(4)
            likeness = _normal_equations(seen, wanted, gram, pull)
            moves = np.linalg.solve(gram, pull).clip(-1, 1).reshape(2, 2)
            box = (box + (moves * (box[2:] - box[:2]) / size).ravel()).clip(*_BOUNDS)
            if abs(moves).max() < 0.1:
                break
        if likeness < 0.7:
            break
    return box, likeness


@kernel
def _normal_equations(a: np.ndarray, b: np.ndarray, gram: np.ndarray, pull: np.ndarray) -> float:
    """Add up the equations for how many pixels each edge should move; return the correlation."""
    (height, width), mean_a, mean_b, aa, bb, ab = a.shape, 0.0, 0.0, 1e-9, 1e-9, 0.0
    for y in range(height):
        for x in range(width):
            mean_a, mean_b = mean_a + a[y, x], mean_b + b[y, x]
    mean_a, mean_b = mean_a / a.size, mean_b / a.size
    for y in range(height):
        for x in range(width):
            u, v = a[y, x] - mean_a, b[y, x] - mean_b
            aa, bb, ab = aa + u * u, bb + v * v, ab + u * v
    per_a, per_b = aa**-0.5, bb**-0.5
    likeness = ab * per_a * per_b
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            dx = ((a[y, x + 1] - a[y, x - 1]) * per_a + (b[y, x + 1] - b[y, x - 1]) * per_b) / 4
            dy = ((a[y + 1, x] - a[y - 1, x]) * per_a + (b[y + 1, x] - b[y - 1, x]) * per_b) / 4
            right, bottom = dx * (x + 0.5) / width, dy * (y + 0.5) / height
            effects = dx - right, dy - bottom, right, bottom
            gap = (b[y, x] - mean_b) * per_b - likeness * (a[y, x] - mean_a) * per_a
            for i in range(4):
                pull[i] += effects[i] * gap
                for j in range(4):
                    gram[i, j] += effects[i] * effects[j]
    return likeness
