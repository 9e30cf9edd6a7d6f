"""Figures on a plain ground, such as digits: the form that they share, and fitting another to it.

Pixels are compared place by place, so a digit that is dark instead of light, or smaller, or off
centre, is far from its own kind.
"""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

_SAMPLE = 300
# Greys that differ by less than this count as the same.
_ALIKE = 16
# A figure is fitted on a grid of at least this many points a side, and then averaged down.
_FINE = 224


class Form(NamedTuple):
    """What a data set's figures have in common. Lengths are shares of the picture's longer side.

    `box` is the height and width that most figures fit in, and `smallest` the longer side of the
    smallest one. Their middles lie within `leeway` of `centre`. A middle is the centre of the ink
    if `by_mass`, else that of the box around it.
    """

    shape: tuple[int, int]
    ground: float
    ink: float
    box: np.ndarray
    smallest: float
    stroke: float
    by_mass: bool
    centre: np.ndarray
    leeway: float


def form_of(images: Any) -> Form | None:
    """Measure the form of some pictures; None unless they are grey figures on one plain ground."""
    greys = []
    for row in range(0, len(images), len(images) // _SAMPLE + 1):
        if (image := images[row]) is None:
            continue
        if np.ptp(planes := np.atleast_3d(image), axis=2).max() > _ALIKE:
            return None
        greys.append(planes.mean(axis=2))
    if len({grey.shape for grey in greys}) != 1:
        return None
    rims = np.concatenate([grey[_rim(grey.shape)] for grey in greys])
    ground = float(np.median(rims))
    inks = [ink for grey in greys if (ink := abs(grey - ground)).max() > _ALIKE]
    if not inks or np.mean(abs(rims - ground) < _ALIKE) < 0.6:
        return None
    sign = float(np.sign(np.mean(greys) - ground))
    boxes = np.array([_box(ink)[1] for ink in inks])
    middles = {mass: np.array([_middle(ink, mass) for ink in inks]) for mass in (True, False)}
    by_mass = min(middles, key=lambda mass: middles[mass].var(axis=0).sum())
    centre = np.median(middles[by_mass], axis=0)
    fine = np.multiply(greys[0].shape, _FINE / max(greys[0].shape))
    return Form(
        greys[0].shape,
        ground,
        ground + sign * float(np.median([ink.max() for ink in inks])),
        np.quantile(boxes, 0.75, axis=0),
        float(boxes.max(axis=1).min()),
        float(np.quantile([_stroke(_resized(ink, fine)) for ink in inks[::3]], 0.25)),
        by_mass,
        centre,
        float(abs(middles[by_mass] - centre).max()),
    )


def has_form(picture: np.ndarray, form: Form) -> bool:
    """Tell whether a picture could be one of the data's own as it is."""
    grey = _grey(picture)
    ink = abs(grey - form.ground)
    return bool(
        np.median(ink[_rim(grey.shape)]) < _ALIKE < ink.max()
        and form.smallest <= _box(ink)[1].max() <= 1.1 * form.box.max()
        and abs(_middle(ink, form.by_mass) - form.centre).max() <= form.leeway
        and _stroke(ink) > 0.6 * form.stroke
    )


def conform(picture: np.ndarray, form: Form) -> np.ndarray:
    """Give a picture's figure the data's polarity, size, stroke and centre.

    `picture` is uint8 RGB or RGBA of any size. The result is uint8, of shape ``form.shape``.
    """
    ink, zoom = _ink_of(_grey(picture)), -(-_FINE // max(form.shape))
    side = zoom * max(form.shape)
    figure = _fitted(ink, side * form.box)
    # A pen's thin line would fade away on the data's coarse grid.
    if (lacking := side * form.stroke - max(figure.shape) * _stroke(figure)) > 1:
        solid = np.pad(figure > 0.3 * figure.max(), int(lacking))
        figure = _fitted(ndimage.distance_transform_edt(~solid) <= lacking / 2, side * form.box)
    page = np.zeros((zoom * form.shape[0], zoom * form.shape[1]), np.float32)
    corner = side * form.centre - max(figure.shape) * _middle(figure, form.by_mass)
    top, left = np.round(corner).astype(int).clip(0, np.subtract(page.shape, figure.shape))
    page[top : top + figure.shape[0], left : left + figure.shape[1]] = figure
    page = _resized(page, form.shape)
    return np.round(form.ground + (form.ink - form.ground) * page / page.max()).astype(np.uint8)


def _grey(picture: np.ndarray) -> np.ndarray:
    """Return one plane. What is transparent becomes the opposite of the ink."""
    grey = picture[..., :3].mean(axis=2)
    if picture.shape[2] == 3:
        return grey
    alpha = picture[..., 3] / 255
    return alpha * grey + (1 - alpha) * 255 * ((alpha * grey).sum() <= 128 * alpha.sum())


def _ink_of(grey: np.ndarray) -> np.ndarray:
    """Return how much ink each pixel has, from 0 to 1, whether it is dark or light."""
    # Paper is lit unevenly, so the ground is a surface through the rim, less any ink there.
    down, across = np.indices(grey.shape) / max(grey.shape)
    terms, rim = np.dstack([down**0, down, across, down * across]), _rim(grey.shape)
    off = grey - np.median(grey[rim])
    for _ in range(3):
        plain = rim & (abs(off) <= max(np.quantile(abs(off[rim]), 0.6), _ALIKE))
        off = grey - terms @ np.linalg.lstsq(terms[plain], grey[plain])[0]
    off *= np.sign((off**3).sum())
    if off.max() < _ALIKE:
        raise ValueError("it is blank")
    peak = np.quantile(off[off > off.max() / 2], 0.75)
    floor = np.clip(4 * off[plain].std(), 0.05 * peak, 0.5 * peak)
    if _is_of_lines(
        1.0 * (off > max(floor, peak / 8))
    ):  # then what is faint is the paper's, such as its rules
        floor = max(floor, 0.4 * peak)
    ink = ((off - floor) / (peak - floor)).clip(0, 1)
    # Specks of dirt would widen the box.
    blots, _ = ndimage.label(ink > 0, np.ones((3, 3)))
    masses = np.bincount(blots.ravel(), ink.ravel() ** 2)
    return ink * (masses > 0.05 * masses.max())[blots]


def _is_of_lines(ink: np.ndarray) -> bool:
    """Tell whether a figure is drawn with a pen, as opposed to filled."""
    return bool(_stroke(ink) < 0.12 * _box(ink)[1].max())


def _rim(shape: tuple[int, ...]) -> np.ndarray:
    rim, width = np.ones(shape, bool), min(shape) // 30 + 1
    rim[width:-width, width:-width] = False
    return rim


def _places(ink: np.ndarray) -> np.ndarray:
    return np.argwhere(ink > 0.1 * ink.max())


def _fitted(ink: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Crop a figure and scale it to a box's longer side. The other is squeezed if it must be."""
    (top, left), (bottom, right) = _places(ink).min(axis=0), _places(ink).max(axis=0)
    figure = ink[top : bottom + 1, left : right + 1]
    return _resized(figure, np.minimum(box, np.array(figure.shape) * box.max() / max(figure.shape)))


def _box(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the corner and the size of the box around a figure."""
    places = _places(ink)
    return places.min(axis=0) / max(ink.shape), (np.ptp(places, axis=0) + 1) / max(ink.shape)


def _middle(ink: np.ndarray, by_mass: bool) -> np.ndarray:
    if by_mass:
        return (np.array(ndimage.center_of_mass(ink)) + 0.5) / max(ink.shape)
    corner, size = _box(ink)
    return corner + size / 2


def _stroke(ink: np.ndarray) -> float:
    """Return the width of a figure's lines: twice their area over the length of their edges."""
    edges = np.hypot(*np.gradient(np.pad(ink, 2)))
    return float(2 * ink.sum() / edges.sum() / max(ink.shape))


def _resized(ink: np.ndarray, shape: Any) -> np.ndarray:
    height, width = (max(round(side), 1) for side in shape)
    how = Image.Resampling.BILINEAR if height > len(ink) else Image.Resampling.BOX
    return np.asarray(Image.fromarray(ink.astype(np.float32)).resize((width, height), how))
