"""python -m benchmarks [SUITE ...] prints Markdown tables."""

import argparse
import importlib
import os
import platform

SUITES = (
    "search",
    "fits",
    "startup",
    "atlas",
    "neighbors",
    "modern",
    "index",
    "photos",
    "scale",
    "dashboard",
    "drawing",
    "publish",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "suites", nargs="*", metavar="SUITE", help=f"Of {SUITES}; by default the first three."
)
chosen = parser.parse_args().suites or SUITES[:3]
if unknown := set(chosen) - set(SUITES):
    parser.error(f"unknown suite {unknown.pop()!r}")
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for suite in chosen:
    print(f"\n## {suite}", flush=True)
    importlib.import_module(f"benchmarks.{suite}").main()
