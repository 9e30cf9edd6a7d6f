"""Tables for spreadsheets."""

import re

import pandas as pd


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
