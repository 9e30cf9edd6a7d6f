import io
import re

import numpy as np
import pytest
from browser import (
    expected_headline,
    headline,
    point_at,
    points_of,
    query,
    upload,
    wait_until,
    wait_until_whole,
)
from PIL import Image
from playwright.sync_api import expect

import hashlab as hl


def picture_of(page, which):
    return page.locator(f".{which} canvas[data-points]").evaluate("canvas => canvas.toDataURL()")


@pytest.mark.parametrize("size", [(1280, 720), (1440, 900)])
def test_first_screen_is_whole_without_scrolling(visit, url, size):
    page = visit(url, *size)
    wait_until_whole(page)
    expect(page.locator(".map canvas[data-points='1500']")).to_have_count(2)
    expect(page.get_by_text("1,500 of 4,500")).to_be_visible()
    for part in page.locator("input[type=range], select, .hl-strip, .map, .curves").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_four_sliders_by_keyboard_and_the_last_position_wins(visit, url, mnist):
    page = visit(url)
    expect(headline(page, "ITQ")).to_have_text(expected_headline(mnist, "ITQ", n_bits=32))
    wait_until_whole(page)
    maps = {which: picture_of(page, which) for which in ("descriptor-map", "space-map")}
    last_wins = ["End", "Home", "ArrowRight"]
    for label, keys, method, params in [
        ("Base size m", ["ArrowLeft"], "IMH-tSNE", {"n_base": 200}),
        ("Neighbours k", last_wins, "IMH-tSNE", {"n_base": 200, "n_neighbors": 2}),
        ("Code length", last_wins, "ITQ", {"n_bits": 16}),
        ("Gaussians N", last_wins[1:], "Gemb + ITQ", {"n_bits": 16, "n_gaussians": 8}),
    ]:
        assert {which: picture_of(page, which) for which in maps} == maps
        before = headline(page, method).inner_text()
        for key in keys:
            page.get_by_role("slider", name=label).press(key)
        after = expected_headline(mnist, method, **{"n_bits": 32} | params)
        expect(headline(page, method)).to_have_text(after)
        assert after != before
        wait_until_whole(page)
    assert picture_of(page, "descriptor-map") == maps["descriptor-map"]
    assert picture_of(page, "space-map") != maps["space-map"]
    expect(page).to_have_url(re.compile("n_base=200&n_neighbors=2&n_gaussians=8&n_bits=16"))

    expect(headline(visit(page.url), "Gemb + ITQ")).to_have_text(after)
    expect(headline(visit(url), "ITQ")).to_have_text(expected_headline(mnist, "ITQ", n_bits=32))


def test_the_curves_stand_on_their_axis_and_move_the_slider(visit, url, mnist):
    page = visit(url + "?methods=ITQ")
    points = points_of(page)
    expect(points).to_have_count(5)
    expect(page.get_by_text("Higher is better")).to_be_visible()
    expect(headline(page, "Exact search")).to_have_text(f"mAP {mnist.score_exact().map:.3f}")
    ticks = page.locator(".curves .ytick text")
    score = expected_headline(mnist, "ITQ", n_bits=16)

    def heights(shapes):
        return -np.array(
            [re.split("[(,)]", s.get_attribute("transform"))[2] for s in shapes], float
        )

    levels = np.array(ticks.all_text_contents(), float)
    expect(page.locator(".curves .scatterlayer .trace")).to_have_count(2)
    expect(page.locator(".curves .annotation")).to_have_text(
        f"Chance {mnist.score_chance().map:.3f}"
    )
    line = np.polyfit(heights(ticks.all()), levels, 1)
    # Points are placed within the plot, and ticks within the whole figure.
    rise = np.diff(heights(points.all()[1:3])) * line[0]
    longer = expected_headline(mnist, "ITQ", n_bits=32)
    assert rise == pytest.approx(float(longer[4:]) - float(score[4:]), abs=2e-3)

    expect(point_at(page, "16").first).to_contain_text(score[4:])
    page.mouse.down()
    page.mouse.up()
    expect(headline(page, "ITQ")).to_have_text(score)
    expect(page.get_by_role("slider", name="Code length")).to_have_attribute("aria-valuetext", "16")


def test_the_code_and_the_differing_bits_are_the_models(visit, url, mnist):
    page = visit(url + "?methods=ITQ&item=3")
    model = mnist.fit(hl.ITQ(32, random_state=0))
    code = model.transform(mnist.queries.features[[3]])[0]
    title = f"The query's code: {''.join(map(str, code))}"
    expect(page.locator(".hl-code")).to_have_attribute("title", title)
    tile = page.locator('[data-method="ITQ"] button').nth(4)
    tile.hover()
    expect(tile.locator(".hl-differing")).to_be_visible()
    row = int(tile.get_attribute("data-key")) - len(mnist.queries)
    differing = np.flatnonzero(model.transform(mnist.database.features[[row]])[0] != code)
    marked = re.findall(r"M(\d+)", tile.locator("path").get_attribute("d"))
    assert list(map(int, marked)) == differing.tolist()
    assert tile.inner_text().split()[-1] == str(len(differing))


