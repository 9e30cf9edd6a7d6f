import asyncio
import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

import hashlab as hl
from hashlab._runtime.memo import Memo
from hashlab.lab.compute import catalog
from hashlab.lab.compute.catalog import Catalog
from hashlab.lab.compute.jobs import Request
from hashlab.lab.compute.settings import DEFAULT_METHODS, DEFAULTS, SLIDERS
from hashlab.lab.compute.workspace import Workspace
from hashlab.methods.registry import METHODS, Method
from hashlab.parts import tsne


def test_a_method_that_saw_labels_is_marked(blobs):
    page = hl.lab.Dashboard(hl.Dataset(*blobs), {"methods": "CCA-ITQ,ITQ"})
    for view in (page.results, page.compare):
        view.job.finish()
    assert page.results.strips.html.count("saw labels") == 1
    assert [*page.compare.table["settings"]] == ["bits 32, saw labels", "bits 32"]


@pytest.mark.parametrize("n_items", [30, 1797])
def test_every_corner_of_the_sliders_beats_chance(n_items):
    workspace = Workspace(hl.datasets.load("digits").take(slice(n_items)), "data")
    ladders = [workspace.ladder(name) for name in SLIDERS]
    chance = workspace.chance()
    for corner in itertools.product(*((ladder[0], ladder[-1]) for ladder in ladders)):
        for method in DEFAULT_METHODS:
            run = workspace.run(method, DEFAULTS | dict(zip(SLIDERS, corner, strict=True)))
            assert 1.25 * chance < run.scores.map <= 1


def test_moving_k_repeats_no_tsne(blobs, monkeypatch):
    workspace = Workspace(hl.Dataset(blobs[0] + 1, blobs[1]), "data")  # no other test has stored it
    settings = workspace.allowed(DEFAULTS)
    first = workspace.run("IMH-tSNE", settings)
    monkeypatch.setattr(tsne, "tsne_steps", None)
    second = workspace.run("IMH-tSNE", settings | {"n_neighbors": 20})
    assert not np.array_equal(first.items, second.items)
    assert workspace.run("IMH-tSNE", settings | {"n_gaussians": 4}) is first


def test_a_name_that_is_registered_again_is_fitted_again(blobs, monkeypatch):
    workspace = Workspace(hl.Dataset(*blobs), "data")
    for kind in (hl.LSH, hl.ITQ):
        monkeypatch.setitem(METHODS, "Mine", Method(kind))
        assert type(workspace.run("Mine", DEFAULTS).model) is kind


def test_memory_is_bounded():
    memo = Memo(10_000)
    for key in range(50):
        memo.get(key, lambda: np.zeros(3000, np.uint8))
    assert [key for key in range(50) if memo.peek(key) is not None] == [47, 48, 49]


def test_visitors_cannot_name_a_path(photos):
    with pytest.raises(ValueError, match="not offered"):
        Catalog("digits").workspace(str(photos), "pixels")


def test_a_slow_load_shows_nothing_old_and_holds_up_no_other(blobs, monkeypatch):
    offer, began, go_on, load = Catalog(hl.Dataset(*blobs)), Event(), Event(), catalog.load_source

    def slow_for_digits(name, descriptor):
        if name == "digits":
            began.set()
            assert go_on.wait(60)
        return load(name, descriptor)

    async def visit():
        page = hl.lab.Dashboard(offer, {"methods": "ITQ", "tab": "Python and downloads"})
        assert page.takeaway.layout in page.layout.select()
        page.state.data = "digits"
        await asyncio.to_thread(began.wait, 60)
        assert page.takeaway.layout not in page.layout.select()
        assert page.results.strips.busy
        waiting = [
            asyncio.create_task(Request().now(offer.workspace, "digits", "pixels"))
            for _ in range(19)
        ]
        await asyncio.sleep(0)
        assert (await Request().now(offer.workspace, "mnist-5k", "pixels")).n_items == 5000
        assert page.state.workspace is None
        go_on.set()
        while page.state.workspace is None:
            await asyncio.sleep(0.01)
        assert set(await asyncio.gather(*waiting)) == {page.state.workspace}
        assert page.state.workspace.n_items == 1797
        page.close()

    monkeypatch.setattr(catalog, "load_source", slow_for_digits)
    with ThreadPoolExecutor(1) as pool:  # Playwright may hold this thread's event loop
        pool.submit(asyncio.run, visit()).result()


@pytest.fixture
def restart(tmp_path, monkeypatch):
    """Open data as a new server would: with the store, and nothing in memory."""
    monkeypatch.setenv("HASHLAB_CACHE", str(tmp_path))

    def restart(data):
        monkeypatch.setattr("hashlab.lab.compute.workspace._results", Memo(2**27))
        return Workspace(data, "data")

    return restart


@pytest.mark.parametrize("method", ["IMH-tSNE", "Gemb + ITQ", "AtlasHash"])
def test_rehearsed_settings_need_no_fit_after_a_restart(restart, blobs, method, monkeypatch):
    data, settings = hl.Dataset(*blobs, metric="cosine"), DEFAULTS | {"n_base": 50}
    first, exact = restart(data).run(method, settings), restart(data).exact_map()
    monkeypatch.setattr("hashlab.lab.compute.workspace.run", None)
    again = restart(data).run(method, settings)
    assert (again.scores.to_dict(), restart(data).exact_map()) == (first.scores.to_dict(), exact)
    assert np.array_equal(hl.encode(again.model, blobs[0]), hl.encode(first.model, blobs[0]))
    others = [replace(data, labels=data.labels[::-1]), replace(data, metric="euclidean")]
    for other in (*others, replace(data, features=data.features + 1e-9)):
        with pytest.raises(TypeError, match="not callable"):
            restart(other).run(method, settings)


def test_a_failed_load_stays_explained(blobs, monkeypatch):
    def fail(*_):
        raise ValueError("The disk is gone.")

    monkeypatch.setattr(Catalog, "workspace", fail)
    page = hl.lab.Dashboard(hl.Dataset(*blobs))
    page.state.tab = "Compare"
    assert page.state.message == "The disk is gone."


def test_a_view_that_fails_stops_saying_that_it_is_at_work(restart, blobs, monkeypatch):
    def fail(*_, **__):
        raise MemoryError

    restart(data := hl.Dataset(*blobs))
    monkeypatch.setattr("hashlab.lab.compute.item_maps.project_2d", fail)
    page = hl.lab.Dashboard(data, {"methods": "ITQ"})
    page.descriptor_map.job.finish()
    assert page.state.message == "MemoryError"
    assert "could not be drawn" in page.descriptor_map._note.html
