import importlib
import os
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest

import hashlab as hl
from hashlab._runtime import store as store_module
from hashlab._runtime.store import Store

HASHER = """
import numpy as np
import hashlab as hl
import helpers
from typing import NamedTuple
class Size(NamedTuple):
    value: int
SIGN = {sign}
def planes(n, m, rng):
    return rng.standard_normal((n, m))[:, ::{step}]
class Mine(hl.Hasher):
    WIDTH = {width}
    def __init__(self, n_bits=16, *, random_state=None):
        self.n_bits, self.random_state = n_bits, random_state
    @classmethod
    def width(cls):
        return Size(cls.WIDTH).value
    def _fit(self, X, y, rng):
        try:
            import a_package_that_is_missing
        except ImportError:
            from late import extra
        self.w_ = planes(self.width(), self.n_bits, rng) + extra.OFFSET
    def _project(self, X):
        return SIGN * helpers.bend(X[:, : self.WIDTH]) @ self.w_ + {shift}
"""
PLAIN = {"sign": 1, "step": 1, "width": 24, "shift": 0, "bend": "X", "offset": 0}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write a user's two modules and, unless told not to, load them."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(reload=True, **edits):
        (tmp_path / "mine.py").write_text(HASHER.format(**PLAIN | edits))
        (tmp_path / "helpers.py").write_text("bend = lambda X: {bend}".format(**PLAIN | edits))
        (tmp_path / "late").mkdir(exist_ok=True)
        (tmp_path / "late/extra.py").write_text("OFFSET = {offset}".format(**PLAIN | edits))
        for name in ("mine", "helpers", "late", "late.extra") * reload:
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("mine").Mine()

    yield load
    del sys.modules["mine"], sys.modules["helpers"]


@pytest.mark.parametrize(
    "edit",
    [{"sign": 0}, {"step": -1}, {"width": 3}, {"shift": 1}, {"bend": "abs(X)"}, {"offset": 1}],
)
def test_a_hasher_is_known_by_all_the_code_that_is_loaded(load, edit):
    first = Store().path_of(load())
    assert first is not None
    assert Store().path_of(load(reload=False, **edit)) == first
    assert Store().path_of(load(**edit)) not in (first, None)
    assert Store().path_of(load()) == first


def test_another_process_finds_the_same_results(load, tmp_path):
    made = "[mine.Mine(), hl.make_model('Gemb + ITQ'), hl.IMH(embedding=Isomap()), {'a', 'b', 'c'}]"
    code = "import mine, hashlab as hl\nfrom sklearn.manifold import Isomap\n"
    code += f"from hashlab._runtime.store import Store\npath = Store().path_of({made})"
    load()
    exec(code, here := {})
    there = subprocess.check_output([sys.executable, "-c", f"{code}; print(path)"], cwd=tmp_path)
    assert there.decode().strip() == str(here["path"]) != "None"


def test_closures_count_and_what_cannot_be_looked_into_is_never_stored():
    def scaled(factor):
        return lambda X: factor * X

    values = [scaled(1), scaled(2), partial(scaled, 1), partial(scaled, 2), np.sin, np.cos]
    assert len({*map(Store().path_of, values)} - {None}) == 6
    assert Store().path_of(scaled(threading.Lock())) is None


def test_other_code_of_hashlab_is_not_trusted(monkeypatch):
    before = Store().path_of("cell")
    monkeypatch.setattr(store_module, "_CODE", "edited")
    assert Store().path_of("cell") != before


def test_the_size_is_bounded_by_dropping_the_least_used_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_BYTES", 50_000)
    (tmp_path / "thesis.npz").write_bytes(bytes(90_000))
    store = Store(tmp_path)
    for key in range(30):
        store.put(path := store.path_of(key), {"values": np.full(1000, key)})
        os.utime(path, (key, key))
        assert store.get(store.path_of(0))["values"].tolist() == [0] * 1000
    kept = [key for key in range(30) if store.get(store.path_of(key))]
    assert kept == [0, *range(31 - len(kept), 30)]
    assert 25_000 < sum(file.stat().st_size for file in tmp_path.iterdir()) - 90_000 <= 50_000


def test_damage_is_a_miss(tmp_path):
    store = Store(tmp_path)
    store.put(path := store.path_of("key"), [np.arange(500), "text"])
    whole = path.read_bytes()
    for damaged in (b"", whole[:-40], whole[:900] + b"\xff" + whole[901:]):
        path.write_bytes(damaged)
        assert store.get(path) is None


def test_everything_works_without_a_place_to_write(blobs, photos, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HASHLAB_CACHE", str(tmp_path / "file" / "cache"))
    assert hl.sweep(hl.Dataset(*blobs), "ITQ", seeds=1)["map"][0] > 0.9
    page = hl.lab.Dashboard(hl.read(photos, "gist@32"), {"methods": "ITQ"})
    for view in (page.results, page.descriptor_map, page.compare):
        view.job.finish()
    assert page.state.message == ""
    assert page.compare.table["map"][0] > 0.5


def test_an_installed_hasher_is_not_trusted_by_its_version(load):
    def installed(**edits):
        model = load(**edits)
        vars(sys.modules["mine"]).update(__version__="1.0", __file__="/site-packages/mine.py")
        return Store().path_of(model)

    assert installed() == installed() != installed(sign=0)
