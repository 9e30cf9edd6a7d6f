"""Data sets by name."""

from .data.datasets import load, names

__all__ = ["load", "names"]
