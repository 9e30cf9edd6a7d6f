"""From images to feature vectors."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from PIL import Image
from tqdm.auto import tqdm

from .._runtime.fingerprints import file_fingerprint
from .._runtime.threads import run_all, spans, thread_count
from . import dinov2
from .cnn import load_network
from .dataset import Dataset
from .descriptor_cache import keep_vectors, known_vectors, open_cache
from .downloads import MissingDataError
from .images import ImageFiles, UnreadableImageError, central_square, open_image, resized

DESCRIPTORS = ("pixels", "gist", "gist-384", "dinov2-small", "vgg16-fc7")
_SPEC = re.compile(r"(pixels|grey-pixels|gist|gist-384|dinov2-small)(?:@(\d+))?|vgg16-fc7|timm:.+")
# DINOv2's own size is 224. At 154 it takes under half of the time, and ranks nearly as well.
_DINOV2_SIZE, FOR_PHOTOS = 224, "dinov2-small@154"
# Raise this when a descriptor's values change. The cache and each index record it, and an index
# describes its queries as it did its items. Revision 1 stretched each deep grey picture on its own.
REVISION = 2


@dataclass(frozen=True)
class Descriptor:
    """A descriptor with its settings fixed. Its text form, such as "gist@128", names it wholly."""

    name: str
    size: int | None
    revision: int = REVISION

    @classmethod
    def parse(cls, text: str, images: Any = None) -> Descriptor:
        """Read "NAME" or "NAME@SIZE". Small square arrays of `images` keep their own size."""
        match = _SPEC.fullmatch(text if str(text).startswith("timm:") else str(text).lower())
        if match is None:
            raise ValueError(
                f"descriptor must be one of {', '.join(DESCRIPTORS)} or timm:MODEL; got {text!r}."
            )
        name, size = match.groups()
        if name is None:
            return cls(match.group(), None)
        if name == "dinov2-small":
            size = int(size or _DINOV2_SIZE)
            if not 28 <= size <= 518 or size % dinov2.PATCH:
                raise ValueError(f"The size in {text!r} must be a multiple of 14, from 28 to 518.")
            return cls(name, None if size == _DINOV2_SIZE else size)
        shape: Any = getattr(images, "shape", ())
        is_gist = name.startswith("gist")
        if name == "pixels" and len(shape) == 3:
            name = "grey-pixels"
        if size is None and len(shape) > 2 and shape[1] == shape[2] <= 64:
            size = -(-shape[1] // 4) * 4 if is_gist else shape[1]
        size = int(size or (128 if is_gist else 32))
        if not 1 <= size <= 256 or (is_gist and size % 4):
            raise ValueError(f"The size in {text!r} must be 1 to 256, for GIST a multiple of 4.")
        return cls(name, size)

    def __str__(self) -> str:
        return self.name if self.size is None else f"{self.name}@{self.size}"

    @property
    def is_network(self) -> bool:
        """Whether it runs a pretrained network."""
        return self.size is None or self.name == "dinov2-small"

    @property
    def side(self) -> int:
        """The width and height in pixels at which it sees a picture."""
        if self.name == "dinov2-small":
            return self.size or _DINOV2_SIZE
        return self.size or load_network(self.name).size

    def prepare(self, source: Any) -> np.ndarray:
        """Bring an array, a path or an open file to the descriptor's size, as RGB from 0 to 255."""
        size = self.side
        if not isinstance(source, np.ndarray):
            source = open_image(source, size, stretch=self.revision == 1)
        elif self.is_network and source.shape[0] == source.shape[1] < size:
            source = resized(source if source.ndim == 3 else np.dstack([source] * 3), size)
        elif source.shape[:2] != (size, size):
            source = np.asarray(central_square(Image.fromarray(source), size))
        return source if source.ndim == 3 else np.broadcast_to(source[..., None], (size, size, 3))

    def compute(self, prepared: np.ndarray) -> np.ndarray:
        """Describe prepared images of shape (n, size, size, 3) as float32 rows."""
        if self.name == "dinov2-small":
            return dinov2.class_tokens(prepared)
        if self.size is None:
            return load_network(self.name).describe(prepared)
        if self.name == "pixels":
            return prepared.reshape(len(prepared), -1) / np.float32(255)
        grey = (prepared[..., 0].astype(np.float32) + prepared[..., 1] + prepared[..., 2]) / 3
        if self.name == "grey-pixels":
            return grey.reshape(len(grey), -1) / 255
        from .gist import gist  # pixels and cached descriptors do without Numba

        return gist(grey, n_scales=3 if self.name == "gist-384" else 4)


def descriptor_for(data: Dataset, descriptor: str | None) -> Descriptor | None:
    """Settle the descriptor of a data set that is not described yet; None for vectors."""
    if data.images is not None:
        if descriptor is None and isinstance(data.images, ImageFiles):
            descriptor = _for_files(data.images)
        return Descriptor.parse(descriptor or "pixels", data.images)
    if descriptor is not None:
        raise ValueError(f"{data.name} holds vectors, not images; got descriptor={descriptor!r}.")
    return None


def _for_files(images: Any) -> str:
    if published := getattr(images, "descriptor", None):
        return published
    try:
        dinov2.weights_file()
    except MissingDataError as error:
        warnings.warn(f"Using GIST, which sees layout but not subjects. {error}", stacklevel=4)
        return "gist"
    return FOR_PHOTOS


