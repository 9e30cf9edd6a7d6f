import asyncio
import itertools
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

import hashlab as hl
from hashlab._runtime.memo import Memo
from hashlab.lab import catalog
from hashlab.lab.catalog import Catalog
from hashlab.lab.jobs import Request
from hashlab.lab.settings import DEFAULT_METHODS, DEFAULTS, SLIDERS
from hashlab.lab.workspace import Workspace
from hashlab.methods.embeddings import tsne
from hashlab.methods.registry import METHODS


@pytest.mark.parametrize("n_items", [30, 1797])
def test_no_corner_of_the_sliders_fails(n_items):
    workspace = Workspace(hl.datasets.load("digits").take(slice(n_items)), "data")
    ends = [(workspace.ladder(name)[0], workspace.ladder(name)[-1]) for name in SLIDERS]
    for corner, method in itertools.product(itertools.product(*ends), DEFAULT_METHODS):
        run = workspace.run(method, DEFAULTS | dict(zip(SLIDERS, corner, strict=True)))
        assert 0.05 < run.scores.map <= 1


def test_moving_k_repeats_no_tsne(blobs, monkeypatch):
    workspace = Workspace(hl.Dataset(*blobs), "data")
    settings = workspace.allowed(DEFAULTS)
    first = workspace.run("IMH-tSNE", settings)
    monkeypatch.setattr(tsne, "tsne_steps", None)
    second = workspace.run("IMH-tSNE", settings | {"n_neighbors": 20})
    assert not np.array_equal(first.index.codes, second.index.codes)
    assert workspace.run("IMH-tSNE", settings | {"n_gaussians": 4}) is first


def test_a_name_that_is_registered_again_is_fitted_again(blobs, monkeypatch):
    workspace = Workspace(hl.Dataset(*blobs), "data")
    for kind in (hl.LSH, hl.ITQ):
        monkeypatch.setitem(METHODS, "Mine", kind)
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
        assert page.layout.select(type(page.takeaway.table))
        page.state.data = "digits"
        await asyncio.to_thread(began.wait, 60)
        assert not page.layout.select(type(page.takeaway.table))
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
