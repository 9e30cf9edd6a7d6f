"""The notebooks run, their checks tell right from wrong, and the course's page is true to them."""

import importlib.util
import os
import re
import subprocess
import sys
import tomllib
from importlib.machinery import ModuleSpec
from pathlib import Path
from urllib.parse import parse_qsl

import nbformat
import pytest
from nbclient import NotebookClient

from hashlab.lab.compute.catalog import Catalog
from hashlab.lab.compute.workspace import known_methods
from hashlab.lab.views.state import State

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))
PAGE = (ROOT / "docs/course.md").read_text("utf-8")
INSTALL = nbformat.read(NOTEBOOKS[0], as_version=4).cells[1].source
WHEEL = "hashlab-0.1.0-py3-none-any.whl"
SOLUTION = re.compile(
    r"<details><summary>Solution</summary>\n\n```python\n(.+?)```\n\n\S.+\n\n</details>", re.S
)
# A module of None in sys.modules would not do, as SciPy looks there for torch's arrays.
HIDE_EXTRAS = """
import importlib.machinery as _machinery, sys as _sys
_hidden = {"torch", "faiss"}
class _Finder(_machinery.PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in _hidden else super().find_spec(name, path, target)
_sys.meta_path[_sys.meta_path.index(_machinery.PathFinder)] = _Finder
"""
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def cells_of(path):
    return nbformat.read(path, as_version=4).cells


def tagged(cells, tag):
    return [cell for cell in cells if tag in cell.metadata.get("tags", [])]


def printed(cell):
    return "".join(output.text for output in cell.outputs if output.get("name") == "stdout")


def attempts(path):
    """Each answer to try, with its check and whether it is right."""
    cells = cells_of(path)
    exercises = tagged(cells, "check"), tagged(cells, "solution"), ANSWERS[path.stem]
    for check, solution, answers in zip(*exercises, strict=True):
        code = SOLUTION.fullmatch(solution.source)[1]
        assert answers["wrong"]
        for kind in ("wrong", "right"):
            for old, new in answers.get(kind, []):
                assert code.count(old) == 1, old
                yield code.replace(old, new), check.source, kind == "right"
        yield code, check.source, True


@each_notebook
def test_notebook_runs_and_its_checks_tell_right_from_wrong(path, tmp_path):
    notebook, new_cell = nbformat.read(path, as_version=4), nbformat.v4.new_code_cell
    own = notebook.cells
    tried = [(new_cell(f"{code}\n{check}"), is_right) for code, check, is_right in attempts(path)]
    again = [new_cell(cell.source) for cell in tagged(own, "optional")]
    notebook.cells = [new_cell(HIDE_EXTRAS), *own, *(cell for cell, _ in tried)]
    notebook.cells += [new_cell("_hidden.clear()"), *again]
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    # When nbclient mimics an Output widget, it can miss the cell's reply and wait until the
    # timeout. Without that, what `interact` shows, errors included, goes to the cell.
    client.widget_registry.clear()
    client.execute(env=os.environ | {"HASHLAB_DATA": str(tmp_path / "downloads")})

    outputs = [output for cell in own for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output["output_type"] == "error"]
    only_text = [
        o["data"]["text/plain"] for o in outputs if set(o.get("data", ())) == {"text/plain"}
    ]
    assert all(len(text) < 1000 for text in only_text)  # no figure or page shown as its source
    assert sum("data" in output for output in outputs) >= 4
    assert not (tmp_path / "downloads").exists()
    assert not tagged(own, "install")[0].outputs

    for check in tagged(own, "check"):
        assert printed(check).startswith("○ Not answered"), check.source
    for cell, is_right in tried:
        verdict = r"✓ Right\." if is_right else r"✗ Not yet\. (?!Your answer led to)\S.+"
        assert re.fullmatch(verdict, printed(cell).splitlines()[-1]), cell.source

    for without, with_it in zip(tagged(own, "optional"), again, strict=True):
        extra = re.search(r'find_spec\("(\w+)"\)', without.source)[1]
        assert re.search(f"left out.+{extra}", printed(without))
        if importlib.util.find_spec(extra):
            *_, shown = (o.data for o in with_it.outputs if "data" in o)  # after any progress bar
            bars = {bar["name"] for bar in shown["application/vnd.plotly.v1+json"]["data"]}
            assert {"torch": "CSQ", "faiss": "faiss's PQ"}[extra] in bars