def test_a_point_or_a_result_becomes_the_query(visit, url):
    page = visit(url)
    wait_until_whole(page)
    tip, canvas = page.locator(".descriptor-map .tip"), page.locator(".map canvas").first
    page.get_by_role("button", name="Zoom in").first.click()
    # A class's name stands on one of its points.
    names = page.locator(".descriptor-map .label").first
    canvas.hover(position={side: float(names.get_attribute(side)) for side in "xy"})
    expect(tip).to_contain_text(f"({names.text_content()})")
    hovered = tip.inner_text()
    page.mouse.down()
    page.mouse.up()
    expect(query(page)).to_have_attribute("title", hovered)

    canvas.press("ArrowUp")
    expect(tip).not_to_have_text(hovered)
    chosen = tip.inner_text()
    canvas.press("Enter")
    expect(query(page)).to_have_attribute("title", chosen)

    result = page.locator('.hl-strip[data-method="Exact search"] button').first
    name = result.get_attribute("title")
    assert name != chosen
    result.press("Enter")
    expect(query(page)).to_have_attribute("title", name)


def test_choosing_data_methods_spaces_and_the_theme(visit, url, digits):
    page = visit(url + "?methods=ITQ")
    page.get_by_label("Data set").select_option("digits")
    expect(headline(page, "ITQ")).to_have_text(expected_headline(digits, "ITQ", n_bits=32))
    unused = page.locator(".dial", has_text="Nothing on show uses this.").locator("label")
    expect(unused).to_have_text(["Base size m", "Neighbours k"])  # N shapes the map
    page.get_by_role("button", name="+ Add").press("Enter")
    page.get_by_role("button", name="Spectral hashing").press("Enter")
    expect(headline(page, "SH")).to_have_text(expected_headline(digits, "SH", n_bits=32))
    page.get_by_role("button", name="Remove ITQ").press("Enter")
    expect(page.locator(".hl-strip")).to_have_count(2)
    expect(page.get_by_role("button", name="+ Add")).to_be_focused()
    page.get_by_label("Map of the").select_option("Hamming codes")
    expect(page.get_by_text("the codes of SH")).to_be_visible()
    page.get_by_label("Base points").check()
    expect(unused).to_have_text(["Neighbours k", "Gaussians N"])
    expect(page.locator(".descriptor-map .base")).to_have_attribute("d", re.compile("(M[^M]+){99}"))
    page.get_by_label("Descriptor", exact=True).select_option("gist")
    expect(page.get_by_text("digits, gist@8")).to_be_visible()
    page.get_by_label("Theme").select_option("Dark")
    expect(page.locator(".lab")).to_have_css("color-scheme", "dark")
    expect(page).to_have_url(re.compile("data=digits&descriptor=gist&methods=SH&.*dark=True"))


