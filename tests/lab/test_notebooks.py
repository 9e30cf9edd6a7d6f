import os
import secrets
import sys
from pathlib import Path

import nbformat
import pytest
from browser import headline, serving
from nbclient import NotebookClient
from playwright.sync_api import expect

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_and_shows_results(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    # When nbclient mimics an Output widget, it can miss the cell's reply and wait until the
    # timeout. Without that, what `interact` shows, errors included, goes to the cell.
    client.widget_registry.clear()
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output["output_type"] == "error"]
    only_text = [
        o["data"]["text/plain"] for o in outputs if set(o.get("data", ())) == {"text/plain"}
    ]
    assert all(len(text) < 1000 for text in only_text)  # no figure or page shown as its source
    assert sum("data" in output for output in outputs) >= 4


def test_sliders_and_a_dashboard_view_in_jupyterlab(visit, tmp_path):
    cells = [
        "import hashlab as hl\nhl.lab.sliders('digits', ['ITQ'])",
        "import panel as pn\npn.extension('plotly', inline=True)\nhl.lab.Dashboard('digits').gemb",
        "hl.lab.Dashboard('digits', dict(methods='SH'))",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(
        cells=[*map(nbformat.v4.new_code_cell, cells)], metadata=kernel
    )
    nbformat.write(notebook, tmp_path / "a.ipynb")
    token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--port={port}", f"--IdentityProvider.token={token}", "--LabApp.news_url=None"]
    command += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    private = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "RUNTIME")}
    with serving(*command, cwd=tmp_path, env=os.environ | private) as port:
        page = visit(f"http://127.0.0.1:{port}/lab/tree/a.ipynb?token={token}", height=2400)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        score = page.locator('[data-method="ITQ"] .hl-title b')
        before = score.inner_text()
        page.locator(".widget-slider", has_text="Code length").get_by_role("slider").press("Home")
        expect(score).not_to_have_text(before)
        assert float(score.inner_text().split()[1]) < float(before.split()[1])
        expect(page.get_by_text("After the power 0.15", exact=True)).to_have_count(2)
        expect(page.locator(".map .query")).to_have_count(2)
        before = headline(page, "SH").inner_text()
        page.locator('.curves [data-value="8"]').click()
        expect(headline(page, "SH")).not_to_have_text(before)
