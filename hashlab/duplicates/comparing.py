"""Whether one picture is a copy of another, judged from the whole of both."""

from typing import Any

import numpy as np
from PIL import Image, ImageChops

from ..data.images import shrunk
from .files import Picture, brightness
from .grouping import Match
from .pixels import Errors, errors_between
from .tones import in_one_tone, is_drawing
from .windows import WHOLE, aligned, in_pixels

_RESIZERS = [
    lambda image, size, box, how=Image.Resampling[name]: image.resize(size, how, box)
    for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX", "NEAREST")
] + [  # OpenCV's default, which does not smooth
    lambda image, size, box: image.transform(
        size, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR
    )
]


def compared(
    first: Picture, a: Image.Image, other: Picture, b: Image.Image, box: np.ndarray
) -> Match | None:
    """Tell how `other` differs from `first`, if it is a copy of all of it or of about `box`.

    `a` and `b` are their pixels. The edits that could have made the copy are repeated on `a`, and
    what then still differs must be no more than the noise of saving.
    """
    if a.mode != b.mode or (box is WHOLE and first.is_far_smaller(other)):
        return None
    if box is not WHOLE:
        box = _placed(a, b, box)
        if (box[2:] - box[:2]).min() > 0.997:  # it shows the whole, and was judged as that
            return None
    region = (box[2:] - box[:2]) * a.size
    is_resized = bool((abs(region - b.size) > 0.01).any())
    if is_resized:
        width, height = np.minimum(region, b.size).round().clip(1).astype(int).tolist()
        b = b.resize((width, height), Image.Resampling.LANCZOS)
        a = _resized_like(a, box, b)
    elif box is not WHOLE:
        a = a.crop(in_pixels(box, a))
    is_as_large = first.size == other.size
    if not (toned := in_one_tone(a, b, is_as_large) if a.mode == "RGB" else (a, b)):
        return None
    errors = errors_between(*toned)
    if box is WHOLE and first.is_saved_like(other) and toned[0] is a and toned[1] is b:
        # Nothing could have set these apart but their content, as in the frames of a film.
        is_copy = max(errors.worst, errors.worst_colour) <= 2 + 0.7 * min(first.step, 17) ** 0.5
    else:
        # What the usual cell may differ by, in levels of 255.
        allowed = 3 + 0.9 * max(first.step, other.step) ** 0.5 + 2 * is_resized
        allowed += 7 * (first.has_palette != other.has_palette)
        is_copy = _is_noise(errors, allowed, a)
        if not is_copy and other.has_palette and errors.usual <= 1.5 * allowed:
            is_copy = _is_in_fewer_colours(*toned)
    return Match("same picture" if box is WHOLE else "cropped", errors.rms) if is_copy else None


def _is_noise(errors: Errors, allowed: float, picture: Image.Image) -> bool:
    """Tell whether errors are as small as saving and resizing leave them, and as evenly spread."""
    allowed *= min(errors.contrast / 64 + 0.05, 1) ** 0.5  # faint content hides in any noise
    return (
        max(errors.usual, errors.usual_colour / 1.5) <= allowed
        and errors.worst <= 4.5 * (errors.usual + 1.5)
        and errors.worst_colour <= 4.5 * (errors.usual_colour + 2)
        # On a page the errors of all letters are alike, so one other letter stands out more.
        and errors.worst <= (1.7 if is_drawing(picture) else 3) * (errors.runner_up + 1)
    )


def _is_in_fewer_colours(a: Image.Image, b: Image.Image) -> bool:
    """Tell whether each pixel of `b` is about as near to that of `a` as its full palette allows."""
    colours = b.getcolors(256) or []
    if b.mode != "RGB" or len(colours) < 128:
        return False
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.array([colour for _, colour in colours], np.uint8).tobytes())
    nearest = a.quantize(palette=palette, dither=Image.Dither.NONE).convert("RGB")
    gaps = (np.asarray(ImageChops.difference(a, image)) for image in (b, nearest))
    gap, least = (channels.sum(axis=2, dtype=np.int16) for channels in gaps)
    rest = errors_between(Image.composite(b, a, Image.fromarray(gap <= 2 * least + 24)), b)
    return max(rest.worst, rest.worst_colour) <= 5


def _placed(a: Image.Image, b: Image.Image, box: np.ndarray) -> np.ndarray:
    """Find the box to a fraction of a pixel, or exactly if `b` was cut out and not resized."""
    whole, part = (Image.fromarray(brightness(shrunk(image, 1536))) for image in (a, b))
    box, _ = aligned(whole, part, box, (96, 256, 768) if max(b.size) > 512 else (96, 256))
    corners, room = np.reshape(in_pixels(box, a), (2, 2)), np.subtract(a.size, b.size)
    if (abs(corners[1] - corners[0] - b.size) > 1).any() or room.min() < 0:
        return box
    corner = (corners.mean(axis=0) - np.divide(b.size, 2)).round().clip(0, room)
    return np.r_[corner, corner + b.size] / (a.size * 2)


def _resized_like(a: Image.Image, box: np.ndarray, b: Image.Image) -> Image.Image:
    """Resize a box of `a` with the filter that leaves the least difference from `b`."""
    left, top, right, bottom = in_pixels(box, a)
    wanted, row = np.asarray(b.getchannel(1), np.int16), (bottom - top) / b.height
    busiest = int(abs(np.diff(wanted)).sum(axis=1).argmax())
    start, stop = max(busiest - 16, 0), min(busiest + 16, b.height)
    band = left, top + start * row, right, min(top + stop * row, bottom)

    def difference(resize: Any) -> int:
        seen = np.asarray(resize(a, (b.width, stop - start), band))[..., 1]
        return abs(np.diff(seen - wanted[start:stop])).sum()  # slopes, as the brightness may differ

    return min(_RESIZERS, key=difference)(a, b.size, (left, top, right, bottom))
