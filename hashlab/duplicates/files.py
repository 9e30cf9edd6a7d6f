"""What the search for copies knows of a picture's file, and its pixels."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

from .._runtime.fingerprints import file_fingerprint
from ..data.images import on_one_scale, opened, shrunk

OUTLINE = 48
# Larger pictures are compared at this many pixels. It holds a 5K screen, or a long web page.
MOST_PIXELS = 2**24
# These formats do not tell how much they lost, and are taken for a JPEG of quality 35.
_LOSSY, _UNKNOWN_STEP = ("AVIF", "HEIF", "JPEG2000"), 80.0
_GREY = 4  # levels of 255 by which the channels of a grey pixel may differ


class Picture(NamedTuple):
    """A picture's file. Sizes are those of the upright picture."""

    path: Path
    size: tuple[int, int]
    n_bytes: int
    digest: str
    saving: Any  # equal for files whose compression would change a picture in the same way
    step: float  # the mean of a JPEG's quantisation table; 0 if nothing was lost
    has_palette: bool
    has_exif: bool  # a camera's
    is_comparable: bool  # 8-bit pixels of one frame show all that it holds
    outline: np.ndarray  # its brightness at OUTLINE x OUTLINE, stretched over uint8
    colour: np.ndarray  # its mean red, green and blue
    is_grey: bool

    def is_saved_like(self, other: Picture) -> bool:
        """Tell whether equal content would give both files the same pixels."""
        # Where the quality is not recorded, the number of bytes tells of it.
        is_as_lossy = self.step != _UNKNOWN_STEP or 0.85 < self.n_bytes / other.n_bytes < 1 / 0.85
        return self.size == other.size and self.saving == other.saving and is_as_lossy

    def is_far_smaller(self, other: Picture) -> bool:
        """Tell whether it has too few pixels to be kept in the place of another."""
        return 1.5 * math.prod(self.size) < math.prod(other.size)

    def unlikeness(self, other: Picture) -> float:
        """Score how the outlines and mean colours differ. From 1, `other` is no whole copy."""
        a, b = (p.outline.ravel() - np.float32(p.outline.mean()) for p in (self, other))
        is_unedited = self.is_saved_like(other) and abs(self.colour - other.colour).max() < 0.5
        if is_unedited and abs(a - b).max() > 8:
            return 1.0
        if max(np.ptp(a), np.ptp(b)) < 128 and abs(self.colour - other.colour).max() > 2.5:
            return 1.0  # two plain colours
        floor = 16.0 * a.size  # keeps the noise in a plain colour from counting
        outline = 1 - (a @ b + floor) / np.sqrt((a @ a + floor) * (b @ b + floor))
        hues = [p.colour / (p.colour.mean() + 16) for p in (self, other)]
        hue = 0 if other.is_grey else np.var(hues[0] - hues[1])
        return float(8 * outline + 20 * hue)

    def rank(self) -> tuple[Any, ...]:
        """Return a key that sorts the copy most worth keeping first."""
        size = -max(self.size), -min(self.size)
        name = self.path.is_symlink(), len(self.path.name)
        losses = self.has_palette, not self.has_exif, self.step > 0
        return self.is_grey, size, losses, -self.n_bytes, name


def inspect(path: Path) -> Picture:
    """Read a file's properties and outline, or raise `UnreadableImageError`."""
    with opened(path) as image:
        is_deep = _is_deep(image)  # before the EXIF, for which a PNG is decoded
        exif, tables = image.getexif(), getattr(image, "quantization", None)
        turn = exif.get(ExifTags.Base.Orientation, 1)
        size = image.size[::-1] if turn in (5, 6, 7, 8) else image.size
        is_lossy = _is_lossy(image, path)
        step = float(np.mean(tables[min(tables)])) if tables else _UNKNOWN_STEP * is_lossy
        # The further frames of a camera's JPEG are previews.
        has_frames = image.format != "MPO" and getattr(image, "is_animated", False)
        is_comparable = not has_frames and not is_deep
        has_palette = image.mode == "P" or image.format == "GIF"
        has_exif = ExifTags.Base.Model in exif
        saving = step, turn if step else 0, has_palette, is_lossy and image.format
        small = _upright(image, 2 * OUTLINE).resize((OUTLINE, OUTLINE), Image.Resampling.BILINEAR)
        digest, n_bytes = file_fingerprint(path), path.stat().st_size
    colours = np.asarray(small)[..., :3].reshape(-1, 3).T.astype(np.float32, order="C")
    plane = brightness(small)
    outline = (plane - plane.min()) * (255 / max(np.ptp(plane), 8))
    return Picture(
        path, size, n_bytes, digest, saving, step, has_palette, has_exif, is_comparable,
        outline.round().astype(np.uint8), colours.mean(axis=1),
        bool(np.ptp(colours, axis=0).max() <= _GREY),
    )  # fmt: skip


def _is_lossy(image: Image.Image, path: Path) -> bool:
    """Tell whether a file that is no JPEG may have lost detail."""
    if image.format == "WEBP":
        with path.open("rb") as file:
            return b"VP8L" not in file.read(64)  # the chunk of a lossless one
    return image.format in _LOSSY or image.info.get("compression") == "jpeg"


def _is_deep(image: Image.Image) -> bool:
    """Tell whether a file has over 8 bits a channel. Pillow decodes deep colours to 8."""
    stored = " ".join(str(tile.args) for tile in getattr(image, "tile", ()))
    return image.mode.startswith(("I", "F")) or ";16" in stored


def pixels_of(picture: Picture) -> Image.Image:
    """Decode a picture at the size at which it is compared."""
    scale = min((MOST_PIXELS / math.prod(picture.size)) ** 0.5, 1)
    with opened(picture.path) as image:
        return shrunk(
            _upright(image, round(scale * min(picture.size))), round(scale * max(picture.size))
        )


def brightness(image: Image.Image) -> np.ndarray:
    """Return a picture as one float32 plane, on a grey ground that shows black and white shapes."""
    if image.mode != "RGBa":
        return np.asarray(image.convert("F"))
    return np.asarray(image) @ np.array([0.299, 0.587, 0.114, -0.5], np.float32) + np.float32(127.5)


def _upright(image: Image.Image, shortest: int) -> Image.Image:
    """Decode as RGB or, if anything is transparent, as RGBa, in which hidden colours are black."""
    stored = image.size
    # A JPEG decodes quickly at a half to an eighth, but its last row and column then overhang.
    _, box = image.draft(None, (shortest, shortest)) or (None, None)
    if box and image.size != stored and box[2:] != image.size:
        image = image.resize(image.size, Image.Resampling.BICUBIC, box)
    ImageOps.exif_transpose(image, in_place=True)
    image = on_one_scale(image, stretch=True)
    if image.mode == "RGBA":
        return image.convert("RGB" if image.getchannel("A").getextrema()[0] == 255 else "RGBa")
    return image
