import os
import shutil

import lookalikes
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance
from sklearn.datasets import load_sample_images

import hashlab as hl
from hashlab.duplicates import pictures, pixels


@pytest.fixture(scope="module")
def scenes():
    """Six parts of two real photos, which do not overlap."""
    corners = [(0, 130, 200), (0, 430, 250), (0, 60, 20), (1, 180, 80), (1, 250, 250), (1, 420, 60)]
    photos = load_sample_images().images
    return [Image.fromarray(photos[i][y : y + 160, x : x + 210]) for i, x, y in corners]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    return folder


def put(folder, name, file):
    suffix, content = file
    (folder / f"{name}.{suffix}").write_bytes(content)


def table(folder, **options):
    index = hl.build_index(folder, folder.parent / "i", "LSH", 8, descriptor="pixels@4")
    return index.duplicates(**options)


def groups(folder):
    """The names without endings, each group's first in front and the others sorted."""
    found = table(folder)
    names = found["id"].str.rpartition(".")[0] if len(found) else found["id"]
    return sorted([own.iloc[0], *sorted(own[1:])] for _, own in names.groupby(found["group"]))


@pytest.mark.parametrize("copy", lookalikes.COPIES)
def test_each_kind_of_copy_follows_its_original(copy, scenes, folder, rng):
    for i, scene in enumerate(scenes):
        scene.save(folder / f"{i}.tif")
        put(folder, f"{i}copy", copy(scene, rng))
    found = groups(folder)
    assert sorted(map(sorted, found)) == [[f"{i}", f"{i}copy"] for i in range(6)]
    if copy is not lookalikes.converted:  # which may lose nothing
        assert [first for first, _ in found] == list("012345")


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("family", ["pages", "invoices", "screenshots", "frames"])
def test_lookalikes_are_no_copies(family, suffix, scenes, folder, rng):
    photo = [Image.fromarray(load_sample_images().images[0])] * (family == "frames")
    for i, image in enumerate(getattr(lookalikes, family)(*photo, rng, 12)):
        put(folder, i, lookalikes.encoded(image, suffix, quality=80))
    assert groups(folder) == []


def test_a_copy_among_lookalikes_joins_its_own_original(folder, rng):
    for i, page in enumerate(lookalikes.invoices(rng, 9)):
        page.save(folder / f"{i}.png")
        put(folder, f"{i}copy", lookalikes.encoded(page.resize((372, 480)), quality=70))
    for i in (5, 8):  # their copies have no original now, and differ from the others in one digit
        (folder / f"{i}.png").unlink()
    assert groups(folder) == [[f"{i}", f"{i}copy"] for i in (0, 1, 2, 3, 4, 6, 7)]


def test_colour_and_transparency_count(folder, rng):
    for i, icon in enumerate(lookalikes.icons(rng, 24)):
        icon.save(folder / f"icon{i}.png")
    icon.resize((32, 32)).save(folder / "small.png")
    hidden = np.array(icon)
    hidden[hidden[..., 3] == 0, :3] = 99
    Image.fromarray(hidden).save(folder / "hidden.tif")
    for i, colour in enumerate(["red", "blue", "black", "white", "#4c4c4c", "#fafafa", "#d00000"]):
        Image.new("RGB", (90, 60), colour).save(folder / f"plain{i}.{['png', 'jpg'][i % 2]}")
    assert list(map(sorted, groups(folder))) == [["hidden", "icon23", "small"]]


def test_what_lies_outside_the_centre_or_the_first_frame_counts(scenes, folder):
    wide = scenes[0].resize((500, 160))
    wide.save(folder / "wide.png")
    wide.paste(scenes[3].resize((30, 30)), (2, 2))
    wide.save(folder / "marked.png")
    for name, second in [("a", scenes[1]), ("b", scenes[2]), ("c", scenes[2])]:
        scenes[4].save(folder / f"film-{name}.gif", save_all=True, append_images=[second])
    for level in (100, 101):  # 16-bit greys that 8 bits cannot tell apart
        Image.fromarray(np.full((9, 9), level, np.uint16)).save(folder / f"deep{level}.png")
    assert groups(folder) == [["film-b", "film-c"]]


def test_overlapping_parts_do_not_chain(scenes, folder):
    scene = scenes[0]
    for left in (0, 15, 30):
        scene.crop((left, 0, left + 170, 160)).save(folder / f"part{left}.png")
    assert groups(folder) == []
    scene.save(folder / "whole.jpg", quality=60)
    assert groups(folder) == [["whole", "part0", "part15", "part30"]]


def test_the_best_copy_is_first(scenes, folder):
    scene = scenes[0]
    scene.save(folder / "original.jpg", quality=80)
    ImageEnhance.Brightness(scene).enhance(1.4).save(folder / "burnt.jpg", quality=98)
    scene.convert("L").resize((240, 184)).save(folder / "grey.png")
    for suffix in ("png", "jpg"):
        scene.crop((20, 10, 190, 140)).resize((240, 184)).save(folder / f"large-{suffix}.{suffix}")
    assert groups(folder) == [["original", "burnt", "grey", "large-jpg", "large-png"]]


