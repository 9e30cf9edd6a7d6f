"""Downloads that are whole and checked, or not there at all."""

import gzip
import tarfile
import zlib
from collections.abc import Sequence
from ftplib import Error as FTPError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pooch
import requests
from filelock import FileLock
from tqdm.auto import tqdm

_CONNECT_SECONDS, _SILENT_SECONDS = 3, 30

pooch.get_logger().setLevel("WARNING")  # the progress bar says it all


class Remote(NamedTuple):
    """A file, the addresses of folders that hold it, and its SHA-256 if one is published."""

    name: str
    mirrors: Sequence[str]
    sha256: str | None


class MissingDataError(FileNotFoundError):
    """A data set is not on disk and could not be downloaded."""


def fetch(remotes: Sequence[Remote], folder: Path, download: bool = True) -> None:
    """Download into `folder` the files that are not there yet."""
    missing = [remote for remote in remotes if not (folder / remote.name).exists()]
    for done, remote in enumerate(missing):
        cause = _try_mirrors(remote, folder) if download else "downloads are turned off"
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
        root = Path(staging) / "contents"
        try:
            with tarfile.open(archive) as contents:
                contents.extractall(root, filter="data")
                contents.fileobj.read(-1)  # type: ignore[union-attr]  # reaches gzip's CRC
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{archive} is damaged ({error}); delete it and try again.") from None
        entries = list(root.iterdir())
        (entries[0] if len(entries) == 1 and entries[0].is_dir() else root).replace(destination)


def _try_mirrors(remote: Remote, folder: Path) -> str | None:
    """Return why the download failed, or None."""
    cause = None
    for mirror in remote.mirrors:
        url = mirror + remote.name
        downloader = _resuming(folder / f"{remote.name}.part")
        if url.startswith("ftp:"):
            downloader = pooch.FTPDownloader(timeout=_SILENT_SECONDS, progressbar=True)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / f"{remote.name}.lock"):
                checksum = remote.sha256 and f"sha256:{remote.sha256}"
                pooch.retrieve(url, checksum, remote.name, folder, downloader=downloader)
            return None
        except requests.ConnectionError:
            cause = cause or "no connection"
        except (OSError, EOFError, FTPError) as error:
            cause = str(error)
        except ValueError:
            cause = "its checksum was wrong"
    return cause


def _resuming(part: Path) -> Any:
    """Make a downloader for pooch that carries on from what an interrupted one left in `part`."""

    def download(url: str, output: str, _: Any) -> None:
        done = part.stat().st_size if part.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
        timeout = (_CONNECT_SECONDS, _SILENT_SECONDS)
        with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
            if done and response.status_code == 416:
                part.unlink()
                return download(url, output, _)
            response.raise_for_status()
            done *= response.status_code == 206
            total = done + int(response.headers.get("Content-Length", 0))
            bar = tqdm(desc=part.stem, total=total, initial=done, unit="B", unit_scale=True)
            with bar, part.open("ab" if done else "wb") as file:
                for chunk in response.iter_content(2**14):
                    bar.update(file.write(chunk))
        part.replace(output)

    return download
