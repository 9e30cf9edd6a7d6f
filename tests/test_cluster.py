"""Real worker processes against one process."""

import os
import signal

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import hashlab as hl
from hashlab.codes.packing import as_words
from hashlab.codes.planes import to_tiles
from hashlab.codes.scan import Scan


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, silence_logs=50, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def X():
    return np.random.default_rng(0).standard_normal((6000, 20), "f4")


@pytest.mark.parametrize("method", ["IMH", "ITQ", "AtlasHash"])
def test_same_model_codes_and_ties(client, X, method):
    lazy = da.from_array(X, chunks=((1, 0, 2499, 700, 2800), 7))
    here, there = (
        hl.make_model(method, n_bits=12, max_samples=500, random_state=0).fit(x) for x in (X, lazy)
    )
    codes, lazy_codes = hl.encode(here, X), hl.encode(there, lazy)
    assert isinstance(lazy_codes, da.Array)
    assert np.array_equal(lazy_codes.compute(), codes)
    plain, sharded = hl.HammingIndex(codes), hl.HammingIndex(lazy_codes)
    assert isinstance(sharded, hl.ShardedIndex)
    for k in (1, 300, 9000):
        assert np.array_equal(sharded.search(codes[:20], k), plain.search(codes[:20], k))
    for name, expected in vars(plain.within(codes[:20], 1)).items():
        assert np.array_equal(getattr(sharded.within(codes[:20], 1), name), expected)


def test_a_worker_dies_while_encoding_and_another_holding_shards(client, X, tmp_path):
    def die_once(block, block_id=None):
        if block_id == (11, 0) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    model = hl.IMH(16, max_samples=500, random_state=0).fit(X)
    codes = hl.encode(model, X)
    expected = hl.HammingIndex(codes).search(codes[:50], 40)
    lazy = da.from_array(X, chunks=(300, -1)).map_blocks(die_once, meta=X[:0])
    sharded = hl.ShardedIndex(hl.encode(model, lazy))
    assert np.array_equal(sharded.search(codes[:50], 40), expected)
    assert (tmp_path / "died").exists()
    busiest = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
    os.kill(client.run(os.getpid, workers=[busiest])[busiest], signal.SIGKILL)
    assert np.array_equal(sharded.search(codes[:50], 40), expected)


def test_sweep_and_index_by_address(client, blobs, tmp_path):
    data, address = hl.Dataset(*blobs), client.scheduler.address
    here, there = (
        hl.sweep(
            data, ["ITQ", "IMH", "exact"], n_bits=[4, 8], seeds=2, cache=False, scheduler=scheduler
        )
        for scheduler in (None, address)
    )
    pd.testing.assert_frame_equal(
        *(t[["method", "n_bits", "map", "map_std"]] for t in (here, there))
    )
    index = hl.build_index(data, tmp_path / "i", "ITQ", scheduler=address)
    assert np.array_equal(index.codes, hl.encode(index.model, data.features))
    pd.testing.assert_frame_equal(index.search(id=3, scheduler=address), index.search(id=3))


def test_row_numbers_past_2_to_the_32():
    codes, first = np.arange(256, dtype=np.uint8).repeat(8).reshape(-1, 8), 2**32 + 512
    scan = Scan(as_words(codes[77:78]), 64, np.array([1]), np.array([64]))
    scan.feed(to_tiles(codes), first, first + 256)
    scan.finish(np.empty(1, np.int32), rows := np.empty(1, np.int64))
    assert rows[0] == first + 77
