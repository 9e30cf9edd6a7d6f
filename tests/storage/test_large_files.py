"""Mapped arrays: damage to them, and replacing their file."""

import json
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import hashlab as hl
from hashlab.storage import archive, mapped


@pytest.fixture(autouse=True)
def all_is_large(monkeypatch):
    monkeypatch.setattr(archive, "_MAP_ABOVE_BYTES", 1000)
    monkeypatch.setattr(mapped, "_BLOCK_BYTES", 256)


@pytest.fixture
def path(blobs, tmp_path):
    hl.build_index(hl.Dataset(*blobs), tmp_path / "i", "ITQ", 64, seed=3)
    return tmp_path / "i"


def flip(path, place):
    content = bytearray(path.read_bytes())
    content[content.index(place.tobytes()) if hasattr(place, "shape") else place] ^= 16
    path.unlink()
    path.write_bytes(content)


def test_no_damage_changes_an_answer(path, blobs):
    def answers():
        index = hl.load(path)
        return [
            index.search(blobs[0][:9], shortlist=size).values.tolist() for size in (0, 20, None)
        ]

    whole, expected, noticed = path.read_bytes(), answers(), 0
    places = range(0, len(whole), 97)
    for place in places:
        path.write_bytes(whole)
        flip(path, place)
        noticed += 1
        with suppress(mapped.DamagedFileError):
            assert answers() == expected
            noticed -= 1
    assert noticed > 0.8 * len(places)


def test_only_what_is_used_is_checked(path, blobs, tmp_path):
    flip(path, blobs[0][7])
    index = hl.load(path)
    assert index.search(blobs[0][4], k=1, shortlist=1)["distance"][0] < 9
    for use in (index.dataset, lambda: index.search(id=7), lambda: hl.save(index, tmp_path / "j")):
        with pytest.raises(ValueError, match=r"damaged.*--refit"):
            use()


def test_without_block_sums_the_whole_array_is_checked(path, blobs):
    with zipfile.ZipFile(path) as new:
        members = {name: new.read(name) for name in new.namelist()}
    content = json.loads(members["hashlab.json"])
    del content["features"]["sums"]
    members["hashlab.json"] = json.dumps(content | {"format_version": 1})
    with zipfile.ZipFile(path, "w") as old:
        for name, member in members.items():
            old.writestr(name, member)
    assert hl.load(path).search(blobs[0][4], k=1)["row"][0] == 4
    flip(path, blobs[0][7])
    index = hl.load(path)
    with pytest.raises(ValueError, match="damaged"):
        index.search(blobs[0][4], shortlist=10)


def test_saved_codes_are_checked(rng, tmp_path):
    codes = rng.integers(256, size=(500, 8), dtype=np.uint8)
    flip(hl.save(hl.HammingIndex(codes), tmp_path / "c"), codes[9])
    index = hl.load(tmp_path / "c")
    with pytest.raises(ValueError, match="damaged"):
        index.search(codes[:1])


@pytest.mark.parametrize("damage", ["cut", "first byte", "manifest", "codes", "digests"])
def test_refit_rebuilds(path, blobs, damage):
    index = hl.load(path)
    codes, digests = np.array(index.codes), np.array(index.digests)
    del index
    if damage == "cut":
        path.write_bytes(path.read_bytes()[:-5000])
    else:
        flip(path, {"first byte": 0, "manifest": 99, "codes": codes, "digests": digests}[damage])
    with pytest.raises(ValueError, match="--refit"):
        hl.build_index(hl.Dataset(*blobs), path)
    lost = {"method": "ITQ", "n_bits": 64, "seed": 3} if damage == "manifest" else {}
    assert np.array_equal(hl.build_index(hl.Dataset(*blobs), path, refit=True, **lost).codes, codes)


def is_mapped(path):
    return f"{path}\n" in Path("/proc/self/maps").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the list of memory maps")
@pytest.mark.parametrize("options", [{}, {"add": True}, {"refit": True}])
@pytest.mark.parametrize("pictures", [False, True])
def test_an_update_closes_the_map_first(blobs, photos, tmp_path, monkeypatch, options, pictures):
    data, path = photos if pictures else hl.Dataset(blobs[0], ids=np.arange(240)), tmp_path / "i"
    hl.build_index(data, path, "ITQ")
    seen, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda a, b: seen.append(is_mapped(b)) or replace(a, b))
    index = hl.build_index(data, path, **options)
    assert (seen, is_mapped(path), len(index) > 0) == ([False], True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the list of memory maps")
def test_an_index_that_is_still_open_lets_go_where_it_must(path, blobs, monkeypatch):
    def as_on_windows(source, target, replace=Path.replace):
        if is_mapped(target):
            raise PermissionError
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    index = hl.load(path)
    before = index.search(id=3, shortlist=20)
    assert len(hl.build_index(hl.Dataset(*blobs).take(slice(200)), path)) == 200
    assert index.search(id=3, shortlist=20).equals(before)
