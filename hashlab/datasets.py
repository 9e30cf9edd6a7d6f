"""Data sets by name: `names` lists them, and `load` returns one as a `Dataset`."""

from .data.datasets import load, names

__all__ = ["load", "names"]
