import shutil

import pytest
from PIL import Image

import hashlab as hl
from hashlab.plots.pictures import Strip, render_strips, tile_of


def build(data, file):
    return hl.build_index(data, file, "LSH", 16, descriptor="pixels@8")


@pytest.fixture
def home(photos, tmp_path):
    (tmp_path / "home").mkdir()
    shutil.move(photos, tmp_path / "home")
    return tmp_path / "home"


@pytest.mark.parametrize("name", ["i.hashlab", "photos/i.hashlab", "indexes/deep/i.hashlab"])
@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_an_index_moves_with_its_folder(name, how, home, tmp_path):
    build(home / "photos", home / name)
    how(home, there := tmp_path / "there")
    index = hl.load(there / name)
    assert index.folder == index.source == str(there / "photos")
    assert index.dataset().images[0].shape == (128, 128, 3)
    (there / "photos/down/01.png").unlink()
    assert len(build(there / "photos", there / name)) == 39


def test_pictures_that_came_described_are_followed_too(home, tmp_path):
    hl.build_index(hl.read(home / "photos", "pixels@8"), home / "i", "LSH")
    there = home.rename(tmp_path / "there")
    assert hl.load(there / "i").folder == str(there / "photos")


def test_an_index_that_moves_alone_takes_no_other_pictures_for_its_own(home, tmp_path):
    build(home / "photos", home / "i")
    shutil.copytree(home / "photos", tmp_path / "there/photos")
    for path in (tmp_path / "there").rglob("*.png"):
        Image.new("RGB", (9, 9)).save(path)
    shutil.move(home / "i", tmp_path / "there")
    assert hl.load(tmp_path / "there/i").folder == str(home / "photos")


def test_pages_name_the_pictures_that_are_missing(home):
    index = build(home / "photos", home / "i")
    results = index.search(id="down/05.png", k=3)
    (home / "photos" / (gone := results["id"][1])).unlink()
    hl.contact_sheet(index, results, home / "sheet.html")
    strip = Strip("", [tile_of(index.dataset(), row) for row in results["row"]])
    for page in ((home / "sheet.html").read_text(), render_strips([strip])):
        assert page.count("<img") == 2
        assert "are missing from" in page
        assert f">{gone}<" in page


def test_a_sheet_shows_ranks_distances_and_how_copies_differ(home):
    shutil.copy(home / "photos/down/05.png", home / "photos/down/a copy with a long name.png")
    index = build(home / "photos", home / "i")
    for shortlist, measure in [(None, "distance"), (0, "asymmetric")]:
        results = index.search(id="down/05.png", k=3, shortlist=shortlist)
        hl.contact_sheet(index, results, home / "sheet.html")
        page = (home / "sheet.html").read_text()
        assert f"distance {results[measure][2]:.4g}<" in page.partition("Rank 3, ")[2]
    hl.contact_sheet(index, index.duplicates(), home / "sheet.html")
    page = (home / "sheet.html").read_text()
    for text in ("Best copy", "Identical file", "70 pixels", ">down/a copy with a long name.png<"):
        assert text in page
