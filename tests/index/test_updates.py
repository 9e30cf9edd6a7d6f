"""An update remembers its choices, and loses nothing unless it is told to."""

import os
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hashlab as hl
from hashlab.storage import mapped


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(blobs):
    table = pd.DataFrame(blobs[0]).add_prefix("f").assign(kind=blobs[1])
    table = table.assign(sku=[f"s{i}" for i in range(240)])
    table[:200].to_csv("old.csv", index=False)
    table[200:].to_csv("new.csv", index=False)
    return table


def refused(data, cause, **options):
    before = Path("i").read_bytes()
    with pytest.raises(ValueError, match=f"untouched: .*{cause}.*--replace.*--add"):
        hl.build_index(data, "i", **options)
    assert Path("i").read_bytes() == before


def test_every_choice_is_remembered_and_can_be_changed(table):
    choices = {"id": "sku", "label": "kind", "ignore": ["f0"], "metric": "cosine", "seed": 5}
    first = hl.build_index("old.csv", "i", "LSH", 24, standardize=True, **choices)
    for options in ({}, {"refit": True}):
        again = hl.build_index("old.csv", "i", **options)
        assert again.settings == ("LSH", 24, 5, None, "cosine", True)
        for name in ("codes", "ids", "labels", "features"):
            assert np.array_equal(getattr(again, name), getattr(first, name))
    assert not np.array_equal(hl.build_index("old.csv", "i", seed=0).codes, first.codes)
    assert hl.build_index("old.csv", "i", ignore="").n_features == 24
    assert hl.build_index("old.csv", "i", label="none", features="f1,f2").labels is None
    assert hl.build_index("old.csv", "i").search("new.csv")["query"][0] == "s200"


def test_a_second_file_is_found_from_any_folder_and_only_for_its_data(blobs, monkeypatch):
    np.save("X.npy", blobs[0])
    np.save("more.npy", blobs[0] + 1)
    np.save("y.npy", blobs[1])
    hl.build_index("X.npy", "i", "ITQ", label="y.npy")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert np.array_equal(hl.build_index("../X.npy", "../i").labels, blobs[1])
    assert set(hl.build_index("../more.npy", "../i", add=True).labels[240:]) == {""}


def test_updates_that_look_like_mistakes_stop(table, blobs, photos):
    hl.build_index("old.csv", "i", "ITQ", id="sku", label="kind")
    refused("new.csv", "drop 200 of the index's 200 items")
    refused("new.csv", "drop 200", refit=True)
    refused(hl.Dataset(blobs[0][:200]), "ids such as 's0'")
    refused(hl.read(photos, "pixels"), "this data has pictures")
    refused(table.rename(columns={"f3": "g3"}), "with 'f3'")
    assert len(hl.build_index(photos, "i", descriptor="pixels", replace=True)) == 40
    refused("digits", "has none")


def test_new_vectors_under_the_same_names_are_an_update_but_not_under_a_counter(blobs):
    for ids in (np.arange(240) * 3, np.arange(240)):
        hl.build_index(hl.Dataset(blobs[0], ids=ids), "i", "ITQ", replace=True)
        if ids[1] == 1:
            refused(hl.Dataset(-blobs[0], ids=ids), "drop 240")
        else:
            assert len(hl.build_index(hl.Dataset(-blobs[0], ids=ids), "i")) == 240


@pytest.mark.parametrize("fault", ["empty mount", "broken link", "no permission", "bad file"])
def test_pictures_that_cannot_be_had_now_are_not_dropped(photos, monkeypatch, fault):
    shutil.copytree(photos / "down", drive := photos / "drive")
    for picture in drive.iterdir():
        picture.write_bytes(picture.read_bytes() + b"other content")
    hl.build_index(photos, "i", "ITQ", descriptor="pixels")
    if fault == "no permission":  # which root would not notice

        def scandir(path, real=os.scandir):
            if str(path) == str(drive):
                raise PermissionError(13, "Permission denied", path)
            return real(path)

        monkeypatch.setattr(os, "scandir", scandir)
    elif fault == "bad file":
        (drive / "01.png").write_bytes(b"")
    else:
        shutil.rmtree(drive)
        drive.mkdir() if fault == "empty mount" else drive.symlink_to("nowhere")
    skips = fault in ("no permission", "bad file")
    with pytest.warns(UserWarning, match="Skipped") if skips else nullcontext():
        refused(photos, "drive/01.png")


def test_a_deleted_subfolder_is_dropped(photos):
    hl.build_index(photos, "i", "ITQ", descriptor="pixels")
    shutil.rmtree(photos / "down")
    assert len(hl.build_index(photos, "i")) == 20


@pytest.mark.parametrize("keep", [True, False])
def test_add(table, blobs, keep):
    first = hl.build_index("old.csv", "i", "ITQ", id="sku", label="kind", keep_features=keep)
    for _ in range(2):
        index = hl.build_index("new.csv", "i", add=True)
        assert (index.ids.tolist(), index.labels.tolist()) == (list(table.sku), list(table.kind))
        assert np.array_equal(index.codes, hl.encode(first.model, blobs[0]))
    table[10:200].to_csv("old.csv", index=False)
    index = hl.build_index("old.csv", "i")
    assert np.array_equal(index.codes, hl.encode(first.model, blobs[0][10:]))
    with pytest.raises(ValueError, match=r"40 added items.*--replace"):
        hl.build_index("old.csv", "i", ignore="f0")
    if keep:
        index = hl.build_index("old.csv", "i", n_bits=16)
        assert np.array_equal(index.codes, hl.encode(index.model, blobs[0][10:]))
        index = hl.build_index("new.csv", "i", n_bits=8, add=True)
        assert np.array_equal(index.codes, hl.encode(index.model, blobs[0][10:]))
        assert index.codes.shape == (230, 1)


