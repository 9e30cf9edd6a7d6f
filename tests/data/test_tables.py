import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_wine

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


@pytest.mark.parametrize("titles", ["x,y,z", "X,Y,Z", "x,Y", "pos,y,z"])
@pytest.mark.parametrize("label", [None, "none"])
def test_y_beside_x_or_z_is_a_coordinate(read, rng, titles, label):
    X = rng.integers(5, size=(4, titles.count(",") + 1))
    data = read(pd.DataFrame(X).to_csv(index=False, header=titles.split(",")), label=label)
    assert (data.features.tolist(), data.labels) == (X.tolist(), None)


@pytest.mark.parametrize(("title", "role"), [("y", "label"), ("target", "label"), ("index", "id")])
def test_a_measurement_with_the_name_of_a_role_is_asked_about(read, rng, title, role):
    text = pd.DataFrame(X := rng.random((30, 3))).to_csv(index=False, header=["a", "b", title])
    with pytest.raises(ValueError, match=f"--{role} none to keep it"):
        read(text)
    assert np.allclose(read(text, **{role: "none"}).features, X)
    assert np.allclose(read(text, ignore=title).features, X[:, :2])


@pytest.mark.parametrize("header", ["", "width,height\n"])
def test_whole_numbers_are_never_fused(read, header):
    assert read(header + "640,480\n800,600\n").features.tolist() == [[640, 480], [800, 600]]


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_before_three_digits_is_asked_about(read, mark, other):
    text = "a;b\n1,250;3\n17,500;12,125\n".replace(",", mark)
    with pytest.raises(ValueError, match="--decimal"):
        read(text)
    assert read(text, decimal=mark).features.tolist() == [[1.25, 3], [17.5, 12.125]]
    assert read(text, decimal=other).features.tolist() == [[1250, 3], [17500, 12125]]
    both = f"a;b\n1{other}250{mark}5;0{mark}5\n"
    assert read(both).features.tolist() == [[1250.5, 0.5]]


@pytest.mark.parametrize(
    ("titles", "whole"),
    [
        (range(400, 480, 10), False),
        (np.linspace(0.1, 0.8, 8).round(2), False),
        (range(2016, 2024), True),
        (range(1, 9), True),
        ([412.5, 443.1, 865.0, 490.2, 510.7, 555.3, 670.9, 765.4], False),
        (["area", *range(1, 8)], False),
    ],
)
def test_a_header_of_numbers_is_asked_about(read, rng, titles, whole):
    X = rng.integers(5000, size=(60, 8)) if whole else rng.random((60, 8))
    text = pd.DataFrame(X, columns=titles).to_csv(index=False)
    with pytest.raises(ValueError, match="--header or --no-header"):
        read(text)
    assert np.allclose(read(text, header=True).features, X)


def test_no_header_keeps_an_odd_first_row(read):
    assert len(read("1,2,3\n0.5,0.1,0.7\n", header=False)) == 2


@given(st.integers(0, 999), st.integers(1, 60), st.integers(2, 9), st.sampled_from(",;\t| "))
def test_every_row_of_plain_numbers_is_an_item(tmp_path_factory, seed, n, width, separator):
    X, path = np.random.default_rng(seed).normal(size=(n, width)), tmp_path_factory.mktemp("t")
    np.savetxt(path / "t.txt", X, delimiter=separator)
    assert np.allclose(hl.read(path / "t.txt").features, X)


@pytest.mark.parametrize("separator", " \t,")
@pytest.mark.parametrize(
    "odd",
    [{8: '"', 31: '"s'}, {0: '"'}, {3: '"a', 9: 'b"'}, {250: '"x', 290: '5"'}, {0: "#", 1: "NA"}],
)
def test_words_are_kept_as_they_are(read, rng, separator, odd):
    words = [odd.get(i, f"word{i}") for i in range(300)]
    text = "".join(separator.join([w, *map(str, rng.normal(size=5))]) + "\n" for w in words)
    assert read(text, "t.txt", id="1").ids.tolist() == words
    assert read(f"300{separator}5\n{text}", "t.txt", id="1").ids.tolist() == words


