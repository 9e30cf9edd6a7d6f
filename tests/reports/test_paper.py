"""Tables, figures and citations for a paper."""

import io
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browser import chromium_path
from markdown_it import MarkdownIt
from scipy.stats import ttest_rel

import hashlab as hl
from hashlab.experiments.references import REFERENCES
from hashlab.methods.registry import METHODS

ODD = r"[my](x) *ITQ*_2 50% & <b> | \ ~^#{$} " + "\N{GREEK SMALL LETTER ALPHA}"


@pytest.fixture(scope="module")
def results(digits):
    methods = {ODD: "ITQ", "LSH": "LSH", "Exact": "exact", "SDH": hl.SDH(n_anchors=200)}
    methods |= {"CCA-ITQ": "CCA-ITQ", "Classifier": "classifier"}
    return hl.sweep(digits, methods, n_bits=[8, 16], seeds=2)


def made_up(**by_method):
    """A sweep's table, from each method's scores by seed and query."""
    rows = []
    for name, scores in by_method.items():
        seeds, queries = np.indices(scores.shape).reshape(2, -1)
        by_query = {"seed": seeds, "query": queries, "map": scores.ravel()}
        row = {"method": name, "n_bits": 8, "n_seeds": len(scores), "map": scores.mean()}
        rows.append(row | {"by_query": by_query})
    return pd.DataFrame(rows).assign(bytes=1, supervised=False, k=5, error=None, protocol="made up")


def marks(table):
    rows = hl.results_table(table, decimals=3).blocks["Unsupervised"]
    return {name: "best" * row[0].best + "!" * row[0].significant for name, row in rows.items()}


