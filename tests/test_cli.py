import json
import sys

import numpy as np
import pandas as pd
import pytest

from hashlab import cli


@pytest.fixture
def hashlab(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HASHLAB_DEBUG", raising=False)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["hashlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return out if status == 0 else err

    return run


def test_from_a_folder_to_an_export(hashlab, photos, tmp_path):
    out = hashlab("compare", photos, "--bits", "8,16", "--seeds", 1, "--descriptor", "gist@32")
    assert all(
        words in out
        for words in ("Exact search", "Protocol:", "To find similar items", "same class")
    )
    assert "Error" not in out
    assert "Recommendation" in (tmp_path / "hashlab-compare.html").read_text()
    assert "40 items" in hashlab("index", photos, "photos.hashlab", "--descriptor", "gist@32")
    results = json.loads(
        hashlab("search", "photos.hashlab", photos / "down/05.png", "-k", 3, "--json")
    )
    assert [row["label"] for row in results] == ["down"] * 3
    assert results[0]["id"] == "down/05.png"
    assert results[1]["id"] in hashlab(
        "search", "photos.hashlab", "down/05.png", "--sheet", "s.html"
    )
    assert len(hashlab("export", "photos.hashlab").splitlines()) == 41
    assert hashlab("export", "photos.hashlab", "--format", "numpy").strip() == "photos.npz"


def test_vectors_without_labels(hashlab, blobs):
    np.save("X.npy", blobs[0])
    np.savetxt("query.txt", blobs[0][17:18])
    assert "nearest by cosine" in hashlab(
        "compare", "X.npy", "--method", "itq,lsh", "--metric", "cosine"
    )
    hashlab("index", "X.npy", "out", "--method", "gemb+itq", "--bits", 16)
    assert json.loads(hashlab("search", "out", "query.txt", "--json"))[0]["id"] == 17


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["index", "nowhere", "out"], "nowhere is no file"),
        (["index", "X.npy", "X.npy"], "not saved by hashlab"),
        (["index", "X.npy", "out", "--bits", "0"], "got 0"),
        (["index", "X.npy", "out", "--method", "magic"], "Unknown method 'magic'"),
        (["index", "X.npy", "out", "--descriptor", "gist"], "holds vectors"),
        (["search", "X.npy", "3"], "not a file that hashlab saved"),
        (["search", "good", "missing.jpg"], "no file missing.jpg"),
        (["search", "good", "narrow.npy"], "3 features"),
        (["export", "good", "good", "--format", "csv", "--overwrite"], "exists"),
        (["compare", "X.npy", "--report", "X.npy"], "not a hashlab report"),
        (["serve", "--address", "0.0.0.0"], "0.0.0.0"),
    ],
)
def test_failures_are_one_line(hashlab, blobs, arguments, cause):
    np.save("X.npy", blobs[0])
    np.save("narrow.npy", blobs[0][:, :3])
    hashlab("index", "X.npy", "good", "--method", "ITQ")
    (line,) = hashlab(*arguments, status=1).splitlines()
    assert cause in line


def test_quick_reproduction(hashlab, tmp_path):
    page = (tmp_path / hashlab("reproduce", "--quick").strip()).read_text()
    assert '<script src="http' not in page
    assert "Left out" not in page
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "hashlab-report").glob("*.csv")}
    assert len(tables) == 10
    assert all(table.get("error", pd.Series()).isna().all() for table in tables.values())
    maps = tables["imh-on-mnist-5k-pixels-against-the-baselines"].groupby("method")["map"].mean()
    assert maps["IMH-tSNE"] > maps["ITQ"] > maps["PCAH"]
