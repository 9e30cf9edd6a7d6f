"""The set-ups agree, the layers hold, and the docs' code runs."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    "_runtime",
    "codes",
    "methods",
    "data",
    "evaluation",
    "plots",
    "storage",
    "reports",
    "lab",
]


def test_pip_and_conda_ask_for_the_same():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pip = {*project["dependencies"], *project["optional-dependencies"]["notebook"]}
    pip = {line for line in pip if ";" not in line}  # conda finds each platform's builds itself
    conda = set(re.findall(r"- (?:python-)?(\S+>=\S+)", (ROOT / "environment.yml").read_text()))
    assert conda == pip | {f"python{project['requires-python']}"}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    for path in (ROOT / "hashlab" / layer).rglob("*.py"):
        depth = len(path.relative_to(ROOT / "hashlab").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                target = (node.module or node.names[0].name).split(".")[0]
                assert LAYERS.index(target) <= LAYERS.index(layer), f"{path} imports {target}"


PAGES = [
    path
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    if "```python" in path.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_python_in_the_docs_runs(page, photos, monkeypatch, capsys):
    monkeypatch.chdir(photos.parent)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)), {})
    assert capsys.readouterr().out