def test_cells_hold_the_sweeps_numbers_with_the_best_of_each_part_in_bold(results):
    table = hl.results_table(results, "map_at_k")
    assert {title: [*rows] for title, rows in table.blocks.items()} == {
        "Unsupervised": [ODD, "LSH", "Exact"],
        "Supervised": ["SDH", "CCA-ITQ", "Classifier"],
    }
    for _, row in results.dropna(subset="n_bits").iterrows():
        part = table.blocks["Supervised" if row["supervised"] else "Unsupervised"]
        entry = part[row["method"]][row["n_bits"] // 16]
        assert entry[:2] == (f"{100 * row['map_at_k']:.1f}", f"{100 * row['map_at_k_std']:.1f}")
        assert entry.best == entry.significant == (row["method"] in (ODD, "SDH"))
        assert pd.DataFrame(row["by_query"])["map_at_k"].mean() == pytest.approx(row["map_at_k"])
    assert table.blocks["Unsupervised"]["Exact"][0][2:] == (False, False, "256 bytes", 2)
    assert table.caption.startswith("mAP@161 in per cent")
    assert results["protocol"][0] in table.caption


def test_the_mark_follows_the_paired_test(rng):
    outcomes = set()
    for _ in range(30):
        difficulty = rng.random(40) / 2
        ours = difficulty + rng.normal(0.02, 0.05, 40)
        verdict = ttest_rel(ours, difficulty).pvalue < 0.05 and ours.mean() > difficulty.mean()
        # Seeds that repeat the same queries add no evidence.
        table = made_up(ours=np.tile(ours, (5, 1)), theirs=np.tile(difficulty, (5, 1)))
        assert (marks(table)["ours"] == "best!") == verdict
        outcomes.add(verdict)
    assert outcomes == {True, False}


def test_no_mark_without_a_lead_over_all_under_each_seed_on_the_same_queries(rng):
    base = rng.random((2, 200)) / 2
    lead = base + rng.normal(0.1, 0.01, base.shape)
    assert marks(made_up(a=lead, b=base)) == {"a": "best!", "b": ""}
    assert marks(made_up(a=lead - [[0], [0.11]], b=base)) == {"a": "best", "b": ""}
    assert marks(made_up(a=lead, b=base, c=lead[:, ::-1] - 1e-3))["a"] == "best"
    assert marks(made_up(a=base, b=base)) == {"a": "best", "b": "best"}
    assert marks(made_up(a=base)) == {"a": ""}
    assert marks(made_up(a=lead, b=base[:, :100]))["a"] == "best"
    from_a_file = pd.read_csv(io.StringIO(made_up(a=lead, b=base).to_csv()))
    assert marks(from_a_file)["a"] == "best"
    assert "dagger" not in hl.results_table(from_a_file).caption


def test_names_stay_text_in_markdown_and_html(results):
    table = hl.results_table({"a_b & c": results, "other": results[results["method"] != "LSH"]})
    for html in (
        table._repr_html_(),
        MarkdownIt("gfm-like", {"linkify": False}).render(str(table)),
    ):
        cells = re.findall(r"<t[hd][^>]*>([^<]*)</t[hd]>", html)
        assert ODD.replace("&", "&amp;").replace("<b>", "&lt;b&gt;") in cells
        assert cells.count("\N{EN DASH}") == 2


@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles(results, packages, tmp_path):
    latex = hl.results_table({"50% of a_b": results, "R&D": results}).to_latex()
    assert r"{*}ITQ{*}\_2 50\% \& \textless{}b" in latex
    assert r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}" in latex
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    page = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{latex}"
    (tmp_path / "t.tex").write_text(page + r"\end{document}", "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, check=True, input=b"")
    assert (b"Overfull \\hbox" in (tmp_path / "t.log").read_bytes()) == (packages == "booktabs")


def test_settings_failures_and_several_protocols_are_told_apart(digits):
    with pytest.warns(UserWarning, match="failed"):
        first = hl.sweep(digits, ["PCAH", "ITQ"], n_bits=[8, 80], n_iter=[0, 5], seeds=1)
    second = hl.sweep(digits, "SpH", n_bits=8, seeds=1, distance="spherical")
    table = hl.results_table(pd.concat([first, second]))
    rows = table.blocks["Unsupervised"]
    assert [*rows] == ["PCAH", "ITQ, n_iter=0", "ITQ, n_iter=5", "SpH"]
    assert [bool(row[1].mean) for row in rows.values()] == [False, True, True, False]
    assert "For SpH: spherical Hamming ranking." in table.caption
    assert "deviation" not in table.caption
    for given, message in [
        (pd.concat([first, first]), "pass them as a dict"),
        (first[["method", "map"]], "its column 'bytes'"),
        (hl.sweep(digits, "LSH", per_seed=True), "per_seed"),
    ]:
        with pytest.raises(ValueError, match=message):
            hl.results_table(given)


def test_none_is_a_setting_and_a_failed_seed_leaves_no_point(digits):
    table = hl.sweep(digits, "LSH", n_bits=8, max_samples=[None, 50], seeds=1)
    names = ["LSH, max_samples=None", "LSH, max_samples=50"]
    assert [*hl.results_table(table).blocks["Unsupervised"]] == names
    assert [line.name for line in hl.plots.curves(table.assign(error=[None, "!"])).data] == ["LSH"]


@pytest.mark.parametrize("count", [4, 14])
def test_the_methods_in_a_figure_differ_in_colour_and_symbol(rng, count):
    for _ in range(20):
        names = rng.choice([*METHODS, *REFERENCES, "Exact search", "Mine"], count, replace=False)
        table = pd.DataFrame({"method": names, "n_bits": 8, "map": rng.random(count)})
        figure = hl.plots.curves(table)
        assert len({trace.marker.color for trace in figure.data}) == count
        assert len({trace.marker.symbol for trace in figure.data}) == count
        assert (figure.layout.legend.x > 1) == (count > 6)


def test_figures_save_as_pdf_and_svg(results, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", chromium_path())
    figure = hl.plots.curves(results)
    assert hl.plots.save(figure, tmp_path / "f.PDF").read_bytes().startswith(b"%PDF")
    drawing = "".join(
        ElementTree.parse(hl.plots.save(figure, tmp_path / "f.svg")).getroot().itertext()
    )
    assert all(words in drawing for words in ("CCA-ITQ", ODD, "held-out queries"))
    assert "hover for" not in drawing
    assert figure.layout.annotations
    with pytest.raises(ValueError, match=r"got '\.doc'"):
        hl.plots.save(figure, tmp_path / "f.doc")
    assert hl.plots.save(figure, tmp_path / "f.svg", protocol=False).stat().st_size
    (tmp_path / "paper.pdf").write_bytes(b"mine")
    with pytest.raises(FileExistsError, match="did not write it"):
        hl.plots.save(figure, tmp_path / "paper.pdf")
    assert (tmp_path / "paper.pdf").read_bytes() == b"mine"


def test_each_method_cites_the_paper_in_its_docstring():
    for name in METHODS:
        model = hl.make_model(name)
        docs = " ".join(type(step).__doc__ for step in (model if name[:4] == "Gemb" else [model]))
        titles = re.findall(r"  title = \{(.*)\},", hl.cite(name))
        assert len(titles) == 1 + (name[:4] == "Gemb")
        assert hl.cite({"label": model}) == hl.cite(name)
        if METHODS[name].cites not in ("hashlab", "shen2015hashing"):
            words = " ".join(docs.lower().split())
            assert all(re.sub("[{}]", "", title).lower() in words for title in titles), name


def test_citations_come_once_and_use_the_whole_file():
    everything = hl.cite([*METHODS, *REFERENCES, "exact", hl.WhRank, "ITQ"])
    stored = (Path(hl.__file__).parent / "reports/references.bib").read_text()
    assert sorted(everything.strip().split("\n\n")) == sorted(stored.strip().split("\n\n"))
    assert hl.cite(type("ITQ", (hl.LSH,), {"__module__": "mine"})()) == ""
    with pytest.raises(ValueError, match="Unknown method 'CQS'"):
        hl.cite("CQS")
