"""`hashlab course`, from a clone and from a wheel."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from browser import serving
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
NOTEBOOKS = {path.name: path.read_bytes() for path in sorted(ROOT.glob("notebooks/*.ipynb"))}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_students_edits_are_kept_and_a_deleted_notebook_comes_back(hashlab, tmp_path):
    hashlab("course", "--no-show")
    folder, (edited, deleted, *_) = tmp_path / "hashlab-course", NOTEBOOKS
    assert contents(folder) == NOTEBOOKS
    (folder / edited).write_bytes(b"my answers")
    (folder / deleted).unlink()
    hashlab("course", "--no-show")
    assert contents(folder) == NOTEBOOKS | {edited: b"my answers"}
    assert "is a file" in hashlab("course", folder / edited, status=1)


def test_without_jupyterlab_it_copies_and_names_the_extra(hashlab, tmp_path, monkeypatch):
    monkeypatch.setattr("hashlab._runtime.extras.find_spec", lambda _: None)
    assert "needs the notebook extra" in hashlab("course", "a/b", status=1)
    assert contents(tmp_path / "a/b") == NOTEBOOKS


def test_a_wheel_has_every_file_of_the_package_and_hands_out_the_course(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = [p for p in ROOT.glob("hashlab/**/*.*") if "__pycache__" not in p.parts]
    own = {path.relative_to(ROOT).as_posix() for path in files}
    assert packed == own | {f"hashlab/notebooks/{name}" for name in NOTEBOOKS}

    first = next(iter(NOTEBOOKS))
    (tmp_path / "installed/hashlab/notebooks" / first).write_bytes(b"the wheel's")
    command = [sys.executable, "-m", "hashlab", "course", tmp_path / "mine", "--no-show"]
    subprocess.run(command, cwd=tmp_path / "installed", check=True)
    assert contents(tmp_path / "mine") == NOTEBOOKS | {first: b"the wheel's"}


def test_jupyterlab_opens_on_the_first_notebook(visit, tmp_path):
    (tmp_path / "jupyter_lab_config.py").write_text(
        "c.ServerApp.open_browser = c.LabApp.open_browser = False; c.LabApp.news_url = None\n"
        "c.LabApp.check_for_updates_class = 'jupyterlab.NeverCheckForUpdate'\n"
        "c.LabApp.extension_manager = 'readonly'"
    )
    private = {f"JUPYTER_{name}_DIR": str(tmp_path) for name in ("CONFIG", "RUNTIME")}
    command = ["env", "JUPYTER_PORT={port}", sys.executable, "-m", "hashlab", "course", "a class"]
    env = os.environ | private | {"JUPYTER_TOKEN": (token := os.urandom(16).hex())}
    with serving(*command, cwd=tmp_path, env=env) as port:
        page = visit(f"http://127.0.0.1:{port}/?token={token}")
        expect(page.locator(".lm-DockPanel .lm-mod-current")).to_have_text(next(iter(NOTEBOOKS)))
        expect(page.locator(".jp-Notebook h1")).to_be_visible()