def describe(
    images: Any, descriptor: str | None = None, *, cache: bool = True, progress: bool = True
) -> np.ndarray:
    """Compute a feature vector, called a descriptor, for each image.

    Parameters
    ----------
    images : uint8 array of shape (n, height, width) or (n, height, width, 3), or a sequence
        The images. A sequence may hold paths, or uint8 arrays of any height and width.
    descriptor : str, optional
        "pixels", "gist" (512 features), "gist-384", "dinov2-small", or with the ``cnn`` extra
        "vgg16-fc7" and "timm:MODEL". The first four take the side in pixels at which they see an
        image, as in "gist@64". By default, arrays get "gist". Files get "dinov2-small@154", or
        "gist" with a warning if DINOv2's weights cannot be downloaded.
    cache : bool, default True
        Keep the results on disk, and reuse them for the same image content and descriptor.
    progress : bool, default True
        Show a progress bar on stderr when it takes over a second.

    Returns
    -------
    features : float32 array of shape (n, n_features)
        A row for each image. An unreadable file raises an error.
    """
    sources = _sources(images)
    descriptor = descriptor or (_for_files(images) if isinstance(sources[0], Path) else "gist")
    features, failures = describe_readable(
        sources, Descriptor.parse(descriptor, images), cache=cache, progress=progress
    )
    for row, cause in failures.items():
        raise UnreadableImageError(f"Cannot read {sources[row]}: {cause}.")
    return features


def describe_readable(
    images: Any, descriptor: Descriptor, *, cache: bool = True, progress: bool = True
) -> tuple[np.ndarray, dict[int, str]]:
    """Describe the images that can be read; also return why each other row could not."""
    sources = _sources(images)
    failures: dict[int, str] = {}
    as_they_are = {"pixels": (descriptor.size,) * 2 + (3,), "grey-pixels": (descriptor.size,) * 2}
    if isinstance(sources, np.ndarray) and sources.shape[1:] == as_they_are.get(descriptor.name):
        return sources.reshape(len(sources), -1) / np.float32(255), failures
    settings = f"{descriptor} {descriptor.revision} "
    features, filled = np.empty((0, 0), np.float32), 0
    batch_size = 16 * max(thread_count(), 2)
    if not descriptor.is_network:
        batch_size = max(2**20 // descriptor.side**2, 64 * thread_count())
    bar = tqdm(
        desc=str(descriptor), total=len(sources), unit="image", delay=1, smoothing=0,
        disable=not progress,
    )  # fmt: skip
    with open_cache(cache) as store, bar:
        for batch in spans(len(sources), min(batch_size, 2048)):
            rows = range(batch.start, batch.stop)
            keys = {row: settings + content_key(sources[row]) for row in rows}
            vectors = known_vectors(store, list(keys.values()))
            unknown = [row for row in rows if keys[row] not in vectors]
            prepared = _prepare_all(sources, unknown, descriptor, failures)
            if prepared:
                computed = descriptor.compute(np.stack(list(prepared.values())))
                fresh = dict(zip((keys[row] for row in prepared), computed, strict=True))
                keep_vectors(store, fresh)
                vectors |= fresh
            if found := [vectors[keys[row]] for row in rows if row not in failures]:
                if not filled:
                    features = np.empty((len(sources), len(found[0])), np.float32)
                features[filled : filled + len(found)] = found
                filled += len(found)
            if progress:  # what was in the cache says nothing of the time that is left
                bar.initial += len(rows) - len(unknown)
            bar.update(len(rows))
    return features[:filled], dict(sorted(failures.items()))


def _sources(images: Any) -> Any:
    if isinstance(images, ImageFiles):
        return list(images.paths)
    if isinstance(images, str | Path):
        raise ValueError(
            f"Pass a list of images, or use hashlab.read for a folder; got {images!r}."
        )
    if not len(images):
        raise ValueError("There are no images to describe.")
    if isinstance(images, np.ndarray) and images.dtype.kind not in "OU":
        _check_pixels(images[0])
        return images
    return [
        Path(im) if isinstance(im, str | Path) else _check_pixels(np.asarray(im)) for im in images
    ]


def _check_pixels(image: np.ndarray) -> np.ndarray:
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise ValueError(
            "Each image must be uint8, of shape (height, width) or (height, width, 3); "
            f"got {image.dtype} of shape {image.shape}."
        )
    return image


def content_key(source: np.ndarray | Path) -> str:
    """Digest an image's pixels, or a file's bytes, in hexadecimal."""
    if isinstance(source, np.ndarray):
        return xxhash.xxh3_128_hexdigest(str(source.shape).encode() + source.tobytes())
    try:
        return file_fingerprint(source)
    except OSError:
        return "0"  # decoding fails as well, and reports the cause


def _prepare_all(
    sources: Sequence[Any], rows: list[int], descriptor: Descriptor, failures: dict[int, str]
) -> dict[int, np.ndarray]:
    def prepare(row: int) -> np.ndarray | None:
        try:
            return descriptor.prepare(sources[row])
        except UnreadableImageError as error:
            failures[row] = str(error)
            return None

    if rows:
        _ = descriptor.side  # loads a network once, and not in each thread
    images = list(map(prepare, rows)) if isinstance(sources, np.ndarray) else run_all(prepare, rows)
    return {row: image for row, image in zip(rows, images, strict=True) if image is not None}
