"""The command line. Each command imports what it needs, so that --help is quick."""

import atexit
import gc
import io
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import hashlab as hl

_DATA = "A folder of pictures, a file of vectors, or a data set's name such as mnist-5k."
_DESCRIPTORS = (
    "dinov2-small@154 (the default for photos), dinov2-small, gist, gist-384, pixels, vgg16-fc7, "
    "timm:MODEL"
)
Data = Annotated[str, Argument(metavar="DATA", help=_DATA)]
Out = Annotated[Path, Argument(metavar="OUT", help="The index file, such as photos.hashlab.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Descriptor = Annotated[str | None, Option(help=f"For images: {_DESCRIPTORS}.")]
Label = Annotated[str | None, Option(help="The labels: a column, an array, FILE[:COLUMN] or none.")]
Id = Annotated[str | None, Option(help="The ids: a column, an array, FILE[:COLUMN] or none.")]
Features = Annotated[str | None, Option(help="The array, list column or columns (a,b,c) to hash.")]
Ignore = Annotated[list[str] | None, Option(help="A column to leave out; may be repeated.")]
Header = Annotated[bool | None, Option(help="Whether a text table's first row holds titles.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="A text table's decimal mark: . or ,")]
Standardize = Annotated[bool | None, Option(help="Give every column the same deviation.")]
Hashers = Annotated[
    list[str] | None,
    Option(metavar="FILE.py", help="Run this file of yours, and use the hashers that it defines."),
]
Metric = Annotated[str | None, Option(help="What makes items near: euclidean (default) or cosine.")]

app = typer.Typer(
    help="Short binary codes for images and vectors: learn the methods, compare them, search.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def serve(
    data: str = Argument("mnist-5k", metavar="[DATA]", help=f"{_DATA} Or an index."),
    port: int = Option(5006, min=1, max=65535, help="The port to listen on."),
    address: str = Option("127.0.0.1", help="An address of this machine, to let a class connect."),
    allow_host: list[str] | None = Option(
        None, metavar="NAME", help="A further host name that visitors use, such as a proxy's."
    ),
    show: bool = Option(True, help="Open the page in a browser."),
    ahead: bool = Option(True, help="Fit the sliders' next positions while idle."),
    hashers: Hashers = None,
    descriptor: Descriptor = None,
    metric: Metric = None,
    standardize: Standardize = None,
    label: Label = None,
    id: Id = None,
    features: Features = None,
    ignore: Ignore = None,
    header: Header = None,
    decimal: Decimal = None,
) -> None:
    """Open the dashboard."""
    options = _reading(locals(), "metric", "standardize") | {"methods": _registered(hashers)}
    gc.disable()  # until the server has made its imports, of which collecting takes a tenth
    try:
        from .lab.server import app as server

        server.serve(data, descriptor, options, address, port, allow_host or [], show, ahead)
    finally:
        gc.enable()


@app.command()
def publish(
    data: str = Argument("mnist-5k", metavar="[DATA]", help=f"{_DATA} Or an index."),
    out: Path = Option(Path("demo.html"), help="The HTML file to write."),
    method: list[str] | None = Option(None, help="Up to five methods, such as LSH,ITQ,Gemb+ITQ."),
    hashers: Hashers = None,
    descriptor: Descriptor = None,
    metric: Metric = None,
    standardize: Standardize = None,
    label: Label = None,
    id: Id = None,
    features: Features = None,
    ignore: Ignore = None,
    header: Header = None,
    decimal: Decimal = None,
) -> None:
    """Write the dashboard's first tab as one offline HTML file."""
    from .lab.compute.settings import DEFAULT_METHODS, MAX_METHODS

    options, own = _reading(locals(), "metric", "standardize"), _registered(hashers)
    methods = _listed(method) or (own and [*own, *DEFAULT_METHODS][:MAX_METHODS])
    hl.lab.publish(data, out, methods, descriptor=descriptor, announce=_tell, **options)


@app.command()
def course(
    folder: Path = Argument(
        Path("hashlab-course"), metavar="[FOLDER]", help="Your notebooks there are never replaced."
    ),
    show: bool = Option(True, help="Open JupyterLab after copying."),
) -> None:
    """Copy the course's notebooks into a folder, and open them."""
    from .lab.course import copy_course, open_course

    _tell(copy_course(folder := folder.expanduser()))
    if show:
        open_course(folder)


@app.command()
def compare(
    data: Data,
    method: list[str] | None = Option(None, help="Methods to try, such as ITQ,Gemb+ITQ,CSQ,OPQ."),
    bits: list[str] | None = Option(None, help="Code lengths; by default 32,64,128."),
    seeds: int | None = Option(None, help="Splits to average: 3, or 1 past 5,000 items."),
    max_items: int = Option(20_000, help="Larger data is sampled."),
    report: Path = Option(Path("hashlab-compare.html"), help="Where the HTML report goes."),
    hashers: Hashers = None,
    descriptor: Descriptor = None,
    metric: Metric = None,
    standardize: Standardize = None,
    label: Label = None,
    id: Id = None,
    features: Features = None,
    ignore: Ignore = None,
    header: Header = None,
    decimal: Decimal = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the method and code length that suit your data."""
    from ._runtime.checks import check_integer
    from ._runtime.outputs import check_report_path
    from .codes.packing import MAX_BITS
    from .experiments.references import row_name
    from .reports.compare import default_methods

    check_report_path(report)
    own = _registered(hashers)
    methods = [row_name(name) for name in _listed(method)]
    given = [int(n) if n.isdecimal() else n for n in _listed(bits)] or [32, 64, 128]
    lengths = [check_integer("--bits", n, 1, MAX_BITS) for n in given]
    items = hl.read(data, descriptor, **_reading(locals(), "metric"))
    _tell(items.summary())
    options: dict[str, Any] = {"seeds": seeds, "max_items": max_items, "scheduler": scheduler}
    chosen = methods or ([*own, *default_methods(items)] if own else None)
    comparison = hl.compare(items, chosen, lengths, standardize=bool(standardize), **options)
    print(_printable(repr(comparison)))
    comparison.write_report(report)
    _tell(f"Report: {report}")


@app.command()
def index(
    data: Data,
    out: Out,
    method: str | None = Option(None, help="By default AtlasHash-neighbors."),
    bits: int | None = Option(
        None, help="The code length; by default 384, or 128 for another method."
    ),
    keep_features: bool | None = Option(
        None, help="Store the descriptors for re-ranking (the default)."
    ),
    refit: bool = Option(False, "--refit", help="Fit the model anew, or rebuild a damaged index."),
    add: bool = Option(False, "--add", help="Keep the items that DATA does not have."),
    replace: bool = Option(False, "--replace", help="Keep only DATA's items, whatever that drops."),
    seed: int | None = Option(None, help="The seed of the fit; by default 0."),
    hashers: Hashers = None,
    descriptor: Descriptor = None,
    metric: Metric = None,
    standardize: Standardize = None,
    label: Label = None,
    id: Id = None,
    features: Features = None,
    ignore: Ignore = None,
    header: Header = None,
    decimal: Decimal = None,
    scheduler: Scheduler = None,
) -> None:
    """Build an index, or bring one up to date."""
    from .storage.archive import file_of

    if (own := _registered(hashers)) and method is None and not file_of(out).exists():
        if len(own) > 1:
            raise ValueError(f"Choose one of {', '.join(own)} with --method.")
        method = own[0]
    hl.build_index(
        data, out, method, bits, descriptor=descriptor, keep_features=keep_features, seed=seed,
        refit=refit, add=add, replace=replace, scheduler=scheduler,
        announce=lambda text: print(_printable(text)),
        **_reading(locals(), "metric", "standardize"),
    )  # fmt: skip


@app.command()
def search(
    out: Out,
    query: str | None = Argument(
        None, metavar="[QUERY]", help="A picture, a file of vectors, or a stored id."
    ),
    k: int = Option(10, "-k", "--k", help="Results for each query."),
    shortlist: int | None = Option(None, help="Nearest codes to re-rank, or 0 for none."),
    distance: str = Option("asymmetric", help="How codes are compared: asymmetric or hamming."),
    duplicates: bool = Option(False, "--duplicates", help="List groups of copies, the best first."),
    tolerance: float | None = Option(None, help="For duplicates: the largest distance, 0 to 1."),
    sheet: Path | None = Option(None, help="Also write an HTML contact sheet here."),
    as_json: bool = Option(False, "--json", help="Print JSON in place of a table."),
    hashers: Hashers = None,
    label: Label = None,
    id: Id = None,
    features: Features = None,
    ignore: Ignore = None,
    header: Header = None,
    decimal: Decimal = None,
    scheduler: Scheduler = None,
) -> None:
    """Show similar items, or groups of near-duplicates."""
    from ._runtime.outputs import check_report_path
    from .data.readers.choices import Choices
    from .index.saving import load_index

    if duplicates == (query is not None):
        raise ValueError("Give either a QUERY or --duplicates.")
    if sheet:
        check_report_path(sheet)
    _registered(hashers)
    items, queries = load_index(out), None
    options: Any = {"shortlist": shortlist, "distance": distance, "scheduler": scheduler}
    if query is None:
        results = items.duplicates(tolerance)
    elif Path(query).exists():
        queries = items.queries_from(query, Choices(**_reading(locals())))
        results = items.search(queries, k, **options)
        _tell(queries.summary())
    else:
        try:
            row = items.row_of(query)
        except ValueError as error:
            raise ValueError(f"There is no file {query}. {error}") from None
        results = items.search(id=query, k=k, **options)
        queries = items.dataset(with_features=False).take([row]) if sheet else None
    _tell(items.summary(out.name))
    _print_table(results.drop(columns="row"), as_json)
    if sheet:
        hl.contact_sheet(items, results, sheet, queries)
        _tell(f"Contact sheet: {sheet}")


@app.command()
def export(
    out: Out,
    file: Path | None = Argument(
        None, metavar="[FILE]", help="By default stdout for csv and pgvector, else beside OUT."
    ),
    format: str | None = Option(
        None, help="npz, npy, faiss, pgvector, csv or parquet; by default FILE's ending."
    ),
    overwrite: bool = Option(False, "--overwrite", help="Replace an earlier export."),
    hashers: Hashers = None,
) -> None:
    """Write the codes for NumPy, faiss, pgvector, CSV or Parquet."""
    from .index.export import WRITERS, format_of
    from .index.saving import load_index
    from .storage.archive import file_of

    _registered(hashers)
    items, format = load_index(out), format_of(format or (file.suffix if file else "csv"))
    if file is None and format in ("csv", "pgvector"):
        WRITERS[format](items, sys.stdout.buffer)
    else:
        file = file or file_of(out).with_suffix(f".{format}")
        print(*hl.export(items, file, format, overwrite=overwrite), sep="\n")
    _tell(items.summary(out.name))


@app.command()
def reproduce(
    out: Path = Option(Path("hashlab-report"), help="The folder for report.html and the CSVs."),
    quick: bool = Option(False, "--quick", help="5,000 digits, one seed, no download."),
    large: bool = Option(False, "--large", help="Add LabelMe, SIFT1M, GIST1M and CNN features."),
    paper: str | None = Option(None, help="Only one part: imh, gemb or modern."),
    seeds: int | None = Option(None, help="By default 3, or 1 with --quick."),
    scheduler: Scheduler = None,
) -> None:
    """Run the IMH and Gemb papers' experiments, and today's methods. An interrupted run resumes."""
    if quick and large:
        raise ValueError("Choose one of --quick and --large.")
    scale = "quick" if quick else "large" if large else "full"
    print(hl.reproduce(out, scale, paper=paper, seeds=seeds, announce=_tell, scheduler=scheduler))


def _reading(arguments: dict[str, Any], *more: str) -> dict[str, Any]:
    """Return those of a command's arguments that were given and say how to read its data."""
    names = ("label", "id", "features", "ignore", "header", "decimal", *more)
    return {name: arguments[name] for name in names if arguments[name] is not None}


def _registered(files: list[str] | None) -> list[str]:
    """Run the user's files, and return the names of the hashers in them."""
    return [name for file in files or [] for name in hl.register_file(file)]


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
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor is there any need to collect it at the end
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