@pytest.mark.parametrize("order", [1, -1])
def test_quoted_text_may_hold_lines_commas_and_quotes(read, order):
    names = ['two\nlines, "quoted"', "a, b, c", '5" disk', "x\n\ny"]
    table = pd.DataFrame({"name": names, "a": [0.5, 1.5, 2.5, 0.1], "b": 0.25})
    assert read(table.iloc[:, ::order].to_csv(index=False)).ids.tolist() == names


@pytest.mark.parametrize("cell", ["{%s,%s,%s}", "(%s, %s, %s)", "[%s %s\n %s]", "%s %s %s"])
def test_spellings_of_a_vector(read, rng, cell):
    X = rng.random((6, 3))
    table = pd.DataFrame({"label": 1, "price": X[:, 0], "v": [cell % tuple(x) for x in X]})
    assert np.array_equal(read(table.to_csv(index=False)).features, X)


@pytest.mark.parametrize("title", ["embedding", "e5"])
@pytest.mark.parametrize(
    "cell", ["tensor([0.1, 0.2, 0.3])", "[0.1 0.2 ... 0.9]", "[np.float32(0.1)]", "zczMPc3M" * 9]
)
def test_side_columns_are_not_hashed_in_place_of_unreadable_vectors(read, title, cell):
    table = pd.DataFrame({"label": ["a", "b"], "price": [0.5, 1.5], "size": 2.5, title: cell})
    with pytest.raises(ValueError, match=f"'{title}'.*--ignore"):
        read(table.to_csv(index=False))


@pytest.mark.parametrize("cell", [b"\xff\x00", [[0.5], [0.1]], ["a", "b"]])
def test_nor_in_parquet(tmp_path, cell):
    table = pd.DataFrame({"label": ["a", "b"], "price": [0.5, 1.5], "e5": [cell, cell]})
    table.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match=r"'e5'.*--ignore"):
        hl.read(tmp_path / "t.parquet")


def test_a_short_list_does_not_displace_many_columns(tmp_path, rng):
    table = pd.DataFrame(rng.random((5, 6))).add_prefix("f").assign(box=[[1, 2, 3, 4]] * 5)
    table.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="--features"):
        hl.read(tmp_path / "t.parquet")
    assert hl.read(tmp_path / "t.parquet", ignore="box").features.shape == (5, 6)


def test_the_summary_accounts_for_everything(read):
    data = read("Survey\n" + CLEAN.replace("label", "label,empty"), ignore=["f2", "empty"])
    assert data.summary() == (
        "Read table.csv: 3 items; 2 features from columns 'f1', 'f3'; labels from column 'label'; "
        "ids from column 'id'; left out 1 line without data, columns 'f2', 'empty'."
    )


def test_gzip(read):
    assert read(gzip.compress(CLEAN.encode()), "t.CSV.GZ").features.tolist() == VALUES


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


def test_an_evenly_spaced_index_gives_the_ids(tmp_path):
    table = pd.DataFrame({"v": [[1.0, 2.0], [3.0, 4.0]]}, pd.RangeIndex(70, 72, name="id"))
    table.to_parquet(tmp_path / "t.parquet")
    assert hl.read(tmp_path / "t.parquet").ids.tolist() == [70, 71]


def test_a_folder_of_shards(tmp_path, rng):
    X = rng.random((12, 3), "f4")
    for i in range(12):
        (folder := tmp_path / f"label={'ab'[i // 11]}").mkdir(exist_ok=True)
        pd.DataFrame({"id": [f"n{i}"], "v": [X[i]]}).to_parquet(folder / f"part-{i}.parquet")
    (tmp_path / "_temporary").mkdir()
    pd.DataFrame({"id": ["half"], "v": [X[0]]}).to_parquet(tmp_path / "_temporary/0.parquet")
    data = hl.read(tmp_path)
    assert np.array_equal(data.features, X)
    assert (data.ids[10], data.labels[10], data.labels[11]) == ("n10", "a", "b")
    pd.DataFrame({"id": ["odd"]}).to_parquet(folder / "part-12.parquet")
    with pytest.raises(ValueError, match="row 13: 'v' has 0 values"):
        hl.read(tmp_path)


