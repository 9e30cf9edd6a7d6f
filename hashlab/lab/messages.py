"""What a visitor may be told of the server's files."""

import re
import sys
from pathlib import Path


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
