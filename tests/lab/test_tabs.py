import re

import pandas as pd
import pytest
from browser import download, headline, point_at, points_of, wait_until
from playwright.sync_api import expect

import hashlab as hl
from hashlab.plots.theme import TITLES


def test_how_it_works(visit, url):
    page = visit(url + "?tab=How+it+works&n_neighbors=3", height=2000)
    loss, angle = page.get_by_text("Loss ").locator("b"), page.get_by_text("These cuts meet")
    at_first, first_angle = loss.inner_text(), angle.inner_text()
    page.get_by_role("slider", name="ITQ round").press("End")
    wait_until(lambda: float(loss.inner_text()[:-1]) < float(at_first[:-1]) - 2)
    page.get_by_role("button", name="Draw new cuts").click()
    expect(angle).not_to_have_text(first_angle)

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
    page.get_by_role("button", name="Pin this run").dblclick(delay=60)
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    page.get_by_role("slider", name="Code length").press("Home")
    expect(page.locator("tbody tr")).to_have_text(
        [
            re.compile(rf"{m}\s+{run}.*±", re.S)
            for run in (r"now\s+bits 8", r"pinned\s+bits 32")
            for m in ("ITQ", "LSH")
        ]
    )
    # Chance precision is where every curve ends, which is under chance's mAP.
    lines = (
        page.locator(".js-plotly-plot")
        .nth(1)
        .evaluate("p => [p.layout.shapes[0].y0, p.data[0].y.at(-1)]")
    )
    assert lines[0] == pytest.approx(lines[1])
    page.reload()
    expect(page.locator("tbody tr.pinned")).to_have_text([re.compile("bits 32")] * 2)
    page.get_by_label("Bars of").select_option("Bytes an item")
    expect(page.locator(".js-plotly-plot").first.locator(".annotation")).to_have_text(
        ["1", "4", "1", "4"]
    )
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
    table = pd.read_csv(download(page, "table").path(), dtype=str).set_index("method")
    assert table["map"].isna().to_dict() == {"AGH": True, "ITQ": False}
    assert table["n_base"]["AGH"] == "400"
    assert table["error"]["AGH"].startswith("k must be")
    with pytest.warns(UserWarning, match="rows failed"):
        exec(page.locator("pre").inner_text(), made := {})
    assert [*made["models"]] == ["ITQ"]
    assert [*made["curves"]["method"].unique()] == ["AGH", "ITQ"]
    assert download(page, "figures").path().read_text("utf-8").count("k must be") == 7

    page.get_by_role("button", name="Remove ITQ").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("k must be")])
    expect(page.get_by_label("Bars of")).to_be_hidden()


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

    model = download(page, "model")
    assert model.suggested_filename == "digits-grey-pixels-8_IMH-tSNE_16bits_model.hashlab"
    assert f"{digits.score(hl.load(model.path())).map:.3f}" in shown[0]
    saved = download(page, "figures").path().read_text("utf-8")
    assert re.findall("<h2.*?>(.*?)</h2>", saved)[-4:] == ["Scores", "Curves", "Maps", "Comparison"]
    scores, curves, _ = tables_in(saved)
    assert [f"{method}: mAP {score}" for method, score in scores[["Method", "mAP"]].values][
        :3
    ] == shown
    assert curves.set_index("Neighbours k")["mAP"]["12"] == on_the_curve


def tables_in(html):
    """Return the tables of a page as the text of their cells."""
    tables = []
    for table in re.findall("<table.*?</table>", html.rpartition("<h1>")[2], re.S):
        titles, *rows = (
            [
                " ".join(re.sub("<.*?>", "", cell).split())
                for cell in re.findall("<t[hd][ >].*?</t[hd]>", row, re.S)
            ]
            for row in re.findall("<tr.*?</tr>", table, re.S)
        )
        tables.append(pd.DataFrame(rows, columns=titles))
    return tables


def test_downloads_wait_for_the_comparison_of_the_current_settings(visit, url):
    page = visit(url + "?data=digits&methods=ITQ,LSH,SH,PCAH,IMH-LE&tab=Compare&n_base=200")
    page.get_by_role("button", name="Pin this run").click()  # while it runs
    page.get_by_role("button", name="Python and downloads").click()
    page.get_by_role("slider", name="Code length").press("ArrowLeft")
    expect(page).to_have_url(re.compile("&n_bits=16"))
    with page.expect_download() as event:  # it comes though the visitor has moved on
        page.get_by_role("button", name="Download the figures").click()
        page.get_by_role("button", name="Explore").click()
    page.get_by_role("button", name="Python and downloads").click()
    file, figures = download(page, "table"), event.value
    expect(page.locator("pre")).to_contain_text("n_bits=16")
    exec(page.locator("pre").inner_text(), made := {})

    page.get_by_role("button", name="Compare").click()
    expect(page.locator("tbody tr")).to_have_count(10)
    expect(page.get_by_text("Pinned runs are paler")).to_be_visible()
    (screen,) = tables_in(page.locator("table").evaluate("table => table.outerHTML"))
    assert [*screen["Run"]] == 5 * ["now"] + 5 * ["pinned"]
    assert screen["Settings"][[0, 5]].tolist() == ["bits 16", "bits 32"]
    pd.testing.assert_frame_equal(tables_in(figures.path().read_text("utf-8"))[-1], screen)

    assert file.suggested_filename.endswith("_ITQ-LSH-SH-PCAH-IMH-LE_16bits_3seeds-comparison.csv")
    table, printed = pd.read_csv(file.path(), dtype=str), pd.concat([made["table"], made["pinned"]])
    assert [*table["n_bits"]] == 5 * ["16"] + 5 * ["32"]
    for name in (
        "method",
        "run",
        "settings",
        "n_distinct",
        "fit_seconds",
        "encode_seconds",
        "bytes",
    ):
        shown = screen[TITLES.get(name, name.capitalize())]
        assert [*table[name]] == [re.sub(r",(?=\d)", "", cell) for cell in shown]
    for name in ("map", "radius_f1", "neighbor_recall"):
        assert [*table[name] + " ± " + table[f"{name}_std"]] == [*screen[TITLES[name]]]
        assert [*table[name]] == [f"{value:.3f}" for value in printed[name]]


def test_the_tour_sets_each_step_and_gives_the_settings_back(visit, url):
    page = visit(url + "?data=digits&methods=SH&n_bits=64")
    expect(headline(page, "SH")).to_contain_text("mAP")
    page.get_by_role("button", name="Tour").click()
    signs = [
        headline(page, "LSH"),
        page.locator('[data-method="LSH"]', has_text=re.compile(r"\s[12]?\d\d distinct")),
        page.get_by_role("button", name="Play ITQ"),
        page.locator(
            '[data-method="IMH-tSNE"]', has_text=re.compile(r"\s(400|[123]\d\d) distinct")
        ),
        page.locator(".dial", has_text="Gaussians").locator("output").get_by_text("4", exact=True),
        page.get_by_role("button", name="Pin this run"),
    ]
    for number, sign in enumerate(signs, 1):
        expect(page.get_by_label("Tour")).to_contain_text(f"{number} of 6")
        expect(sign).to_be_visible()
        page.get_by_role("button", name="Finish" if number == 6 else "Next").click()
    expect(headline(page, "SH")).to_contain_text("mAP")
    expect(page).to_have_url(re.compile("methods=SH&.*n_bits=64"))
    expect(
        visit(url + "?data=digits&tour=3").get_by_role("button", name="Play ITQ")
    ).to_be_visible()
