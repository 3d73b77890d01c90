"""Refusing at once a study that would not finish or not fit."""

from __future__ import annotations

import math
from collections.abc import Sequence

import psutil

from .disk import positive_setting
from .executors import UserExecutor

_DEFAULT_CORE_HOURS = 1.0
_SURELY_FITS = 100_000_000


def pair_seconds(rows: int, widths: Sequence[int], p: float) -> float:
    """Estimate one pass over the pairs of arrays this wide, in seconds of one core."""
    # Nanoseconds for a pair and a column: a matrix product, a subtraction, or a power.
    per_column = 0.04 if p == 2 else 0.3 if p in (1, math.inf) else 15.0
    return rows * (rows - 1) / 2 * sum(4 + per_column * width for width in widths) * 1e-9


def require_feasible(rows: int, widths: Sequence[int], p: float, *, executor: UserExecutor) -> None:
    """`widths` are those of the rows and of each array that is compared with them."""
    # The arrays, two working copies of the rows, and the explorer's sums for each row.
    needed = rows * (8 * (sum(widths) + 2 * widths[0]) + 1000 * len(widths))
    if needed > _SURELY_FITS and needed > (memory := psutil.virtual_memory().total):
        raise ValueError(
            f"{rows:,} rows of {widths[0]:,} features need about {needed / 1e9:,.0f} GB of memory, "
            f"and this machine has {memory / 1e9:,.0f} GB. Use fewer explainers, or pass a sample "
            f"of at most {int(rows * memory / needed / 2):,} rows."
        )
    hours = pair_seconds(rows, [widths[0], *widths], p) / 3600  # the median takes a pass too
    limit = positive_setting("XAIWIDGETS_MAX_CORE_HOURS", _DEFAULT_CORE_HOURS)
    if hours > limit and not executor.spread_out:
        raise ValueError(
            f"{rows:,} rows make {rows * (rows - 1) // 2:,} pairs, which would take about "
            f"{hours:,.1f} core-hours to compare; the limit is {limit:g}. Pass a sample of at most "
            f"{int(rows * math.sqrt(limit / hours)):,} rows, spread the work with executor=, or "
            "raise the limit with the environment variable XAIWIDGETS_MAX_CORE_HOURS."
        )
