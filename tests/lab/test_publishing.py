"""A published page, in Chromium and without a server, beside the live dashboard."""

import base64
import gzip
import re
import shutil
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from browser import expected_headline, headline, point_at, query, wait_until, wait_until_whole
from playwright.sync_api import expect

import hashlab as hl
from hashlab.lab.compute.settings import DEFAULT_METHODS, SLIDERS
from hashlab.lab.publishing import selection
from hashlab.methods.registry import METHODS, Method
from hashlab.plots.theme import TITLES

RESULTS = "frame => frame.outerHTML.replace(/\\s+/g, ' ')"
CURVES = "({layout, data}) => [layout.shapes, layout.meta, data.map((t) => [t.name, t.x, t.y])]"
# Where a map draws the query, the results and the base points, as shares of its size.
PLACES = """svg => [...svg.querySelectorAll(".query, .marks, .base")].flatMap((mark) => {
    const [own, all] = [mark, svg].map((one) => one.getBoundingClientRect())
    return own.width ? [(own.x - all.x) / all.width, (own.y - all.y) / all.height] : []
})"""
HOSTILE = "</script><img src=x onerror='throw 1'> {{name}} $& \"é\""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return hl.lab.publish("digits", tmp_path_factory.mktemp("published") / "demo.html").as_uri()


def all_text_of(path):
    """The file with all that is packed in it."""
    page = path.read_text("utf-8")
    packed = re.findall(r'<script type="application/gzip" id="\w+">([^<]*)', page)
    assert len(packed) == 3
    return page + "".join(gzip.decompress(base64.b64decode(p)).decode("latin-1") for p in packed)


def slider(page, name):
    return page.get_by_role("slider", name=TITLES[name])


@pytest.mark.parametrize(
    ("view", "n_points"),
    [
        ({}, 15),
        ({"n_bits": 8, "n_neighbors": 1, "n_base": 50, "item": 900, "axis": "n_neighbors"}, 7),
        ({"n_bits": 128, "n_gaussians": 8, "item": 3, "large": True, "show_base": True}, 15),
    ],
)
def test_the_page_shows_what_the_live_dashboard_shows(visit, url, demo, view, n_points):
    pages = [
        visit(f"{a}{urlencode(view)}", 1440, 1400) for a in (f"{url}?data=digits&", f"{demo}#")
    ]
    for page in pages:
        wait_until_whole(page, n_points)
    for selector, reading in [(".results .hl-frame", RESULTS), (".js-plotly-plot", CURVES)]:
        live, published = (page.locator(selector).evaluate(reading) for page in pages)
        assert published == live
    for kind in ("descriptor-map", "space-map"):
        live, published = (page.locator(f".{kind} .chart > svg").evaluate(PLACES) for page in pages)
        assert len(live) == 2 * (31 + ("show_base" in view))
        np.testing.assert_allclose(published, live, atol=0.01)
    protocols = [page.get_by_text("held-out queries").inner_text() for page in pages]
    assert protocols[0] == protocols[1]


def test_controls_work_offline_and_the_address_restores_the_view(visit, demo, digits):
    page = visit(demo, offline=True)
    wait_until_whole(page)
    for name in SLIDERS:
        slider(page, name).press("ArrowLeft")
    moved = {"IMH-tSNE": {"n_base": 200, "n_neighbors": 3}, "Gemb + ITQ": {"n_gaussians": 16}}
    for method in DEFAULT_METHODS:
        expected = expected_headline(digits, method, n_bits=16, **moved.get(method, {}))
        expect(headline(page, method)).to_have_text(expected)
        assert float(expected.split()[1]) > 0.3  # chance is 0.1
    point_at(page, "64")
    page.mouse.down()
    page.mouse.up()
    expect(slider(page, "n_bits")).to_have_attribute("aria-valuetext", "64")

    for kind in ("descriptor-map", "space-map"):
        canvas = page.locator(f".{kind} canvas[data-points]")
        for _ in range(3):
            canvas.press("ArrowLeft" if kind == "space-map" else "ArrowUp")
        pointed = page.locator(f".{kind} .tip span").inner_text()
        assert pointed != query(page).get_attribute("title")
        canvas.press("Enter")
        expect(query(page)).to_have_attribute("title", pointed)
    result = page.locator("button.hl-tile").nth(2)
    title = result.get_attribute("title")
    result.click()
    expect(query(page)).to_have_attribute("title", title)
    page.get_by_label("Pictures").check()
    page.get_by_label("Theme").select_option("Dark")

    again = visit(page.url)
    shown = [one.locator(".results .hl-frame").evaluate(RESULTS) for one in (page, again)]
    assert shown[0] == shown[1]
    expect(again.locator(".lab.dark")).to_have_count(1)
    canvas = again.locator(".descriptor-map canvas[data-points]")
    wait_until(lambda: int(canvas.get_attribute("data-pictures") or 0) > 10)
    again.get_by_role("button", name="Another query").click()
    expect(query(again)).not_to_have_attribute("title", title)

    again.goto(f"{demo}#n_bits=8&n_base=7&item=x&axis=constructor")  # without loading it again
    expect(slider(again, "n_bits")).to_have_attribute("aria-valuetext", "8")
    expect(slider(again, "n_base")).to_have_attribute("aria-valuetext", "400")
    expect(again.locator(".lab.dark")).to_have_count(0)


