import sys
from pathlib import Path

from browser import SERVE, expected_headline, headline, serving, wait_until_whole
from playwright.sync_api import expect

import hashlab as hl

# The serve command, with the slow imports held back until the file in its first argument exists.
GATED = """
import pathlib, sys, time
gate = pathlib.Path(sys.argv.pop(1))

def hold(event, args):
    slow = event == "import" and args[0] in ("hashlab.lab.compute.workspace", "sklearn", "numba")
    while slow and not gate.exists():
        time.sleep(0.05)

sys.addaudithook(hold)
from hashlab.cli import main
main()
"""


def test_the_page_comes_before_the_methods_and_tells_when_the_server_is_gone(
    visit, mnist, tmp_path
):
    gate = tmp_path / "gate"
    with serving(sys.executable, "-c", GATED, gate, *SERVE[3:]) as port:
        page = visit(f"http://127.0.0.1:{port}/?methods=ITQ")
        expect(page.get_by_text("Loading and fitting")).to_be_visible()
        page.get_by_role("slider", name="Code length").press("Home")
        gate.touch()
        after = expected_headline(mnist, "ITQ", n_bits=8)
        expect(headline(page, "ITQ")).to_have_text(after)
    expect(page.get_by_role("dialog")).to_contain_text("connection to hashlab is lost")


def test_an_index_of_photos_can_be_served(visit, photos, tmp_path):
    hl.build_index(photos, tmp_path / "i.hashlab", "ITQ", n_bits=20, descriptor="gist@32")
    with serving(*SERVE, tmp_path / "i.hashlab") as port:
        page = visit(f"http://127.0.0.1:{port}/")
        wait_until_whole(page)
        expect(page.locator(".map canvas[data-points='36']")).to_have_count(2)
        expect(page.locator(".hl-strip").first).to_have_attribute("data-method", "ITQ")
        expect(page.get_by_role("slider", name="Code length")).to_have_attribute(
            "aria-valuetext", "16"
        )


def test_panel_serve(visit):
    app = Path(__file__).parents[2] / "apps/dashboard.py"
    command = [sys.executable, "-m", "panel", "serve", app, "--address", "127.0.0.1"]
    with serving(*command, "--port", "{port}") as port:
        page = visit(f"http://localhost:{port}/dashboard")
        expect(headline(page, "ITQ")).to_contain_text("mAP 0.4")
        page.get_by_role("button", name="How it works").click()
        expect(page.get_by_text("After the power 0.15", exact=True)).to_have_count(2)


WAITS_FOR_A_FILE = """
import os, time
import hashlab as hl

class Slow(hl.LSH):
    def _fit(self, X, y, rng):
        while not os.path.exists("go"):
            time.sleep(0.05)
        super()._fit(X, y, rng)

hl.register("Slow", Slow)
"""


def test_a_method_that_is_being_fitted_has_a_row_that_says_so(visit, tmp_path):
    (tmp_path / "slow.py").write_text(WAITS_FOR_A_FILE)
    with serving(*SERVE, "digits", "--hashers", "slow.py", "--no-ahead", cwd=tmp_path) as port:
        page = visit(f"http://127.0.0.1:{port}/?methods=ITQ")
        page.get_by_role("button", name="+ Add").click()
        page.locator('[data-key="+Slow"]').click()
        expect(page.locator('[data-method="Slow"]')).to_contain_text("Fitting…")
        expect(headline(page, "ITQ")).to_contain_text("mAP")
        (tmp_path / "go").touch()
        expect(headline(page, "Slow")).to_contain_text("mAP")
