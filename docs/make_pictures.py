"""Take the README's screenshot: python -m docs.make_pictures

If `python -m benchmarks atlas` has drawn the frontier, a picture of that is taken too.
"""

from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.browser import SERVE, chromium_path, serving, wait_until_whole

HERE, FRONTIER = Path(__file__).parent, Path("hashlab-report/frontier.html")

with sync_playwright() as playwright, serving(*SERVE) as port:
    browser = playwright.chromium.launch(executable_path=chromium_path())
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(f"http://127.0.0.1:{port}/")
    expect.set_options(timeout=120_000)
    wait_until_whole(page)
    page.screenshot(path=HERE / "dashboard.png")
    if FRONTIER.exists():
        page.set_viewport_size({"width": 900, "height": 540})
        page.goto(FRONTIER.resolve().as_uri())
        expect(page.locator(".scatterlayer .point").first).to_be_visible()
        page.screenshot(path=HERE / "frontier.png")
