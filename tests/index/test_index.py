import csv
import shutil
from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import hashlab as hl
from hashlab.index import streaming


def build(data, path, *args, **options):
    said = []
    return hl.build_index(data, path, *args, announce=said.append, **options), said[0]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_reranked_search_finds_the_exact_neighbours(digits, tmp_path, metric):
    index, _ = build(digits.database, tmp_path / "i", metric=metric)
    exact = np.sort(cdist(digits.queries.features, digits.database.features, metric))[:, :5]
    found = index.search(digits.queries.features, k=5)
    assert np.isclose(found["distance"], exact.ravel(), atol=1e-5).mean() > 0.99
    assert np.array_equal(found["id"], digits.database.ids[found["row"]])
    plain = index.search(id=digits.database.ids[7], k=5, shortlist=0)
    assert "distance" not in plain
    assert len(plain) == 5
    assert 7 not in plain["row"].tolist()


def test_update_of_a_folder_touches_only_what_changed(photos, tmp_path, monkeypatch):
    first, _ = build(photos, tmp_path / "i", "ITQ", 32, descriptor="gist@32")
    (photos / "across/00.png").unlink()
    (photos / "across/02.png").rename(photos / "down/moved.png")
    Image.open(photos / "down/01.png").rotate(20).save(photos / "down/01.png")
    Image.open(photos / "down/03.png").rotate(40).save(photos / "added.jpg")
    (photos / "broken.png").write_text("x")
    encoded = []
    monkeypatch.setattr(streaming, "encode", lambda m, X: encoded.append(len(X)) or hl.encode(m, X))
    with pytest.warns(UserWarning, match="broken.png"):
        second, said = build(photos, tmp_path / "i")
    assert encoded == [2]
    assert "encoded 2, kept 38, dropped 2" in said
    assert "40 items; 512 features from gist@32; labels from the subfolders" in said
    (photos / "broken.png").unlink()
    fresh = hl.read(photos, "gist@32")
    assert np.array_equal(second.ids, fresh.ids)
    assert np.array_equal(second.features, fresh.features)
    assert np.array_equal(second.codes, hl.encode(first.model, fresh.features))


def test_update_of_vectors_and_reasons_to_refit(blobs, tmp_path):
    X, path = blobs[0], tmp_path / "i"
    first, _ = build(hl.Dataset(X[:100]), path, "ITQ", 16, keep_features=False)
    second, said = build(hl.Dataset(X[10:120][::-1]), path)
    assert "encoded 20, kept 90, dropped 10" in said
    assert second.features is None
    assert np.array_equal(second.codes, hl.encode(first.model, X[10:120][::-1]))
    assert "ITQ at 24 bits: fitted" in build(hl.Dataset(X), path, n_bits=24)[1]
    assert "fitted" in build(hl.Dataset(X[:20, :5]), path, replace=True)[1]
    assert "fitted" in build(hl.Dataset(X[:, :5]), path)[1]


def test_columns_are_matched_by_title(blobs, tmp_path):
    table = pd.DataFrame(blobs[0]).add_prefix("f")
    table.to_csv(tmp_path / "a.csv")
    table.iloc[:, ::-1].to_csv(tmp_path / "reversed.csv")
    table.add_prefix("other_").to_csv(tmp_path / "other.csv", index=False)
    index, _ = build(tmp_path / "a.csv", tmp_path / "i", "ITQ")
    assert index.search(tmp_path / "reversed.csv", k=1)["id"].tolist() == list(range(240))
    for frame in (table.iloc[:, ::-1], table.assign(note="x").rename(columns=str.upper)):
        assert index.search(frame, k=1)["id"].tolist() == list(range(240))
    assert index.search(table.iloc[7, ::-1], k=1)["id"].tolist() == [7]
    of_frame, _ = build(hl.Dataset(table), tmp_path / "j", "ITQ")
    assert of_frame.search(table.iloc[:, ::-1], k=1)["id"].tolist() == list(range(240))
    assert "encoded 0" in build(tmp_path / "reversed.csv", tmp_path / "i")[1]
    with pytest.raises(ValueError, match="lack the column 'f0'"):
        index.search(tmp_path / "other.csv")


