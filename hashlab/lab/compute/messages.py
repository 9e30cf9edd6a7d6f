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
    """Rewrite a method's error with the sliders' letters for its parameters."""
    words = LETTERS | {"n_samples": "items", "n_features": "features"}
    plain = re.sub(r"\bn_\w+", lambda name: words.get(name[0], name[0]), without_paths(message))
    return plain.removeprefix("ValueError: ").replace("=", " = ")
