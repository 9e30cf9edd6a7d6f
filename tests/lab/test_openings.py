import json
from dataclasses import replace

import numpy as np
import panel as pn
import pytest

import hashlab as hl
from hashlab.lab import openings
from hashlab.lab.catalog import Catalog
from hashlab.lab.openings import Openings
from hashlab.lab.source import Source


@pytest.fixture
def data(blobs, rng, tmp_path, monkeypatch):
    monkeypatch.setenv("HASHLAB_CACHE", str(tmp_path))
    return hl.Dataset(*blobs, images=rng.integers(256, size=(240, 4, 4), dtype=np.uint8))


def openings_of(data):
    return Openings(Source(data, "data"))


@pytest.mark.parametrize("part", ["features", "labels", "images", "ids"])
def test_one_changed_value_is_other_data(data, part):
    openings_of(data).put("key", {"kept": 1})
    values = getattr(data, part).copy()
    assert openings_of(replace(data, **{part: values})).get("key") == {"kept": 1}
    values.flat[-1] += 1
    assert openings_of(replace(data, **{part: values})).get("key") is None


def test_other_code_is_not_trusted(data, monkeypatch):
    openings_of(data).put("key", {"kept": 1})
    monkeypatch.setattr(openings, "source_fingerprint", lambda _: "edited")
    assert openings_of(data).get("key") is None


def test_the_files_are_bounded_and_may_be_damaged(data, tmp_path, monkeypatch):
    monkeypatch.setattr(openings, "MAX_FILES", 3)
    store = openings_of(data)
    for key in range(8):
        store.put(key, {"kept": key})
    assert sum(store.get(key) is not None for key in range(8)) == 3
    for path in tmp_path.iterdir():
        path.write_bytes(b"\xff{")
    assert not any(map(store.get, range(8)))
    monkeypatch.setenv("HASHLAB_CACHE", str(path))  # a file, and so no folder
    store.put(0, {"kept": 0})
    assert store.get(0) is None


def open_page(catalog, store):
    dashboard = hl.lab.Dashboard(catalog, {"methods": "ITQ"}, store)
    pn.panel(dashboard)  # as a notebook displays it, which draws the first screen
    return dashboard


def test_what_was_kept_gives_way_to_what_is_computed(data):
    catalog = Catalog(data)
    store = Openings(catalog.own)
    results = open_page(catalog, store).results
    right = store.get(results._key)
    store.put(results._key, right | {"html": "out of date"})
    assert open_page(catalog, store).results.strips.html == right["html"]
    assert store.get(results._key) == right


def test_nothing_that_a_visitor_changed_is_kept(data, tmp_path):
    catalog = Catalog(data)
    page = open_page(catalog, Openings(catalog.own))
    before = {path: path.read_bytes() for path in tmp_path.glob("opening-*")}
    page.state.upload = page.state.workspace.query(7)
    pn.panel(page)
    assert len(before) == 4
    assert {path: path.read_bytes() for path in tmp_path.glob("opening-*")} == before


def test_a_kept_screen_is_dimmed_for_other_data_and_a_failed_load_stays_explained(
    data, monkeypatch
):
    catalog = Catalog(data)
    store = Openings(catalog.own)
    open_page(catalog, store)

    def fail(*_):
        raise ValueError("The disk is gone.")

    monkeypatch.setattr(catalog, "workspace", fail)
    page = hl.lab.Dashboard(catalog, {"methods": "ITQ"}, store)
    panes = [page.results.strips, page.curves.figure, page.descriptor_map.figure]
    assert "mAP" in panes[0].html
    page.state.tab = "Compare"
    assert page.state.message == "The disk is gone."
    assert not any(pane.busy for pane in panes)
    page.state.data = "digits"
    assert all(pane.busy for pane in panes)
    page.close()


def test_a_kept_map_has_every_method_even_if_it_began_before_the_results(data):
    catalog = Catalog(data)
    store = Openings(catalog.own)
    view = hl.lab.Dashboard(catalog, {"methods": "ITQ,SH", "tab": "Compare"}, store).descriptor_map
    view.job.finish()
    traces = json.loads(store.get(view._key)["drawing"])["data"]
    assert [trace["name"] for trace in traces] == ["Items", "ITQ", "SH", "Query"]


def test_a_view_that_fails_stops_saying_that_it_is_at_work(data, monkeypatch):
    def fail(*_, **__):
        raise MemoryError

    monkeypatch.setattr("hashlab.lab.spaces.project_2d", fail)
    page = open_page(Catalog(data), None)
    assert page.state.message == "MemoryError"
    assert "could not be drawn" in page.descriptor_map._note.html
    monkeypatch.setattr("hashlab.lab.views.compare.sweep", fail)
    pn.panel(page.compare)
    assert "could not be drawn" in page.compare._note.html
