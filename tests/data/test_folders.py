import shutil

import numpy as np
import pytest
from PIL import Image

import hashlab as hl
from hashlab.data import images


def test_unreadable_files_are_named_and_rows_stay_aligned(photos):
    clean = hl.read(photos, "pixels")
    (photos / "across/01-broken.JPG").write_bytes((photos / "across/00.png").read_bytes()[:200])
    for junk in ("notes.txt", ".hidden.png", "down/._01.png", "Thumbs.db"):
        (photos / junk).write_text("x")
    (photos / "down/01.png").rename(photos / "down/01 写真 é.PNG")
    (photos / "down/loop").symlink_to(photos)
    with pytest.warns(UserWarning, match="Skipped across/01-broken.JPG") as warned:
        data = hl.read(photos, "pixels")
    assert len(warned) == 1
    assert "left out 2 other files (1 .db, 1 .txt), 1 unreadable picture." in data.summary()
    assert np.array_equal(data.features, clean.features)
    assert (data.ids[20], data.labels[20]) == ("down/01 写真 é.PNG", "down")


def test_labels_come_from_the_level_that_differs(photos, tmp_path):
    assert hl.read(photos / "down", "pixels").labels is None
    for part in ("train", "test"):
        shutil.copytree(photos, tmp_path / "set/all" / part)
    assert set(hl.read(tmp_path / "set", "pixels").labels) == {"across", "down"}


def test_every_encoding_of_a_picture_reads_alike(tmp_path):
    ramp = np.add.outer(np.linspace(0, 200, 64), np.linspace(0, 55, 48) ** 2 / 55).astype(np.uint8)
    grey = Image.fromarray(ramp)
    grey.save(tmp_path / "0-plain.png")
    grey.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    grey.convert("P").save(tmp_path / "palette.gif")
    grey.convert("RGB").save(tmp_path / "phone.HEIC", quality=95)
    Image.fromarray(ramp.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * ramp, 255 - ramp])).save(tmp_path / "alpha.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    grey.rotate(90, expand=True).save(tmp_path / "rotated.jpeg", exif=exif, quality=95)
    data = hl.read(tmp_path, "pixels")
    assert len(data) == 7
    assert abs(data.features - data.features[0]).max() < 0.03


def test_too_many_pixels_are_refused(photos, monkeypatch):
    monkeypatch.setattr(images, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(ValueError, match="70 x 60 is over 1,000 pixels"):
        hl.describe([photos / "across/00.png"], "pixels", cache=False)


def test_deep_greys_share_one_scale_and_keep_their_detail(tmp_path):
    ramp = np.add.outer(np.arange(32), np.arange(32)) / 62
    for name, top in {"a.png": 200, "b.tif": 4095, "c.pgm": 65535}.items():
        Image.fromarray(np.round(top * ramp).astype(np.uint16)).save(tmp_path / name)
    Image.fromarray((ramp / 2).astype(np.float32)).save(tmp_path / "d.tif")
    features = hl.read(tmp_path, "pixels").features
    assert np.allclose(features.max(axis=1), [200 / 65535, 4095 / 65535, 1, 0.5])
    assert len(np.unique(features[0])) == 63


def test_an_empty_folder_is_not_the_data_set_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "digits").mkdir()
    (tmp_path / "digits/a.CR2").touch()
    with pytest.raises(ValueError, match=r"no pictures in digits.*1 \.cr2"):
        hl.read("digits")
