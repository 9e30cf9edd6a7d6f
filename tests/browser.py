"""Real servers and real Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import hashlab as hl

SERVE = (sys.executable, "-m", "hashlab", "serve", "--no-show", "--port", "{port}")


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs Chromium on PATH, or in CHROMIUM"
        )
    return path


@contextmanager
def serving(*command, **options):
    """Run a server command, in which {port} stands for a free port; yield the port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen([str(part).format(port=port) for part in command], **options)
    try:
        for _ in range(2400):
            assert server.poll() is None, "the server ended"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield port
    finally:
        server.terminate()
        server.wait(30)


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def headline(page, method):
    """The mAP beside a method's results, unless it is out of date."""
    return page.locator(f'.hl-strip[data-method="{method}"]:not(.stale) .hl-title b')


def expected_headline(split, method, **params):
    model = split.fit(hl.make_model(method, random_state=0, **params))
    return f"mAP {split.score(model, recall=False).map:.3f}"


def points_of(page):
    """The points on the curves, without those of the legend and of level lines."""
    return page.locator(".curves .scatterlayer .trace:not(:has([style*=dasharray])) .point")


def point_at(page, stop):
    """Move the mouse over one of a slider's stops on the curves; return the scores shown there."""
    plot = page.locator(".curves .nsewdrag").last
    plot.scroll_into_view_if_needed()
    tick = page.locator(".curves .xtick").get_by_text(stop, exact=True).last.bounding_box()
    page.mouse.move(tick["x"] + tick["width"] / 2, plot.bounding_box()["y"] + 30, steps=3)
    return page.locator(".curves .hoverlayer .legendtext")


def wait_until_whole(page, n_points=15, n_methods=3):
    """Wait for the first screen's results, curves and both maps."""
    expect(page.locator(".hl-strip:not(.stale) .hl-code")).to_have_count(n_methods)
    expect(points_of(page)).to_have_count(n_points)
    expect(headline(page, "Exact search")).to_contain_text("mAP")
    expect(page.locator(".map .query")).to_have_count(2)
    expect(page.get_by_text(re.compile("Drawing the map|Computing"))).to_have_count(0)
    expect(page.locator(".map [aria-busy=true]")).to_have_count(0)


def query(page):
    return page.locator(".results .hl-query .hl-tile")


def upload(page, content):
    expect(page.get_by_role("button", name="Upload")).to_be_visible()
    file = {"name": "a.png", "mimeType": "image/png", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def download(page, what):
    with page.expect_download() as event:
        page.get_by_role("button", name=f"Download the {what}").click()
    return event.value
