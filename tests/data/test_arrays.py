import gzip
import io
import struct
import zipfile

import h5py
import numpy as np
import pytest
from layouts import idx_bytes, texmex_bytes
from scipy import sparse
from scipy.io import savemat

import hashlab as hl

X, Y = np.random.default_rng(0).random((7, 4), "f4"), np.arange(7) % 3


def mark_as_matlab(path):
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def test_npy_is_mapped_and_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", X)
    assert isinstance(hl.read(tmp_path / "a.npy").features, np.memmap)
    np.save(tmp_path / "b.npy", np.array([{}], object))
    with pytest.raises(ValueError, match="never unpickled"):
        hl.read(tmp_path / "b.npy")


def test_npz_by_names_or_by_choice(tmp_path):
    np.savez(tmp_path / "a.npz", emb=X, y=Y, names=list("abcdefg"))
    data = hl.read(tmp_path / "a.npz")
    assert (data.features.tolist(), data.labels.tolist(), data.ids[1]) == (
        X.tolist(),
        Y.tolist(),
        "b",
    )
    np.savez(tmp_path / "b.npz", first=X, second=2 * X)
    with pytest.raises(ValueError, match=r"'first', 'second'.*--features"):
        hl.read(tmp_path / "b.npz")
    assert np.array_equal(hl.read(tmp_path / "b.npz", features="second").features, 2 * X)


@pytest.mark.parametrize("items_in_columns", [False, True])
@pytest.mark.parametrize("version", ["5", "7.3"])
def test_matlab(tmp_path, version, items_in_columns):
    path, arrays = (
        tmp_path / "a.mat",
        {"fea": X.T if items_in_columns else X, "gnd": Y[:, None] * 1.0},
    )
    if version == "5":
        savemat(path, arrays)
    else:
        with h5py.File(path, "w", userblock_size=512) as file:
            file.update({name: array.T for name, array in arrays.items()})
        mark_as_matlab(path)
    data = hl.read(path)
    assert np.array_equal(data.features, X)
    assert np.array_equal(data.labels, Y)


@pytest.mark.parametrize("kind", ["characters", "cells", "cells of numbers"])
def test_matlab_7_3_labels_are_text(tmp_path, kind):
    words = [["cat", "zèbre", "ox"][y] for y in Y]
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:

        def store(name, rows):
            file[name] = np.uint16([list(map(ord, row)) for row in rows]).T
            file[name].attrs["MATLAB_class"] = np.bytes_("char")
            return file[name].ref

        file["fea"] = X.T
        if kind == "characters":
            store("gnd", [word.ljust(5) for word in words])
        else:
            cells = [
                store(f"#refs#/{i}", [word])
                if kind == "cells"
                else file.create_dataset(f"#refs#/{i}", data=[[Y[i] * 1.0]]).ref
                for i, word in enumerate(words)
            ]
            file.create_dataset("gnd", data=[cells], dtype=h5py.ref_dtype)
    mark_as_matlab(path)
    assert hl.read(path).labels.tolist() == ([*map(str, Y)] if "numbers" in kind else words)


def test_sparse_matrices_are_never_one_vector(tmp_path):
    matrix = sparse.random(30, 9, 0.3, "csr", random_state=0)
    for form in ("csr", "csc", "coo"):
        sparse.save_npz(tmp_path / "a.npz", matrix.asformat(form))
        assert np.array_equal(hl.read(tmp_path / "a.npz").features, matrix.toarray())
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
    np.savez(tmp_path / "b.npz", **parts)
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.create_group("X").update(parts)
    for name in ("b.npz", "c.h5"):
        with pytest.raises(ValueError, match="sparse"):
            hl.read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat"])
