"""The libraries that the plain install leaves out."""

from importlib.metadata import version
from importlib.util import find_spec

_LIBRARIES = {"torch": "torch", "faiss": "faiss", "figures": "kaleido", "dask": "distributed"}
_LIBRARIES |= {"cnn": "timm", "notebook": "anywidget"}


def install_command(extra: str) -> str:
    """Return the command that installs an extra, or no text if it is there."""
    return "" if find_spec(_LIBRARIES[extra]) else f'pip install ".[{extra}]"'


def require(extra: str, purpose: str) -> None:
    """Raise unless an extra is installed."""
    if command := install_command(extra):
        raise ImportError(
            f"{purpose} needs the {extra} extra. Run {command} in hashlab's clone, or with the "
            "path of its wheel in place of the dot."
        )


def best_device() -> str:
    """Return torch's name for a GPU if there is one, and else for the CPU."""
    if not find_spec("torch") or version("torch").endswith("+cpu"):  # spares a slow import
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
