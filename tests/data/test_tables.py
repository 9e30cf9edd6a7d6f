import numpy as np
import pandas as pd
import pytest

import hashlab as hl

CLEAN = "id,f1,f2,f3,label\n007,1.5,-2.25,3.0,cat\n008,0.5,4.75,-1.0,dog\n009,2.5,0.125,7.5,cat\n"
VALUES = [[1.5, -2.25, 3], [0.5, 4.75, -1], [2.5, 0.125, 7.5]]


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return hl.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("id", "ID").replace("label", " Class "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,,,\n"),
        "Measurements of 2026\n\n" + CLEAN,
        "Export,2026,,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("id,", ","),
        CLEAN.replace("id,", ""),
        CLEAN.replace("f1,f2,f3", "0,1,2"),
        CLEAN.replace("008", "id,f1,f2,f3,label\n008"),
    ],
)
def test_spellings_of_one_table(read, text):
    data = read(text, "TABLE.CSV")
    assert data.features.tolist() == VALUES
    assert data.labels.tolist() == ["cat", "dog", "cat"]
    assert data.ids.tolist() == ["007", "008", "009"]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
def test_what_pandas_writes(read, rng, header, index):
    X = rng.random((30, 4))
    options = {"id": "1"} if index and not header else {}
    assert np.allclose(
        read(pd.DataFrame(X).to_csv(header=header, index=index), **options).features, X
    )


def test_notes_beside_a_label_are_left_out_aloud(read):
    with pytest.warns(UserWarning, match="left out the text in 'Remarks'"):
        data = read("a,b,Remarks,label\n0.5,1.5,checked,x\n2.5,3.5,,y\n")
    assert data.features.shape == (2, 2)


def test_y_beside_x_is_a_coordinate(read):
    data = read("x,y,z\n0.5,1.5,2.5\n1.5,2.5,3.5\n")
    assert (data.features.shape, data.labels) == ((2, 3), None)


def test_a_column_of_lists(read):
    data = read('text,n_tokens,embedding\n"a, b",3,"[0.5, 1.5]"\nc,4,"[2.5, -1e-3]"\n')
    assert data.features.tolist() == [[0.5, 1.5], [2.5, -0.001]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4.75", ""), "line 3, column 'f2'.* found nothing"),
        (CLEAN.replace("4.75", "n/a"), "line 3, column 'f2'.* found 'n/a'"),
        (CLEAN.replace("007,1.5,-2.25,3.0", "a,?,?,?"), "line 2, column 'f1'"),
        (CLEAN.replace("dog", ""), "line 3: column 'label' is empty"),
        (CLEAN.replace("dog", "dog,1,2"), "different lengths"),
        (CLEAN.replace("f3", "class"), "'class', 'label'.*--label"),
        (CLEAN.replace("label", "animal"), "'animal' holds text.*--label"),
        (CLEAN.replace("008", "007"), "id '007' more than once"),
        (CLEAN + "Total,4.5,2.625,9.5,x\n", "row of sums"),
        (CLEAN.replace(",", ";").replace("1.5", "1,5"), "decimal comma"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("a,b\n", "no rows"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_unnamed_class_column_never_slips_in(read, rng):
    text = (
        pd.DataFrame(rng.random((20, 3)))
        .assign(c=np.arange(20) % 3)
        .to_csv(header=False, index=False)
    )
    with pytest.raises(ValueError, match="column '4' holds whole numbers"):
        read(text)
    assert read(text, label="4").features.shape == (20, 3)
    assert read(text, label="none").features.shape == (20, 4)


def test_passed_over_labels_and_ids_are_no_features(read):
    data = read(
        "image_id,filename,a,b,class,target\n5,x,0.5,1.5,1,2\n6,y,2.5,3.5,0,1\n",
        label="Target",
        id="filename",
    )
    assert data.features.tolist() == [[0.5, 1.5], [2.5, 3.5]]
    assert data.labels.tolist() == [2, 1]


@pytest.mark.parametrize("as_lists", [True, False])
def test_parquet(tmp_path, rng, as_lists):
    X = rng.random((6, 3), "f4")
    table = pd.DataFrame({"vector": list(X)} if as_lists else {f"f{j}": X[:, j] for j in range(3)})
    table.assign(Label=list("aabbcc"), id=range(10, 16)).to_parquet(tmp_path / "t.parquet")
    data = hl.read(tmp_path / "t.parquet")
    assert np.array_equal(data.features, X)
    assert (data.labels[2], data.ids[2]) == ("b", 12)


def test_ragged_parquet_lists_are_refused(tmp_path):
    pd.DataFrame({"v": [[1.0, 2.0], [1.0], [1.0, 2.0, 3.0]]}).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="row 2: 'v' has 1 values"):
        hl.read(tmp_path / "t.parquet")
