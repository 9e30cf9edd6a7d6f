"""Undoing the edits that a copy may have in all of its pixels: turning grey, and brightening."""

import numpy as np
from PIL import Image

_LUMAS = np.array([[0.299, 0.587, 0.114], [0.2126, 0.7152, 0.0722], [1 / 3, 1 / 3, 1 / 3]])
_LEVELS = np.arange(256.0)
# Sums of these follow a change of gain, of offset and of gamma.
_CURVES = np.c_[_LEVELS / 255, np.ones(256), np.sqrt(_LEVELS / 255)]


def in_one_tone(
    first: Image.Image, other: Image.Image, is_as_large: bool
) -> tuple[Image.Image, Image.Image] | None:
    """Return two aligned RGB pictures, with the greying or brightening of one applied to both.

    Without such an edit, they are returned as they are. Returns None if they have the same size
    (`is_as_large`) and `first` has burnt-out highlights that `other` still shows.
    """
    x, y = _sample(first), _sample(other)
    if np.ptp(x @ _LUMAS[0]) < 24:  # a plain colour is nothing but its tone
        return first, other
    is_flat = is_drawing(first)  # its colours could be bent into another's, so they get only a gain
    if _is_grey(y) and not _is_grey(x):
        weights = _LUMAS[(x @ _LUMAS.T - y[:, :1]).std(axis=0).argmin()]
        first = first.convert("L", (*weights, 0)).convert("RGB")
        if is_flat:
            return first, other
        x = _sample(first)
    is_darker = x.mean() <= y.mean()
    dark, bright = (x.ravel(), y.ravel()) if is_darker else (y.ravel(), x.ravel())
    curve = _curve(dark, bright, _CURVES[:, : 1 if is_flat else 3])
    shifts = (curve.clip(0, 255) - _LEVELS)[dark]
    gaps = bright - dark.astype(float)
    # A curve also fits noise a little, so it must explain much, or else a change of the mean.
    explains = np.mean((gaps - shifts) ** 2) < 0.8 * np.mean(gaps**2) and abs(shifts).max() > 2
    explains |= gaps.mean() > 1.5
    if not explains or (abs(shifts) > 50 + 0.7 * dark).any():
        return first, other
    table = curve.round().clip(0, 255).astype(int).tolist() * 3
    if is_darker:
        return first.point(table), other
    is_burnt = np.mean((curve[dark] > 265) & (dark < 235)) > 0.002
    return None if is_burnt and is_as_large else (first, other.point(table))


def is_drawing(image: Image.Image) -> bool:
    """Tell a page, a screen or an icon from a photo: a few flat tones cover most of it."""
    counts = np.sort(np.bincount((_sample(image) @ _LUMAS[0]).astype(int) // 8))
    return bool(counts[-3:].sum() > 0.8 * counts.sum())


def _sample(image: Image.Image) -> np.ndarray:
    size = min(image.width, 96), min(image.height, 96)
    return np.asarray(image.resize(size, Image.Resampling.NEAREST))[..., :3].reshape(-1, 3)


def _is_grey(sample: np.ndarray) -> bool:
    return bool(abs(np.diff(sample.T.astype(np.int16, order="C"), axis=0)).max() <= 2)


def _curve(dark: np.ndarray, bright: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Fit what each level of `dark` becomes, by least squares over those that are not clipped."""
    counts, sums = np.bincount(dark, minlength=256), np.bincount(dark, bright, 256)
    is_clipped = sums >= 240 * counts
    kept = ~is_clipped & ~np.logical_or.accumulate(is_clipped & (counts > 8))
    gram = curves.T * (counts * kept) @ curves + 1e-3 * np.eye(curves.shape[1])
    return _LEVELS + curves @ np.linalg.solve(gram, curves.T @ ((sums - counts * _LEVELS) * kept))