@pytest.mark.parametrize("name", ["t.jsonl", "t.jsonl.gz"])
def test_json_lines(tmp_path, name):
    table = pd.DataFrame({"id": ["007", "b"], "text": "hi", "embedding": [[1, 0.5], [2, 3]]})
    table.assign(meta=[{"kind": "x"}, {"kind": "y"}]).to_json(
        tmp_path / name, orient="records", lines=True
    )
    data = hl.read(tmp_path / name, label="meta.kind")
    assert data.features.tolist() == [[1, 0.5], [2, 3]]
    assert (data.ids.tolist(), data.labels.tolist()) == (["007", "b"], ["x", "y"])


def test_json_lines_name_the_line_of_a_nan(read):
    with pytest.raises(ValueError, match=r"(line|row) 2"):
        read('{"v": [0.5, 1]}\n{"v": [NaN, 1]}\n', "t.jsonl")


@pytest.mark.parametrize("width", [16, 768])
def test_arrays_that_pandas_wraps_over_lines(read, rng, width):
    X = rng.normal(size=(30, width))
    table = pd.DataFrame({"id": range(30), "embedding": list(X), "label": np.arange(30) % 3})
    for columns in (["id", "embedding"], ["embedding"], list(table)):
        assert np.allclose(read(table[columns].to_csv(index=False)).features, X, atol=1e-6)


def test_numbers_in_prose_do_not_make_spaces_the_separator(read):
    text = "text,a,b,label\n" + "In 2019 we sold 5 of 40 in 3 shops (9 stars),0.5,1.5,x\n" * 9
    with pytest.warns(UserWarning, match="'text'"):
        assert read(text).features.tolist() == [[0.5, 1.5]] * 9
    assert read("1,5 2,5\n3,5 0,5\n").features.tolist() == [[1.5, 2.5], [3.5, 0.5]]


def test_thousands_far_down_are_asked_about(read):
    with pytest.raises(ValueError, match="--decimal"):
        read("a;b\n" + "12;7\n" * 300 + "1.234;5\n")
    assert read('a,b\n"2,091,623",5\n"1,000",7\n').features[:, 0].tolist() == [2091623, 1000]


def test_repeated_row_numbers_of_pandas_are_no_feature(read, rng):
    text = pd.concat([pd.DataFrame(rng.random((9, 3))).add_prefix("f")] * 2).to_csv()
    with pytest.raises(ValueError, match="--id none"):
        read(text)
    assert read(text, id="none").features.shape == (18, 3)


def test_a_row_of_nothing_is_counted(read):
    assert "1 line without data" in read(CLEAN.replace("008", ",,,,\n008")).summary()


@pytest.mark.parametrize("load", [load_wine, load_digits])
def test_the_classes_of_real_tables_are_asked_about(read, load):
    X, y = load(return_X_y=True)
    for table in (np.c_[X, y], np.c_[y + 1, X]):
        with pytest.raises(ValueError, match="holds whole numbers"):
            read(pd.DataFrame(table).to_csv(index=False))
    assert np.allclose(read(pd.DataFrame(X).to_csv(index=False)).features, X)


def test_a_y_among_the_features_is_asked_about(read, rng):
    table = pd.DataFrame(rng.integers(9, size=(50, 4)), columns=list("CMYK"))
    with pytest.raises(ValueError, match=r"'Y'.*--label none"):
        read(table.to_csv(index=False))
    assert read(table[list("CMKY")].to_csv(index=False)).labels.tolist() == table["Y"].tolist()


def test_a_first_word_such_as_name_is_not_taken_for_a_header(read):
    with pytest.raises(ValueError, match="--no-header"):
        read("name 0.5 0.25\nthe 0.1 0.7\nof 0.3 0.2\n", "t.txt", id="1")
