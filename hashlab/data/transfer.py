"""Getting one file from its mirrors, with a checksum, carrying on after an interruption."""

from ftplib import Error as FTPError
from pathlib import Path
from typing import Any

import pooch
import requests
from filelock import FileLock
from tqdm.auto import tqdm

from .sources import Remote

_CONNECT_SECONDS, _SILENT_SECONDS = 3, 30

pooch.get_logger().setLevel("WARNING")  # the progress bar says it all


def try_mirrors(remote: Remote, folder: Path) -> str | None:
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
