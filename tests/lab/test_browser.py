import io
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from browser import SERVE, serving
from PIL import Image
from playwright.sync_api import expect

import hashlab as hl


@pytest.fixture(scope="module")
def url(chromium):
    with serving(*SERVE) as port:
        yield f"http://127.0.0.1:{port}/"


def headline(page, method):
    return page.locator(f'.hl-strip[data-method="{method}"]:not(.stale) .hl-title b')


def expected(split, method, **params):
    model = split.fit(hl.make_model(method, random_state=0, **params))
    return f"mAP {split.score(model, recall=False).map:.3f}"


def query(page):
    return page.locator(".results .hl-query .hl-tile")


def points(page, which):
    return page.locator(f".{which} .scatterlayer .trace").first.locator(".point")


def test_first_screen_is_whole_on_a_projector(visit, url):
    page = visit(url)
    expect(page.locator(".curves .scatterlayer .point")).to_have_count(15)
    expect(points(page, "space-map")).to_have_count(1500)
    for part in (
        *page.get_by_role("slider").all(),
        *page.locator(".hl-strip, .map, .curves").all(),
    ):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_four_sliders_by_keyboard_and_the_last_position_wins(visit, url, mnist):
    page = visit(url)
    expect(headline(page, "ITQ")).to_have_text(expected(mnist, "ITQ", n_bits=32))
    expect(points(page, "space-map")).to_have_count(1500)
    place = points(page, "space-map").nth(5).get_attribute("transform")
    for label, keys, method, params in [
        ("Base size m", ["ArrowLeft"], "IMH-tSNE", {"n_base": 200}),
        (
            "Neighbours k",
            ["End", "Home", "ArrowRight"],
            "IMH-tSNE",
            {"n_base": 200, "n_neighbors": 2},
        ),
        ("Code length", ["End", "Home", "ArrowRight"], "ITQ", {"n_bits": 16}),
        ("Gaussians N", ["Home", "ArrowRight"], "Gemb + ITQ", {"n_bits": 16, "n_gaussians": 8}),
    ]:
        assert points(page, "space-map").nth(5).get_attribute("transform") == place
        before = headline(page, method).inner_text()
        for key in keys:
            page.get_by_role("slider", name=label).press(key)
        after = expected(mnist, method, **{"n_bits": 32} | params)
        expect(headline(page, method)).to_have_text(after)
        assert after != before
    expect(points(page, "space-map").nth(5)).not_to_have_attribute("transform", place)
    expect(page).to_have_url(re.compile("n_base=200&n_neighbors=2&n_gaussians=8&n_bits=16"))

    expect(headline(visit(page.url), "Gemb + ITQ")).to_have_text(after)
    expect(headline(visit(url), "ITQ")).to_have_text(expected(mnist, "ITQ", n_bits=32))


def test_clicking_a_point_or_a_result_makes_it_the_query(visit, url, mnist):
    page = visit(url)
    expect(points(page, "descriptor-map")).to_have_count(1500)
    expect(
        page.locator(".descriptor-map .scatterlayer .trace").nth(1).locator(".point")
    ).to_have_count(10)
    box = min(
        (point.bounding_box() for point in points(page, "descriptor-map").all()[:40]),
        key=lambda b: b["x"],
    )
    page.mouse.move(box["x"] + 2, box["y"] + 2, steps=3)
    hovered = page.locator(".tip .hl-tile").first.get_attribute("title")
    page.mouse.click(box["x"] + 2, box["y"] + 2)
    expect(query(page)).to_have_attribute("title", hovered)
    result = page.locator('.hl-strip[data-method="Exact search"] button').first
    name = result.get_attribute("title")
    assert name != hovered
    result.press("Enter")
    expect(query(page)).to_have_attribute("title", name)


