"""Every tab at the sizes of phones, tablets and laptops, and drawing by finger and mouse."""

import itertools
import re

import numpy as np
import pytest
from browser import SERVE, headline, query, serving, upload, wait_until, wait_until_whole
from playwright.sync_api import expect

import hashlab as hl
from hashlab.lab.compute.settings import TABS

PHONE, TABLET = {"has_touch": True, "is_mobile": True}, {"has_touch": True}
SCREENS = [(390, 844, PHONE), (640, 900, {}), (820, 1180, TABLET), (1280, 600, {})]
FIVE = "?data=digits&methods=ITQ,IMH-LLE,Gemb+%2B+ITQ,PCAH,CompressedHash&seeds=2"
BOXES = """all => all.filter((e) => e.checkVisibility() && e.textContent.trim()).map((e) => {
    const range = document.createRange()
    range.selectNodeContents(e)
    return { text: e.textContent, ...range.getBoundingClientRect().toJSON() }
})"""


def check_layout(page, width, n_figures):
    """Nothing is wider than the screen, figures have room, and no label prints over another."""
    figures = page.locator(".chart:has(canvas[data-points], .main-svg)")
    expect(figures).to_have_count(n_figures)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert (
        page.evaluate("document.documentElement.scrollWidth")
        <= page.evaluate("innerWidth")
        == width
    )
    for part in page.locator(".card, select, input[type=range], button.plain, nav button").all():
        if frame := part.bounding_box():
            assert 0 <= frame["x"] <= width - frame["width"]
    for figure in figures.all():
        frame = figure.bounding_box()
        assert 190 <= frame["height"] <= 1.8 * frame["width"]
        assert frame["width"] >= 250
    selector = (
        ".dial > label, .menu label, .heading > div, h1, h2, .hl-title > :is(span, b), .ytick text"
    )
    for a, b in itertools.combinations(page.locator(selector).evaluate_all(BOXES), 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert across <= 0 or down <= 3 or a["text"] == b["text"], (a["text"], b["text"])


@pytest.mark.parametrize(("width", "height", "device"), SCREENS)
def test_every_tab_fits_the_screen(visit, url, width, height, device):
    page = visit(url + FIVE, width, height, **device)

    def press(name):
        button = page.get_by_role("button", name=name, exact=True)
        button.tap() if device else button.click()

    expect(page.get_by_text("Higher is better")).to_be_visible()
    check_layout(page, width, n_figures=3)
    assert page.locator(".curves .nsewdrag").bounding_box()["height"] > 150
    press("Compare")
    press("Pin this run")
    expect(page.locator(".js-plotly-plot").first.locator(".ytick")).to_have_count(10)
    check_layout(page, width, n_figures=3)
    press("How it works")
    check_layout(page, width, n_figures=9)
    press("Python and downloads")
    expect(page.locator("pre")).to_be_visible()
    check_layout(page, width, n_figures=0)


def test_the_page_follows_the_systems_theme_unless_told_otherwise(visit, url):
    page = visit(url + "?data=digits&methods=ITQ", color_scheme="dark")
    expect(page.locator(".sidebar")).to_have_css("background-color", "rgb(28, 36, 45)")
    page.get_by_label("Theme").select_option("Light")
    expect(page.locator(".sidebar")).to_have_css("background-color", "rgb(255, 255, 255)")


def classes_found(page):
    titles = page.locator(".hl-tiles button").evaluate_all("all => all.map((e) => e.title)")
    return [title[-2] for title in titles]


@pytest.mark.parametrize("by_finger", [False, True], ids=["mouse", "finger"])
def test_results_and_bits_change_stroke_by_stroke(visit, url, by_finger):
    page = visit(url, 390, 844, **PHONE) if by_finger else visit(url)
    wait_until_whole(page)
    page.get_by_role("button", name="Draw").click()
    pad = page.get_by_label("Draw the query here")
    expect(page.get_by_role("button", name="Clear")).to_be_in_viewport(ratio=0.95)
    screen = page.context.new_cdp_session(page) if by_finger else None

    def stroke(start, end):
        frame, code = pad.bounding_box(), page.locator(".hl-code").last
        before = code.get_attribute("title")
        start, end = (
            {"x": frame["x"] + x * frame["width"], "y": frame["y"] + y * frame["width"]}
            for x, y in (start, end)
        )
        if screen:
            for kind, points in {"Start": [start], "Move": [end], "End": []}.items():
                screen.send(
                    "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
                )
        else:
            page.mouse.move(**start)
            page.mouse.down()
            page.mouse.move(**end, steps=4)
            page.mouse.up()
        expect(code).not_to_have_attribute("title", before)
        assert pad.bounding_box() == frame  # neither scrolled nor moved under the hand
        return classes_found(page)

    assert stroke((0.5, 0.1), (0.3, 0.6)).count("1") > 60  # of 72; small, and in a corner
    assert stroke((0.15, 0.1), (0.5, 0.1)).count("7") > 50
    expect(query(page)).to_have_attribute("title", "drawing")
    expect(query(page).locator("img")).to_have_js_property("naturalWidth", 28)
    drawn = pad.evaluate("pad => pad.toDataURL()")
    page.get_by_role("button", name="Python and downloads").click()
    expect(pad).to_have_count(0)
    page.get_by_role("button", name="Explore").click()
    wait_until(lambda: pad.evaluate("pad => pad.toDataURL()") == drawn)
    wait_until_whole(page)
    page.get_by_role("button", name="Clear").click()
    pad.scroll_into_view_if_needed()
    assert stroke((0.6, 0.2), (0.5, 0.9)).count("1") > 60


def test_a_tap_on_the_map_chooses_the_query(visit, url):
    page = visit(url + "?data=digits&methods=ITQ", 390, 844, **PHONE)
    wait_until_whole(page, n_points=5, n_methods=1)
    label = page.locator(".descriptor-map .label").filter(has_text="6")
    place = {side: float(label.get_attribute(side)) for side in "xy"}
    page.locator(".descriptor-map canvas[data-points]").tap(position=place)
    expect(query(page)).to_have_attribute("title", re.compile(r"\(6\)"))


def test_a_held_out_photo_finds_itself_under_each_descriptor(visit, photos):
    with serving(*SERVE, photos, "--descriptor", "gist", "--no-ahead") as port:
        page = visit(f"http://127.0.0.1:{port}/?methods=ITQ")
        expect(headline(page, "Exact search")).to_contain_text("mAP")
        title = query(page).get_attribute("title")
        assert title.split()[0] in hl.split(hl.read(photos, "pixels")).queries.ids
        upload(page, (photos / title.split()[0]).read_bytes())
        for descriptor in ("gist", "pixels"):
            page.get_by_label("Descriptor", exact=True).select_option(descriptor)
            expect(page.get_by_text(f"{descriptor}@")).to_be_visible()
            expect(query(page)).to_contain_text("all 40 items")
            expect(query(page)).to_have_attribute("title", "upload")
            first = page.locator(".hl-strip:not(.stale) button:first-child")
            expect(first).to_have_text(["d=0", "d=0.0"])
            wait_until(lambda one=first: one.last.get_attribute("title") == title)
        expect(page.get_by_role("button", name="Draw")).to_be_hidden()


def test_unlabelled_vectors_get_whole_names_and_no_word_of_pictures_or_classes(
    visit, blobs, tmp_path
):
    names = [f"reports/quarterly_document_{i:05}" for i in range(len(blobs[0]))]
    np.savez(tmp_path / "documents.npz", features=blobs[0], ids=names)
    with serving(*SERVE, tmp_path / "documents.npz", "--no-ahead") as port:
        page = visit(f"http://127.0.0.1:{port}/?seeds=2", 390, 844, **PHONE)
        wait_until_whole(page)
        shown = page.locator(".hl-name b")
        assert shown.count() == 41
        assert set(shown.all_inner_texts()) <= set(names)
        assert all(box["right"] < 390 for box in shown.evaluate_all(BOXES))
        signs = "Higher is better", "items have", "seeds [0, 1]", "import hashlab"
        for tab, sign in zip(TABS, signs, strict=True):
            page.get_by_role("button", name=tab).tap()
            expect(page.get_by_text(sign)).to_be_visible()
            odd = re.compile("picture|image|photo|descriptor|class|label|upload", re.I)
            assert page.get_by_text(odd).locator("visible=true").all_inner_texts() == []


def test_on_a_phone_the_tour_scrolls_to_its_subject(visit, url):
    page = visit(url + "?data=digits&tour=2", 390, 844, **PHONE)
    expect(headline(page, "LSH")).to_contain_text("mAP")
    for subject in (
        page.get_by_role("button", name="Play ITQ"),
        page.get_by_label("Neighbours k", exact=True).first,
    ):
        page.get_by_role("button", name="Next").tap()
        expect(subject).to_be_in_viewport(ratio=0.99)
        bar = page.get_by_label("Tour").bounding_box()
        assert subject.bounding_box()["y"] > bar["y"] + bar["height"]
    page.get_by_role("button", name="End the tour").tap()
    expect(page).to_have_url(re.compile("n_neighbors=5"))
