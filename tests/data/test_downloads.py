import hashlib
import io
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from hashlab.data.downloads import MissingDataError, fetch, fetch_archive
from hashlab.data.sources import Remote

CONTENT = np.random.default_rng(0).bytes(200_000)


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            server.starts.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(server.body) - start))
            self.end_headers()
            self.wfile.write(server.body[start : server.cut])

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.cut, server.starts = CONTENT, None, []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def remote(*mirrors):
    return Remote("file.bin", mirrors, hashlib.sha256(CONTENT).hexdigest())


def test_interrupted_download_leaves_no_file_and_resumes(server, tmp_path):
    server.cut = 100_000
    with pytest.raises(MissingDataError):
        fetch([remote(server.url)], tmp_path)
    assert not (tmp_path / "file.bin").exists()
    server.cut = None
    fetch([remote(server.url)], tmp_path)
    assert (tmp_path / "file.bin").read_bytes() == CONTENT
    assert server.starts[1] > 50_000


def test_corrupt_download_is_dropped(server, tmp_path):
    server.body = CONTENT[::-1]
    with pytest.raises(MissingDataError, match="checksum"):
        fetch([remote(server.url)], tmp_path)
    assert not (tmp_path / "file.bin").exists()
    server.body = CONTENT
    fetch([remote(server.url)], tmp_path)
    assert (tmp_path / "file.bin").read_bytes() == CONTENT


def test_dead_mirror_is_named_or_passed_over(server, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        with pytest.raises(MissingDataError, match=r"no connection.*Download file\.bin from"):
            fetch([remote(dead)], tmp_path)
        fetch([remote(dead, server.url)], tmp_path)
    assert (tmp_path / "file.bin").read_bytes() == CONTENT


def archive(*names):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name in names:
            info = tarfile.TarInfo(name)
            info.size = len(CONTENT)
            tar.addfile(info, io.BytesIO(CONTENT))
    return buffer.getvalue()


@pytest.mark.parametrize("top", ["", "top/"])
def test_archive_with_or_without_a_top_folder(top, server, tmp_path):
    server.body = archive(f"{top}train/a", f"{top}test/b")
    fetch_archive(Remote("set.tar.gz", [server.url], None), tmp_path / "set")
    assert (tmp_path / "set/test/b").read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["cut", "flipped", "escaping"])
def test_bad_archive_without_a_checksum_unpacks_nothing(fault, server, tmp_path):
    good = archive("a", "b")
    flipped = good[:5000] + bytes([good[5000] ^ 1]) + good[5001:]
    server.body = {"cut": good[:-9000], "flipped": flipped, "escaping": archive("../../out")}[fault]
    with pytest.raises(ValueError, match="damaged"):
        fetch_archive(Remote("set.tar.gz", [server.url], None), tmp_path / "set")
    assert not (tmp_path / "set").exists()
    assert not (tmp_path / "out").exists()