def test_a_phone_opens_a_link_of_the_dashboard(visit, demo, digits):
    page = visit(f"{demo}?n_bits=8", 390, 844, has_touch=True, is_mobile=True)
    wait_until_whole(page)
    expect(headline(page, "ITQ")).to_have_text(expected_headline(digits, "ITQ", n_bits=8))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    before = query(page).get_attribute("title")
    page.locator("button.hl-tile").first.tap()
    expect(query(page)).not_to_have_attribute("title", before)
    page.get_by_text("The methods and the data").tap()
    expect(page.get_by_text("Alpaydin and Kaynak")).to_be_visible()


def test_a_folder_of_photos_leaves_its_paths_behind(photos, tmp_path, visit):
    told = []
    out = hl.lab.publish(
        photos, tmp_path / "a.html", ["itq"], descriptor="pixels", announce=told.append
    )
    assert "holds the pictures and names of 40 items" in told[-1]
    assert not re.search(f"{tmp_path.name}|down/|across/", all_text_of(out))
    page = visit(f"{out.as_uri()}#large=True")
    expect(page.locator(".hl-query .hl-name")).to_have_text(
        re.compile(r"^\d\d\.png \((down|across)\)")
    )
    widths = "all => all.map((image) => image.naturalWidth)"
    wait_until(lambda: page.locator(".results img").evaluate_all(widths) == [128] * 37)
    expect(page.locator(".dial.unused label")).to_have_text(["Base size m", "Neighbours k"])
    page.get_by_label("Base points").check()
    expect(page.locator(".dial.unused label")).to_have_text(["Neighbours k"])


def test_names_stay_text_and_a_sample_says_so(hashlab, blobs, tmp_path, visit, monkeypatch):
    monkeypatch.setattr(selection, "MAX_ITEMS", 120)
    table = pd.DataFrame(blobs[0]).add_prefix("x")
    table["id"] = [f"{HOSTILE} {i}" for i in range(240)]
    table["label"] = [f"<b>{label}" for label in blobs[1]]
    table.to_csv("<i>.csv", index=False)
    hashlab("publish", "<i>.csv", "--method", "LSH,ITQ")
    page = visit((tmp_path / "demo.html").as_uri())
    wait_until_whole(page, 10, 2)
    expect(page.get_by_text("on <i>.csv: a random sample of 120 of 240 items")).to_be_visible()
    expect(page.get_by_text("12 held-out queries against 108 items")).to_be_visible()
    names = page.locator("button.hl-tile .hl-name").all_inner_texts()
    assert len(names) == 30
    assert all(re.fullmatch(rf"{re.escape(HOSTILE)} \d+ \(<b>\d\)", name) for name in names)
    expect(page.locator(".descriptor-map .label").first).to_contain_text("<b>")


