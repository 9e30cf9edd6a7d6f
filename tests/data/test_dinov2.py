import hashlib
import os
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

import hashlab as hl
from hashlab.data import dinov2, sources
from hashlab.data.downloads import MissingDataError
from hashlab.data.images import resized


@pytest.fixture(scope="module")
def transformers(torch):
    name = "transformers"
    return import_module(name) if os.environ.get("CI") else pytest.importorskip(name)


@pytest.fixture
def pictures():
    return np.array([Image.fromarray(x).resize((224, 224)) for x in load_sample_images().images])


@pytest.fixture
def weights(tmp_path, monkeypatch, rng):
    """A small random network in the publisher's layout, in place of the real one."""
    from safetensors.numpy import save

    shapes = {"embeddings.cls_token": (1, 1, 128), "embeddings.position_embeddings": (1, 37, 128)}
    shapes |= {"embeddings.mask_token": (1, 128)}
    layers = {"embeddings.patch_embeddings.projection": (128, 3, 14, 14), "layernorm": (128,)}
    for at in ("encoder.layer.0.", "encoder.layer.1."):
        names = ("attention.query", "attention.key", "attention.value", "output.dense")
        layers |= {f"{at}attention.{name}": (128, 128) for name in names}
        layers |= {f"{at}mlp.fc1": (512, 128), f"{at}mlp.fc2": (128, 512)}
        layers |= {f"{at}norm{i}": (128,) for i in (1, 2)}
        shapes |= {f"{at}layer_scale{i}.lambda1": (128,) for i in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    arrays = {name: rng.standard_normal(shape, "f") for name, shape in shapes.items()}
    content = save({k: v / np.float32(1 if v.ndim == 1 else 12) for k, v in arrays.items()})
    (file := tmp_path / "data/dinov2-small/model.safetensors").parent.mkdir(parents=True)
    file.write_bytes(content)
    remote = sources.dinov2()._replace(sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setattr(sources, "dinov2", lambda: remote)
    monkeypatch.setenv("HASHLAB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("HASHLAB_CACHE", str(tmp_path / "cache"))
    return file


def error_against(transformers, torch, file, config, images, ours):
    transformers.Dinov2Config(**config).save_pretrained(file.parent)
    model, report = transformers.Dinov2Model.from_pretrained(file.parent, output_loading_info=True)
    assert not report["missing_keys"]
    pixels = (images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        theirs = model(torch.tensor(pixels).float().permute(0, 3, 1, 2)).pooler_output.numpy()
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize("size", [56, 84, 154])
def test_it_equals_transformers(size, weights, pictures, transformers, torch):
    images = pictures[:, :size, :size]
    config = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config |= {"image_size": 84, "patch_size": 14}
    in_numpy = hl.describe(images, f"dinov2-small@{size}")
    for ours in (in_numpy, dinov2.on_device(images, "cpu")):
        assert error_against(transformers, torch, weights, config, images, ours) < 1e-4


def test_the_published_weights(pictures, transformers, torch, monkeypatch, tmp_path):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HASHLAB_DATA", str(tmp_path))
    try:
        file = dinov2.weights_file()
    except MissingDataError as error:
        assert "checksum" not in str(error)  # noqa: PT017
        pytest.skip("needs Hugging Face")
    config = {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518, "patch_size": 14}
    ours = hl.describe(pictures, "dinov2-small", cache=False)
    assert error_against(transformers, torch, file, config, pictures, ours) < 1e-3


@pytest.mark.parametrize("size", [7, 37, 100])
def test_resizing_equals_torchs(size, torch, rng):
    square = rng.random((37, 37, 5), "f")
    planes = torch.tensor(square).permute(2, 0, 1)[None]
    expected = torch.nn.functional.interpolate(planes, size, mode="bicubic")[0].permute(1, 2, 0)
    assert np.allclose(resized(square, size), expected, atol=1e-4)


def test_it_is_the_default_for_files_and_needs_no_torch(weights, photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    data = hl.read(photos)
    assert data.descriptor == "dinov2-small@154"
    assert np.allclose(
        hl.describe([photos / data.ids[3]], cache=False), data.features[3], atol=1e-4
    )
    assert hl.describe(np.zeros((1, 8, 8), np.uint8)).shape == (1, 512)


def test_an_index_keeps_its_descriptor(weights, photos, tmp_path):
    hl.build_index(photos, tmp_path / "i", "LSH", descriptor="gist")
    (photos / "down/01.png").unlink()
    index = hl.build_index(photos, tmp_path / "i", refit=True)
    assert index.descriptor == "gist@128"
    assert index.search(photos / "down/05.png", 1)["distance"][0] == 0


def test_an_interrupted_run_resumes(weights, photos, monkeypatch):
    counts, real = [], dinov2.class_tokens

    def interrupted_once(images):
        counts.append(len(images))
        if len(counts) == 2:
            raise KeyboardInterrupt
        return real(images)

    monkeypatch.setattr(dinov2, "class_tokens", interrupted_once)
    monkeypatch.setattr("hashlab.data.descriptors.thread_count", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        hl.read(photos)
    assert len(hl.read(photos)) == 40
    assert counts == [32, 8, 8]


def test_other_weights_are_refused(weights, pictures):
    weights.write_bytes(weights.read_bytes()[:-1] + b"!")
    with pytest.raises(ValueError, match="damaged"):
        hl.describe(pictures, "dinov2-small")


def test_without_the_weights_one_line_says_that_gist_is_used(photos, tmp_path):
    command = [sys.executable, "-m", "hashlab", "index", photos, tmp_path / "i", "--method", "LSH"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    (line,) = [line for line in done.stderr.splitlines() if "model.safetensors" in line]
    assert line.startswith("Using GIST")
    assert "from gist@128" in done.stdout
    with pytest.raises(MissingDataError, match=r"model\.safetensors"):
        hl.read(photos, "dinov2-small")