@pytest.mark.parametrize("pixels", [False, True])
@pytest.mark.parametrize("column", [0, 8])
def test_a_class_column_is_asked_about(tmp_path, rng, name, pixels, column):
    X, y = rng.integers(256, size=(90, 8)) if pixels else rng.random((90, 8)), np.arange(90) % 4
    save = {"y": np.save, "z": np.savez, "t": lambda path, array: savemat(path, {"a": array})}
    save[name[-1]](tmp_path / name, np.insert(X, column, y, axis=1))
    with pytest.raises(ValueError, match=f"--label '{column + 1}'"):
        hl.read(tmp_path / name)
    data = hl.read(tmp_path / name, label=str(column + 1))
    assert (data.features.tolist(), data.labels.tolist()) == (X.tolist(), y.tolist())
    assert hl.read(tmp_path / name, label="none").features.shape == (90, 9)


def test_label_matrices(tmp_path, rng):
    np.savez(tmp_path / "hot.npz", X=X, labels=np.eye(3)[Y])
    assert np.array_equal(hl.read(tmp_path / "hot.npz").labels, Y)
    np.savez(tmp_path / "many.npz", X=rng.random((60, 5)), labels=rng.random((60, 4)) < 0.5)
    assert 0 < hl.sweep(hl.read(tmp_path / "many.npz"), "ITQ", seeds=1)["map"][0] < 1


@pytest.mark.parametrize("choices", [{}, {"features": "train"}, {"ignore": "neighbors"}])
def test_ann_benchmarks_layout(tmp_path, choices):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.update(train=X, test=X[:2], neighbors=np.zeros((2, 3), int), distances=X[:2, :3])
        file.attrs["distance"] = "angular"
    data = hl.read(tmp_path / "a.hdf5", **choices)
    assert (data.features.tolist(), data.queries.shape, data.metric) == (
        X.tolist(),
        (2, 4),
        "cosine",
    )


def test_an_unknown_metric_is_not_euclidean(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.update(train=X, test=X[:2])
        file.attrs["distance"] = np.bytes_("jaccard")
    with pytest.raises(ValueError, match=r"'jaccard'.*--metric"):
        hl.read(tmp_path / "a.hdf5")
    assert hl.read(tmp_path / "a.hdf5", metric="cosine").metric == "cosine"
    with pytest.raises(ValueError, match="metric must be"):
        hl.Dataset(X, metric="dot")


def test_bvecs_and_idx(tmp_path):
    pixels = np.arange(7 * 16, dtype=np.uint8).reshape(7, 4, 4)
    (tmp_path / "a.BVECS").write_bytes(texmex_bytes(pixels[:, 0]))
    assert np.array_equal(hl.read(tmp_path / "a.BVECS").features, pixels[:, 0])
    (tmp_path / "t-images-idx3-ubyte.gz").write_bytes(idx_bytes(pixels))
    (tmp_path / "t-labels-idx1-ubyte.gz").write_bytes(idx_bytes(Y))
    data = hl.read(tmp_path / "t-images-idx3-ubyte.gz")
    assert (data.images.tolist(), data.labels.tolist()) == (pixels.tolist(), Y.tolist())


def boastful(name):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 999)}
    )
    if name == "a.npz":
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("X.npy", header.getvalue())
        return content.getvalue()
    idx = gzip.compress(struct.pack(">4B3I", 0, 0, 8, 3, 2**31, 999, 999))
    return {
        "a.npy": header.getvalue(),
        "a.fvecs": struct.pack("<i", 2**30),
        "a-idx3-ubyte.gz": idx,
    }[name]


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.fvecs", "a-idx3-ubyte.gz"])
def test_claimed_sizes_are_refused_before_allocating(tmp_path, name):
    (tmp_path / name).write_bytes(boastful(name))
    with pytest.raises(ValueError, match="claims"):
        hl.read(tmp_path / name)


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "hdf5", "parquet", "fvecs", "csv", "xyz"])
@pytest.mark.parametrize("content", [b"", b"certainly not that" * 20])
def test_damaged_files_are_named(tmp_path, suffix, content):
    (tmp_path / f"bad.{suffix}").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.{suffix}"):
        hl.read(tmp_path / f"bad.{suffix}")