def test_the_table_says_how_each_differs_and_links_are_no_copies(scenes, folder):
    scenes[0].save(folder / "a.png")
    shutil.copy(folder / "a.png", folder / "a (1).png")
    scenes[0].resize((105, 80)).save(folder / "half.jpg")
    scenes[0].crop((10, 20, 180, 150)).save(folder / "cut.png")
    scenes[3].save(folder / "z.png")
    (folder / "link.png").symlink_to(folder / "z.png")
    os.link(folder / "z.png", folder / "hard.png")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    found = table(folder).set_index("id")
    assert found[["match", "width", "height"]].T.to_dict("list") == {
        "a.png": ["best copy", 210, 160],
        "a (1).png": ["identical file", 210, 160],
        "cut.png": ["cropped", 170, 130],
        "half.jpg": ["same picture", 105, 80],
    }
    assert found["bytes"].tolist() == [len(before[folder / id]) for id in found.index]
    assert (found["distance"] > 0).tolist() == [False, False, False, True]
    assert "half.jpg" not in table(folder, tolerance=0)["id"].tolist()
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_a_turned_file_is_compared_upright(scenes, folder):
    scenes[0].save(folder / "a.png")
    (exif := Image.Exif())[274] = 6
    scenes[0].rotate(90, expand=True).save(folder / "b.jpg", exif=exif)
    assert table(folder)[["width", "height"]].to_numpy().tolist() == [[210, 160]] * 2


def test_many_copies_are_one_group_at_a_few_comparisons_each(scenes, folder, monkeypatch):
    calls, compared = [], pictures.compared
    monkeypatch.setattr(pictures, "compared", lambda *a: calls.append(1) or compared(*a))
    monkeypatch.setattr(pictures, "_SHORTLIST", 8)
    scenes[0].save(folder / "original.png")
    for i in range(300):
        scenes[0].resize((100 + i % 30, 80 + i // 30)).save(folder / f"{i}.jpg", quality=85)
    assert list(map(len, groups(folder))) == [301]
    assert len(calls) < 600


def test_missing_pictures_are_named(scenes, folder):
    for name in "abc":
        scenes[0].save(folder / f"{name}.png")
    index = hl.build_index(folder, folder.parent / "i", "LSH", 8, descriptor="pixels@4")
    (folder / "a.png").unlink()
    with pytest.warns(UserWarning, match=r"1 of the pictures cannot be read, such as .*a\.png"):
        assert index.duplicates()["id"].tolist() == ["b.png", "c.png"]
    shutil.rmtree(folder)
    with pytest.raises(ValueError, match="If they have moved"):
        index.duplicates()


@pytest.mark.parametrize("mode", ["RGB", "RGBa"])
def test_the_distance_is_that_of_pillows_halves(mode, rng):
    values = rng.integers(256, size=(2, 60 * 40 * len(mode)), dtype=np.uint8)
    a, b = (Image.frombytes(mode, (60, 40), own.tobytes()) for own in values)
    x, y = (np.asarray(im.resize((30, 20), Image.BILINEAR), float)[..., :3] for im in (a, b))
    expected = np.sqrt(np.mean((x - y) ** 2)) / 255
    assert pixels.errors_between(a, b).rms == pytest.approx(expected, rel=0.05)


def test_a_thumbnail_is_never_kept_in_the_place_of_larger_pictures(scenes, folder, rng):
    for i, page in enumerate(lookalikes.invoices(rng, 3)):
        page.save(folder / f"{i}.png")
    page.paste((255, 240, 230), (0, 790, 620, 800))
    page.resize((62, 80)).save(folder / "tinted.png")
    scenes[0].convert("L").save(folder / "large-grey.png")
    scenes[0].resize((70, 53)).save(folder / "small-colour.png")
    scenes[3].save(folder / "original.jpg")
    scenes[3].resize((220, 50)).save(folder / "banner.png")
    assert groups(folder) == [["original", "banner"]]


@pytest.mark.parametrize("suffix", ["gif", "webp", "jpg"])
def test_a_photo_behind_a_dialog_excuses_no_other_text(suffix, folder):
    for name, text in [("a.png", "731006"), (f"b.{suffix}", "948217"), (f"c.{suffix}", "731006")]:
        screen = Image.fromarray(load_sample_images().images[0])
        ImageDraw.Draw(screen).rectangle((200, 150, 440, 230), "white")
        ImageDraw.Draw(screen).text((220, 180), f"Your number is {text}", "black", font_size=14)
        screen.save(folder / name)
    assert groups(folder) == [["a", "c"]]


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_one_digit_on_a_long_page_or_a_faint_note_counts(suffix, folder):
    for digit in "68":
        for name, size, ink in [("long", (900, 9000), "black"), ("faint", (300, 200), "#d8d8d8")]:
            page = Image.new("RGB", size, "white")
            ImageDraw.Draw(page).text((50, 90), f"Order 41{digit}0", ink, font_size=15)
            page.save(folder / f"{name}{digit}.{suffix}")
    page = Image.new("RGB", size, "white")
    ImageDraw.Draw(page).text((50, 90), "Order 7395", "#eeeeee", font_size=15)
    page.save(folder / "fainter.gif")
    assert groups(folder) == []


def test_a_sheet_shows_very_thin_pictures(folder, rng):
    for name, size in [("a", (1920, 3)), ("b", (1920, 3)), ("c", (1, 900))]:
        Image.new("RGB", size, "red").save(folder / f"{name}.png")
    index = hl.build_index(folder, folder.parent / "i", "LSH", 8, descriptor="pixels@4")
    hl.contact_sheet(index, index.search(id="a.png"), folder / "sheet.html")
    assert (folder / "sheet.html").read_text().count("<img") == 2
