"""Handing out the course's notebooks."""

import os
from pathlib import Path

from .._runtime.extras import require
from .._runtime.files import replacing

_PACKAGE = Path(__file__).parents[1]


def notebooks() -> list[Path]:
    """Return the notebooks in their order. A wheel has them in the package, a clone beside it."""
    holder = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent
    return sorted(holder.glob("notebooks/*.ipynb"))


def copy_course(folder: Path) -> str:
    """Copy the notebooks that a folder lacks, and say what was done. No file is replaced."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file; name a folder for the notebooks.")
    folder.mkdir(parents=True, exist_ok=True)
    missing = [path for path in notebooks() if not os.path.lexists(folder / path.name)]
    for path in missing:
        with replacing(folder / path.name) as file:
            file.write(path.read_bytes())
    told = f"Copied {len(missing)} of the {len(notebooks())} notebooks to {folder}."
    if len(missing) < len(notebooks()):
        told += " Those already there are left as they are; delete one to get a fresh copy."
    return told


def open_course(folder: Path) -> None:
    """Run JupyterLab on the first notebook in a folder, until Ctrl-C."""
    require("notebook", "Opening JupyterLab")
    from jupyterlab.labapp import main

    first = f"--LabApp.default_url=/lab/tree/{notebooks()[0].name}"
    # Many containers have no user but root, for whom Jupyter would ask for a flag that we lack.
    main([f"--ServerApp.root_dir={folder.resolve()}", first, "--ip=127.0.0.1", "--allow-root"])
