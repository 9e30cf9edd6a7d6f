import json
import os
import secrets
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
from browser import expected_headline, headline, point_at, points_of, serving, wait_until
from playwright.sync_api import expect

from hashlab.lab.browser.board import Board

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("[1-9]-*.ipynb"))


@contextmanager
def running_in_jupyterlab(visit, notebook, theme="JupyterLab Light"):
    """Open a notebook in a JupyterLab of its own, and run all cells."""
    folder, token = notebook.parent, secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--port={port}", f"--IdentityProvider.token={token}", "--LabApp.news_url=None"]
    command += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    private = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "RUNTIME")}
    settings = folder / "CONFIG/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "themes.jupyterlab-settings").write_text(json.dumps({"theme": theme}))
    with serving(*command, cwd=folder, env=os.environ | private) as port:
        page = visit(f"http://127.0.0.1:{port}/lab/tree/{notebook.name}?token={token}", height=4000)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        yield page


# How many pixels of a canvas are painted.
PAINTED = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    .data.filter((value, i) => i % 4 === 3 && value).length"""
# WCAG's contrast ratio of an element's ink against the board's ground.
CONTRAST = """element => {
    const pen = document.createElement("canvas").getContext("2d")
    const ground = getComputedStyle(element.getRootNode().host).backgroundColor
    const ink = getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"]
    const [dark, light] = [ground, ink].map((color) => {
        pen.fillStyle = color
        pen.fillRect(0, 0, 1, 1)
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => (v / 255) ** 2.2)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
    })
    return light / dark
}"""


def test_notebook_1_stays_whole_through_each_slider_and_reload(visit, mnist, tmp_path):
    notebook, settings = Path(shutil.copy(NOTEBOOKS[0], tmp_path)), {"n_bits": 32}

    def check_what_is_drawn(stop, n_points, method, **own):
        board = page.locator(".board")
        expected = expected_headline(mnist, method, **settings | own)
        expect(headline(board, method)).to_have_text(expected)
        assert float(expected.split()[1]) > 0.3  # chance is 0.1
        band = "plot => plot.layout.shapes[0].x0"
        wait_until(lambda: board.locator(".js-plotly-plot").evaluate(band) == int(stop))
        expect(points_of(board)).to_have_count(n_points)
        expect(board.locator(".curves .scatterlayer .js-line")).to_have_count(4)
        expect(board.locator("[aria-busy=true]")).to_have_count(0)
        expect(board.locator(".map canvas[data-points]")).to_have_attribute("data-points", "1500")
        assert board.locator(".map canvas[data-points]").evaluate(PAINTED) > 5000
        expect(board.locator(".map .query")).to_have_count(1)
        expect(board.locator(".map .marks")).to_have_count(30)
        images = board.locator(".hl-strip img")
        assert images.evaluate_all("all => all.map((i) => i.naturalWidth)") == [28] * 4 * 18

    with running_in_jupyterlab(visit, notebook, "JupyterLab Dark") as page:
        check_what_is_drawn("32", 15, "ITQ")
        page.keyboard.press("Control+s")
        expect(page.locator(".jp-mod-dirty")).to_have_count(0)
        for title, *expected, own in [
            ("Base size m", "200", 7, "IMH-tSNE", {"n_base": 200}),
            ("Neighbours k", "3", 7, "IMH-tSNE", {"n_base": 200, "n_neighbors": 3}),
            ("Gaussians N", "16", 6, "Gemb + ITQ", {"n_gaussians": 16}),
            ("Code length", "16", 15, "ITQ", {"n_bits": 16}),
        ]:
            slider = page.locator(".widget-slider", has_text=title).get_by_role("slider")
            slider.press("ArrowLeft")
            check_what_is_drawn(*expected, **own)
            page.reload()
            check_what_is_drawn(*expected, **own)

        for text in (
            "figcaption",
            ".curves .xtick text",
            ".curves .legendtext",
            ".map .label",
            ".hl-title small",
        ):
            assert page.locator(f".board {text}").first.evaluate(CONTRAST) > 4.5
        assert page.locator(".board .wrong .hl-caption").first.evaluate(CONTRAST) > 4.5
        result = page.locator(".board button.hl-tile").first
        title = result.get_attribute("title")
        result.click()
        expect(page.locator(".board .results .hl-query .hl-tile")).to_have_attribute("title", title)
        page.get_by_label("Map of the").select_option("Gemb space")
        page.locator(".board .map canvas[data-points]").press("ArrowLeft")
        expect(page.locator(".board .tip canvas")).to_be_visible()


def test_the_widgets_module_is_small_enough_to_load_on_a_slow_machine():
    assert len(Board._esm) < 200_000  # with Plotly in it, it missed anywidget's deadline


def test_sliders_and_a_dashboard_view_in_jupyterlab(visit, tmp_path):
    # Panel's scripts come first, as they can hold the browser up past anywidget's deadline.
    cells = [
        "import hashlab as hl\nimport panel as pn\npn.extension('plotly', inline=True)",
        "hl.lab.sliders('digits', ['ITQ'])",
        "hl.lab.Dashboard('digits').gemb",
        "hl.lab.Dashboard('digits', dict(methods='SH'))",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(
        cells=[*map(nbformat.v4.new_code_cell, cells)], metadata=kernel
    )
    nbformat.write(notebook, tmp_path / "a.ipynb")
    with running_in_jupyterlab(visit, tmp_path / "a.ipynb") as page:
        score = page.locator('[data-method="ITQ"] .hl-title b')
        before = score.inner_text()
        page.locator(".widget-slider", has_text="Code length").get_by_role("slider").press("Home")
        expect(score).not_to_have_text(before)
        assert float(score.inner_text().split()[1]) < float(before.split()[1])
        expect(page.get_by_text("After the power 0.15", exact=True)).to_have_count(2)
        expect(page.locator(".map .query")).to_have_count(3)
        before = headline(page, "SH").inner_text()
        expect(points_of(page)).to_have_count(10)
        point_at(page, "8")
        page.mouse.down()
        page.mouse.up()
        expect(headline(page, "SH")).not_to_have_text(before)
