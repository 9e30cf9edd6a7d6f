"""How long a new process takes."""

import os
import subprocess
import sys
import tempfile

from .timing import best_time, duration, header, row

SEARCH = """
import hashlab as hl, numpy as np
codes = np.zeros((9999, 8), np.uint8)
hl.HammingIndex(codes).search(codes[:1])
"""


def python(*arguments, **env):
    subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, env=os.environ | env
    )


def main():
    header("In a new process", "Time")
    row("`import hashlab`", duration(best_time(lambda: python("-c", "import hashlab"))[0]))
    row("`hashlab --help`", duration(best_time(lambda: python("-m", "hashlab", "--help"))[0]))
    with tempfile.TemporaryDirectory() as cache:
        for name in ("The first search ever, which compiles", "A first search"):
            row(
                name, duration(best_time(lambda: python("-c", SEARCH, NUMBA_CACHE_DIR=cache), 1)[0])
            )
        python("-m", "hashlab", "index", "digits", f"{cache}/index")
        seconds, _ = best_time(lambda: python("-m", "hashlab", "search", f"{cache}/index", "7"))
        row("`hashlab search`", duration(seconds))
