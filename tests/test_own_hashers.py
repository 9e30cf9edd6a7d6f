"""A user's file of hashers, through every command."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from browser import SERVE, expected_headline, headline, serving
from distributed import Client
from playwright.sync_api import expect

import hashlab as hl
from hashlab.lab.compute.catalog import Catalog
from hashlab.lab.views.script import python_for
from hashlab.methods.registry import METHODS
from hashlab.storage.models import model_from_plain, model_to_plain

SOURCE = '''
import hashlab as hl
from hashlab import ITQ

class Planes(hl.Hasher):
    """Random planes."""
    def __init__(self, n_bits=16, *, random_state=None):
        self.n_bits, self.random_state = n_bits, random_state
    def _fit(self, X, y, rng):
        self.planes_ = rng.standard_normal((X.shape[1], self.n_bits))
    def _project(self, X):
        return X @ self.planes_

if __name__ == "__main__":
    raise RuntimeError("This part is not for hashlab.")
'''
FLAG = ("--hashers", "my hashers.py")


@pytest.fixture(autouse=True)
def forget(tmp_path, monkeypatch, blobs):
    """Write the file and some data. The function returned undoes all registering."""
    before = dict(METHODS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path(FLAG[1]).write_text(SOURCE)
    np.savez("items.npz", features=blobs[0], labels=blobs[1])

    def forget():
        METHODS.clear()
        METHODS.update(before)

    yield forget
    forget()


def test_compare_index_search_and_export(hashlab, forget):
    assert "Planes" in hashlab("compare", "items.npz", *FLAG, "--bits", 8, "--seeds", 1)
    advice = hashlab("compare", "items.npz", *FLAG, "--method", "planes", "--seeds", 1)
    forget()
    hashlab(*shlex.split(advice[advice.index("hashlab index") :].splitlines()[0])[1:])
    for command in (
        ["search", "items.hashlab", "7"],
        ["export", "items.hashlab"],
        ["index", "items.npz", "items.hashlab"],
    ):
        forget()
        assert "holds a Planes" in (refusal := hashlab(*command, status=1))
        assert "--hashers" in refusal
        assert "Planes" not in METHODS
        assert hashlab(*command, *FLAG)
    hashlab("index", "items.npz", "new.hashlab", *FLAG)
    assert hl.load("new.hashlab").method == "Planes"


def test_edited_code_never_searches_the_codes_of_the_old(hashlab):
    hashlab("index", "items.npz", "items.hashlab", *FLAG)
    Path(FLAG[1]).write_text(SOURCE.replace("Random planes", "Other words"))
    hashlab("search", "items.hashlab", "7", *FLAG)
    for edit in ("X @ self.planes_ - 0.1", "X @ self.weights_"):
        Path(FLAG[1]).write_text(SOURCE.replace("X @ self.planes_", edit))
        assert "Planes has changed" in hashlab("search", "items.hashlab", "7", *FLAG, status=1)


def test_a_refit_takes_the_edited_file(hashlab):
    source = SOURCE.replace("*, random_state=None):", "shift=0):\n        self.shift = shift")
    source = source.replace("= n_bits, random_state", "= n_bits, 0")
    Path(FLAG[1]).write_text(source := source.replace("X @ self", "self.shift + X @ self"))
    hashlab("index", "items.npz", "items.hashlab", *FLAG)
    Path(FLAG[1]).write_text(source.replace("shift=0", "shift=0.25"))
    hashlab("index", "items.npz", "items.hashlab", *FLAG, "--refit")
    assert hl.load("items.hashlab").model.shift == 0.25
    Path(FLAG[1]).write_text(SOURCE)
    assert "--refit" in hashlab("index", "items.npz", "items.hashlab", *FLAG, status=1)
    hashlab("index", "items.npz", "items.hashlab", *FLAG, "--refit")
    index = hl.load("items.hashlab")
    assert np.array_equal(index.codes, hl.encode(index.model, index.features))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "no Python file my hashers.py"),
        ("import hashlab as hl\nhl.register('A', hl.LSH)\n1 / 0", "py, line 3: ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("raise SystemExit(0)", "line 1: SystemExit"),
        ("from hashlab import ITQ", "defines no hasher"),
        (SOURCE.replace("Planes", "BiHalf"), "rename the class"),
        (SOURCE + "class More(Planes): pass", "one of Planes, More with --method"),
    ],
)
def test_a_faulty_file_gets_one_line(hashlab, source, message):
    Path(FLAG[1]).write_text(source) if source else Path(FLAG[1]).unlink()
    refusal = hashlab("index", "items.npz", "items.hashlab", *FLAG, status=1)
    assert message in refusal
    assert refusal.count("\n") == 1
    assert "A" not in METHODS


def test_a_file_may_choose_its_names_and_import_its_neighbours(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/planes_of_mine.py").write_text(SOURCE)
    (tmp_path / "lab/json.py").write_text(
        "import json, hashlab, planes_of_mine\nhashlab.register('My planes', planes_of_mine.Planes)"
    )
    assert hl.register_file("lab/json.py") == ["My planes"]
    assert type(hl.make_model("my-planes")).__name__ == "Planes"


def test_workers_get_the_code(digits):
    hl.register_file(FLAG[1])
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client:
        table = hl.sweep(digits, "Planes", seeds=1, cache=False, scheduler=client)
    assert table["map"][0] == hl.sweep(digits, "Planes", seeds=1)["map"][0]


def test_show_the_python_imports_the_file(forget, tmp_path):
    names = hl.register_file(tmp_path / FLAG[1])
    page = hl.lab.Dashboard(Catalog("items.npz", methods=names, public=True))
    script = python_for(page.state, ["Planes"])
    expected = page.state.workspace.run("Planes", page.state.settings()).scores.map
    assert str(tmp_path) not in script
    forget()
    exec(script, variables := {})
    assert variables["scores"].map == expected


def test_serve_opens_with_the_files_hashers(visit):
    hl.register_file(FLAG[1])
    expected = expected_headline(hl.split(hl.read("items.npz")), "Planes", n_bits=32)
    assert float(expected.split()[1]) > 0.8  # chance is a sixth
    with serving(*SERVE, "items.npz", *FLAG, "--no-ahead") as port:
        page = visit(f"http://127.0.0.1:{port}")
        expect(page.get_by_role("button", name="Remove Planes")).to_be_visible()
        expect(page.get_by_text("distinct codes")).to_have_count(4)
        expect(headline(page, "Planes")).to_have_text(expected)


def test_a_users_namesake_of_a_new_method_still_opens_as_theirs(blobs):
    exec(SOURCE.replace("Planes", "SDH"), theirs := {"__name__": "theirs"})
    hl.register("My SDH", theirs["SDH"])
    saved = model_to_plain(theirs["SDH"]().fit(blobs[0]))
    del saved["probe"]  # as format 1 has it
    assert saved["$model"] == "SDH"
    assert type(model_from_plain(saved)) is theirs["SDH"]
    assert type(model_from_plain(model_to_plain(hl.SDH().fit(*blobs)))) is hl.SDH
    del METHODS["My SDH"]
    with pytest.raises(ValueError, match="holds a SDH"):
        model_from_plain(saved)
