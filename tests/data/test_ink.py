import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage

import hashlab as hl
from hashlab.data.ink import conform, form_of, has_form


@pytest.fixture(scope="module")
def form(mnist):
    return form_of(mnist.database.images)


def seven(width=14, ink="black", ground="white", mode="RGB"):
    image = Image.new(mode, (400, 300), ground)
    ImageDraw.Draw(image).line([(40, 60), (140, 60), (80, 200)], ink, width, "curve")
    return np.array(image)


def test_the_form_of_mnist_is_the_one_that_its_makers_describe(form, mnist):
    """Light on black, in a box of 20 pixels, with the centre of mass at pixel 14 of 28."""
    assert (form.ground, form.ink, form.by_mass) == (0, 255, True)
    assert 28 * form.box == pytest.approx([20, 20], abs=1)
    assert 28 * form.centre - 0.5 == pytest.approx([14, 14], abs=0.2)
    assert np.mean([has_form(np.dstack([i] * 3), form) for i in mnist.queries.images]) > 0.95
    assert not has_form(seven(), form)
    assert not has_form(255 - seven(), form)


def test_photos_and_textures_have_no_form(rng, photos):
    assert form_of(hl.read(photos, "pixels").images) is None
    assert form_of(rng.integers(0, 256, (50, 16, 16), "u1")) is None
    assert form_of(np.zeros((50, 16, 16), "u1")) is None


RULED = np.where(np.arange(300)[:, None, None] % 40 < 2, [160, 190, 230], 255).astype("u1")


def on_paper(picture):
    light = (
        150
        + np.linspace(0, 80, 400)[:, None]
        + np.random.default_rng(0).normal(0, 4, (300, 400, 1))
    )
    picture[280:283, 380:383] = 0  # a speck
    return (light * (0.3 + 0.7 * picture / 255)).astype("u1")


@pytest.mark.parametrize(
    "picture",
    [
        255 - seven(),
        seven(width=2),
        seven(ink="blue"),
        seven()[52:205, 38:146],
        np.roll(seven(), (80, 200), axis=(0, 1)),
        seven(ink="white", ground=(0, 0, 0, 0), mode="RGBA"),
        seven(ink="black", ground=(0, 0, 0, 0), mode="RGBA"),
        on_paper(seven()),
        np.minimum(seven(), RULED),
    ],
    ids=[
        "light",
        "thin",
        "blue",
        "cropped",
        "moved",
        "white-on-clear",
        "on-clear",
        "photographed",
        "ruled",
    ],
)
def test_one_figure_comes_out_alike_however_it_was_made(form, picture):
    plain, other = (conform(one, form).ravel() for one in (seven(), picture))
    assert np.corrcoef(plain, other)[0, 1] > 0.9


def test_dark_figures_on_white_stay_so(mnist, form):
    dark = conform(seven(), form_of(255 - mnist.database.images))
    assert abs(255 - dark.astype(int) - conform(seven(), form)).max() <= 1


@given(st.lists(st.tuples(st.integers(20, 280), st.integers(20, 280)), min_size=2, max_size=6))
def test_any_stroke_gets_the_size_and_nearly_the_centre(form, corners):
    image = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(image).line([*corners, (150, 150), (151, 151)], "black", 8)
    figure = conform(np.asarray(image), form)
    assert figure.max() == 255
    assert 19 <= np.ptp(np.argwhere(figure > 20), axis=0).max() + 1 <= 21
    assert ndimage.center_of_mass(figure) == pytest.approx((14, 14), abs=3)
