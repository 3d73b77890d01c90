"""Refusing at once a study that would not finish or not fit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from .disk import positive_setting
from .executors import UserExecutor

_DEFAULT_CORE_HOURS = 1.0
_SURELY_FITS = 100_000_000
_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# By controller: version 2 of cgroups, which names none, and version 1.
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def pair_seconds(rows: int, widths: Sequence[int], p: float) -> float:
    """Estimate one pass over the pairs of arrays this wide, in seconds of one core."""
    # Nanoseconds for a pair and a column: a matrix product, a subtraction, or a power.
    per_column = 0.04 if p == 2 else 0.3 if p in (1, math.inf) else 15.0
    return rows * (rows - 1) / 2 * sum(4 + per_column * width for width in widths) * 1e-9


def require_room(rows: int, width: int) -> None:
    """Refuse to make a dense table that would not fit, with the two working copies it needs."""
    _require_memory(rows, width, 3 * 8 * width, "Keep only the columns that the model uses")


def require_feasible(
    rows: int, widths: Sequence[int], p: float, *, executor: UserExecutor, quadratic: bool = True
) -> None:
    """`widths` are those of the rows and of each array that is compared with them.

    Only a `quadratic` study compares all pairs, and so has a limit on its time.
    """
    # The arrays, two working copies of the rows, and the sums for each row.
    row_bytes = 8 * (sum(widths) + 2 * widths[0]) + (1000 if quadratic else 150) * len(widths)
    _require_memory(rows, widths[0], row_bytes, "Use fewer explainers")
    if quadratic:
        way_out = "Compare only the nearest rows with neighbours=xw.neighbours.Nearest(), pass"
        require_time(rows, widths, p, executor, way_out)


def require_time(
    rows: int, widths: Sequence[int], p: float, executor: UserExecutor, way_out: str
) -> None:
    """Refuse a pass over all pairs that would take too long. `way_out` ends on a verb."""
    hours = pair_seconds(rows, [widths[0], *widths], p) / 3600  # the median takes a pass too
    limit = positive_setting("XAIWIDGETS_MAX_CORE_HOURS", _DEFAULT_CORE_HOURS)
    if hours > limit and hours > (limit := limit * executor.cores):
        raise ValueError(
            f"{rows:,} rows make {rows * (rows - 1) // 2:,} pairs, which would take about "
            f"{hours:,.1f} core-hours to compare; the limit is {limit:g}. {way_out} a sample of at "
            f"most {int(rows * math.sqrt(limit / hours)):,} rows, spread the work over more cores "
            "with executor=, or raise the limit with the environment variable "
            "XAIWIDGETS_MAX_CORE_HOURS."
        )


def _require_memory(rows: int, width: int, row_bytes: int, way_out: str) -> None:
    needed = rows * row_bytes
    if needed > _SURELY_FITS and needed > (memory := usable_memory()):
        raise ValueError(
            f"{rows:,} rows of {width:,} features need about {needed / 1e9:,.1f} GB of memory, and "
            f"this process can have {memory / 1e9:,.1f} GB. {way_out}, or pass a sample of at most "
            f"{memory // row_bytes // 2:,} rows."
        )


def usable_memory() -> int:
    """Return the machine's bytes, or fewer where a container or `ulimit -v` allows fewer."""
    limits: list[int] = [psutil.virtual_memory().total]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(max(0, space - process.memory_info().vms))
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(KeyError, OSError, ValueError):  # no such limit, or it reads "max"
                file = _GROUPS / controller / folder / _LIMIT_FILES[controller]
                limits.append(int(file.read_text()))
    return min(limits)