@each_notebook
def test_notebook_has_the_parts_of_a_lesson(path):
    cells = cells_of(path)
    code = [cell for cell in cells if cell.cell_type == "code"]
    assert not [cell for cell in code if cell.outputs or cell.execution_count]
    assert re.search(r"\*\*Goals\.\*\*.+\n\n(- .+\n)+- ", cells[0].source)
    assert re.match(r"## References\n\n(- .+\d{4}.*\n){2}", cells[-1].source)
    assert tagged(cells, "install") == code[:1]
    assert code[0].source == INSTALL

    starters = tagged(cells, "starter")
    assert 2 <= len(starters) <= 3
    assert any("raise NotImplementedError" in cell.source for cell in starters)
    for number, starter in enumerate(starters, 1):
        task, _, check, solution = cells[cells.index(starter) - 1 :][:4]
        assert f"### Exercise {number}: " in task.source
        assert tagged([check], "check")
        assert tagged([solution], "solution")

    needs_a_kernel = [c for c in code if re.search(r"lab\.(sliders|Dashboard)|pn\.", c.source)]
    assert tagged(cells, "live") == needs_a_kernel


@each_notebook
def test_notebook_links_to_the_next_and_to_nothing_that_a_copy_lacks(path):
    text = "\n".join(cell.source for cell in cells_of(path) if cell.cell_type == "markdown")
    links = [link for link in re.findall(r"\]\((.+?)\)", text) if not link.startswith("https://")]
    assert set(links) <= {other.name for other in NOTEBOOKS}
    following = NOTEBOOKS[(NOTEBOOKS.index(path) + 1) % len(NOTEBOOKS)]
    question = cells_of(following)[0].source.splitlines()[0].partition(". ")[2]
    assert text.endswith(f"[{question}]({following.name})")
    assert f"](../notebooks/{following.name}) | {question} |" in PAGE


class FreshMachine:
    """Runs the install cell where hashlab is missing, and records what pip is asked for."""

    def __init__(self):
        self.commands, self.spec, self.status = [], None, 0

    def pip(self, command, **_):
        self.commands.append(command)
        return subprocess.CompletedProcess(command, self.status, "", "No space left")

    def run_cell(self, source=""):
        exec(INSTALL.replace('HASHLAB = ""', f"HASHLAB = {source!r}"), {})


@pytest.fixture
def machine(monkeypatch, tmp_path):
    fresh, find_spec = FreshMachine(), importlib.util.find_spec
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "run", fresh.pip)
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda n: fresh.spec if n == "hashlab" else find_spec(n)
    )
    return fresh


def test_install_cell_does_nothing_where_hashlab_is_installed(machine):
    Path(WHEEL).touch()
    machine.spec = ModuleSpec("hashlab", None, origin="hashlab/__init__.py")
    machine.run_cell()
    assert not machine.commands


@pytest.mark.parametrize("source", ["", "other/own.whl", "git+https://example.org/hashlab.git"])
def test_install_cell_takes_a_wheel_or_a_git_url(machine, source, capsys):
    Path("other").mkdir()
    for name in (WHEEL, "other/own.whl"):
        Path(name).touch()
    machine.spec = ModuleSpec("hashlab", None, is_package=True)  # a clone's folder, not the package
    machine.run_cell(source)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    widgets = [name for name in project["optional-dependencies"]["notebook"] if "widget" in name]
    assert machine.commands == [[sys.executable, "-m", "pip", "install", source or WHEEL, *widgets]]
    assert "Restart" in capsys.readouterr().out


@pytest.mark.parametrize("source", ["", "hashlab", "missing.whl"])
def test_install_cell_never_installs_by_name(machine, source):
    with pytest.raises(RuntimeError, match="Upload one"):
        machine.run_cell(source)
    assert not machine.commands


def test_install_cell_says_why_it_failed(machine, monkeypatch):
    Path(WHEEL).touch()
    machine.status = 1
    with pytest.raises(RuntimeError, match="No space left"):
        machine.run_cell()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 13, 5))
        with pytest.raises(RuntimeError, match=r"needs Python 3\.14"):
            machine.run_cell()
    assert len(machine.commands) == 1


def test_the_plan_takes_90_minutes_and_its_links_hold_settings_that_exist():
    spans = [tuple(map(int, span)) for span in re.findall(r"^\| (\d+) to (\d+) \|", PAGE, re.M)]
    assert [0, *(end for _, end in spans)] == [*(start for start, _ in spans), 90]
    links = re.findall(r"\(http://127\.0\.0\.1:5006/\?(.+?)\)", PAGE)
    assert len(links) >= len(spans) / 2
    for link in links:
        wanted = dict(parse_qsl(link, strict_parsing=True))
        state = State(Catalog(), wanted)  # it drops what it does not accept
        assert wanted.items() <= state.to_url().items(), link
        assert known_methods(state.methods) == state.methods
