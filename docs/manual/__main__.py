"""Build the manual as a static site: python -m docs.manual [FOLDER] [--quick]"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from panel.io.resources import DIST_DIR
from plotly.offline import get_plotlyjs

import hashlab as hl
from hashlab.lab import course

from .notebooks import write_notebook
from .reference import write_reference

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DEMO_LINK = '<p><a href="demo.html"><b>Open the demo</b></a>. It runs in your browser.</p>'


def contents(caption: str, pages: list[str]) -> str:
    """Return a group of pages for the site's menu."""
    return f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n{'\n'.join(pages)}\n```\n"


def gather(source: Path, quick: bool) -> None:
    """Lay the pages out as in the repository, so that their links hold in both places."""
    shutil.copytree(ROOT / "docs", source / "docs", ignore=shutil.ignore_patterns("manual"))
    shutil.copy(ROOT / "CHANGELOG.md", source)
    notebooks = course.notebooks()
    for path in notebooks:
        write_notebook(path, source / "notebooks", execute=not quick or path == notebooks[0])
    readme = (ROOT / "README.md").read_text("utf-8")
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", readme, re.MULTILINE)
    (source / "README.md").write_text(
        readme.replace("\n![", f"\n{DEMO_LINK}\n\n![", 1)
        + contents("Guide", listed)
        + contents("Notebooks", [f"notebooks/{path.stem}" for path in notebooks])
        + contents("Reference", write_reference(source)),
        "utf-8",
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, default=Path("site"))
parser.add_argument("--quick", action="store_true", help="Run one notebook; publish a small demo.")
arguments = parser.parse_args()
site = arguments.folder
with TemporaryDirectory() as work:
    gather(Path(work, "source"), arguments.quick)
    sphinx = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", "--conf-dir", HERE]
    if status := subprocess.call([*sphinx, "--doctree-dir", "trees", "source", "site"], cwd=work):
        sys.exit(status)
    shutil.copytree(f"{work}/site", site, dirs_exist_ok=True)  # myst-nb litters beside its output
(site / "_static/plotly.min.js").write_text(get_plotlyjs(), "utf-8")
katex = next(DIST_DIR.glob("bundled/katex/*/dist"))  # Panel brings it
shutil.copytree(katex, site / "_static/katex", dirs_exist_ok=True)
shutil.copy(site / "README.html", site / "index.html")
(site / ".nojekyll").touch()  # GitHub Pages would drop the folders that start with "_"
data, methods = ("digits", ["ITQ", "LSH"]) if arguments.quick else ("mnist-5k", None)
hl.lab.publish(data, site / "demo.html", methods)
print(f"The manual is at {site / 'index.html'}")
