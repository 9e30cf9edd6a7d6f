"""Labels and ids in a second file."""

import numpy as np
import pandas as pd
import pytest

import hashlab as hl

WORDS, KINDS = ['"', "007", "New York", "NA"], ["mark", "number", "city", "mark"]


@pytest.fixture(autouse=True)
def vectors(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    np.savetxt("vectors.tsv", rng.random((4, 3)), delimiter="\t")


def test_the_projectors_two_forms(tmp_path):
    (tmp_path / "one.tsv").write_text("\n".join(WORDS))
    assert hl.read("vectors.tsv", id="one.tsv").ids.tolist() == WORDS
    lines = map("\t".join, zip(["word", *WORDS], ["Kind", *KINDS], strict=True))
    (tmp_path / "metadata.tsv").write_text("\r\n".join(lines))
    data = hl.read("vectors.tsv", id="metadata.tsv:word", label="metadata.tsv:kind")
    assert (data.ids.tolist(), data.labels.tolist()) == (WORDS, KINDS)
    assert "labels from column 'Kind' of metadata.tsv" in data.summary()
    with pytest.raises(ValueError, match=r"--label metadata\.tsv:NAME"):
        hl.read("vectors.tsv", label="metadata.tsv")


def test_other_forms(tmp_path):
    np.save("y.npy", [2.0, 0, 1, 2])
    table = pd.DataFrame({"label": [2, 0, 1, 2]})
    table.to_csv("y.csv", index=False)
    table.assign(other="a").to_csv("wide.csv", sep=";")
    table.to_parquet("y.parquet")
    for name in ("y.npy", "y.csv", "wide.csv", "y.parquet"):
        assert hl.read("vectors.tsv", label=tmp_path / name).labels.tolist() == [2, 0, 1, 2]


@pytest.mark.parametrize("lines", ["a b c", "a b c d e", "label a b c"])
def test_labels_never_shift(tmp_path, lines):
    (tmp_path / "y.txt").write_text(lines.replace(" ", "\n"))
    with pytest.raises(ValueError, match="rows, but there are 4 items"):
        hl.read("vectors.tsv", label="y.txt")


def test_rows_are_matched_by_id_where_there_are_ids(photos):
    ids = hl.read(photos, "pixels").ids
    table = pd.DataFrame({"file": ids, "label": range(40)})[::-1]
    table.to_csv("y.csv", index=False)
    assert hl.read(photos, "pixels", label="y.csv").labels.tolist() == list(range(40))
    table[1:].to_csv("y.csv", index=False)
    with pytest.raises(ValueError, match=r"should have the id 'down/39\.png'"):
        hl.read(photos, "pixels", label="y.csv")


def test_the_key_is_the_id_column_and_no_other_numbers(rng):
    order = rng.permutation(30)
    own = pd.DataFrame({"id": range(30), "a": 0.5, "b": 1.5, "y": 1})
    own.to_csv("own.csv", index=False)
    side = pd.DataFrame({"rank": range(30), "id": order, "label": order, "title": order + 100})
    side.to_csv("side.csv")
    data = hl.read("own.csv", label="side.csv")
    assert (data.labels.tolist(), data.features.shape) == (list(range(30)), (30, 2))
    assert hl.read("own.csv", id="side.csv:title").ids.tolist() == list(range(100, 130))
    side.assign(id=order + 0.5).to_csv("side.csv")
    with pytest.raises(ValueError, match="should have the id"):
        hl.read("own.csv", label="side.csv")
