"""The set-ups agree, the layers hold, and the docs' code runs."""

import ast
import doctest
import re
import tomllib
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import hashlab as hl

ROOT = Path(__file__).parents[1]
LAYERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in (ROOT / "hashlab").rglob("*.py")
    if not path.name.startswith("__")
}


def test_the_set_ups_ask_for_one_python():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    version = (ROOT / ".python-version").read_text().strip()
    assert project["requires-python"] == f">={version}"
    assert f"- python={version}\n" in (ROOT / "environment.yml").read_text()


def imported_by(module):
    """The package's modules that one imports anywhere, also inside its functions."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            found |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return found


def test_imports_point_up_the_table_of_the_architecture_and_form_no_circle():
    graph = {module: imported_by(module) for module in MODULES}
    assert set(LAYERS) == {module.split(".")[1] for module in MODULES if module.count(".") > 1}
    for module, targets in graph.items():
        if (layer := module.split(".")[1]) in LAYERS:
            below = [f"hashlab.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
            assert not [target for target in targets if target.startswith(tuple(below))], module
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("module", [m for m in MODULES if ">>>" in MODULES[m].read_text("utf-8")])
def test_examples_in_docstrings_run(module, request):
    if hasattr(import_module(module), "NeuralHasher"):
        request.getfixturevalue("torch")
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted > failed == 0


def test_methods_holds_only_estimators_each_with_a_reference_and_an_example():
    for path in (ROOT / "hashlab/methods").glob("[!_]*.py"):
        if path.stem not in ("base", "neural", "registry", "user_files"):
            tree = ast.parse(path.read_text("utf-8"))
            (name,) = (n.name for n in tree.body if getattr(n, "name", "_")[0] != "_")
            assert {"References", "Examples"} <= set(getattr(hl, name).__doc__.split())


PAGES = [
    path
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    if "```python" in path.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_python_in_the_docs_runs(page, photos, monkeypatch, capsys, request):
    if "NeuralHasher)" in page.read_text("utf-8"):
        request.getfixturevalue("torch")
    monkeypatch.chdir(photos.parent)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)), {})
    assert capsys.readouterr().out
