"""The built manual in Chromium. A strict build does not show whether its pages draw."""

import os
from pathlib import Path

import pytest
from browser import headline
from playwright.sync_api import expect

import hashlab as hl

SITE = Path(os.environ.get("HASHLAB_SITE", "")).resolve()
pytestmark = pytest.mark.skipif(
    "HASHLAB_SITE" not in os.environ, reason="needs the manual, built into HASHLAB_SITE"
)


def test_a_notebook_shows_its_figures_and_formulas_and_folds_its_solutions(visit):
    page = visit((SITE / "notebooks/0-foundations.html").as_uri())
    expect(page.locator(".js-plotly-plot:has(.point)")).to_have_count(3)
    assert page.locator(".formula .katex").count() == page.locator(".formula").count() > 20
    solution = page.locator("article details").first
    expect(solution.locator("pre")).to_be_hidden()
    solution.get_by_text("Solution").click()
    expect(solution.locator("pre")).to_be_visible()


def test_the_first_page_leads_to_the_demo(visit):
    page = visit((SITE / "index.html").as_uri())
    page.get_by_role("link", name="Open the demo").click()
    expect(headline(page, "ITQ")).to_contain_text("mAP 0.")
    assert float(headline(page, "ITQ").inner_text().split()[1]) > 0.3  # chance is 0.1


def test_the_reference_has_each_public_name():
    pages = "".join(path.read_text("utf-8") for path in SITE.glob("api/*.html"))
    for module in (hl, hl.datasets, hl.plots, hl.lab):
        for name in filter(lambda name: callable(getattr(module, name)), module.__all__):
            assert f'id="{module.__name__}.{name}"' in pages
    assert "<strong>embedding_</strong>" in pages
