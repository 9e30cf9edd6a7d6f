"""The commands' arguments and options, with their help."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_DATA = "A folder of pictures, a file of vectors, or a data set's name such as mnist-5k."
_DESCRIPTORS = (
    "gist (the default for photos), gist-384, pixels, dinov2-small, vgg16-fc7, timm:MODEL"
)

Data = Annotated[str, Argument(metavar="DATA", help=_DATA)]
DataOrIndex = Annotated[str, Argument(metavar="[DATA]", help=f"{_DATA} Or an index.")]
Out = Annotated[Path, Argument(metavar="OUT", help="The index file, such as photos.hashlab.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]

# Reading
Descriptor = Annotated[str | None, Option(help=f"For images: {_DESCRIPTORS}.")]
Label = Annotated[str | None, Option(help="The labels: a column, an array, FILE[:COLUMN] or none.")]
Id = Annotated[str | None, Option(help="The ids: a column, an array, FILE[:COLUMN] or none.")]
Features = Annotated[str | None, Option(help="The array, list column or columns (a,b,c) to hash.")]
Ignore = Annotated[list[str] | None, Option(help="A column to leave out; may be repeated.")]
Header = Annotated[bool | None, Option(help="Whether a text table's first row holds titles.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="A text table's decimal mark: . or ,")]
Standardize = Annotated[bool | None, Option(help="Give every column the same deviation.")]
Metric = Annotated[str | None, Option(help="What makes items near: euclidean (default) or cosine.")]

# serve
Port = Annotated[int, Option(min=1, max=65535, help="The port to listen on.")]
Address = Annotated[str, Option(help="An address of this machine, to let a class connect.")]
AllowHost = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A further host name that visitors use, such as a proxy's."),
]
Show = Annotated[bool, Option(help="Open the page in a browser.")]
Ahead = Annotated[bool, Option(help="Fit the sliders' next positions while idle.")]

# compare
Methods = Annotated[list[str] | None, Option(help="Methods to try, such as ITQ,IMH,Gemb+ITQ.")]
Lengths = Annotated[list[str] | None, Option(help="Code lengths; by default 32,64,128.")]
Seeds = Annotated[int, Option(help="How many splits and fits to average.")]
MaxItems = Annotated[int, Option(help="Larger data is sampled.")]
Report = Annotated[Path, Option(help="Where the HTML report goes.")]

# index
Method = Annotated[str | None, Option(help="By default AtlasHash-neighbors.")]
Bits = Annotated[int | None, Option(help="The code length; by default 128.")]
Keep = Annotated[bool | None, Option(help="Store the descriptors for re-ranking (the default).")]
Refit = Annotated[bool, Option("--refit", help="Fit the model anew, or rebuild a damaged index.")]
Add = Annotated[bool, Option("--add", help="Keep the items that DATA does not have.")]
Replace = Annotated[bool, Option("--replace", help="Keep only DATA's items, whatever that drops.")]
Seed = Annotated[int | None, Option(help="The seed of the fit; by default 0.")]

# search
Query = Annotated[
    str | None, Argument(metavar="[QUERY]", help="A picture, a file of vectors, or a stored id.")
]
K = Annotated[int, Option("-k", "--k", help="Results for each query.")]
Shortlist = Annotated[int | None, Option(help="Hamming results to re-rank, or 0 for none.")]
Duplicates = Annotated[bool, Option("--duplicates", help="List groups of near-duplicates.")]
Tolerance = Annotated[float, Option(help="For duplicates: a share of the typical distance.")]
Sheet = Annotated[Path | None, Option(help="Also write an HTML contact sheet here.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]

# export
File = Annotated[
    Path | None,
    Argument(metavar="[FILE]", help="By default stdout for csv and pgvector, else beside OUT."),
]
Format = Annotated[
    str | None, Option(help="npz, npy, faiss, pgvector, csv or parquet; by default FILE's ending.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier export.")]

# reproduce
Folder = Annotated[Path, Option(help="The folder for report.html and the CSVs.")]
Quick = Annotated[bool, Option("--quick", help="5,000 digits, one seed, no download.")]
Large = Annotated[bool, Option("--large", help="Add LabelMe, SIFT1M, GIST1M and VGG features.")]
Paper = Annotated[str | None, Option(help="Only imh or only gemb.")]
SeedsByScale = Annotated[int | None, Option(help="By default 3, or 1 with --quick.")]
