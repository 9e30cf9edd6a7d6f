"""Pictures as people have them, turned upright and brought to one scale."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

MAX_IMAGE_PIXELS = 250_000_000

pillow_heif.register_heif_opener()
# Pillow's own guard starts at 89 megapixels, under what phones take; ours follows in `open_image`.
Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, MAX_IMAGE_PIXELS)

# Only raster formats: Pillow would hand EPS to Ghostscript, whatever the file's name.
_FORMATS = ["JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "PPM", "JPEG2000", "ICO"]
IMAGE_SUFFIXES = frozenset(
    suffix for suffix, name in Image.registered_extensions().items() if name in _FORMATS
) | {".mpo"}
PREVIEW_SIZE = 128


class UnreadableImageError(ValueError):
    """A file is not a picture that can be decoded, or is past the size limit."""


def open_image(source: Path | IO[bytes], size: int, stretch: bool = False) -> np.ndarray:
    """Decode a picture and return its central square, `size` pixels wide, from 0 to 255.

    That is uint8 RGB or, for greys of over 8 bits, one float32 plane, which keeps the detail of a
    camera that uses only a part of the range. `stretch` spreads each such picture over all of it.
    """
    with opened(source) as image:
        image.draft(None, (2 * size, 2 * size))
        ImageOps.exif_transpose(image, in_place=True)
        image = on_one_scale(image, stretch)
        if image.mode == "RGBA":
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image).convert("RGB")
        return np.asarray(central_square(image, size))


@contextmanager
def opened(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Open a picture. Whatever goes wrong in the block raises `UnreadableImageError`."""
    try:
        with Image.open(source, formats=_FORMATS) as image:
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise ValueError(
                    f"{image.width} x {image.height} is over {MAX_IMAGE_PIXELS:,} pixels"
                )
            yield image
    except Image.UnidentifiedImageError:
        raise UnreadableImageError("not a picture in a known format") from None
    except Exception as error:  # decoders raise all kinds of errors on damaged files
        raise UnreadableImageError(str(error).strip() or type(error).__name__) from None


def central_square(image: Image.Image, size: int) -> Image.Image:
    """Crop to the central square and resize it."""
    side = min(image.size)
    left, top = (image.width - side) / 2, (image.height - side) / 2
    box = (left, top, left + side, top + side)
    return image.resize((size, size), Image.Resampling.BICUBIC, box, reducing_gap=3)


def resized(square: np.ndarray, size: int) -> np.ndarray:
    """Resize an array of shape (side, side, channels) with torch's bicubic filter, as float32.

    Pillow's bicubic filter is softer, and moves DINOv2's features of CIFAR-10 by 15 degrees.
    """
    centres = (np.arange(size)[:, None] + 0.5) * len(square) / size - 0.5
    taps = np.floor(centres) + np.arange(-1, 3)
    gap = abs(taps - centres)
    shares = np.where(gap < 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2)
    picks = np.eye(len(square))[taps.astype(int).clip(0, len(square) - 1)]
    matrix = np.einsum("it,itj->ij", shares, picks).astype(np.float32)
    return matrix @ np.tensordot(matrix, square.astype(np.float32), 1)


def preview(source: Path | IO[bytes]) -> np.ndarray:
    """Return a small uint8 RGB picture to show."""
    return np.asarray(Image.fromarray(open_image(source, PREVIEW_SIZE)).convert("RGB"))


def thumbnail(source: Path | IO[bytes], longest: int) -> np.ndarray | None:
    """Return the whole of a picture, small, as RGB or RGBA; None if it cannot be read."""
    with suppress(UnreadableImageError), opened(source) as image:
        image.draft(None, (longest, longest))
        ImageOps.exif_transpose(image, in_place=True)
        image = on_one_scale(image, stretch=True)
        return np.asarray(shrunk(image, longest))
    return None


def shrunk(image: Image.Image, longest: int) -> Image.Image:
    """Fit a picture into a square. Pillow's own `thumbnail` leaves no rows of a very wide one."""
    scale = min(longest / max(image.size), 1)
    width, height = (max(round(scale * side), 1) for side in image.size)
    return image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)


def on_one_scale(image: Image.Image, stretch: bool = False) -> Image.Image:
    """Return a picture from 0 to 255, in the mode RGB, RGBA or, for deep greys, F."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep greys at 255
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        if not stretch:
            return Image.fromarray(values * 255 if image.mode == "F" else values / 257)
        values -= values.min(initial=0)
        image = Image.fromarray(np.round(values * (255 / (values.max() or 1))).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


class ImageFiles:
    """Picture files that index like an array of previews, decoded when asked for.

    A file that is gone, or no longer a picture, has None for its preview. `descriptor` is the
    default of a published data set.
    """

    def __init__(self, paths: Sequence[Path] | np.ndarray, descriptor: str | None = None) -> None:
        self.paths, self.descriptor = np.fromiter(map(Path, paths), object, len(paths)), descriptor

    def __getitem__(self, rows: Any) -> Any:
        if not isinstance(rows, int | np.integer):
            return ImageFiles(self.paths[rows], self.descriptor)
        try:
            return preview(self.paths[rows])
        except UnreadableImageError:
            return None

    def __len__(self) -> int:
        return len(self.paths)
