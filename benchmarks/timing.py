"""Timing and printing that the suites share."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

_MOST_ROUNDS = 9
_TURN_SECONDS = 0.25
_ENOUGH_SECONDS = 30


def race(*runs: Callable[[], object]) -> list[float]:
    """Return each one's median time. They take turns, since a shared machine's speed drifts."""
    rounds: list[list[float]] = []
    start = time.perf_counter()
    while len(rounds) < _MOST_ROUNDS and time.perf_counter() - start < _ENOUGH_SECONDS:
        rounds.append([_turn(run) for run in runs])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def _turn(run: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < _TURN_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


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
