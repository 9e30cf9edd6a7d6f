"""Servers answer only under their own names, and keep their paths to themselves."""

import os
import shutil
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest
from bokeh.util.token import generate_jwt_token
from browser import SERVE, headline, serving
from playwright.sync_api import expect

from hashlab.lab.compute.catalog import Catalog

APP = Path(__file__).parents[2] / "apps/dashboard.py"
PANEL_SERVE = (sys.executable, "-m", "panel", "serve", APP, "--address", "127.0.0.1")


def status(port, host, path, websocket=False):
    """Ask our server on loopback, as a page would whose own name `host` points there."""
    headers = {"Host": host}
    if websocket:
        headers |= {
            "Origin": f"http://{host}", "Connection": "Upgrade", "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "a" * 22 + "==",
            "Sec-WebSocket-Protocol": f"bokeh, {generate_jwt_token('a')}",
        }  # fmt: skip
    connection = HTTPConnection("127.0.0.1", port, timeout=90)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ((*SERVE, "digits", "--no-ahead", "--allow-host", "https://Hub.example/"), "/"),
        (
            (*PANEL_SERVE, "--port", "{port}", "--allow-websocket-origin", "hub.example"),
            "/dashboard",
        ),
    ],
    ids=["hashlab", "panel"],
)
def test_foreign_names_are_refused(command, path):
    socket = f"{path.rstrip('/')}/ws"
    with serving(*command) as port:
        for host in ("foreign.example", "localhost.foreign.example", "hub.example.foreign.example"):
            assert status(port, f"{host}:{port}", path) == 403
            assert status(port, f"{host}:{port}", socket, websocket=True) == 403
        for host in (f"localhost:{port}", f"127.0.0.1:{port}", "HUB.example"):
            assert status(port, host, path) == 200
            assert status(port, host, socket, websocket=True) == 101


def test_no_path_reaches_a_visitor(visit, photos, tmp_path):
    (tmp_path / "cache").mkdir()
    env = os.environ | {"HASHLAB_CACHE": str(tmp_path / "cache")}
    with serving(*SERVE, photos, "--descriptor", "pixels", "--no-ahead", env=env) as port:
        page = visit(f"http://127.0.0.1:{port}/?methods=ITQ")
        expect(headline(page, "ITQ")).to_contain_text("mAP")
        page.get_by_role("button", name="Python and downloads").click()
        expect(page.locator("pre")).to_contain_text("hl.read('photos', descriptor='pixels')")
        shutil.rmtree(photos)
        page.get_by_label("Descriptor", exact=True).select_option("gist")
        expect(page.get_by_role("alert")).to_contain_text("terminal shows the cause")
        expect(page.get_by_text(tmp_path.name)).to_have_count(0)


def test_a_folder_named_like_a_data_set_is_not_offered(photos, monkeypatch):
    monkeypatch.chdir(photos.parent)
    catalog = Catalog()
    photos.rename("digits")
    with pytest.raises(ValueError, match="not offered"):
        catalog.workspace("digits", "pixels")
    assert "digits" not in Catalog().descriptors
