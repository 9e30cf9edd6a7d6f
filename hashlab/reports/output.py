"""Writing reports and tables without harming files that are not ours."""

import re
from pathlib import Path

import pandas as pd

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


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Return CSV in which a spreadsheet finds no formula: such text gets an apostrophe in front."""

    def inert(value: object) -> object:
        if hasattr(value, "tolist"):
            value = value.tolist()
        return (
            f"'{value}"
            if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
            else value
        )

    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    table = table.assign(**{name: table[name].map(inert) for name in texts})
    return table.to_csv(index=False, header=header, lineterminator="\r\n")
