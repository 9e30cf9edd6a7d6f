import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import hashlab as hl
from hashlab.methods.registry import METHODS


def test_from_a_folder_to_an_export(hashlab, photos, tmp_path):
    out = hashlab("compare", photos, "--bits", "8,16", "--seeds", 1, "--descriptor", "gist@32")
    assert all(
        words in out
        for words in ("Exact search", "Protocol:", "To find similar items", "same class")
    )
    assert "Error" not in out
    assert "Recommendation" in (tmp_path / "hashlab-compare.html").read_text()
    assert len(set(re.findall(r"\S+\.hashlab", out))) == 2  # the one without features stands apart
    assert "<pre>hashlab index " in (tmp_path / "hashlab-compare.html").read_text()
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
        (["index", "narrow.npy", "good"], "--replace"),
        (["index", "X.npy", "good", "--add", "--replace"], "one of --add and --replace"),
        (["serve", "nan.npy"], "NaN in row 77, column 1"),
        (["serve", "zero.npy", "--metric", "cosine"], "only zeros in row 77"),
        (["index", "zero.npy", "out", "--metric", "cosine"], "only zeros in row 77"),
        (["serve", "--allow-host", "*"], "--allow-host takes a name"),
        (["serve", "--address", "0.0.0.0"], "0.0.0.0"),
    ],
)
def test_failures_are_one_line(hashlab, blobs, arguments, cause):
    np.save("X.npy", blobs[0])
    np.save("narrow.npy", blobs[0][:, :3])
    odd = np.arange(240)[:, None] == 77
    np.save("nan.npy", np.where(odd & (np.arange(24) > 0), np.nan, blobs[0]))
    np.save("zero.npy", np.where(odd, 0, blobs[0]))
    hashlab("index", "X.npy", "good", "--method", "ITQ")
    (line,) = hashlab(*arguments, status=1).splitlines()
    assert cause in line


def test_the_recommended_command_builds_what_was_measured(hashlab, blobs):
    table = pd.DataFrame(blobs[0]).assign(kind=blobs[1], sku=np.arange(240) * 7)
    table.to_csv("my items.csv", index=False, sep=";", decimal=",")
    flags = ["--label", "kind", "--id", "sku", "--ignore", "3", "--metric", "cosine"]
    options = ["--method", "gemb+itq", "--bits", 16, "--seeds", 1, "--standardize", "--header"]
    out = hashlab("compare", "my items.csv", *flags, *options)
    command = next(line for line in out.splitlines() if "hashlab index" in line)
    said = hashlab(*shlex.split(command)[1:])
    assert "240 items; 23 features from columns" in said
    assert "labels from column 'kind'; ids from column 'sku'" in said
    index = hl.load("my items.hashlab")
    assert index.settings == ("Gemb + ITQ", 16, 0, None, "cosine", True)
    assert index.model[-1][0].n_gaussians == 24


def test_quick_reproduction(hashlab, tmp_path):
    page = (tmp_path / hashlab("reproduce", "--quick").strip()).read_text()
    assert '<script src="http' not in page
    assert ("Left out" in page) == bool(METHODS["CSQ"].missing)
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "hashlab-report").glob("*.csv")}
    assert len(tables) == 11
    modern = tables["todays-methods-on-mnist-5k-gist"].groupby("method")["map"].mean()
    assert modern["SDH"] > modern["AtlasHash"] > modern["PCA-RR"]
    assert "A dagger marks" in page
    assert all(table.get("error", pd.Series()).isna().all() for table in tables.values())
    maps = tables["imh-on-mnist-5k-pixels-against-the-baselines"].groupby("method")["map"].mean()
    assert maps["IMH-tSNE"] > maps["ITQ"] > maps["PCAH"]
