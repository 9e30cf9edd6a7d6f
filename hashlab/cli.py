"""The command line. Each command imports what it needs, so that --help is quick."""

import gc
import io
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import typer

import hashlab as hl

from . import cli_options as opt

app = typer.Typer(
    help="Short binary codes for images and vectors: compare methods, build an index, search it.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def serve(
    data: opt.DataOrIndex = "mnist-5k",
    port: opt.Port = 5006,
    address: opt.Address = "127.0.0.1",
    allow_host: opt.AllowHost = None,
    show: opt.Show = True,
    ahead: opt.Ahead = True,
    descriptor: opt.Descriptor = None,
    metric: opt.Metric = None,
    standardize: opt.Standardize = None,
    label: opt.Label = None,
    id: opt.Id = None,
    features: opt.Features = None,
    ignore: opt.Ignore = None,
    header: opt.Header = None,
    decimal: opt.Decimal = None,
) -> None:
    """Open the dashboard."""
    options = _reading(locals(), "metric", "standardize")
    gc.disable()  # until the server has made its imports, of which collecting takes a tenth
    try:
        from .lab.server import app as server

        server.serve(data, descriptor, options, address, port, allow_host or [], show, ahead)
    finally:
        gc.enable()


@app.command()
def compare(
    data: opt.Data,
    method: opt.Methods = None,
    bits: opt.Lengths = None,
    seeds: opt.Seeds = 3,
    max_items: opt.MaxItems = 20_000,
    report: opt.Report = Path("hashlab-compare.html"),
    descriptor: opt.Descriptor = None,
    metric: opt.Metric = None,
    standardize: opt.Standardize = None,
    label: opt.Label = None,
    id: opt.Id = None,
    features: opt.Features = None,
    ignore: opt.Ignore = None,
    header: opt.Header = None,
    decimal: opt.Decimal = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Find the method and code length that suit your data."""
    from ._runtime.checks import check_integer
    from ._runtime.outputs import check_report_path
    from .codes.packing import MAX_BITS
    from .methods.registry import full_name
    from .reports.compare import METHODS

    check_report_path(report)
    methods = [full_name(name) for name in _listed(method) or METHODS]
    given = [int(n) if n.isdecimal() else n for n in _listed(bits)] or [32, 64, 128]
    lengths = [check_integer("--bits", n, 1, MAX_BITS) for n in given]
    items = hl.read(data, descriptor, **_reading(locals(), "metric"))
    _tell(items.summary())
    options: dict[str, Any] = {"seeds": seeds, "max_items": max_items, "scheduler": scheduler}
    comparison = hl.compare(items, methods, lengths, standardize=bool(standardize), **options)
    print(_printable(repr(comparison)))
    comparison.write_report(report)
    _tell(f"Report: {report}")


@app.command()
def index(
    data: opt.Data,
    out: opt.Out,
    method: opt.Method = None,
    bits: opt.Bits = None,
    keep_features: opt.Keep = None,
    refit: opt.Refit = False,
    add: opt.Add = False,
    replace: opt.Replace = False,
    seed: opt.Seed = None,
    descriptor: opt.Descriptor = None,
    metric: opt.Metric = None,
    standardize: opt.Standardize = None,
    label: opt.Label = None,
    id: opt.Id = None,
    features: opt.Features = None,
    ignore: opt.Ignore = None,
    header: opt.Header = None,
    decimal: opt.Decimal = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Build an index, or bring one up to date."""
    hl.build_index(
        data, out, method, bits, descriptor=descriptor, keep_features=keep_features, seed=seed,
        refit=refit, add=add, replace=replace, scheduler=scheduler,
        announce=lambda text: print(_printable(text)),
        **_reading(locals(), "metric", "standardize"),
    )  # fmt: skip


@app.command()
def search(
    out: opt.Out,
    query: opt.Query = None,
    k: opt.K = 10,
    shortlist: opt.Shortlist = None,
    duplicates: opt.Duplicates = False,
    tolerance: opt.Tolerance = 0.25,
    sheet: opt.Sheet = None,
    as_json: opt.AsJson = False,
    label: opt.Label = None,
    id: opt.Id = None,
    features: opt.Features = None,
    ignore: opt.Ignore = None,
    header: opt.Header = None,
    decimal: opt.Decimal = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Show similar items, or groups of near-duplicates."""
    from ._runtime.outputs import check_report_path
    from .data.readers.choices import Choices
    from .index.saving import load_index

    if duplicates == (query is not None):
        raise ValueError("Give either a QUERY or --duplicates.")
    if sheet:
        check_report_path(sheet)
    items, queries = load_index(out), None
    if query is None:
        results = items.duplicates(tolerance, scheduler=scheduler)
    elif Path(query).exists():
        queries = items.queries_from(query, Choices(**_reading(locals())))
        results = items.search(queries, k, shortlist=shortlist, scheduler=scheduler)
        _tell(queries.summary())
    else:
        try:
            row = items.row_of(query)
        except ValueError as error:
            raise ValueError(f"There is no file {query}. {error}") from None
        results = items.search(id=query, k=k, shortlist=shortlist, scheduler=scheduler)
        queries = items.dataset(with_features=False).take([row]) if sheet else None
    _tell(items.summary(out.name))
    _print_table(results.drop(columns="row"), as_json)
    if sheet:
        hl.contact_sheet(items, results, sheet, queries)
        _tell(f"Contact sheet: {sheet}")


@app.command()
def export(
    out: opt.Out, file: opt.File = None, format: opt.Format = None, overwrite: opt.Overwrite = False
) -> None:
    """Write the codes for NumPy, faiss, pgvector, CSV or Parquet."""
    from .index.export import WRITERS, format_of
    from .index.saving import load_index
    from .storage.archive import file_of

    items, format = load_index(out), format_of(format or (file.suffix if file else "csv"))
    if file is None and format in ("csv", "pgvector"):
        WRITERS[format](items, sys.stdout.buffer)
    else:
        file = file or file_of(out).with_suffix(f".{format}")
        print(*hl.export(items, file, format, overwrite=overwrite), sep="\n")
    _tell(items.summary(out.name))


@app.command()
def reproduce(
    out: opt.Folder = Path("hashlab-report"),
    quick: opt.Quick = False,
    large: opt.Large = False,
    paper: opt.Paper = None,
    seeds: opt.SeedsByScale = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Run the experiments of the IMH and Gemb papers. An interrupted run resumes."""
    if quick and large:
        raise ValueError("Choose one of --quick and --large.")
    scale = "quick" if quick else "large" if large else "full"
    print(hl.reproduce(out, scale, paper=paper, seeds=seeds, announce=_tell, scheduler=scheduler))


def _reading(arguments: dict[str, Any], *more: str) -> dict[str, Any]:
    """Return those of a command's arguments that were given and say how to read its data."""
    names = ("label", "id", "features", "ignore", "header", "decimal", *more)
    return {name: arguments[name] for name in names if arguments[name] is not None}


def _listed(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]


def _printable(text: str) -> str:
    """Keep control characters in users' names from steering the terminal."""
    return text.translate(
        {c: f"\\x{c:02x}" for c in (*range(10), *range(11, 32), *range(127, 160))}
    )


def _print_table(table: Any, as_json: bool) -> None:
    if as_json:
        print(table.to_json(orient="records", indent=1))
    elif table.empty:
        _tell("Nothing found.")
    else:
        print(_printable(table.to_string(index=False, float_format="{:.4g}".format)))


def _tell(message: object, *_: object) -> None:
    print(_printable(" ".join(str(message).split("\n"))), file=sys.stderr)


def main() -> None:
    """Run a command. A failure is one line on stderr, or a traceback with HASHLAB_DEBUG=1."""
    warnings.showwarning = _tell  # type: ignore[assignment]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="hashlab")
    except Exception as error:
        if os.environ.get("HASHLAB_DEBUG"):
            raise
        _tell(f"hashlab: {str(error) or type(error).__name__}")
        sys.exit(1)
