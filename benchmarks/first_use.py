"""From `explore` to a full widget with the defaults, in a new process: cold cache, then warm."""

import compileall
import os
import tempfile
import time
from unittest.mock import patch

import xaiwidgets as xw

from .timing import duration, header, in_new_process, row


def explore_seconds(name: str, cache: str) -> float:
    model, X, _ = xw.examples.load(name)
    start = time.perf_counter()
    xw.explore(model, X[:500], cache=cache).study.summary()
    return time.perf_counter() - start


def evaluate_seconds(name: str, cache: str) -> float:
    model, X, _ = xw.examples.load(name)
    evaluate = xw.evaluate  # its import is no work of the cache
    start = time.perf_counter()
    evaluate(model, X[:500], cache=cache, progress=False)
    return time.perf_counter() - start


def main() -> None:
    # As pip does on installing. Otherwise each new process may compile the package again.
    compileall.compile_dir(xw.__path__[0], quiet=1)
    header("Call", "Data", "Cold cache", "Warm, in a new process", "Times faster")
    with tempfile.TemporaryDirectory() as folder:
        with patch.dict(os.environ, NUMBA_CACHE_DIR=f"{folder}/compiled"):
            first_ever = in_new_process(explore_seconds, "iris", f"{folder}/first")
        row("explore, just after installing", "iris", duration(first_ever), "", "")
        for call, name in [
            (explore_seconds, "iris"),
            (explore_seconds, "mnist"),
            (evaluate_seconds, "mnist"),
        ]:
            cache = f"{folder}/{call.__name__}-{name}"
            cold, warm = (in_new_process(call, name, cache) for _ in range(2))
            label = call.__name__.removesuffix("_seconds")
            row(label, name, duration(cold), duration(warm), f"{cold / warm:.1f}")
