"""Writing reports without harming files that are not ours."""

from pathlib import Path

from .._runtime.files import replacing

_MARK = b'<meta name="generator" content="hashlab">'


def check_report_path(path: Path) -> None:
    """Raise unless `path` is free, or holds a page that hashlab wrote."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name an .html file.")
    if path.exists():
        with path.open("rb") as file:
            if _MARK not in file.read(400):
                raise FileExistsError(
                    f"{path} exists and is not a hashlab report; choose another name."
                )


def write_report(path: Path, page: str) -> None:
    """Write a page, replacing only an earlier report."""
    check_report_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(page.encode())