def test_a_failed_update_keeps_the_index(blobs, tmp_path):
    X, path = blobs[0], tmp_path / "i"
    build(hl.Dataset(X), path, "ITQ")
    before = path.read_bytes()
    X[200, 3] = np.nan
    with pytest.raises(ValueError, match="NaN in row 200, column 3"):
        build(hl.Dataset(X), path)
    assert path.read_bytes() == before


def test_two_writers_leave_one_whole_index(blobs, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: build(hl.Dataset(blobs[0][:n]), tmp_path / "i", "ITQ"),
                range(130, 240, 15),
            )
        )
    index = hl.load(tmp_path / "i")
    assert np.array_equal(index.codes, hl.encode(index.model, blobs[0][: len(index)]))


def test_query_by_picture_and_names_stay_text_on_the_sheet(photos, tmp_path):
    shutil.copy(photos / "down/05.png", photos / "down/<img src=x>.png")
    index, _ = build(photos, tmp_path / "i", "ITQ", descriptor="gist@32")
    results = index.search(photos / "down/05.png", k=3)
    assert set(results["id"][:2]) == {"down/05.png", "down/<img src=x>.png"}
    hl.contact_sheet(index, results, tmp_path / "sheet.html")
    page = (tmp_path / "sheet.html").read_text()
    assert "<img src=x>" not in page
    assert page.count('<img src="data:image') == 3


def test_exports(blobs, tmp_path):
    ids = np.array(["=1+1", "tab\tand\\slash\n", *map("n{}".format, range(238))], object)
    index, _ = build(hl.Dataset(*blobs, ids=ids), tmp_path / "i", "ITQ", 12)
    for name in ("a.npz", "a.npy", "a.faiss", "a.pgvector", "a.csv", "a.parquet"):
        hl.export(index, tmp_path / name)
        with pytest.raises(FileExistsError):
            hl.export(index, tmp_path / name)

    assert np.load(tmp_path / "a.npz")["ids"].tolist() == ids.tolist()
    assert np.array_equal(np.load(tmp_path / "a.npy"), index.codes)
    peer = faiss.read_index_binary(str(tmp_path / "a.faiss"))
    assert np.array_equal(peer.search(index.codes, 9)[0], index.hamming.search(index.codes, 9)[0])
    lines = [line.split("\t") for line in (tmp_path / "a.pgvector").read_text().splitlines()]
    assert lines[1][0] == r"tab\tand\\slash\n"
    assert [list(map(int, bits)) for _, bits in lines] == index.model.transform(blobs[0]).tolist()
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["'=1+1", *ids[1:]]
    table = pd.read_parquet(tmp_path / "a.parquet")
    assert table["id"].tolist() == ids.tolist()
    assert np.array_equal(hl.import_codes(table["code"], "hex"), index.codes)


@pytest.mark.parametrize("name", ["a.npy", "a.csv", "a.parquet"])
def test_an_export_replaces_only_an_export(blobs, tmp_path, name):
    index, _ = build(hl.Dataset(blobs[0]), tmp_path / "i", "ITQ")
    hl.export(index, path := tmp_path / name)
    hl.export(index.remove(3), path, overwrite=True)
    path.write_bytes(edited := path.read_bytes() + b"mine")
    with pytest.raises(FileExistsError, match="did not write"):
        hl.export(index, path, overwrite=True)
    assert path.read_bytes() == edited


def test_an_export_never_lands_on_the_data(blobs, tmp_path):
    hl.export(build(hl.Dataset(blobs[0]), tmp_path / "i", "ITQ")[0], path := tmp_path / "a.npy")
    with pytest.raises(FileExistsError, match="the index's data"):
        hl.export(build(path, tmp_path / "j", "ITQ")[0], path, overwrite=True)
