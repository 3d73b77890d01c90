"""Small changes to rows, which give rows that could be real."""

from __future__ import annotations

import numpy as np

from .data import Data, Floats, Positions

NUDGE_IN_SPREADS = 0.05


def nudged(data: Data, rows: Positions, count: int, generator: np.random.Generator) -> Floats:
    """Return (count, rows, columns): copies with noise of 5% of each number's standard deviation.

    A number keeps within its column's range, and a column of whole numbers is rounded at random.
    Categories and missing numbers stay. With no number to move, the copies are the nearest rows.
    """
    values, known = data.values[rows], data.population.values
    spread = data.spread[data.feature_of]
    if not spread.any():
        return np.asarray(data.values[nearest_rows(data, rows, count)])
    shape = (count, *values.shape)
    moved = values + NUDGE_IN_SPREADS * spread * generator.standard_normal(shape)
    whole = ~(known > np.floor(known)).any(axis=0) & ~(values > np.floor(values))
    moved = np.where(whole, np.floor(moved + generator.random(shape)), moved)
    low, high = np.fmin(np.fmin.reduce(known), values), np.fmax(np.fmax.reduce(known), values)
    return np.where(spread > 0, np.clip(moved, low, high), values)


def nearest_rows(data: Data, rows: Positions, count: int) -> Positions:
    """Return (count, rows): the places of the nearest rows that differ from each."""
    points, chosen = data.points(2), []
    for row in rows.tolist():
        distances = points.from_row(row)
        others = np.flatnonzero(distances > 0) if distances.any() else np.array([row])
        chosen.append(np.resize(others[np.argsort(distances[others], kind="stable")], count))
    return np.transpose(chosen)