def test_without_labels_and_with_a_setting_that_cannot_run(blobs, tmp_path, visit):
    class Short(hl.LSH):
        def _fit(self, X, y, rng):
            if self.n_bits > 16:
                raise ValueError("too long")
            super()._fit(X, y, rng)

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(METHODS, "Short", Method(Short))
        out = hl.lab.publish(hl.Dataset(blobs[0]), tmp_path / "a.html", ["Short", "ITQ"])
    page = visit(f"{out.as_uri()}#item=100")
    wait_until_whole(page, 7, 1)
    expect(page.locator(".hl-error")).to_have_text("Short cannot run: too long")
    expect(page.locator('[data-method="Short"] .hl-title')).to_have_text("Short")
    expect(page.locator("button .hl-caption").first).to_have_text(re.compile(r"^d=\d+$"))
    page.goto(f"{out.as_uri()}#item=2&n_bits=16")
    wait_until_whole(page, 7, 2)
    split = hl.split(hl.Dataset(blobs[0]))
    rows = [int(t.get_attribute("data-key")) - 24 for t in page.locator("button.hl-tile").all()]
    marks = [caption[0] == "✓" for caption in page.locator("button .hl-caption").all_inner_texts()]
    assert marks == split.is_relevant(2, rows).tolist()
    assert 0 < sum(marks) < 30


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("/home/me/my photos/a.jpg", "a.jpg"),
        ("/home/me/notes", "notes"),
        ("/home/me/<b>.jpg", "<b>.jpg"),
        (r"C:\Users\me\a.jpg", "a.jpg"),
        (r"\\server\share\a", "a"),
        ("~/trips/a", "a"),
        ("file:///home/me/a.jpg", "a.jpg"),
        ("2019/my trip/a.jpeg", "a.jpeg"),
        ("patients/smith/scan0", "scan0"),
        (r"private\clip2", "clip2"),
        ("docs/my notes.markdown:6", "my notes.markdown:6"),
        ("s3://bucket/4.jpg", "4.jpg"),
        ("https://example.org/me/8/?token=a/b", "8"),
        *((text, text) for text in ("AC/DC", "2019/05/01", "1/2 or 3/4 cup", HOSTILE)),
    ],
)
def test_only_paths_are_cut(name, kept):
    part = hl.Dataset(np.eye(2), [name, "b"], ids=[name, "b"], name="/home/me/a.csv")
    cut = selection.without_folders(replace(part, queries=part))
    for one in (cut, cut.own_parts()["queries"]):
        assert (one.ids[0], one.label_name(0), one.name) == (kept, kept, "a.csv")


def test_classes_that_only_their_folders_tell_apart_stay_apart():
    labels = ["/a/x/cats", "/b/x/cats", "/a/x/cats", "dogs"]
    cut = selection.without_folders(hl.Dataset(np.eye(4), labels))
    assert [*map(cut.label_name, range(4))] == ["cats", "cats (2)", "cats", "dogs"]


def test_names_count_as_paths_if_most_have_a_folder():
    cut = selection.without_folders(hl.Dataset(np.eye(3), ids=["ann/scan 1", "bo/scan 2", "c"]))
    assert cut.ids.tolist() == ["scan 1", "scan 2", "c"]


def test_no_page_is_written_without_a_method_or_the_pictures(blobs, photos, tmp_path):
    with pytest.raises(ValueError, match=r"SDH cannot run.*labels"):
        hl.lab.publish(hl.Dataset(blobs[0]), tmp_path / "a.html", "SDH")
    hl.build_index(photos, tmp_path / "i.hashlab", "ITQ", descriptor="pixels")
    shutil.rmtree(photos / "down")
    with pytest.raises(FileNotFoundError, match=r"20 pictures of i\.hashlab are missing"):
        hl.lab.publish(tmp_path / "i.hashlab", tmp_path / "a.html")
    assert not (tmp_path / "a.html").exists()


@pytest.mark.parametrize("side", [48, 300])
def test_large_pictures_are_sampled_until_the_file_is_under_20_mb(rng, tmp_path, side):
    n = 100_000 // side
    noise = rng.integers(256, size=(n, side, side, 3), dtype="u1")  # which does not compress
    data = hl.Dataset(rng.random((n, 4)), images=noise)
    assert 12e6 < hl.lab.publish(data, tmp_path / "a.html", "LSH").stat().st_size < 20e6


def test_a_sample_of_the_queries_alone_counts_as_a_sample(blobs, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "MAX_ITEMS", 100)
    data, told = hl.Dataset(blobs[0][:60], queries=blobs[0][60:]), []
    hl.lab.publish(data, tmp_path / "a.html", "LSH", announce=told.append)
    assert "a random sample of 70 of 240 items" in told[-1]


def test_the_default_data_is_whole_and_more_methods_leave_room_for_fewer_items(rng):
    assert len(selection.fitting_sample(hl.datasets.load("mnist-5k"), DEFAULT_METHODS)) == 5000
    vectors = hl.Dataset(rng.random((9000, 2)), queries=rng.random((2000, 2)))
    kept = selection.fitting_sample(vectors, DEFAULT_METHODS)
    assert (len(kept), len(kept.queries)) == (4500, 500)
    assert len(selection.fitting_sample(vectors, ["IMH-tSNE", "IMH-LE", "IMH-PCA"])) < 2500


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "mine.html"], "is not a hashlab report"),
        (["--out", "."], "is a folder"),
        (["--method", "PQ"], "Unknown method 'PQ'"),
        (["--method", "LSH,ITQ,SH,BA,SpH,PCAH"], "at most 5 methods"),
        (["nowhere.csv"], "nowhere.csv"),
    ],
)
def test_refusals_name_their_cause_and_keep_the_users_file(hashlab, tmp_path, arguments, cause):
    (tmp_path / "mine.html").write_text("mine")
    assert cause in hashlab("publish", *arguments, status=1)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("mine.html", "mine")]
