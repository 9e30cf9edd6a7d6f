"""The command line. Each command imports what it needs, so that --help is quick."""

import io
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import hashlab as hl

app = typer.Typer(
    help="Short binary codes for images and vectors: compare methods, build an index, search it.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_DATA = "A folder of pictures, a file of vectors, or a data set's name such as mnist-5k."
Data = Annotated[str, Argument(metavar="DATA", help=_DATA)]
Out = Annotated[Path, Argument(metavar="OUT", help="The index file, such as photos.hashlab.")]
Descriptor = Annotated[
    str | None,
    Option(
        help="For images: gist (the default for photos), gist-384, pixels, dinov2-small, vgg16-fc7 or timm:MODEL."
    ),
]
Label = Annotated[str | None, Option(help="The column or array with the labels, or none.")]
Id = Annotated[str | None, Option(help="The column or array with the ids, or none.")]
Features = Annotated[str | None, Option(help="The array, list column or columns (a,b,c) to hash.")]
Ignore = Annotated[list[str] | None, Option(help="A column to leave out; may be repeated.")]
Metric = Annotated[str | None, Option(help="What makes items near: euclidean (default) or cosine.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]


@app.command()
def serve(
    data: Annotated[str, Argument(metavar="[DATA]", help=f"{_DATA} Or an index.")] = "mnist-5k",
    port: Annotated[int, Option(min=1, max=65535, help="The port to listen on.")] = 5006,
    address: Annotated[str, Option(help="An address of this machine, to let a class connect.")] = "127.0.0.1",
    show: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    descriptor: Descriptor = None, label: Label = None, id: Id = None, features: Features = None,
    ignore: Ignore = None,
) -> None:  # fmt: skip
    """Open the dashboard."""
    from .lab.server import serve

    options = {"label": label, "id": id, "features": features, "ignore": ignore}
    serve(data, descriptor, {k: v for k, v in options.items() if v}, address, port, show)


@app.command()
def compare(
    data: Data,
    method: Annotated[list[str] | None, Option(help="A method to try; may be repeated or be a,b,c.")] = None,
    bits: Annotated[list[str] | None, Option(help="Code lengths; by default 32,64,128.")] = None,
    seeds: Annotated[int, Option(help="How many splits and fits to average.")] = 3,
    max_items: Annotated[int, Option(help="Larger data is sampled.")] = 20_000,
    report: Annotated[Path, Option(help="Where the HTML report goes.")] = Path("hashlab-compare.html"),
    descriptor: Descriptor = None, metric: Metric = None, label: Label = None, id: Id = None,
    features: Features = None, ignore: Ignore = None, scheduler: Scheduler = None,
) -> None:  # fmt: skip
    """Find the method and code length that suit your data."""
    from .methods.registry import full_name
    from .reports.compare import METHODS
    from .reports.output import check_report_path

    check_report_path(report)
    methods = [full_name(name) for name in _listed(method) or METHODS]
    lengths = [int(n) if n.isdecimal() else n for n in _listed(bits)] or [32, 64, 128]
    items = hl.read(data, descriptor, label=label, id=id, features=features, ignore=ignore or ())
    options: dict[str, Any] = {"metric": metric, "max_items": max_items, "scheduler": scheduler}
    comparison = hl.compare(items, methods, lengths, seeds=seeds, **options)  # type: ignore[arg-type]
    print(_printable(repr(comparison)))
    comparison.write_report(report)
    _tell(f"Report: {report}")


@app.command()
def index(
    data: Data,
    out: Out,
    method: Annotated[str | None, Option(help="By default AtlasHash-neighbors.")] = None,
    bits: Annotated[int | None, Option(help="The code length; by default 128.")] = None,
    keep_features: Annotated[bool | None, Option(help="Store the descriptors for re-ranking (the default).")] = None,
    refit: Annotated[bool, Option("--refit", help="Fit the model anew on an update.")] = False,
    seed: Annotated[int, Option(help="The seed of the fit.")] = 0,
    descriptor: Descriptor = None, metric: Metric = None, label: Label = None, id: Id = None,
    features: Features = None, ignore: Ignore = None, scheduler: Scheduler = None,
) -> None:  # fmt: skip
    """Build an index, or bring one up to date."""
    hl.build_index(
        data, out, method, bits, descriptor=descriptor, metric=metric, keep_features=keep_features,
        refit=refit, seed=seed, scheduler=scheduler, announce=lambda text: print(f"{out}: {text}"),
        label=label, id=id, features=features, ignore=ignore or (),
    )  # fmt: skip


@app.command()
def search(
    out: Out,
    query: Annotated[str | None, Argument(metavar="[QUERY]", help="A picture, a file of vectors, or a stored id.")] = None,
    k: Annotated[int, Option("-k", "--k", help="Results for each query.")] = 10,
    shortlist: Annotated[int | None, Option(help="Hamming results to re-rank; 0 for none.")] = None,
    duplicates: Annotated[bool, Option("--duplicates", help="List groups of near-duplicates.")] = False,
    tolerance: Annotated[float, Option(help="How far apart duplicates may be, as a share of a typical distance.")] = 0.25,
    sheet: Annotated[Path | None, Option(help="Also write an HTML contact sheet here.")] = None,
    as_json: AsJson = False, label: Label = None, id: Id = None, features: Features = None,
    ignore: Ignore = None, scheduler: Scheduler = None,
) -> None:  # fmt: skip
    """Show the items most similar to a query, or groups of near-duplicates."""
    from .data.readers.choices import Choices
    from .storage.saving import load_index

    if duplicates == (query is not None):
        raise ValueError("Give either a QUERY or --duplicates.")
    items, queries = load_index(out), None
    if query is None:
        results = items.duplicates(tolerance, scheduler=scheduler)
    elif Path(query).exists():
        queries = items.queries_from(query, Choices(label, id, features, ignore or ()))
        results = items.search(queries, k, shortlist=shortlist, scheduler=scheduler)
    else:
        try:
            row = items.row_of(query)
        except ValueError as error:
            raise ValueError(f"There is no file {query}. {error}") from None
        results = items.search(id=query, k=k, shortlist=shortlist, scheduler=scheduler)
        queries = items.dataset().take([row]) if sheet else None  # type: ignore[arg-type]
    _print_table(results.drop(columns="row"), as_json)
    if sheet:
        hl.contact_sheet(items, results, sheet, queries)
        _tell(f"Contact sheet: {sheet}")


@app.command()
def export(
    out: Out,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Without it, csv and pgvector go to stdout, and the rest beside OUT.")] = None,
    format: Annotated[str | None, Option(help="npz, npy, faiss, pgvector, csv or parquet; by default FILE's ending.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:  # fmt: skip
    """Write the codes for NumPy, faiss, pgvector, CSV or Parquet."""
    from .storage.export import WRITERS, format_of
    from .storage.saving import file_of, load_index

    items, format = load_index(out), format_of(format or (file.suffix if file else "csv"))
    if file is None and format in ("csv", "pgvector"):
        WRITERS[format](items, sys.stdout.buffer)
    else:
        file = file or file_of(out).with_suffix(f".{format}")
        print(*hl.export(items, file, format, overwrite=overwrite), sep="\n")


@app.command()
def reproduce(
    out: Annotated[Path, Option(help="The folder for report.html and the CSVs.")] = Path("hashlab-report"),
    quick: Annotated[bool, Option("--quick", help="5,000 digits, one seed, no download.")] = False,
    large: Annotated[bool, Option("--large", help="Add LabelMe, SIFT1M, GIST1M and VGG.")] = False,
    paper: Annotated[str | None, Option(help="Only imh or only gemb.")] = None,
    seeds: Annotated[int | None, Option(help="By default 3, or 1 with --quick.")] = None,
    scheduler: Scheduler = None,
) -> None:  # fmt: skip
    """Run the experiments of the IMH and Gemb papers. An interrupted run resumes."""
    if quick and large:
        raise ValueError("Choose one of --quick and --large.")
    scale = "quick" if quick else "large" if large else "full"
    print(hl.reproduce(out, scale, paper=paper, seeds=seeds, announce=_tell, scheduler=scheduler))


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
    """Run a command; a failure ends with one line on stderr. HASHLAB_DEBUG=1 shows the traceback."""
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
