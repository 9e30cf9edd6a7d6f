"""Timing both sides alike, and printing the rows."""

import time


def best_time(work, repeats=3):
    """Return the shortest of some runs, and the last result."""
    times = []
    for _ in range(repeats):
        time.sleep(0.1)  # lets the other side's spinning threads go to sleep
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def duration(seconds):
    """Write a time with three digits."""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def header(*titles):
    """Start a table."""
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    """Print a row of a table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ratio_row(work, theirs, ours, *more):
    """Print both times and their ratio."""
    row(work, duration(theirs), duration(ours), f"{theirs / ours:.1f}x", *more)
