"""The dashboard in Chromium: launches, sliders, and a class of twenty."""

import os
import random
import subprocess
import time
import warnings
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import expect, sync_playwright
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

import hashlab as hl
from hashlab.lab.compute.settings import DEFAULTS, LADDERS, SLIDERS
from hashlab.plots.theme import TITLES
from tests.browser import SERVE, chromium_path, serving, wait_until_whole

from .fits import imh_from_parts
from .timing import best_time, duration, header, row

# These run in the page, where looking costs little. Each ends at a frame that shows the outcome.
PRELUDE = """
const roots = (root) => [root, ...[...root.querySelectorAll("div")].flatMap(
    (node) => (node.shadowRoot ? roots(node.shadowRoot) : []))]
const all = (selector) => roots(document).flatMap((root) => [...root.querySelectorAll(selector)])
const frame = () => new Promise(requestAnimationFrame)
"""
SCORED = f"""async () => {{ {PRELUDE}
    while (all(".hl-code").length < 3) await new Promise((resume) => setTimeout(resume, 40))
    await frame()
}}"""
MOVE = f"""async ([title, place]) => {{ {PRELUDE}
    const slider = all("label").find((label) => label.textContent === title).control
    const results = all(".results")[0].shadowRoot
    const scores = () => [...results.querySelectorAll(".hl-title:has(.hl-code)")]
        .map((title) => title.textContent + title.lastElementChild.title).join()
    if (slider.valueAsNumber === place) return null
    const before = scores(), start = performance.now()
    slider.value = place
    slider.dispatchEvent(new Event("change"))
    const waiting = () => scores() === before || results.querySelector(".stale, [aria-busy=true]")
    while (waiting() && performance.now() - start < 120_000) await frame()
    return (performance.now() - start) / 1000
}}"""


@contextmanager
def server(cache, *arguments):
    """Yield the address of a new server, and its process."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    others = psutil.Process().children()
    with serving(*SERVE, *arguments, env=os.environ | {"HASHLAB_CACHE": cache}, **quiet) as port:
        (process,) = set(psutil.Process().children()) - set(others)
        yield f"http://127.0.0.1:{port}/", process


def move(page, name, value):
    return page.evaluate(MOVE, [TITLES[name], LADDERS[name].index(value)])


def wait_until_quiet(process):
    while process.cpu_percent(interval=1) > 10:
        pass


def launch(browser, data, cache):
    """Time the command to the first scores, and to those of a slider that is then moved."""
    with browser.new_page() as page:  # a new profile, with no script in its cache
        time.sleep(1)
        start = time.perf_counter()
        with server(cache, data) as (url, _):
            page.goto(url, wait_until="commit")
            page.evaluate(SCORED)
            scored = time.perf_counter() - start
            move(page, "n_neighbors", 8)
            answered = time.perf_counter() - start
            page.get_by_text("Higher is better").wait_for(timeout=300_000)  # so the curves are kept
            return scored, answered


def launches(browser, data):
    with TemporaryDirectory() as cache:
        first = launch(browser, data, cache)[1]
        scored, answered = zip(*(launch(browser, data, cache) for _ in range(5)), strict=True)
    span = f"{duration(median(answered))} ({min(answered):.2f} to {max(answered):.2f})"
    row(data, duration(first), span, duration(median(scored)))


def slider_times(browser, data, name, ahead):
    """Move a slider from its default to each other stop, which that server has never shown."""
    # The curves must run along another slider, or they would fit those stops.
    axis = "n_neighbors" if name == "n_bits" else "n_bits"
    option, times = "--ahead" if ahead else "--no-ahead", []
    with (
        TemporaryDirectory() as cache,
        server(cache, data, option) as (url, process),
        browser.new_page() as page,
    ):
        page.goto(f"{url}?axis={axis}")
        page.get_by_text("Higher is better").wait_for(timeout=300_000)
        wait_until_quiet(process)
        for value in [value for value in LADDERS[name] if value != DEFAULTS[name]]:
            times.append(move(page, name, value))
            move(page, name, DEFAULTS[name])
            time.sleep(1)
    return f"{duration(median(times))} ({duration(max(times))})"


def gemb_from_parts(X):
    scores = PCA(0.85).fit_transform(normalize(X))
    options = {"max_iter": 20, "tol": 0, "init_params": "k-means++", "reg_covar": 1e-3}
    powered = GaussianMixture(32, **options).fit(scores).predict_proba(scores) ** 0.15
    return hl.ITQ(32).fit_transform(powered)


def sliders(browser, data):
    X = hl.split(hl.datasets.load(data)).database.features
    imh, gemb = (
        best_time(f, 1)[0] for f in (lambda: imh_from_parts(X, 32), lambda: gemb_from_parts(X))
    )
    for name in SLIDERS:
        refit = {"n_gaussians": gemb, "n_bits": imh + gemb}.get(name, imh)
        times = (slider_times(browser, data, name, ahead) for ahead in (False, True))
        row(data, TITLES[name], *times, duration(refit))


def all_at_once(pages, name, rng):
    """Have each page move one slider to a random other stop, at the same moment."""
    start = f"""([at, title, places]) => {{ window.took = (async () => {{
        await new Promise((resume) => setTimeout(resume, at - Date.now()))
        const move = {MOVE}
        return (await move([title, places[0]])) ?? move([title, places[1]])
    }})() }}"""
    time.sleep(30)  # for the maps of the last moves
    at = 1000 * (time.time() + 5)
    for page in pages:
        page.evaluate(start, [at, TITLES[name], rng.sample(range(len(LADDERS[name])), 2)])
    return [page.evaluate("window.took") for page in pages]


def crowd(browser):
    """Move random sliders on twenty open pages: 1,000 times in turn, then all at once."""
    rng, times = random.Random(0), []
    header("Moves, over 20 pages", "The server's memory", "Median time to new scores")
    with TemporaryDirectory() as cache, server(cache) as (url, process):
        pages = [browser.new_page() for _ in range(20)]
        for page in pages:
            page.goto(url)
            wait_until_whole(page)
        for count in range(100, 1001, 100):
            while len(times) < count:
                name = rng.choice(SLIDERS)
                if seconds := move(rng.choice(pages), name, rng.choice(LADDERS[name])):
                    times.append(seconds)
            memory = f"{process.memory_info().rss / 1e6:.0f} MB"
            row(count, memory, duration(median(times[-100:])))
        header("All twenty move at once", "Median time to new scores", "Slowest")
        for name in SLIDERS:
            times = all_at_once(pages, name, rng)
            row(TITLES[name], duration(median(times)), duration(max(times)))
        for page in pages:
            expect(page.locator(".message")).to_be_empty()
            page.close()


def main():
    warnings.simplefilter("ignore")
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        with TemporaryDirectory() as cache:
            launch(browser, "mnist-5k", cache)  # compiles, if this is a new install
        header("Data", "First launch", "Rehearsed", "Of that, to the first scores")
        for data in ("mnist-5k", "mnist"):
            launches(browser, data)
        header("Data", "Slider", "Fitted on release", "After a pause", "Refit from parts")
        for data in ("mnist-5k", "mnist"):
            sliders(browser, data)
        crowd(browser)