def test_added_rows_are_numbered_on_and_never_replace_by_their_numbers(blobs):
    X = blobs[0]
    pd.DataFrame(X[:200]).to_csv("old.csv")
    pd.DataFrame(X[200:]).to_csv("new.csv")
    index = hl.build_index("old.csv", "i", "ITQ")
    with pytest.raises(ValueError, match="--id none"):
        index.add("new.csv")
    assert index.add("new.csv", id="none").search(X[230], k=1)["id"][0] == 230
    with pytest.warns(UserWarning, match="already"):
        assert len(index.add("new.csv", id="none")) == 240


def test_another_folder_may_have_the_same_names(photos):
    hl.build_index(photos / "down", "i", "ITQ", descriptor="pixels")
    (photos / "across/00.png").rename(photos / "across/01.png")
    index = hl.build_index(photos / "across", "i", add=True)
    assert len(index) == 40
    assert index.search(photos / "across/01.png", k=1)["id"][0] == "../across/01.png"
    assert all(path.exists() for path in index.dataset().images.paths)


def test_add_and_remove_in_memory(table, blobs, monkeypatch):
    monkeypatch.setattr(mapped, "_IN_MEMORY_BYTES", 100)
    index = hl.build_index("old.csv", "i", "ITQ", id="sku", label="kind")
    index.search(id="s1", shortlist=20)
    index.add(table[200:].iloc[:, ::-1])
    index.add(hl.Dataset(blobs[0][:1] + 9, ids=["s7"]))
    with pytest.raises(ValueError, match="'nobody'"):
        index.remove(["s0", "nobody"])
    index.remove(["s0", "s239"])
    assert len(hl.load("i")) == 200
    for copy in (index, hl.load(hl.save(index, "i"))):
        assert len(copy) == 238
        found = copy.search(np.vstack([blobs[0][[0, 210]], blobs[0][0] + 9]), k=1, shortlist=20)
        assert found["id"].tolist()[1:] == ["s210", "s7"]
        assert found["distance"][0] > 0


def test_a_flag_does_not_turn_the_guards_off(table):
    hl.build_index("old.csv", "i", "ITQ", id="sku", label="kind")
    table.assign(sku=table.sku + "x", f1=0.5).to_csv("old.csv", index=False)
    for flags in ({"label": "none"}, {"ignore": "f0"}):
        refused("old.csv", "drop 200", **flags)


def test_keys_that_count_keep_their_items_when_the_vectors_change(blobs):
    for shift in (0, 1):
        pd.DataFrame(blobs[0] + shift, pd.RangeIndex(1, 241, name="id")).to_csv("t.csv")
        assert np.allclose(hl.build_index("t.csv", "i", "ITQ").features, blobs[0] + shift)


def test_added_items_keep_their_ids_without_labels(table, blobs):
    index = hl.build_index("old.csv", "i", "ITQ", id="sku", label="kind")
    assert index.add(table[198:].drop(columns="kind")).ids.tolist() == table.sku.tolist()
    with pytest.raises(ValueError, match="have none"):
        index.add(blobs[0] + 1)
    with pytest.raises(ValueError, match=r"hl\.Dataset"):
        index.add(blobs[0][:1], id=["a"])
    named = pd.DataFrame(blobs[0], table.sku.tolist()).convert_dtypes()
    assert hl.build_index(named, "j", "ITQ").ids.tolist() == table.sku.tolist()


def test_adding_a_longer_version_adds_only_its_new_rows(blobs):
    index = hl.build_index(blobs[0][:200], "i", "ITQ")
    with pytest.warns(UserWarning, match="200 of the rows"):
        assert index.add(blobs[0]).ids.tolist() == list(range(240))
    assert index.remove(range(3)).add(blobs[0][:2] + 1).ids[-2:].tolist() == [240, 241]


def test_an_added_subfolder_keeps_its_labels(photos):
    first = hl.build_index(photos, "i", "ITQ", descriptor="pixels")
    assert np.array_equal(hl.build_index(photos / "down", "i", add=True).labels, first.labels)


def test_a_remembered_header_takes_no_row_from_another_file(blobs):
    pd.DataFrame(blobs[0], columns=range(1, 25)).to_csv("t.csv", index=False)
    np.savetxt("queries.csv", blobs[0][:9], delimiter=",")
    index = hl.build_index("t.csv", "i", "ITQ", header=True)
    assert index.search("queries.csv", k=1)["id"].tolist() == list(range(9))


def test_added_items_never_keep_other_columns_of_the_same_number(table):
    hl.build_index("old.csv", "i", "ITQ", id="sku", features="f0,f1")
    hl.build_index("new.csv", "i", add=True)
    with pytest.raises(ValueError, match=r"40 added items.*--replace"):
        hl.build_index("old.csv", "i", features="f2,f3")
