"""Errors and paths, as a visitor may be shown them."""

import re
import sys
from pathlib import Path

from .settings import LETTERS


def without_paths(message: str) -> str:
    """Return a message for a visitor. One that may hold a path goes to the owner's terminal."""
    if not re.search(r"[/\\]", message):
        return message
    print(f"hashlab: {message}", file=sys.stderr)
    return "This failed on the server, whose terminal shows the cause."


def shown_path(text: str) -> str:
    """Return a path as it was typed or, if it is absolute, without the folders above it."""
    path = Path(text)
    if not path.is_absolute():
        return text
    return path.relative_to(Path.cwd()).as_posix() if Path.cwd() in path.parents[:-1] else path.name


def in_page_words(message: str) -> str:
    """Rewrite a method's error in the page's words: labels, items, and the sliders' letters."""
    plain = without_paths(message).removeprefix("ValueError: ")
    plain = re.sub(r"\b(n_samples|n_features) ?= ?(\d+)", r"\2 \1", plain)
    plain = re.sub(r"\b(?:the )?(?:target |Input )?([Xy])\b|\bn_\w+", _page_word, plain)
    return re.sub(" ?= ?", " = ", plain)


def _page_word(name: re.Match[str]) -> str:
    words = {"n_samples": "items", "n_features": "features"}
    words |= {"X": "the table of items", "y": "the list of labels"}
    return (LETTERS | words).get(name[1] or name[0], name[0])
