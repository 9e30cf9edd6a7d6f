"""Files that bring their own queries and training set."""

import numpy as np
import pytest
from scipy.io import savemat

import hashlab as hl

# The names of the features and the labels: database, queries and, if there is one, training set.
LAYOUTS = [
    "train train_labels test test_labels",
    "X_train y_train X_test y_test",
    "traindata traingnd testdata testgnd",
    "I_tr L_tr I_te L_te",
    "I_db L_db I_te L_te I_tr L_tr",
    "XDatabase databaseL XTest testL",
    "retrieval_features retrieval_targets query_features query_targets "
    "train_features train_targets",
    "trn_binary trn_label tst_binary tst_label",
]
OTHERS = ["T_db", "T_te", "T_tr", "YDatabase", "YTest", "VDatabase", "VTest", "cateTrainTest"]
ROWS = (slice(40, None), slice(40), slice(100, 160))


def parts_of(split):
    return split.database, split.queries, split.train


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_named_arrays_give_the_split(layout, as_matrix, suffix, blobs, rng, tmp_path):
    (X, y), names = blobs, layout.split()
    if as_matrix:  # only the database has items with two labels
        y = np.eye(6, dtype=np.uint8)[y]
        y[200:, 0] = 1
    arrays = dict(zip(names, (side[rows] for rows in ROWS for side in (X, y)), strict=False))
    if names[0].startswith(("I_", "XD")):
        arrays |= {name: rng.random((9, 7)) for name in OTHERS}
    path = tmp_path / f"set{suffix}"
    np.savez(path, **arrays) if suffix == ".npz" else savemat(path, arrays)
    split = hl.split(hl.read(path))
    expected = ROWS if len(names) == 6 else (*ROWS[:2], ROWS[0])
    for part, rows in zip(parts_of(split), expected, strict=True):
        assert np.array_equal(part.features, X[rows])
        assert np.array_equal(part.labels, y[rows])
    assert split.relevance == "labels"


def test_the_other_parts_follow_a_choice_and_queries_can_be_ignored(blobs, tmp_path):
    X, y = blobs
    arrays = {"XDatabase": X[40:], "VDatabase": -X[40:], "databaseL": y[40:]}
    np.savez(tmp_path / "a.npz", **arrays, XTest=X[:40], VTest=-X[:40], testL=y[:40])
    data = hl.read(tmp_path / "a.npz", features="vdatabase")
    assert np.array_equal(np.vstack([data.queries, data.features]), -X)
    assert "40 queries" in data.summary()
    assert hl.read(tmp_path / "a.npz", label="none").own_parts()["queries"].labels is None
    np.savez(tmp_path / "b.npz", train=X[40:], test=X[:40])
    assert hl.read(tmp_path / "b.npz", ignore="test").queries is None
    assert len(hl.read(tmp_path / "b.npz", features="test")) == 40


def test_unsplit_arrays_and_saved_codes(blobs, rng, tmp_path):
    X, y = blobs
    savemat(tmp_path / "all.mat", {"IAll": X, "LAll": np.eye(6)[y], "YAll": rng.random((240, 9))})
    data = hl.read(tmp_path / "all.mat")
    assert np.array_equal(np.c_[data.features, data.labels], np.c_[X, y])
    for part, rows in zip(("trn", "tst"), ROWS, strict=False):
        np.save(tmp_path / f"cifar0.8-{part}_binary.npy", np.sign(X[rows]))
        np.save(tmp_path / f"cifar0.8-{part}_label.npy", np.eye(6)[y[rows]])
    data = hl.read(tmp_path)
    assert np.array_equal(np.r_[data.own_parts()["queries"].labels, data.labels], y)


@pytest.fixture
def lists(photos):
    """Lists beside the folder of pictures. Each has its direction, and every third a tag too."""
    paths = sorted(photos.rglob("*.png"), key=lambda path: path.name)
    labels = np.array([[1 - i % 2, i % 2, i % 3 == 0] for i in range(40)], np.uint8)
    lines = [
        f"{path.relative_to(photos).as_posix()} {' '.join(map(str, row))}\n"
        for path, row in zip(paths, labels, strict=True)
    ]
    for name, rows in {"test": slice(8), "database": slice(8, 40), "train": slice(8, 28)}.items():
        (photos.parent / f"{name}.txt").write_text("".join(lines[rows]))
    return photos.parent, labels, hl.describe(paths, "gist@32")


