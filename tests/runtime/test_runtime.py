import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hashlab as hl
from hashlab._runtime import threads


def python(code, **env):
    run = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | env
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_import_and_help_load_nothing_heavy():
    loaded = python("import sys, hashlab, hashlab.cli; print(*sys.modules)").split()
    assert not {"panel", "plotly", "torch", "sklearn", "numba", "pandas"} & set(loaded)


def test_every_public_name_resolves():
    code = "import hashlab as hl; print(hl.datasets.names(), [getattr(hl, n) for n in hl.__all__])"
    assert "mnist-5k" in python(code)


def test_thread_count_can_be_limited():
    code = """
import threading, hashlab as hl, numpy as np, threadpoolctl
hl.set_threads(1)
hl.ITQ(8).fit_transform(np.random.rand(30000, 20))
print(threading.active_count(), max(p["num_threads"] for p in threadpoolctl.threadpool_info()))
"""
    assert python(code).split() == ["1", "1"]


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_skips_the_remaining_tasks():
    done = []

    def task(i):
        if i == 5:
            os.kill(os.getpid(), signal.SIGINT)
        threading.Event().wait(0.01)
        done.append(i)

    with pytest.raises(KeyboardInterrupt):
        threads.run_all(task, range(10_000))
    assert len(done) < 5000


def test_nested_calls_keep_their_order():
    nested = threads.run_all(lambda i: threads.run_all(lambda j: 9 * i + j, range(9)), range(9))
    assert np.array_equal(np.ravel(nested), np.arange(81))


def test_concurrent_fits_with_a_shared_cache_equal_plain_ones(digits):
    cache, names = hl.StageCache(), ["IMH", "Gemb + ITQ", "AGH"] * 2

    def codes(name):
        model = digits.fit(hl.make_model(name, n_bits=16, random_state=0))
        return hl.encode(model, digits.database.features)

    def cached(name):
        with cache.use():
            return codes(name)

    with ThreadPoolExecutor(6) as pool:
        assert np.array_equal(list(pool.map(cached, names)), list(map(codes, names)))


def test_abandoned_work_unwinds(blobs):
    token = threads.abandoned.set(lambda: True)
    try:
        with pytest.raises(threads.Abandoned):
            hl.IMH().fit(blobs[0])
    finally:
        threads.abandoned.reset(token)