def test_uploads_stay_on_their_page_and_errors_are_messages(visit, url, mnist):
    page = visit(url)
    other = visit(url + "?data=/etc&methods=AGH,itq,<b>&n_neighbors=1&n_bits=x")

    upload(page, b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("not a picture")
    upload(page, bytes(25_000_000))
    expect(page.get_by_role("alert")).to_contain_text("limit of 10 MB")
    Image.fromarray(mnist.database.images[9]).save(picture := io.BytesIO(), "png")
    upload(page, picture.getvalue())
    expect(query(page)).to_have_attribute("title", "upload")
    nearest = page.locator('[data-method="Exact search"] button').first
    expect(nearest).to_have_attribute("data-key", "509")

    expect(other.locator('[data-method="AGH"]')).to_contain_text("AGH cannot run: k must be")
    expect(headline(other, "ITQ")).to_contain_text("mAP")
    expect(other.locator(".chips button")).to_have_count(2)
    for elsewhere in (other, visit(url)):
        expect(query(elsewhere)).not_to_have_attribute("title", "upload")


def test_the_whole_menu_fits_and_a_head_from_it_is_marked_as_supervised(torch, visit, url, mnist):
    page = visit(f"{url}?methods=ITQ")
    page.get_by_role("button", name="+ Add").click()
    for entry in page.locator("#menu h3, #menu button").all():
        expect(entry).to_be_in_viewport(ratio=0.99)
    page.locator('#menu [data-key="+CSQ"]').click()
    expected = expected_headline(mnist, "CSQ", n_bits=32)
    assert float(expected.split()[1]) > 0.9
    expect(headline(page, "CSQ")).to_have_text(expected)
    expect(page.locator('.hl-strip[data-method="CSQ"]')).to_contain_text("saw labels")
    expect(page.locator('.hl-strip[data-method="ITQ"]')).not_to_contain_text("saw labels")


def test_a_click_takes_the_previewed_point_and_previews_ask_the_server_nothing(visit, url, rng):
    page, sent = visit("about:blank"), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.goto(url + "?methods=ITQ")
    wait_until_whole(page, n_points=5, n_methods=1)
    tip, frame = page.locator(".descriptor-map .tip"), page.locator(".map").first.bounding_box()
    spots = [
        np.array([frame["x"], frame["y"]]) + [float(label.get_attribute(side)) for side in "xy"]
        for label in page.locator(".descriptor-map .label").all()[:6]
    ]
    for spot in spots:
        sent.clear()
        page.mouse.move(*spot + rng.uniform(0.5, 0.99, 2))
        expect(tip).to_have_text(re.compile(r"\d+ \(\d\)"))
        expect(tip.locator("canvas")).to_be_visible()
        assert not sent
        previewed = tip.inner_text()
        page.mouse.down()
        page.mouse.up()
        expect(query(page)).to_have_attribute("title", previewed)
        wait_until_whole(page, n_points=5, n_methods=1)


def test_a_zoomed_map_follows_the_query_and_shows_more_of_its_pictures(visit, url):
    page = visit(url + "?methods=ITQ&pictures=True")
    the_map = page.locator(".descriptor-map")
    canvas = the_map.locator("canvas[data-points]")
    star = """canvas => {
        const { e, f } = canvas.nextSibling.querySelector(".query").transform.baseVal[0].matrix
        return [e / canvas.clientWidth, f / canvas.clientHeight]
    }"""
    expect(canvas).to_have_attribute("data-pictures", re.compile(r"^[2-9]\d$"))
    n_items = int(canvas.get_attribute("data-pictures"))
    assert 0 < the_map.locator(".marks").count() <= 10  # on the results' pictures
    for _ in range(3):
        the_map.get_by_role("button", name="Zoom in").click()
    assert int(canvas.get_attribute("data-pictures")) > 4 * n_items
    for _ in range(4):
        before = picture_of(page, "descriptor-map")
        page.get_by_role("button", name="Another query").click()
        wait_until(lambda was=before: picture_of(page, "descriptor-map") != was)
        assert all(0 < share < 1 for share in canvas.evaluate(star))


def test_a_row_of_results_is_one_stop_with_arrow_keys_and_can_be_enlarged(visit, url):
    page = visit(url + "?data=digits&methods=ITQ")
    wait_until_whole(page, n_points=5, n_methods=1)
    row, next_row = (page.get_by_role("toolbar").nth(i) for i in range(2))
    row.get_by_role("button").first.press("ArrowRight")
    expect(row.get_by_role("button").nth(1)).to_be_focused()
    page.keyboard.press("End")
    expect(row.get_by_role("button").last).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("Tab")
    expect(next_row.get_by_role("button").first).to_be_focused()
    expect(row.get_by_role("button").first).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("Shift+Tab")
    expect(first := row.get_by_role("button").first).to_be_focused()

    name = first.get_attribute("title")
    page.get_by_label("Larger").check()
    expect(first.locator(".hl-name")).to_have_text(name)
    expect(first.locator(".hl-differing")).to_be_visible()
    assert first.locator("img").bounding_box()["width"] == 150


def test_a_double_click_counts_once_and_methods_differ_everywhere(visit, url):
    page = visit(url + "?data=digits&methods=ITQ,IMH-LLE,PCAH&axis=n_gaussians")
    chips = page.locator(".chips button")
    page.get_by_role("button", name="+ Add").click()
    page.locator('[data-key="+AGH"]').dblclick(delay=120)
    expect(page.locator("#menu[popover]")).to_be_hidden()
    expect(headline(page, "AGH")).to_contain_text("mAP")
    expect(chips).to_have_count(4)

    def colors(selector):
        return page.locator(selector).evaluate_all(
            "all => all.map((e) => getComputedStyle(e).fill)"
        )

    lines = page.locator(".curves .js-line")
    expect(lines).to_have_count(5)
    expect(page.locator(".descriptor-map .link")).to_have_count(4)
    drawn = lines.evaluate_all("all => all.map((e) => getComputedStyle(e).stroke)")
    assert len(set(drawn)) == 5
    assert drawn == colors(".hl-title .hl-symbol path")
    assert drawn[:4] == colors(".chips path") == colors("div.legend path")
    assert drawn[:4] == colors(".descriptor-map .marks")[:4]

    chips.first.dblclick(delay=120)
    page.get_by_role("slider", name="Code length").press("Home")
    expect(page).to_have_url(re.compile("methods=IMH-LLE%2CPCAH%2CAGH&.*n_bits=8"))
