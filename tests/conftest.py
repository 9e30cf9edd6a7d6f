import os
import sys
from importlib import import_module

import numpy as np
import pytest
from browser import chromium_path
from hypothesis import HealthCheck, settings
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import hashlab as hl
from hashlab import cli

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None,
    suppress_health_check=[HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads or writes the user's data or cache, or fetches weights unless it asks to."""
    for name in ("HASHLAB_DATA", "HASHLAB_CACHE"):
        os.environ[name] = str(tmp_path_factory.mktemp(name))
    os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def torch():
    """The tests that need it are skipped without it, but never in CI."""
    return import_module("torch") if os.environ.get("CI") else pytest.importorskip("torch")


@pytest.fixture(scope="session")
def digits():
    return hl.split(hl.datasets.load("digits"))


@pytest.fixture(scope="session")
def mnist():
    return hl.split(hl.datasets.load("mnist-5k"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs(rng):
    """Six groups of 40 rows with 24 features, and their labels."""
    labels = np.arange(240) % 6
    return 3 * rng.standard_normal((6, 24))[labels] + rng.standard_normal((240, 24)), labels


@pytest.fixture
def photos(tmp_path, rng):
    """A folder of 40 pictures of mixed sizes: noisy stripes that run across or down."""
    for i in range(40):
        stripes = np.sin(np.arange(60 + i) / (2 + i % 5))[:, None, None]
        pixels = (128 + 60 * stripes + rng.normal(0, 25, (60 + i, 70, 3))).clip(0, 255).astype("u1")
        folder = tmp_path / "photos" / ("down" if i % 2 else "across")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.transpose(1, 0, 2) if i % 2 else pixels).save(folder / f"{i:02}.png")
    return tmp_path / "photos"


@pytest.fixture(scope="module")
def browser():
    """Chromium, or the Firefox whose path is in FIREFOX."""
    firefox = os.environ.get("FIREFOX")
    options = {"executable_path": firefox or chromium_path(), "channel": firefox and "moz-firefox"}
    expect.set_options(timeout=90_000)
    with (
        sync_playwright() as playwright,
        playwright["firefox" if firefox else "chromium"].launch(**options) as launched,
    ):
        yield launched


@pytest.fixture
def visit(browser):
    """Open pages. A script error, or a request to another host, fails the test."""
    problems, pages = [], []

    def guard(route):
        if route.request.url.startswith(("http://127.0.0.1:", "http://localhost:")):
            route.continue_()
        else:
            problems.append(route.request.url)
            route.abort()

    def visit(url, width=1280, height=720, **options):
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.set_default_timeout(90_000)
        page.route("http*://**", guard)
        page.on("pageerror", lambda error: problems.append(error.stack or str(error)))
        page.goto(url)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture
def hashlab(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HASHLAB_DEBUG", raising=False)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["hashlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return out if status == 0 else err

    return run
