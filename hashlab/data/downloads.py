"""Downloads that are whole and checked, or not there at all."""

import gzip
import tarfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from .sources import Remote


class MissingDataError(FileNotFoundError):
    """A data set is not on disk and could not be downloaded."""


def fetch(remotes: Sequence[Remote], folder: Path, download: bool = True) -> None:
    """Download into `folder` the files that are not there yet."""
    missing = [remote for remote in remotes if not (folder / remote.name).exists()]
    for done, remote in enumerate(missing):
        from .transfer import try_mirrors  # slow to import, and seldom needed

        cause = try_mirrors(remote, folder) if download else "downloads are turned off"
        if cause:
            raise MissingDataError(
                f"Could not get {remote.name} ({cause}). Download "
                f"{', '.join(remote.name for remote in missing[done:])} from {remote.mirrors[0]} "
                f"into {folder}, or set HASHLAB_DATA to your data folder."
            )


def fetch_archive(remote: Remote, destination: Path, download: bool = True) -> None:
    """Make sure that `destination` holds the contents of a .tar.gz, less its top folder."""
    if destination.is_dir() and any(destination.iterdir()):
        return
    archive = destination.parent / remote.name
    fetch([remote], destination.parent, download)
    with FileLock(f"{archive}.lock"), TemporaryDirectory(dir=archive.parent, prefix=".") as staging:
        if destination.is_dir() and any(destination.iterdir()):
            return
        (root := Path(staging).resolve() / "contents").mkdir()
        try:
            with tarfile.open(archive) as contents:
                contents.extractall(root, filter="data")
                contents.fileobj.read(-1)  # type: ignore[union-attr]  # reaches gzip's CRC
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{archive} is damaged ({error}); delete it and try again.") from None
        entries = list(root.iterdir())
        (entries[0] if len(entries) == 1 and entries[0].is_dir() else root).replace(destination)
