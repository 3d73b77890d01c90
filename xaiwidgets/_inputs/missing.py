"""Arithmetic on rows in which a missing number, NaN, is a state of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from .data import Floats, Positions


def differs(first: Floats, second: Floats) -> NDArray[np.bool_]:
    """Two missing values are equal."""
    return np.asarray((first != second) & ~(np.isnan(first) & np.isnan(second)))


def or_mismatches(steps: Floats, first: Floats, second: Floats) -> Floats:
    """Complete the steps between rows: missing against present is 1, and against missing 0."""
    return np.where(np.isnan(steps), differs(first, second), steps)


def where_present(by_column: Floats, rows: Floats) -> Floats:
    """Return zero where `rows` miss a number, which has no slope and takes no step."""
    missing = np.isnan(rows)
    return np.where(missing, 0.0, by_column) if missing.any() else by_column


def by_pattern(rows: Floats) -> Iterator[tuple[NDArray[np.bool_], Positions]]:
    """Yield each set of missing columns, and the rows that miss just those."""
    missing = np.isnan(rows)
    gaps = missing[:, missing.any(axis=0)]
    _, firsts, pattern = np.unique(gaps, axis=0, return_index=True, return_inverse=True)
    for number, first in enumerate(firsts):
        yield missing[first], np.flatnonzero(pattern == number)


def line_between(starts: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Return where the straight part of the way to each row begins, and its move.

    No line joins a number to a missing one, so those columns jump to the row's state first.
    """
    move = rows - starts
    return np.where(np.isnan(move), rows, starts), where_present(move, move)


def jump_effects(
    outputs: Callable[[Floats, Positions], Floats], starts: Floats, rows: Floats
) -> Floats:
    """Return, by column, the change in output over those jumps. `outputs` takes points and rows.

    It is the mean of taking them from left to right and from right to left: their Shapley values,
    unless three of them interact.
    """
    jumps, effects = np.isnan(starts) != np.isnan(rows), np.zeros(rows.shape)
    (which,), (columns,) = np.nonzero(jumps.any(axis=1)), np.nonzero(jumps.any(axis=0))
    for order in (columns, columns[::-1]) if len(which) else ():
        points, before = np.broadcast_to(starts, rows.shape).copy(), np.zeros(len(rows))
        before[which] = outputs(points[which], which)
        for column in order:
            (some,) = np.nonzero(jumps[:, column])
            points[some, column] = rows[some, column]
            reached = outputs(points[some], some)
            effects[some, column] += (reached - before[some]) / 2
            before[some] = reached
    return effects
