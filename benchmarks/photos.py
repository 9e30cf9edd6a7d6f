"""Photos: DINOv2 against transformers, and duplicates against imagehash's pHash.

They are read from the folder `flowers` in HASHLAB_DATA, which has a subfolder for each class.
"""

import itertools
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import imagehash
import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

import hashlab as hl
from hashlab._runtime.files import data_folder
from hashlab._runtime.threads import run_all
from hashlab.data.dinov2 import IMAGENET
from hashlab.data.images import open_image

from .timing import best_time, duration, header, row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import lookalikes

PHASH_BITS = 10  # the most by which the hashes of a pair may differ


def exact_map(X, labels):
    """Each photo is a query against all the others."""
    ranked = np.linalg.norm(X[:, None] - X, axis=2).argsort(axis=1)[:, 1:]
    right = labels[ranked] == labels[:, None]
    return np.mean((right.cumsum(axis=1) / np.arange(1, len(X)) * right).sum(1) / right.sum(1))


def subjects(paths):
    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    mean, deviation = 255 * np.array(IMAGENET, np.float32)

    def with_transformers(size):
        pixels = (np.array(run_all(lambda path: open_image(path, size), paths)) - mean) / deviation
        with torch.inference_mode():
            batches = torch.tensor(pixels).permute(0, 3, 1, 2).split(8)
            return np.vstack([model(batch).pooler_output for batch in batches])

    def ours(descriptor):
        return lambda: hl.describe(paths, descriptor, cache=False, progress=False)

    sides = {
        "The transformers library, at 224 pixels": lambda: with_transformers(224),
        "The transformers library, at 154 pixels": lambda: with_transformers(154),
        "`dinov2-small`": ours("dinov2-small"),
        "`dinov2-small@154`, the default": ours(None),
        "`gist`": ours("gist"),
    }
    labels = np.array([path.parent.name for path in paths])
    # The sides take turns, so that a slow minute of the machine hits none of them alone.
    rounds = [{name: best_time(work, 1) for name, work in sides.items()} for _ in range(3)]
    times = {name: min(one[name][0] for one in rounds) for name in sides}
    header("Descriptor", "mAP", "Pictures a second", "Speed against the first row")
    for name, seconds in times.items():
        speed = f"{len(paths) / seconds:.0f}", f"{next(iter(times.values())) / seconds:.1f}x"
        row(name, f"{exact_map(rounds[0][name][1], labels):.3f}", *speed)


def indexed(data, folder, **options):
    return hl.build_index(data, folder / ".index", "LSH", replace=True, **options)


def phash_pairs(paths):
    bits = np.array(run_all(lambda path: imagehash.phash(Image.open(path)).hash.ravel(), paths))
    near = (bits[:, None] != bits).sum(axis=2) <= PHASH_BITS
    return {(paths[i].stem, paths[j].stem) for i, j in np.argwhere(np.triu(near, 1))}


def copies(paths, folder, rng):
    """A file is named FAMILY+KIND, and a pair of two families is false."""
    for i, path in enumerate(paths):
        shutil.copy(path, folder / f"photo{i}+original.jpg")
        for copy in lookalikes.COPIES:
            suffix, content = copy(Image.open(path).convert("RGB"), rng)
            (folder / f"photo{i}+{copy.__name__}.{suffix}").write_bytes(content)
    families = [lookalikes.pages, lookalikes.invoices, lookalikes.screenshots, lookalikes.icons]
    others = [image for family in families for image in family(rng, 48)]
    others += lookalikes.frames(Image.open(paths[0]).rotate(180), rng, 48)
    for i, image in enumerate(others):
        image.save(folder / f"other{i}+.{'png' if i // 24 % 2 or image.mode == 'RGBA' else 'jpg'}")

    seconds, table = best_time(indexed(folder, folder, descriptor="pixels").duplicates, 2)
    groups = [[Path(id).stem for id in ids] for _, ids in table.groupby("group")["id"]]
    found = {pair for group in groups for pair in itertools.combinations(group, 2)}
    files = sorted(folder.glob("*+*"))
    kinds = [copy.__name__ for copy in lookalikes.COPIES]
    header(f"{len(files):,} files", *map(str.capitalize, kinds), "False pairs", "Time")
    sides = {"hashlab": (seconds, found), "pHash": best_time(lambda: phash_pairs(files), 2)}
    for name, (seconds, pairs) in sides.items():
        counts = Counter()
        for pair in pairs:
            (a, one), (b, other) = (stem.split("+") for stem in pair)
            counts.update(["false"] if a != b else [one, other] * ("original" in (one, other)))
        shares = (f"{counts[kind] / len(paths):.0%}" for kind in kinds)
        row(name, *shares, f"{counts['false']:,}", duration(seconds))


def collage(tiles, rng):
    picks = rng.integers(len(tiles), size=(2, 2))
    return Image.fromarray(np.vstack([np.hstack([tiles[i] for i in line]) for line in picks]))


def growth(paths, folder, rng):
    tiles = [np.rot90(open_image(path, 96), turn) for path in paths for turn in range(4)]

    def pictures(n, share):
        (own := folder / f"{n}-{share}").mkdir()
        (one := collage(tiles, rng)).save(own / "original.png")
        for i in range(n - 1):
            size = rng.integers(100, 192, 2).tolist()
            image = one.resize(size) if i < share * n else collage(tiles, rng)
            image.save(own / f"{i}.jpg", quality=85)
        return indexed(own, own, descriptor="pixels@4")

    def vectors(n, share):
        X = rng.standard_normal((n, 64), np.float32)
        X[: int(share * n)] = X[-1] + 0.001 * X[: int(share * n)]
        return indexed(X, folder)

    header("Items", "Time", "Time for ten times as many", "Ratio", "Largest group")
    for make, n in [(pictures, 2000), (vectors, 100_000)]:
        for share, title in [(0, ""), (0.25, ", a quarter of them near copies of one")]:
            (few, _), (many, table) = (best_time(make(m, share).duplicates, 2) for m in (n, 10 * n))
            times = duration(few), duration(many), f"{many / few:.1f}"
            row(f"{n:,} {make.__name__}{title}", *times, f"{sum(table['group'] == 1):,}")


def main():
    paths, rng = sorted((data_folder() / "flowers").glob("*/*.jpg")), np.random.default_rng(70)
    subjects(paths)
    for part in (copies, growth):
        with tempfile.TemporaryDirectory() as folder:
            # The check's limits were set mostly on the other half of the photos.
            part(paths[1::2], Path(folder), rng)
