"""Ten million vectors, a hundred million codes, and Dask's overhead.

Needs Linux and 12 GB of disk.
"""

import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import hashlab as hl

from .timing import best_time, duration, header, row


def own_memory():
    """Return the process's anonymous memory. Pages of mapped files are the system's to drop."""
    return 1024 * int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0])


def watched(work, *args):
    peak, done = [own_memory()], threading.Event()

    def watch():
        while not done.wait(0.01):
            peak[0] = max(peak[0], own_memory())

    threading.Thread(target=watch).start()
    try:
        return work(*args), peak[0]
    finally:
        done.set()


def in_new_process(work, *args):
    """Return what `work` returns, and the peak of its process's own memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(watched, work, *args).result()


def write_vectors(path, n):
    rng = np.random.default_rng(0)
    centres, mixing = (
        rng.standard_normal((200, 128), "f4"),
        rng.standard_normal((16, 128), "f4") / 4,
    )
    X = np.lib.format.open_memmap(path, "w+", np.float32, (n, 128))
    for start in range(0, n, 100_000):
        noise = rng.standard_normal((100_000, 16), "f4") @ mixing
        X[start : start + 100_000] = centres[rng.integers(200, size=100_000)] + noise
    X.flush()


def fit_and_encode(path, method, n):
    X = np.load(path, mmap_mode="r")[:n]
    hl.make_model(method).fit_transform(X[:500])
    start = time.perf_counter()
    hl.encode(hl.make_model(method, random_state=0).fit(X), X)
    return time.perf_counter() - start


def index(path):
    return best_time(lambda: hl.build_index(path, path.with_suffix(".hashlab")), 1)[0]


def random_codes(n):
    codes = np.random.default_rng(0).integers(2**64, size=(n, 1), dtype=np.uint64).view(np.uint8)
    codes.flags.writeable = False  # so that the index needs no copy
    return codes


def search(n, by_faiss):
    codes = random_codes(n)
    if by_faiss:
        import faiss

        (side := faiss.IndexBinaryFlat(64)).add(codes)
    else:
        side = hl.HammingIndex(codes)
    queries = codes[:1000] ^ np.uint8(17)
    side.search(queries[:1], 10)
    seconds, (distances, _) = best_time(lambda: side.search(queries, 10), 1)
    return seconds, distances


def overhead(path):
    import dask.array as da
    from distributed import Client

    def read(start):
        return np.load(path, mmap_mode="r")[start[0] : start[0] + 250_000]

    X = np.load(path, mmap_mode="r")
    model, codes = hl.IMH(random_state=0).fit(X), random_codes(10**7)
    queries, plain = codes[:1000] ^ np.uint8(17), hl.HammingIndex(codes)
    here = [best_time(lambda: hl.encode(model, X), 1), best_time(lambda: plain.search(queries))]
    with Client(threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50):
        starts = da.arange(0, len(X), 250_000, chunks=1)
        lazy = starts.map_blocks(read, new_axis=1, chunks=(250_000, 128), meta=np.asarray(X[:0]))
        hl.encode(model, lazy[:1_000_000]).compute()
        sharded = hl.ShardedIndex(da.from_array(codes, (10**6, -1)))
        there = [
            best_time(hl.encode(model, lazy).compute, 1),
            best_time(lambda: sharded.search(queries)),
        ]
    header("With one Dask worker process for each core", "One process", "Dask")
    for name, a, b in zip(
        ["Encode 10 million, IMH", "Search 10 million codes"], here, there, strict=True
    ):
        assert np.array_equal(a[1], b[1])
        row(name, duration(a[0]), duration(b[0]))


def many_codes():
    header("Top-10 of 1,000 queries, 64 bits", "Time", "Own memory")
    found = []
    for name, n, by_faiss in [
        ("10 million", 10**7, False),
        ("100 million", 10**8, False),
        ("100 million, faiss", 10**8, True),
    ]:
        (seconds, distances), peak = in_new_process(search, n, by_faiss)
        found.append(distances)
        row(name, duration(seconds), "" if by_faiss else f"{peak / 1e6:.0f} MB")
    assert np.array_equal(found[1], found[2])


def main():
    many_codes()
    with tempfile.TemporaryDirectory() as folder:
        write_vectors(path := Path(folder, "X.npy"), 10**7)
        header("Fit and encode, 128 features", "1 million", "10 million", "Ratio", "Own memory")
        for method in ("ITQ", "IMH-tSNE", "AtlasHash"):
            (small, _), (large, peak) = (
                in_new_process(fit_and_encode, path, method, n) for n in (10**6, 10**7)
            )
            row(
                method,
                duration(small),
                duration(large),
                f"{large / small:.1f}",
                f"{peak / 1e6:.0f} MB",
            )
        seconds, peak = in_new_process(index, path)
        row("`build_index`, by default", "", duration(seconds), "", f"{peak / 1e6:.0f} MB")
        overhead(path)  # last, as Dask limits the threads of the processes started after it
