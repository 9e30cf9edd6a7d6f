"""The published page: how long it takes to write, its size, and how soon its sliders answer."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from hashlab._runtime.files import data_folder
from hashlab.lab.compute.settings import SLIDERS
from hashlab.plots.theme import TITLES
from tests.browser import chromium_path

from .dashboard import PRELUDE, SCORED
from .timing import duration, header, row

# The times from a slider's event until its scores and results are painted, and until its maps and
# curves are too, for each stop. A task that a frame has queued runs after the frame's painting.
SWEEP = f"""async (title) => {{ {PRELUDE}
    const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds))
    const painted = () => new Promise((resume) => requestAnimationFrame(
        () => setTimeout(() => resume(performance.now()))))
    const slider = all("label").find((label) => label.textContent === title).control
    const [plot] = all(".js-plotly-plot"), first = slider.valueAsNumber, times = []
    const stops = [...Array(+slider.max + 1).keys()].filter((place) => place !== first)
    for (const place of [...stops, first]) {{
        await pause(700)
        const redrawn = new Promise((resume) => plot.once("plotly_react", resume))
        const start = performance.now(), answered = painted()
        slider.value = place
        slider.dispatchEvent(new Event("input"))
        times.push([(await answered) - start, (await redrawn, await painted()) - start])
    }}
    return times
}}"""


def build(data, folder):
    """Run the command with an empty store; return the file and the time."""
    out, start = Path(folder) / "demo.html", time.perf_counter()
    command = [sys.executable, "-m", "hashlab", "publish", data, "--out", out]
    subprocess.run(
        command, env=os.environ | {"HASHLAB_CACHE": folder}, capture_output=True, check=True
    )
    return out, time.perf_counter() - start


def measure(browser, data):
    with TemporaryDirectory() as folder, browser.new_page() as page:
        out, building = build(data, folder)
        start = time.perf_counter()
        page.goto(out.as_uri())
        page.evaluate(SCORED)
        opening = time.perf_counter() - start
        page.locator(".scatterlayer .point").first.wait_for()
        times = [pair for name in SLIDERS for pair in page.evaluate(SWEEP, TITLES[name])]
        spans = (f"{median(ms):.0f} ms ({max(ms):.0f} ms)" for ms in zip(*times, strict=True))
        items = page.get_by_text("Learning to").inner_text()
        size = f"{out.stat().st_size / 1e6:.1f} MB"
        shown = items.partition(": ")[2].removeprefix("a random sample of ").split(" items")[0]
        row(Path(data).name, shown, duration(building), size, duration(opening), *spans)


def main():
    on_disk = {"cifar-10": "cifar-10-batches-bin", str(data_folder() / "flowers"): "flowers"}
    chosen = [
        "mnist-5k",
        *(data for data, name in on_disk.items() if (data_folder() / name).exists()),
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        header(
            "Data", "Items", "Writing", "Size", "Opening", "A slider's answer", "With the figures"
        )
        for data in chosen:
            measure(browser, data)
