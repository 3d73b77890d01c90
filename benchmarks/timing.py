"""Timing and printing that the suites share."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

_MOST_REPEATS = 15
_ENOUGH_SECONDS = 1.5


def seconds(run: Callable[[], object]) -> float:
    """Return the median of repeated runs. A quick run's first go only warms it up."""
    times: list[float] = []
    while len(times) <= _MOST_REPEATS and sum(times[1:]) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
        if times[0] > 4 * _ENOUGH_SECONDS:
            return times[0]
    return statistics.median(times[1:])


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a module's function in a fresh interpreter, for cold starts and peak memory."""
    call = f"{function.__name__}(*{arguments!r})"
    code = f"import json; from {function.__module__} import *; print(json.dumps({call}))"
    return json.loads(subprocess.check_output([sys.executable, "-c", code]).splitlines()[-1])


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.3g} s"
