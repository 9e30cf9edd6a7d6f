"""How well drawn and uploaded digits find their class, with and without the data's form."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import hashlab as hl
from hashlab.lab.compute.catalog import Catalog
from hashlab.lab.compute.queries import Picture, picture_query, search
from hashlab.lab.compute.settings import DEFAULT_METHODS, DEFAULTS

from .timing import header, row


def on_a_page(digit, rng):
    """Return a digit's ink at a random size and place on a page of 300 by 400."""
    side, page = rng.integers(90, 260), np.zeros((300, 400))
    top, left = rng.integers(0, np.subtract(page.shape, side))
    large = Image.fromarray(digit).resize((side, side), Image.Resampling.BICUBIC)
    page[top : top + side, left : left + side] = np.asarray(large) / 255
    return page


def dark(digit, rng):
    return 255 * (1 - on_a_page(digit, rng))


def thin(digit, rng):
    depth = ndimage.distance_transform_edt(on_a_page(digit, rng) > 0.4)
    return 255 * ((depth == 0) | (depth < ndimage.maximum_filter(depth, 5) - 1.3))


def photographed(digit, rng):
    light = 190 + np.tensordot(rng.uniform(-50, 50, 2), np.indices((300, 400)) / 400, 1)
    return light * (1 - 0.7 * on_a_page(digit, rng)) + rng.normal(0, 4, light.shape)


def typeset(label):
    image = Image.new("L", (112, 112))
    ImageDraw.Draw(image).text((56, 56), str(label), 255, ImageFont.load_default(100), "mm")
    return np.asarray(image)


def precisions(workspace, pictures, labels):
    """Return the share of the first ten results that is right, for each method and exact search."""
    runs, right = [*workspace.runs(DEFAULT_METHODS, DEFAULTS).values(), None], []
    classes = np.hstack([workspace.split.queries.labels, workspace.split.database.labels])
    for picture, label in zip(pictures, labels, strict=True):
        Image.fromarray(picture.clip(0, 255).astype("u1")).save(file := io.BytesIO(), "png")
        query = picture_query(workspace, Picture(file.getvalue()))
        right.append([classes[search(workspace, run, query, 10)[1]] == label for run in runs])
    return np.mean(right, axis=(0, 2))


def main():
    workspace, rng = Catalog().workspace(), np.random.default_rng(0)
    digits = hl.datasets.load("mnist").take(slice(-500, None))  # from the test set
    cases = {"As in MNIST": (digits.images, digits.labels)}
    for title, make in {
        "Black on white, any size and place": dark,
        "The same with a thin pen": thin,
        "On unevenly lit, noisy paper": photographed,
    }.items():
        cases[title] = [make(digit, rng) for digit in digits.images], digits.labels
    cases["Typeset, black on white"] = (
        [dark(typeset(i % 10), rng) for i in range(100)],
        [*range(10)] * 10,
    )
    header("Uploaded digits", *DEFAULT_METHODS, "Exact search", "Exact search, taken as they are")
    form = workspace.form
    for title, case in cases.items():
        workspace.form = form
        fitted = precisions(workspace, *case)
        workspace.form = None
        row(title, *(f"{share:.2f}" for share in [*fitted, precisions(workspace, *case)[-1]]))
