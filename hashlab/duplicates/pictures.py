"""Groups of copies among picture files. Codes propose candidates, and the pixels decide."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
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
from .windows import BOXES, WHOLE, signatures, start_of_crop, window_signatures

_IDENTICAL = Match("identical file", 0.0)
_N_BITS, _SHORTLIST = 128, 256
# A picture's search ends after so many look-alikes, or supposed crops, have proved different.
_MOST_LOOKALIKES, _MOST_FALSE_CROPS = 32, 6
_DECODED_BYTES = 2**29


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
        groups = grouped(range(len(rows)), search.copies_of, search.compare, 4 * thread_count())
    return with_twins(groups, twins, rows)


class _Search:
    """Pictures with different content, the best first, and codes of their outlines."""

    def __init__(self, pictures: list[Picture], tolerance: float) -> None:
        self.pictures, self.tolerance = pictures, tolerance
        self.outlines = np.array([picture.outline for picture in pictures])
        blocks = spans(len(pictures), 4096)
        self.signatures = np.vstack([signatures(self.outlines[block]) for block in blocks])
        shape = self.signatures.shape[1], _N_BITS
        self.planes = np.random.default_rng(0).standard_normal(shape, np.float32)
        self.index = HammingIndex(pack(self.signatures @ self.planes > 0))
        self.decoded = Memo(_DECODED_BYTES, size_of=lambda image: 4 * image.width * image.height)

    def copies_of(self, first: int) -> dict[int, Match]:
        windows = window_signatures(self.outlines[first])
        codes, copies, tried, k = pack(windows @ self.planes > 0), dict[int, Match](), {first}, 1
        while True:
            before = len(copies)
            whole = self._nearest(codes[:1], _SHORTLIST * k, tried)
            whole = whole[self.signatures[whole] @ windows[0] > 0.85 * np.vdot(*[windows[0]] * 2)]
            copies |= self._matches(first, self._lookalikes(first, whole), _MOST_LOOKALIKES)
            parts = self._nearest(codes, 4 * k, tried | set(copies))
            copies |= self._matches(first, self._crops(first, parts, windows), _MOST_FALSE_CROPS)
            # So many copies may have filled the shortlists.
            if len(copies) - before < 3 * k or 3 * k >= len(self.pictures):
                return copies
            tried, k = tried | set(copies), 4 * k

    def compare(self, first: int, member: int) -> Match | None:
        rows, windows = np.array([member]), window_signatures(self.outlines[first])
        found = self._matches(first, [(member, WHOLE)], 1)
        return (found or self._matches(first, self._crops(first, rows, windows), 1)).get(member)

    def _nearest(self, codes: np.ndarray, k: int, but: set[int]) -> np.ndarray:
        rows = np.unique(self.index.search(codes, min(k, len(self.index)))[1])
        return np.array([row for row in rows.tolist() if row not in but], int)

    def _lookalikes(self, first: int, rows: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Return those of the rows that may show all of a picture, the most alike first."""
        own, unlike = self.pictures[first], {}
        for row in rows.tolist():
            other = self.pictures[row]
            # A better picture has had its turn, but a brighter one may have lost highlights.
            is_brighter = other.size == own.size and other.colour.sum() > own.colour.sum() + 3
            if row > first or is_brighter:
                unlike[row] = own.unlikeness(other)
        return [(row, WHOLE) for row in sorted(unlike, key=unlike.__getitem__) if unlike[row] < 1]

    def _crops(
        self, first: int, rows: np.ndarray, windows: np.ndarray
    ) -> Iterable[tuple[int, np.ndarray | None]]:
        """Yield those of the rows that may show a part of a picture, each with its box."""
        cosines, own = self.signatures[rows] @ windows.T, self.pictures[first]
        best, boxes = cosines.max(axis=1), cosines.argmax(axis=1)
        # Most of those that fit the whole picture best are look-alikes, so they come last.
        for place in np.lexsort((-best, boxes == 0)):
            other = self.pictures[rows[place]]
            if best[place] > 0.75 and (boxes[place] or other.size != own.size):
                yield int(rows[place]), start_of_crop(own, other, BOXES[boxes[place]])

    def _matches(
        self, first: int, candidates: Iterable[tuple[int, np.ndarray | None]], patience: int
    ) -> dict[int, Match]:
        matches = {}
        for row, box in candidates:
            match = None
            with suppress(UnreadableImageError):  # a file that is damaged past its outline
                if box is not None:
                    match = compared(*self._opened(first), *self._opened(row), box)
            if match and match.distance <= self.tolerance:
                matches[row] = match
            elif not (patience := patience - 1):
                break
        return matches

    def _opened(self, row: int) -> tuple[Picture, Image.Image]:
        return self.pictures[row], self.decoded.get(row, lambda: pixels_of(self.pictures[row]))
