"""Copies of a picture as people make them, and families of different pictures that look alike."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

_FILTERS = [Image.LANCZOS, Image.BICUBIC, Image.BILINEAR, Image.BOX]
_COLOURS = ["#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#000000", "#ffffff"]


def encoded(image, suffix="jpg", **options):
    """Return a file's ending and its bytes."""
    file = io.BytesIO()
    image.save(file, Image.registered_extensions()[f".{suffix}"], **{"quality": 90} | options)
    return suffix, file.getvalue()


def _scaled(image, rng, across, down):
    size = round(image.width * across), round(image.height * down)
    return encoded(image.resize(size, _FILTERS[rng.integers(4)]), quality=int(rng.integers(75, 96)))


def resized(image, rng):
    return _scaled(image, rng, *[rng.uniform(0.3, 0.9)] * 2)


def squeezed(image, rng):
    return _scaled(image, rng, *rng.permutation([rng.uniform(0.5, 0.8), rng.uniform(0.9, 1)]))


def recompressed(image, rng):
    return encoded(image, quality=int(rng.integers(20, 80)))


def brightened(image, rng):
    return encoded(ImageEnhance.Brightness(image).enhance(rng.uniform(1.1, 1.4)))


def grey(image, rng):
    return encoded(image.convert("L"))


def converted(image, rng):
    return encoded(image, rng.choice(["png", "webp", "gif", "bmp", "avif"]), quality=75)


def cropped(image, rng):
    """Keep 80 % of each side, anywhere."""
    left, top = (int(rng.uniform(0, 0.2) * side) for side in image.size)
    right, bottom = left + int(0.8 * image.width), top + int(0.8 * image.height)
    return encoded(image.crop((left, top, right, bottom)))


COPIES = [resized, squeezed, recompressed, brightened, grey, converted, cropped]


def _words(rng, n):
    letters = list("etaoinshrdlu")
    return " ".join("".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(n))


def pages(rng, n):
    """Full pages of text."""
    for _ in range(n):
        page = Image.new("RGB", (620, 800), "white")
        for y in range(60, 740, 22):
            ImageDraw.Draw(page).text((50, y), _words(rng, 11), "black", font_size=15)
        yield page


def invoices(rng, n):
    """One letter, with only its number changed."""
    (letter,) = pages(rng, 1)
    for number in range(n):
        page = letter.copy()
        ImageDraw.Draw(page).text((400, 25), f"Invoice {4100 + number}", "black", font_size=15)
        yield page


def screenshots(rng, n):
    """One window, in which the clock, the selected row or a lamp's colour changes."""
    names = [_words(rng, 4) for _ in range(12)]
    for i in range(n):
        screen = Image.new("RGB", (960, 600), "#f4f5f7")
        draw = ImageDraw.Draw(screen)
        draw.rectangle((0, 0, 960, 36), "#24364b")
        draw.text((890, 10), f"12:{i // 4:02}", "white", font_size=13)
        draw.ellipse((850, 11, 864, 25), ["#e04040", "#209020"][i % 2])
        draw.rectangle((20, 56 + 40 * (i // 2 % 2), 700, 88 + 40 * (i // 2 % 2)), "#dce6f5")
        for row, name in enumerate(names):
            draw.text((30, 64 + 40 * row), name, "#222222", font_size=14)
        yield screen


def icons(rng, n):
    """Polygons and rings in some colours, whose shape is in their transparency alone."""
    turn = rng.uniform(0, 360)
    for i in range(n):
        shape, colour = divmod(i, len(_COLOURS))
        mask = Image.new("L", (256, 256))
        ImageDraw.Draw(mask).regular_polygon((128, 128, 110), 3 + shape // 2, turn, 255)
        if shape % 2:
            ImageDraw.Draw(mask).circle((128, 128), 24, 0)
        icon = Image.new("RGBA", (64, 64), _COLOURS[colour])
        icon.putalpha(mask.resize(icon.size, Image.LANCZOS))
        yield icon


def frames(photo, rng, n):
    """A film of a photo: a small thing moves through it, the camera pans, and then it zooms."""
    photo = photo.convert("RGB").resize((480, 360))
    for i in range(n):
        scene, time = photo.copy(), i // 3 + 1
        box = [(0, 0, 400, 300), (2 * time, 30, 2 * time + 400, 330)]
        box.append((4 * time, 3 * time, 480 - 4 * time, 360 - 3 * time))
        if i % 3 == 0:
            ImageDraw.Draw(scene).circle((40 + 6 * time, 150), 7, "white", "black", 2)
        frame = np.asarray(scene.resize((400, 300), Image.BICUBIC, box[i % 3]))
        yield Image.fromarray((frame + rng.normal(0, 1.5, frame.shape)).clip(0, 255).astype("u1"))
