import re

import pandas as pd
from browser import headline, point_at, points_of, wait_until
from playwright.sync_api import expect

import hashlab as hl


def test_how_it_works(visit, url):
    page = visit(url + "?tab=How+it+works&n_neighbors=3", height=1500)
    expect(page.locator(".blend img")).to_have_count(3)

    def picture_of(which):
        return page.locator(f".{which} canvas[data-points]").evaluate("c => c.toDataURL()")

    first_cut, settled = picture_of("cut"), picture_of("replay")
    page.get_by_role("button", name="Bit 7", exact=True).click()
    expect(page.get_by_text("How bit 7 cuts")).to_be_visible()
    wait_until(lambda: picture_of("cut") != first_cut)

    step = page.locator(".dial", has_text="t-SNE step").locator("output")
    page.get_by_role("slider", name="t-SNE step").press("Home")
    expect(step).to_have_text("1")
    wait_until(lambda: picture_of("replay") != settled)
    page.get_by_role("button", name="Replay").click()
    expect(step).to_have_text("300")
    wait_until(lambda: picture_of("replay") == settled)

    page.get_by_role("slider", name="Power").press("End")
    expect(page.get_by_text("After the power 1", exact=True)).to_have_count(2)
    expect(page.get_by_text("distinct codes")).to_be_visible()
    expect(page.get_by_label("Method", exact=True)).to_have_value("IMH-tSNE")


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
    page.get_by_label("Bars of").select_option("Bytes an item")
    expect(page.locator(".annotation")).to_have_text(["1", "4", "1", "4"])
    page.get_by_label("Descriptor", exact=True).select_option("gist")
    names = 2 * ["digits, gist@8"] + 2 * ["digits, grey-pixels@8"]
    expect(page.locator("tbody td:nth-child(3)")).to_have_text(names)
    expect(page.locator("td.best")).to_have_count(0)


def test_a_method_that_cannot_run_spoils_no_tab(visit, url):
    page = visit(url + "?data=digits&methods=AGH,ITQ&tab=How+it+works&seeds=2")
    expect(page.get_by_text("distinct codes")).to_be_visible()
    page.get_by_role("slider", name="Neighbours k").press("Home")
    expect(page.get_by_text("AGH cannot run: k must be")).to_be_visible()
    expect(page.get_by_text("distinct codes")).to_have_count(0)
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("k must be"), re.compile("±")])
    page.get_by_role("button", name="Python and downloads").click()
    with page.expect_download() as event:
        page.get_by_role("button", name="Download the table").click()
    table = pd.read_csv(event.value.path(), dtype=str).set_index("method")
    assert table["map"].isna().to_dict() == {"AGH": True, "ITQ": False}
    assert table["n_base"]["AGH"] == "400"
    assert "AGH" not in page.locator("pre").inner_text()


def test_the_python_and_the_downloads_give_the_numbers_on_screen(visit, url, digits, capsys):
    page = visit(url + "?data=digits&n_bits=16&n_base=100&alpha=0.3&axis=n_neighbors&seeds=2")
    methods = ("IMH-tSNE", "Gemb + ITQ", "ITQ")
    shown = [f"{method}: {headline(page, method).inner_text()}" for method in methods]
    expect(points_of(page)).to_have_count(7)
    expect(page.get_by_text("Higher is better")).to_be_visible()
    on_the_curve = point_at(page, "12").first.text_content().split()[-1]
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    compared = page.locator("tbody td:nth-child(3)").all_inner_texts()

    page.get_by_role("button", name="Python and downloads").click()
    exec(page.locator("pre").inner_text(), made := {})
    assert [line.split(",")[0] for line in capsys.readouterr().out.splitlines()[:3]] == shown
    assert f"{made['curves'].set_index('n_neighbors')['map'][12]:.3f}" == on_the_curve
    spreads = made["table"][["map", "map_std"]].to_numpy()
    assert [f"{mean:.3f} ± {std:.3f}" for mean, std in spreads] == compared

    def download(what):
        with page.expect_download() as event:
            page.get_by_role("button", name=f"Download the {what}").click()
        return event.value.path()

    assert f"{pd.read_csv(download('table'))['map'][0]:.3f}" in shown[0]
    assert f"{digits.score(hl.load(download('model'))).map:.3f}" in shown[0]
    saved = download("figures").read_text("utf-8")
    assert re.findall("<h2.*?>(.*?)</h2>", saved)[-4:] == ["Scores", "Curves", "Maps", "Comparison"]
    assert on_the_curve in saved