def test_uploads_stay_on_their_page_and_errors_are_messages(visit, url, mnist):
    page, other = visit(url), visit(url + "?data=/etc&methods=AGH,ITQ&n_neighbors=1&n_bits=x")
    expect(query(page)).to_be_visible()

    def upload(content):
        page.locator("input[type=file]").set_input_files(
            {"name": "a.png", "mimeType": "image/png", "buffer": content}
        )

    upload(b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("not a picture")
    upload(bytes(25_000_000))
    expect(page.get_by_role("alert")).to_contain_text("limit of 10 MB")
    Image.fromarray(mnist.database.images[9]).save(picture := io.BytesIO(), "png")
    upload(picture.getvalue())
    expect(query(page)).to_have_attribute("title", "your picture")
    expect(page.locator('[data-method="Exact search"] button').first).to_have_attribute(
        "data-key", "509"
    )

    expect(other.locator('[data-method="AGH"]')).to_contain_text("n_neighbors must be")
    expect(headline(other, "ITQ")).to_contain_text("mAP")
    expect(other.get_by_text("No chosen method uses this.")).to_have_count(1)
    expect(query(other)).not_to_have_attribute("title", "your picture")


def test_how_it_works(visit, url):
    page = visit(url + "?tab=How+it+works&n_neighbors=3", height=1500)
    expect(page.locator(".blend img")).to_have_count(3)
    page.get_by_role("button", name="Bit 7", exact=True).click()
    expect(page.get_by_text("How bit 7 cuts")).to_be_visible()
    point = points(page, "replay").first
    settled = point.get_attribute("transform")
    page.get_by_role("button", name="Replay").click()
    expect(point).not_to_have_attribute("transform", settled)
    page.get_by_role("slider", name="Power").press("End")
    expect(page.get_by_text("After the power 1", exact=True)).to_have_count(2)
    expect(page.get_by_text("distinct codes")).to_be_visible()


def test_compare_with_a_pinned_run(visit, url):
    page = visit(url + "?tab=Compare&data=digits&methods=ITQ,LSH&seeds=2")
    page.get_by_role("button", name="Pin this run").click()
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    page.get_by_role("slider", name="Code length").press("Home")
    expect(page.locator("tbody tr")).to_have_text(
        [
            re.compile(rf"{m}\s+{run}.*±", re.S)
            for run in (r"now\s+bits 8", r"pinned\s+bits 32")
            for m in ("ITQ", "LSH")
        ]
    )


def test_the_python_and_the_downloads_give_the_numbers_on_screen(visit, url, mnist, capsys):
    page = visit(url + "?n_bits=16&n_neighbors=3&alpha=0.3")
    methods = ("IMH-tSNE", "Gemb + ITQ", "ITQ")
    shown = [f"{method}: {headline(page, method).inner_text()}" for method in methods]
    expect(points(page, "descriptor-map")).to_have_count(1500)
    page.get_by_role("button", name="Python and downloads").click()
    exec(page.locator("pre").inner_text(), {})
    assert capsys.readouterr().out.splitlines()[:3] == shown

    def download(what):
        with page.expect_download() as event:
            page.get_by_role("button", name=f"Download the {what}").click()
        return event.value.path()

    assert f"{pd.read_csv(download('table'))['map'][0]:.3f}" in shown[0]
    assert f"{mnist.score(hl.load(download('model'))).map:.3f}" in shown[0]
    assert "Descriptors" in download("figures").read_text()


def test_an_index_of_photos_can_be_served(visit, photos, tmp_path):
    hl.build_index(photos, tmp_path / "i.hashlab", "ITQ", descriptor="gist@32")
    with serving(*SERVE, tmp_path / "i.hashlab") as port:
        page = visit(f"http://127.0.0.1:{port}/")
        expect(page.locator(".hl-title b").filter(has_text="mAP")).to_have_count(3)
        expect(points(page, "space-map")).to_have_count(36)


def test_panel_serve(visit):
    app = Path(__file__).parents[2] / "apps/dashboard.py"
    with serving(
        sys.executable, "-m", "panel", "serve", app, "--address", "127.0.0.1", "--port", "{port}"
    ) as port:
        expect(headline(visit(f"http://localhost:{port}/dashboard"), "ITQ")).to_contain_text(
            "mAP 0.4"
        )
