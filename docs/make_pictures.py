"""Take the dashboard's picture and its animation: python -m docs.make_pictures

If `python -m benchmarks atlas` has drawn the frontier, a picture of that is taken too. If
HASHLAB_DATA holds `flowers`, so is one of the dashboard on those photos.
"""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from hashlab._runtime.files import data_folder
from hashlab.lab.compute.settings import LADDERS
from hashlab.plots.theme import TITLES
from tests.browser import SERVE, chromium_path, serving, wait_until_whole

HERE, FRONTIER = Path(__file__).parent, Path("hashlab-report/frontier.html")
FLOWERS = data_folder() / "flowers"
MOVES = {"n_bits": (16, 8, 16, 32), "n_gaussians": (16, 8, 4, 8, 16, 32), "n_neighbors": (3, 2, 1)}


def animate(page, path):
    """Move the sliders stop by stop, with the curves along each, and keep a frame of each stop."""
    frames = []

    def take():
        page.wait_for_timeout(1500)
        expect(page.locator("[aria-busy=true], .stale")).to_have_count(0)
        expect(page.get_by_text("Higher is better")).to_be_visible()
        page.wait_for_timeout(800)  # the maps glide
        frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))

    for name, stops in MOVES.items():
        page.get_by_label("mAP against").select_option(TITLES[name])
        slider = page.get_by_role("slider", name=TITLES[name])
        slider.press("Shift")  # its outline shows which slider moves
        take()
        for stop in stops:
            is_below = LADDERS[name].index(stop) < int(slider.input_value())
            slider.press("ArrowLeft" if is_below else "ArrowRight")
            take()
    # With one palette for all frames, each stores only what has changed.
    palette = frames[0].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=900, loop=0, optimize=True)


with sync_playwright() as playwright, serving(*SERVE) as port:
    browser = playwright.chromium.launch(executable_path=chromium_path())
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(f"http://127.0.0.1:{port}/")
    expect.set_options(timeout=120_000)
    wait_until_whole(page)
    page.screenshot(path=HERE / "dashboard.png")
    with browser.new_page(viewport={"width": 1366, "height": 800}) as smaller:
        smaller.goto(page.url)
        wait_until_whole(smaller)
        animate(smaller, HERE / "sliders.gif")
    if FLOWERS.exists():
        with serving(*SERVE, FLOWERS) as other_port:
            page.goto(f"http://127.0.0.1:{other_port}/")
            wait_until_whole(page)
            page.screenshot(path=HERE / "photos.png")
            shown = {image.get_attribute("alt").split()[0] for image in page.locator("img").all()}
        lines = (FLOWERS / "LICENSE.txt").read_text("utf-8").splitlines(keepends=True)
        credits = (line for line in lines if line.partition(" ")[0] in shown)
        (HERE / "photo-credits.txt").write_text("".join(credits), "utf-8")
    if FRONTIER.exists():
        page.set_viewport_size({"width": 900, "height": 540})
        page.goto(FRONTIER.resolve().as_uri())
        expect(page.locator(".scatterlayer .point").first).to_be_visible()
        page.screenshot(path=HERE / "frontier.png")
