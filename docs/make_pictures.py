"""Take the README's screenshot: python -m docs.make_pictures

If `python -m benchmarks atlas` has drawn the frontier, a picture of that is taken too. If
HASHLAB_DATA holds `flowers`, so is one of the dashboard on those photos.
"""

from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from hashlab._runtime.files import data_folder
from tests.browser import SERVE, chromium_path, serving, wait_until_whole

HERE, FRONTIER = Path(__file__).parent, Path("hashlab-report/frontier.html")
FLOWERS = data_folder() / "flowers"

with sync_playwright() as playwright, serving(*SERVE) as port:
    browser = playwright.chromium.launch(executable_path=chromium_path())
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(f"http://127.0.0.1:{port}/")
    expect.set_options(timeout=120_000)
    wait_until_whole(page)
    page.screenshot(path=HERE / "dashboard.png")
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
