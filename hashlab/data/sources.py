"""Where the named data sets and DINOv2 are published, with their checksums and class names."""

import os
from collections.abc import Sequence
from typing import NamedTuple


class Remote(NamedTuple):
    """A file, the addresses of folders that hold it, and its SHA-256 if one is published."""

    name: str
    mirrors: Sequence[str]
    sha256: str | None


def _idx_files(mirrors: list[str], *checksums: str) -> list[Remote]:
    kinds = ("images-idx3", "labels-idx1")
    names = [f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k") for kind in kinds]
    return [Remote(name, mirrors, sha256) for name, sha256 in zip(names, checksums, strict=True)]


IDX = {
    "mnist": _idx_files(
        [
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ],
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
    "fashion-mnist": _idx_files(
        [
            "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ],
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ),
}

CIFAR_10 = Remote(
    "cifar-10-binary.tar.gz",
    ["https://cave.cs.toronto.edu/kriz/", "https://www.cs.toronto.edu/~kriz/"],
    "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
)

# No checksum is published; gzip's own is checked when the archive is unpacked.
LABELME = Remote("LabelMe-12-50k.tar.gz", ["https://www.ais.uni-bonn.de/deep_learning/"], None)

_IRISA = "ftp://ftp.irisa.fr/local/texmex/corpus/"
# Many networks block FTP. These copies are a third party's, and are held to the same checksums.
_COPY = "https://huggingface.co/datasets/fzliu/{}/resolve/main/"
TEXMEX = {
    "siftsmall": Remote(
        "siftsmall.tar.gz",
        [_IRISA],
        "b8f1e59b20319ac44279d5251706909dd3a5b8ca5ce2a11ddb1e73902252770e",
    ),
    "sift": Remote(
        "sift.tar.gz",
        [_COPY.format("sift1m"), _IRISA],
        "92f1270c5e3a0cb46b89983e72b0511e4df065c31a9fa0276d8c9b1fca5bc81a",
    ),
    "gist": Remote(
        "gist.tar.gz",
        [_COPY.format("gist1m"), _IRISA],
        "01469a7f1c3768853525e543d537e2dfa1adece927616405e360952e3f67df73",
    ),
}


def dinov2() -> Remote:
    """Return the weights of DINOv2-small (Meta, Apache 2.0), at the hub that the user has set."""
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    return Remote(
        "model.safetensors",
        [f"{hub}/facebook/dinov2-small/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056/"],
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    )


# For a published page, which passes the pictures on.
_MNIST = "MNIST, by LeCun, Cortes and Burges; CC BY-SA 3.0"
CREDITS = {
    "mnist-5k": _MNIST,
    "mnist": _MNIST,
    "digits": "Optical Recognition of Handwritten Digits, by Alpaydin and Kaynak; CC BY 4.0",
    "fashion-mnist": "Fashion-MNIST, by Zalando; MIT licence",
    "cifar-10": "CIFAR-10, by Krizhevsky, 2009",
    "labelme-12-50k": "LabelMe-12-50k, by Uetz and Behnke, 2009",
}

# fmt: off
FASHION_CLASSES = (
    "T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot",
)
CIFAR_10_CLASSES = (
    "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck",
)
LABELME_CLASSES = (
    "person", "car", "building", "window", "tree", "sign", "door", "bookshelf", "chair", "table",
    "keyboard", "head", "clutter",
)
# fmt: on
