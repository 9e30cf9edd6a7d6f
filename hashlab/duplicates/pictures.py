"""Groups of copies among picture files. Codes propose candidates, and the pixels decide."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm.auto import tqdm

from .._runtime.memo import Memo
from .._runtime.threads import run_all, serial_blas, spans, thread_count
from ..codes.index import HammingIndex
from ..codes.packing import pack
from ..data.images import UnreadableImageError
from ..data.readers.folder import SkippedImageWarning
from .comparing import compared
from .files import Picture, inspect, pixels_of
from .grouping import Groups, Match, grouped, twins_among, with_twins
from .windows import BOXES, WHOLE, best_windows, signatures, start_of_crop, window_signatures

_IDENTICAL = Match("identical file", 0.0)
_N_BITS = 128
# How many codes are fetched for the whole picture, and for each of its windows.
_SHORTLIST, _A_WINDOW = 256, 4
_CROWD, _AT_ONCE = 12, 32
# A picture's search ends after so many look-alikes, or supposed crops, have proved different.
_MOST_LOOKALIKES, _MOST_FALSE_CROPS = 64, 6
_DECODED_BYTES = 2**29

# A row, and the box in which its outline fits, if there is one.
Candidate = tuple[int, np.ndarray | None]


def inspect_all(paths: Sequence[Path]) -> dict[int, Picture]:
    """Return by row the files that can be read. Of several links to a file, only one counts."""
    files: dict[tuple[int, int], int] = {}
    pictures, failures = {}, {}
    for row in sorted(range(len(paths)), key=lambda row: paths[row].is_symlink()):
        try:
            status = paths[row].stat()
            files.setdefault((status.st_dev, status.st_ino or -row), row)
        except OSError as error:
            failures[row] = error.strerror

    def read(row: int) -> None:
        try:
            pictures[row] = inspect(paths[row])
        except UnreadableImageError as error:
            failures[row] = str(error)

    rows = sorted(files.values())
    with tqdm(desc="Reading", total=len(rows), unit="image", delay=1, leave=False) as bar:
        for part in spans(len(rows), 32 * thread_count()):
            bar.update(len(run_all(read, rows[part])))
    if failures:
        row = min(failures)
        cause = f"{len(failures):,} of the pictures cannot be read, such as {paths[row]}"
        if not pictures:
            raise ValueError(f"{cause} ({failures[row]}). If they have moved, index them again.")
        warnings.warn(f"{cause} ({failures[row]}). They are left out.", SkippedImageWarning, 4)
    return dict(sorted(pictures.items()))


def picture_groups(pictures: dict[int, Picture], tolerance: float) -> Groups:
    """Group pictures by their rows. A copy's distance is at most `tolerance`."""
    order = sorted(pictures, key=lambda row: pictures[row].rank())
    twins = twins_among(((row, pictures[row].digest) for row in order), _IDENTICAL)
    copies = set().union(*twins.values())
    rows = [row for row in order if pictures[row].is_comparable and row not in copies]
    if len(rows) < 2:
        return twins
    with serial_blas:
        search = _Search([pictures[row] for row in rows], tolerance)
        sizes = [pictures[row].size for row in rows]
        groups = grouped(range(len(rows)), search.copies_of, search.compare, _AT_ONCE, sizes)
    return with_twins(groups, twins, rows)


