"""An index's codes, for other tools."""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from .._runtime.checks import check_choice
from .._runtime.outputs import check_ours, to_csv, writing
from .._runtime.threads import spans
from ..codes.formats import to_bit_strings, to_hex
from .index import Index

_COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def export(
    index: Index, path: str | Path, format: str | None = None, *, overwrite: bool = False
) -> list[Path]:
    """Write an index's codes for another tool.

    Parameters
    ----------
    index : Index
        The index whose codes and ids are written.
    path : str or Path
        The file to write.
    format : {"npz", "npy", "faiss", "pgvector", "csv", "parquet"}, optional
        By default the path's ending tells. "npy" and "faiss" hold only codes, so the ids go into
        a second file, ``<path>.ids.csv``.
    overwrite : bool, default False
        Replace an earlier export. Any other file is never replaced.

    Returns
    -------
    paths : list of Path
        The files written.
    """
    path = Path(path).expanduser()
    format = format_of(format or path.suffix)
    files = {path: WRITERS[format]}
    if format in ("npy", "faiss"):
        files[path.with_name(f"{path.name}.ids.csv")] = partial(_write_csv, with_codes=False)
    for target in files:
        if target.exists() and str(target.resolve()) == index.source:
            raise FileExistsError(f"{target} exists and is the index's data; choose another name.")
        check_ours(target)
        if target.exists() and not overwrite:
            raise FileExistsError(
                f"{target} exists; choose another name, or pass --overwrite (in Python, "
                "overwrite=True)."
            )
    path.parent.mkdir(parents=True, exist_ok=True)
    for target, write in files.items():
        with writing(target) as file:
            write(index, file)
    return list(files)


def format_of(name: str) -> str:
    """Return the format that a name or a file ending stands for."""
    name = name.lower().lstrip(".")
    name = {"numpy": "npz", "hex": "csv", "tsv": "pgvector", "index": "faiss"}.get(name, name)
    check_choice("The format (or the file's ending)", name, WRITERS)
    return name


def _tables(index: Index, with_codes: bool = True) -> Iterator[pd.DataFrame]:
    for rows in spans(len(index), 2**16):
        table = index.describe_rows(rows)
        yield pd.DataFrame(table | ({"code": to_hex(index.codes[rows])} if with_codes else {}))


def _write_csv(index: Index, file: IO[bytes], with_codes: bool = True) -> None:
    for i, table in enumerate(_tables(index, with_codes)):
        file.write(to_csv(table, header=not i).encode())


def _write_parquet(index: Index, file: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.Schema.from_pandas(next(_tables(index)), preserve_index=False)
    with pq.ParquetWriter(file, schema.with_metadata({"n_bits": str(index.n_bits)})) as writer:
        for table in _tables(index):
            writer.write_table(pa.Table.from_pandas(table, schema, preserve_index=False))


def _write_npz(index: Index, file: IO[bytes]) -> None:
    columns = index.describe_rows(slice(None)).items()
    arrays = {f"{name}s": v.astype(str) if v.dtype == object else v for name, v in columns}
    np.savez(file, codes=index.codes, n_bits=index.n_bits, **arrays)


def _write_faiss(index: Index, file: IO[bytes]) -> None:
    """Write an IndexBinaryFlat: tag, bits, bytes, rows, trained, metric, and the data's length."""
    n, width = index.codes.shape
    file.write(struct.pack("<4siiq?iQ", b"IBxF", 8 * width, width, n, True, 1, n * width))
    for rows in spans(n, 2**20):
        file.write(index.codes[rows].tobytes())


def _write_pgvector(index: Index, file: IO[bytes]) -> None:
    for rows in spans(len(index), 2**16):
        ids = (str(id).translate(_COPY_ESCAPES) for id in index.ids[rows])
        bits = to_bit_strings(index.codes[rows], index.n_bits)
        file.write("".join(map("{}\t{}\n".format, ids, bits, strict=True)).encode())


WRITERS: dict[str, Callable[[Index, IO[bytes]], None]] = {
    "npz": _write_npz,
    "npy": lambda index, file: np.save(file, index.codes),
    "faiss": _write_faiss,
    "pgvector": _write_pgvector,
    "csv": _write_csv,
    "parquet": _write_parquet,
}
