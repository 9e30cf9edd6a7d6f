"""The dashboard in Chromium: launch, sliders, a class of twenty, and memory."""

import asyncio
import random
import time
from statistics import median

import psutil
from playwright.sync_api import expect, sync_playwright

import hashlab as hl
from hashlab.lab import state
from hashlab.lab.catalog import Catalog
from hashlab.lab.workspace import LADDERS
from tests.browser import SERVE, chromium_path, serving

from .fits import imh_from_parts
from .timing import best_time, duration, header, row

# Code length comes first: the other pages compute its curve.
SLIDERS = {
    "Code length": "ITQ",
    "Neighbours k": "IMH-tSNE",
    "Base size m": "IMH-tSNE",
    "Gaussians N": "Gemb + ITQ",
}
# Runs in the page: release the slider, and wait for the frame that shows all the new scores.
MOVE = """async ([slider, results, step, method]) => {
    const root = results.shadowRoot
    const score = () => root.querySelector(`[data-method="${method}"] .hl-title`).innerText
    const before = score(), start = performance.now()
    slider.value = +slider.value + step
    slider.dispatchEvent(new Event("change"))
    while (score() === before || root.querySelector(".stale"))
        await new Promise(requestAnimationFrame)
    return (performance.now() - start) / 1000
}"""


def settled(page):
    expect(page.get_by_text("The band marks")).to_be_visible()
    expect(page.locator(".map .annotation")).to_have_count(20)
    expect(page.get_by_text("Drawing the map")).to_have_count(0)


def launch(browser, data):
    page, start = browser.new_page(), time.perf_counter()
    with serving(*SERVE, data) as port:
        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator(".hl-title b").filter(has_text="mAP")).to_have_count(3)
        scores = time.perf_counter() - start
        settled(page)
        whole = time.perf_counter() - start
        page.close()
    return scores, whole


def slider_times(browser, data):
    """Time moves to settings that the server has not seen, so that none comes from a cache."""
    times = {}
    with serving(*SERVE, data) as port:
        for label, method in SLIDERS.items():
            page = browser.new_page()
            page.goto(
                f"http://127.0.0.1:{port}/?axis={'n_neighbors' if 'Code' in label else 'n_bits'}"
            )
            handles = [
                page.get_by_role("slider", name=label).element_handle(),
                page.locator(".results").element_handle(),
            ]
            for step in (-1, 2, -3):
                settled(page)
                times.setdefault(label, []).append(page.evaluate(MOVE, [*handles, step, method]))
                page.wait_for_timeout(500)
            page.close()
    return times


async def crowd():
    """Move sliders 500 times on twenty pages. They have no browsers, which two cores cannot run."""
    catalog, rng, memory = Catalog(), random.Random(0), []
    pages = [hl.lab.Dashboard(catalog) for _ in range(20)]
    for move in range(1, 501):
        name = rng.choice(state.SLIDERS)
        setattr(rng.choice(pages).state, name, rng.choice(LADDERS[name]))
        await asyncio.sleep(0.15)
        if move % 100 == 0:
            memory.append(f"{psutil.Process().memory_info().rss / 1e6:.0f} MB")
    for page in pages:
        assert not page.state.message
        page.close()
    header("Moves, over 20 pages", *range(100, 501, 100))
    row("The process's memory", *memory)


def main():
    asyncio.run(crowd())
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        header("Data", "Launch to scores", "To all maps and curves", *SLIDERS, "Refit from parts")
        for data in ("mnist-5k", "mnist"):
            if data == "mnist-5k":
                launch(browser, data)  # a first launch compiles
            launched = launch(browser, data)
            moves = [median(times) for times in slider_times(browser, data).values()]
            X = hl.split(hl.datasets.load(data)).database.features
            refit, _ = best_time(lambda X=X: imh_from_parts(X, 32), 1)
            row(data, *map(duration, [*launched, *moves, refit]))