class _Search:
    """Pictures with different content, the best first, and codes of their outlines."""

    def __init__(self, pictures: list[Picture], tolerance: float) -> None:
        self.pictures, self.tolerance = pictures, tolerance
        self.outlines = np.array([picture.outline for picture in pictures])
        self.sizes = np.array([picture.size for picture in pictures])
        blocks = spans(len(pictures), 4096)
        self.signatures = np.vstack([signatures(self.outlines[block]) for block in blocks])
        shape = self.signatures.shape[1], _N_BITS
        self.planes = np.random.default_rng(0).standard_normal(shape, np.float32)
        self.index = HammingIndex(pack(self.signatures @ self.planes > 0))
        self.decoded = Memo(_DECODED_BYTES, size_of=lambda image: 4 * image.width * image.height)

    def copies_of(self, first: int, in_passing: bool) -> dict[int, Match] | None:
        """Return a picture's copies, or None if it is asked `in_passing` and has a crowd."""
        windows = window_signatures(self.outlines[first])
        codes, copies, reach = pack(windows @ self.planes > 0), dict[int, Match](), 1
        least = 0.85 * windows[0] @ windows[0]  # a plain colour's signature is zero

        def look() -> Iterator[tuple[int, Match]]:
            at_once = 1 if in_passing else 4 * thread_count()
            rows = self._nearest(codes[:1], _SHORTLIST * reach, {first, *copies})
            lookalikes = self._lookalikes(first, rows[self.signatures[rows] @ windows[0] >= least])
            yield from self._matches(first, lookalikes, _MOST_LOOKALIKES, at_once)
            rows = self._nearest(codes, _A_WINDOW * reach, {first, *copies})
            crops = self._crops(first, rows, windows)
            yield from self._matches(first, crops, _MOST_FALSE_CROPS, at_once)

        while True:
            before = len(copies)
            for row, match in look():
                copies[row] = match
                if in_passing and len(copies) > _CROWD:
                    return None
            if len(copies) - before < _A_WINDOW * reach:  # more may have filled a shortlist
                return copies
            reach *= 4

    def compare(self, first: int, other: int) -> Match | None:
        """Tell how one picture is a copy of another, whole or cropped."""
        crop = self._crops(first, np.array([other]), window_signatures(self.outlines[first]))
        return dict(self._matches(first, [(other, WHOLE), *crop], 2, 1)).get(other)

    def _nearest(self, codes: np.ndarray, k: int, but: set[int]) -> np.ndarray:
        rows = np.unique(self.index.search(codes, min(k, len(self.index)))[1])
        return np.array([row for row in rows.tolist() if row not in but], int)

    def _lookalikes(self, first: int, rows: np.ndarray) -> list[Candidate]:
        """Return those of the rows that may show all of a picture, the most alike first."""
        own, unlike = self.pictures[first], {}
        for row in rows.tolist():
            other = self.pictures[row]
            # Earlier pictures have had their turn, but may be too burnt or small to be kept.
            is_brighter = other.size == own.size and other.colour.sum() > own.colour.sum() + 3
            if row > first or is_brighter or other.is_far_smaller(own):
                unlike[row] = own.unlikeness(other)
        return [(row, WHOLE) for row in sorted(unlike, key=unlike.__getitem__) if unlike[row] < 1]

    def _crops(self, first: int, rows: np.ndarray, windows: np.ndarray) -> Iterator[Candidate]:
        """Yield those of the rows that may show a part of a picture, each with its box."""
        # A crop that was brought back to the full size cannot be told from a zoom in a film.
        rows = rows[(self.sizes[rows] != self.sizes[first]).any(axis=1)]
        boxes, fits = best_windows(windows, self.signatures[rows])
        # Those that fit the whole picture best and have its shape are mostly look-alikes.
        stretch = np.divide(*(self.sizes[rows] / self.sizes[first]).T)
        order = np.lexsort((-fits, (boxes == 0) & (abs(stretch - 1) < 0.002)))
        for place in order[fits[order] > 0.93]:
            row, box = int(rows[place]), BOXES[boxes[place]]
            yield row, start_of_crop(self.pictures[first], self.pictures[row], box)

    def _matches(
        self, first: int, candidates: Iterable[Candidate], patience: int, at_once: int
    ) -> Iterator[tuple[int, Match]]:
        """Yield the candidates that are copies, until `patience` of them were not."""

        def check(candidate: Candidate) -> Match | None:
            row, box = candidate
            if box is not None:
                with suppress(UnreadableImageError):  # the file has changed meanwhile
                    return compared(*self._opened(first), *self._opened(row), box)
            return None

        waiting = iter(candidates)
        while some := list(islice(waiting, at_once)):
            for (row, _), match in zip(some, run_all(check, some), strict=True):
                if match and match.distance <= self.tolerance:
                    yield row, match
                elif not (patience := patience - 1):
                    return

    def _opened(self, row: int) -> tuple[Picture, Image.Image]:
        return self.pictures[row], self.decoded.get(row, lambda: pixels_of(self.pictures[row]))
