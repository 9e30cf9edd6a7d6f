import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.manifold import Isomap
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import hashlab as hl
from hashlab.methods.registry import METHODS, Method, fit_fairly
from hashlab.storage import archive

FIXTURES = sorted(Path(__file__).parent.glob("format-*/*.hashlab"))
INSTALLED = [name for name, method in METHODS.items() if not method.missing]


@pytest.fixture
def saved(blobs, tmp_path):
    return hl.save(hl.ITQ(8, random_state=0).fit(blobs[0]), tmp_path / "model.hashlab")


@pytest.mark.parametrize("method", [*INSTALLED, hl.IMH(embedding=Isomap(n_neighbors=40))])
def test_loaded_model_gives_identical_values(method, blobs, tmp_path):
    model = fit_fairly(
        hl.make_model(method, n_bits=10, random_state=np.random.RandomState(0)), *blobs
    )
    loaded = hl.load(hl.save(model, tmp_path / "model"))
    assert np.array_equal(hl.project(loaded, blobs[0]), hl.project(model, blobs[0]))


def test_large_arrays_are_mapped_and_aligned(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(archive, "_MAP_ABOVE_BYTES", 100)
    index = hl.HammingIndex(rng.integers(256, size=(500, 8), dtype=np.uint8), 64, "faiss")
    loaded = hl.load(hl.save(index, tmp_path / "codes"))
    assert np.array_equal(loaded.codes, index.codes)
    assert (loaded.format, loaded.codes.ctypes.data % 64, loaded.codes.flags.owndata) == (
        "faiss",
        0,
        False,
    )
    assert np.array_equal(np.load(tmp_path / "codes")["1"], index.codes)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_released_formats_keep_opening(path):
    expected, thing = np.load(path.with_name("expected.npz")), hl.load(path)
    if path.stem == "index":
        assert thing.search(expected["X"][3], k=1)[["id", "label"]].values.tolist() == [
            ["item 3", "odd"]
        ]
        thing = thing.model
    assert np.array_equal(hl.encode(thing, expected["X"]), expected[path.stem])


def test_an_index_of_format_1_updates_with_its_model(tmp_path):
    folder = Path(__file__).with_name("format-1")
    old = hl.load(shutil.copy(folder / "index.hashlab", tmp_path))
    new = hl.build_index(old.dataset().take(slice(1, None)), tmp_path / "index.hashlab")
    assert np.array_equal(new.codes, old.codes[1:])
    assert (old.recall, new.recall, new.code_recall) == (None, 1, None)  # its fit saw every item


def test_an_index_of_format_1_still_stretches_deep_greys(tmp_path):
    index = hl.load(Path(__file__).with_name("format-1") / "deep-grey.index")
    Image.fromarray(np.uint16(np.arange(16).reshape(4, 4) * 60)).save(tmp_path / "q.png")
    found = index.search(tmp_path / "q.png", k=1)
    assert found[["id", "distance"]].values.tolist() == [["ramp.png", 0]]


def test_truncated_damaged_and_newer_files_are_refused_by_name(saved):
    whole = saved.read_bytes()
    middle = len(whole) // 2 + 200
    for content in (whole[:-30], whole[:100], whole[:middle] + bytes(40) + whole[middle + 40 :]):
        saved.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.hashlab is cut short or damaged"):
            hl.load(saved)
    with zipfile.ZipFile(saved, "w") as newer:
        newer.writestr("hashlab.json", json.dumps({"format_version": 99}))
    with pytest.raises(ValueError, match=r"model\.hashlab has format version 99"):
        hl.load(saved)


def test_only_known_classes_are_built(tmp_path):
    with (tmp_path / "odd").open("wb") as file:
        archive.write_archive(
            file, {"kind": "model", "model": {"$model": "os.system", "params": {}}}
        )
    with pytest.raises(ValueError, match=r"holds a os\.system"):
        hl.load(tmp_path / "odd")


def test_other_files_are_never_overwritten(saved, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for target in (tmp_path / "thesis.txt", tmp_path):
        with pytest.raises(FileExistsError):
            hl.save(hl.load(saved), target)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="uses a file size limit")
@pytest.mark.parametrize(
    "disaster",
    [
        "resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))",
        "os.fsync = lambda _: os.kill(os.getpid(), 9)",
    ],
)
def test_a_full_disk_or_a_kill_leaves_the_previous_file(saved, disaster):
    before = saved.read_bytes()
    script = f"""
import os, resource, numpy, hashlab as hl
save, index = hl.save, hl.HammingIndex(numpy.zeros((99999, 8), "u1"))
print("saving", flush=True)
{disaster}
save(index, {str(saved)!r})
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.stdout, run.returncode != 0) == ("saving\n", True)
    assert saved.read_bytes() == before


class Nesting(hl.Hasher):
    """Hashes what another estimator makes of the rows, and holds on to anything it is given."""

    def __init__(self, n_bits=8, *, inner=None, keep=None):
        self.n_bits, self.inner, self.keep = n_bits, inner, keep

    def _fit(self, X, y, rng):
        self.steps_ = {"first": [clone(self.inner).fit(X)], "count": np.array(2)}
        self._last = hl.ITQ(self.n_bits, random_state=0).fit(self.steps_["first"][0].transform(X))
        self._rng = rng
        vars(self).update(self.keep or {})

    def _project(self, X):
        values = self._last.project(self.steps_["first"][0].transform(X))
        return getattr(self, "bend", np.asarray)(values)


@pytest.mark.parametrize(
    "inner", [PCA(5), KMeans(9, n_init=1), hl.Gemb(4), make_pipeline(StandardScaler(), PCA(3))]
)
def test_a_users_hasher_loads_with_its_nested_estimators(inner, blobs, tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "Nesting", Method(Nesting))
    model = Nesting(inner=inner).fit(blobs[0])
    loaded = hl.load(hl.save(model, tmp_path / "model"))
    assert np.array_equal(loaded.project(blobs[0]), model.project(blobs[0]))
    assert type(loaded.inner) is type(inner)


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        ({"bend": np.negative}, "would give other codes"),
        ({"table_": {1: 2}}, r"table_: Cannot save a dict"),
        ({"roots_": np.ones(2, complex)}, "roots_"),
        ({"odd_": type("Unregistered", (hl.LSH,), {})()}, "Cannot save a Unregistered"),
    ],
)
def test_what_would_not_load_right_is_refused_when_saving(keep, message, saved, blobs, monkeypatch):
    monkeypatch.setitem(METHODS, "Nesting", Method(Nesting))
    before = saved.read_bytes()
    with pytest.raises(TypeError, match=message):
        hl.save(Nesting(inner=PCA(5), keep=keep).fit(blobs[0]), saved)
    assert saved.read_bytes() == before


def test_a_step_that_holds_a_function_is_refused_and_a_broken_factory_stops_nothing(
    blobs, tmp_path, monkeypatch
):
    monkeypatch.setitem(METHODS, "Broken", Method(lambda: 1 / 0))
    monkeypatch.setitem(METHODS, "Nesting", Method(Nesting))
    hl.save(Nesting(inner=PCA(5)).fit(blobs[0]), tmp_path / "model")
    with pytest.raises(TypeError, match=r"FunctionTransformer\.func"):
        hl.save(make_pipeline(FunctionTransformer(abs), hl.ITQ()).fit(blobs[0]), tmp_path / "model")
