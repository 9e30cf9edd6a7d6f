"""Parquet files, folders of them, and JSON Lines."""

import json
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from ..._runtime.files import open_text
from .choices import likely
from .limits import check_claimed_size


def read_parquet(path: Path, shards: list[Path] | None = None) -> pd.DataFrame:
    """Read a file, or the `shards` of a folder one after another."""
    values, tables = 0, []
    for shard in shards or [path]:
        with shard.open("rb") as stream:
            try:
                file = pq.ParquetFile(stream)
            except pa.ArrowException as error:
                raise ValueError(f"Cannot read {shard}: {error}") from None
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                values += sum(group.column(j).num_values for j in range(group.num_columns))
            check_claimed_size(path, [values], 4)
            table = file.read()
        # Two kinds of column are not stored as such: pandas' evenly spaced index, and partitions.
        for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
                steps = range(index["start"], index["stop"], index["step"])
                table = table.append_column(index["name"], pa.array(steps, pa.int64()))
        for name, _, value in (part.partition("=") for part in shard.relative_to(path).parts[:-1]):
            if value and name not in table.column_names:
                table = table.append_column(name, pa.repeat(unquote(value), len(table)))
        tables.append(table)
    return _frame(pa.concat_tables(tables, promote_options="permissive"))


def read_json_lines(path: Path) -> pd.DataFrame:
    """Read one JSON object a line, gzipped if the name says so."""
    check_claimed_size(path, [path.stat().st_size], 1)
    try:
        with pa.input_stream(path, "gzip" if path.suffix.lower() == ".gz" else None) as stream:
            return _frame(pa.json.read_json(stream, pa.json.ReadOptions(block_size=2**24)))
    except pa.ArrowInvalid:
        with open_text(path) as file:  # Arrow does not tell the line
            for number, line in enumerate(file, 1):
                try:
                    json.dumps({**json.loads(line.strip() or "{}")}, allow_nan=False)
                except ValueError, TypeError:
                    raise ValueError(
                        f"{path}, line {number}: expected one JSON object, with finite numbers."
                    ) from None
        raise


def _frame(table: pa.Table) -> pd.DataFrame:
    """Number the rows from 1. Lists stay in Arrow's memory; a record's fields become columns."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name.endswith(".indices") and column.null_count < len(column):
            raise ValueError(f"{name!r} belongs to sparse vectors; save them as dense ones")
        is_float_id = pa.types.is_floating(column.type) and likely("id", [name])
        if is_float_id and (abs(column.to_numpy()) > 2**53).any():
            raise ValueError(f"the numbers in {name!r} are too long to be exact; save them as text")
    frame = table.to_pandas(
        ignore_metadata=True,
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_nested(kind) else None,
    )
    return frame.set_axis(range(1, len(frame) + 1))
