"""Every way of asking for a score gives the same one."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler, normalize

import hashlab as hl
from hashlab.lab.compute.catalog import Catalog
from hashlab.lab.compute.jobs import Job, Request
from hashlab.lab.views.script import python_for
from hashlab.reports.plan import Plan


@pytest.fixture(scope="module")
def rescaled():
    """Digits whose rows have lengths far apart, so that the two metrics disagree."""
    X, y = load_digits(return_X_y=True)
    return X * np.exp(np.random.default_rng(0).normal(size=(len(X), 1))), y


def by_hand(split, metric, standardize):
    queries, X = split.queries.features, split.database.features
    if standardize:
        scaler = StandardScaler().fit(X)
        queries, X = scaler.transform(queries), scaler.transform(X)
    if metric == "cosine":
        queries, X = normalize(queries), normalize(X)
    model, labels = hl.ITQ(32, random_state=0).fit(X), (split.queries.labels, split.database.labels)
    hashed = hl.evaluate(hl.encode(model, queries), hl.encode(model, X), *labels)
    return hashed.map, hl.evaluate_exact(queries, X, *labels).map


def shown_map(html):
    return re.search(r"mAP (0\.\d+)", html)[1]


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_each_interface_gives_the_same_cell(rescaled, metric, standardize, tmp_path):
    data, rules = hl.Dataset(*rescaled, metric=metric), {"standardize": standardize}
    split = hl.split(data, **rules)
    expected, exact = by_hand(split, metric, standardize)
    cell = {"n_bits": 32, "cache": False}

    np.savez(tmp_path / "items.npz", features=rescaled[0], labels=rescaled[1])
    served = Catalog(tmp_path / "items.npz", metric=metric, **rules)  # as `serve` opens it
    page = hl.lab.Dashboard(served, {"methods": "ITQ", "seeds": "2"})
    for view in (page.results, page.curves, page.compare, page.takeaway, page.imh, page.gemb):
        view.job.finish()
    assert page.state.message == ""
    downloaded = tmp_path / "model.hashlab"
    with ThreadPoolExecutor(1) as pool:  # Playwright may hold this thread's event loop
        _, content = pool.submit(asyncio.run, page.takeaway.file(Request(), "model")).result()
    downloaded.write_bytes(content)
    exec(python_for(page.state, ["ITQ"]), script := {})

    assert [
        split.score(split.fit(hl.ITQ(32, random_state=0))).map,
        hl.sweep(data, "ITQ", seeds=1, **cell, **rules)["map"][0],
        hl.sweep(split, "ITQ", seeds=1, **cell)["map"][0],
        hl.compare(data, ["ITQ"], seeds=1, **cell, **rules).table["map"][1],
        Plan("quick", 1).sweep(data, "ITQ", **cell, **rules)["map"][0],
        split.score(hl.load(downloaded)).map,
        script["scores"].map,
    ] == pytest.approx([expected] * 7, abs=1e-6)
    assert shown_map(page.results.strips.html) == f"{expected:.3f}"
    assert f"{expected:.4f}"[:-1] in page.curves.figure.drawing
    assert page.compare.table["map"][0] == hl.sweep(data, "ITQ", seeds=2, **cell, **rules)["map"][0]
    assert page.state.workspace.exact_map() == pytest.approx(exact, abs=1e-6)
    assert ("unit length" in split.protocol) == (metric == "cosine")

    # An index keeps a few items out of its fit, and so comes close and no more.
    index = hl.build_index(split.database, tmp_path / "index", "ITQ", 32, **rules)
    assert split.score(index.model).map == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_widget_gives_that_cell_too(rescaled, metric, monkeypatch):
    monkeypatch.setattr(Job, "start", Job.finish)
    data = hl.Dataset(*rescaled, metric=metric)
    board = hl.lab.sliders(data, ["ITQ"]).children[1]
    assert shown_map(board.results) == f"{by_hand(hl.split(data), metric, False)[0]:.3f}"


def test_cosine_changes_the_fit_and_never_leaves_a_bare_model_that_takes_raw_rows(rescaled):
    plain, cosine = (hl.split(hl.Dataset(*rescaled), metric=m) for m in ("euclidean", "cosine"))
    given = hl.ITQ(32, random_state=0)
    assert cosine.score(cosine.fit(given)).map > 0.6
    assert not hasattr(given, "weights_")
    assert plain.score(plain.fit(given)).map < 0.3
    assert "fitted to raw rows" in cosine.score(given).protocol
    assert "raw rows" not in cosine.score(cosine.fit(given)).protocol


def test_real_values_can_be_ranked_in_place_of_bits(digits):
    table = hl.sweep(digits, "PCAH", n_bits=16, seeds=1, distance="euclidean")
    values = digits.fit(hl.PCAH(16)).project
    assert table["map"][0] == digits.score_exact(values).map
    assert table["bytes"][0] == 4 * 16
    assert "Euclidean ranking" in table["protocol"][0]
