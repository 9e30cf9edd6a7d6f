from importlib.util import find_spec

import numpy as np
import oracles
import pytest

import hashlab as hl
from hashlab.data.gist import gist


@pytest.mark.parametrize(
    ("size", "name", "n_scales"), [(32, "gist", 4), (28, "gist-384", 3), (8, "gist", 4)]
)
def test_gist_equals_its_definition(size, name, n_scales, rng):
    images = rng.integers(256, size=(19, size, size, 3), dtype=np.uint8).cumsum(
        axis=1, dtype=np.uint8
    )
    images[0] = 77
    ours = hl.describe(images, name, cache=False)
    assert np.allclose(ours, oracles.gist(images.mean(axis=3), n_scales), atol=1e-4)
    assert np.array_equal(hl.describe(images[17:18], name, cache=False), ours[17:18])


def test_cache_goes_by_content_and_settings(rng, monkeypatch):
    images, computed = rng.integers(256, size=(6, 16, 16), dtype=np.uint8), []
    monkeypatch.setattr(
        "hashlab.data.gist.gist", lambda x, **k: computed.append(len(x)) or gist(x, **k)
    )
    first = hl.describe(images)
    assert np.array_equal(hl.describe(images[::-1]), first[::-1])
    images[2, 0, 0] ^= 1
    hl.describe(images)
    hl.describe(images, "gist@32")
    assert computed == [6, 1, 6]


def test_pixels_of_mixed_sizes(rng):
    images = [np.full((50, 90, 3), 51, np.uint8), np.full((9, 9), 255, np.uint8)]
    assert np.allclose(hl.describe(images, "pixels"), np.repeat([[0.2], [1]], 32 * 32 * 3, axis=1))


def test_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr("hashlab._runtime.extras.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"\[cnn\]"):
        hl.describe(np.zeros((1, 8, 8), np.uint8), "vgg16-fc7")


@pytest.mark.skipif(not find_spec("timm"), reason="needs the cnn extra")
def test_timm_model_gets_normalised_rgb(monkeypatch, rng):
    import timm
    import torch

    model = timm.create_model("resnet18", num_classes=0).eval()
    monkeypatch.setattr(timm, "create_model", lambda *args, **kwargs: model)
    images = rng.integers(256, size=(2, 224, 224, 3), dtype=np.uint8)
    ours = hl.describe(images, "timm:untrained", cache=False)
    normalised = (images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        expected = model.cpu()(torch.tensor(normalised.transpose(0, 3, 1, 2)).float())
    assert np.allclose(ours, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["sift", "gist@30", "pixels@9999", "dinov2-small@100"])
def test_unknown_settings_are_quoted(name):
    with pytest.raises(ValueError, match=name):
        hl.describe(np.zeros((1, 8, 8), np.uint8), name)
