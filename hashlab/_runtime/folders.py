"""Where hashlab keeps files."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def data_folder() -> Path:
    """Return the folder of the named data sets: HASHLAB_DATA, or the user's cache folder."""
    return Path(os.environ.get("HASHLAB_DATA") or user_cache_path("hashlab")).expanduser()


def cache_folder() -> Path:
    """Return the folder of results that can be computed again: HASHLAB_CACHE, or the user's."""
    folder = os.environ.get("HASHLAB_CACHE") or user_cache_path("hashlab") / "computed"
    return Path(folder).expanduser()


def make_private(folder: Path) -> None:
    """Make a folder if it is missing, for this user alone: what is computed tells of the data."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