@pytest.mark.parametrize("name", ["", "database.txt"])
def test_list_files_give_pictures_labels_and_parts(lists, name):
    folder, labels, features = lists
    split = hl.split(hl.read(folder / name, "gist@32"))
    for part, rows in zip(parts_of(split), (slice(8, 40), slice(8), slice(8, 28)), strict=True):
        assert np.array_equal(part.features, features[rows])
        assert np.array_equal(part.labels, labels[rows])
    assert split.queries.ids[1] == "down/01.png"


def test_one_list_as_people_save_it_and_an_index_of_it(lists):
    folder, labels, _ = lists
    text = (folder / "test.txt").read_text().replace(" ", "\t").replace("\n", "\t\r\n\r\n")
    (folder / "Mine.TXT").write_text(f"My pictures\n{text}", "utf-8-sig", newline="")
    assert np.array_equal(hl.read(folder / "Mine.TXT", "pixels").labels, labels[:8])
    index = hl.build_index(folder / "database.txt", folder / "i", "ITQ", 8, descriptor="pixels")
    assert np.array_equal(index.add(folder / "test.txt").dataset().labels, np.roll(labels, -8, 0))


@pytest.mark.parametrize(
    ("text", "labels"),
    [("down/01.png 7\nacross/00.png 3", [7, 3]), ("down/01.png 0 1\nacross/00.png 1 0", [1, 0])],
)
def test_one_label_an_item_becomes_a_class_number(photos, text, labels):
    (photos / "list.txt").write_text(text)
    assert hl.read(photos / "list.txt", "pixels").labels.tolist() == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("down/01.png 0 1\nacross/00.png 1", "line 2: expected a picture's path and 2"),
        ("down/01.png\nacross/00.png 1 0", "line 1: expected"),
        ("elsewhere/01.png 0 1\nelsewhere/02.png 1 1", "such as 'elsewhere/01.png'"),
    ],
)
def test_a_faulty_list_is_never_read_as_vectors(photos, text, message):
    (photos / "list.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        hl.read(photos / "list.txt")


def test_a_whole_set_comes_before_its_parts_and_a_doubt_is_asked_about(blobs, tmp_path):
    (X, y), path = blobs, tmp_path / "a.npz"
    np.savez(path, X=X, y=y, X_train=X[40:], y_train=y[40:], X_test=X[:40], train=[1], test=[2])
    assert (len(hl.read(path)), hl.read(path).queries) == (240, None)
    np.savez(path, train_x=X[40:], train_y=y[40:], query_x=X[:10], test_x=X[:40])
    with pytest.raises(ValueError, match="both 'query_x', 'test_x'"):
        hl.read(path)
    assert len(hl.read(path, ignore="test_x").queries) == 10
    np.savez(path, XDatabase=X[40:], YDatabase=X[40:] > 0, XTest=X[:40], YTest=X[:40] > 0)
    assert hl.read(path).labels is None  # Y is text here


@pytest.mark.parametrize("ignore", ["test", "I_te"])
def test_ignoring_the_queries_leaves_the_database_with_its_labels(ignore, blobs, tmp_path):
    X, y = blobs
    np.savez(tmp_path / "a.npz", I_tr=X[40:], L_tr=y[40:], I_te=X[:40], L_te=y[:40])
    data = hl.read(tmp_path / "a.npz", ignore=ignore)
    assert (data.queries, data.labels.tolist()) == (None, y[40:].tolist())


def test_all_parts_of_a_matlab_file_are_turned_alike_and_may_mark_with_minus_one(blobs, tmp_path):
    X, signs = blobs[0], 2 * np.eye(6)[blobs[1]] - 1
    arrays = {"I_tr": X[24:].T, "L_tr": signs[24:].T, "I_te": X[:24].T, "L_te": signs[:24].T}
    savemat(tmp_path / "a.mat", arrays)
    queries = hl.split(hl.read(tmp_path / "a.mat")).queries
    assert np.array_equal(np.c_[queries.features, queries.labels], np.c_[blobs][:24])


def test_other_lists_are_read_by_their_names_or_refused(lists):
    folder = lists[0]
    path = (folder / "database.txt").rename(folder / "retrieval.txt")
    assert len(hl.read(folder, "pixels")) == 40  # a folder of pictures, as any other
    assert len(hl.read(path, "pixels").train) == 20
    (folder / "test.txt").write_text("down/01.png\n")
    with pytest.raises(ValueError, match=r"test\.txt, line 1"):
        hl.read(path, "pixels")
    assert hl.read(path, "pixels", ignore="test").queries is None
