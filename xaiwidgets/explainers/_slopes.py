"""Slopes by column as attributions by feature."""

from __future__ import annotations

from .._data.data import Data, Floats


def fold_slopes(slopes: Floats, rows: Floats, data: Data) -> Floats:
    """A category has no slope, so it gets the effect of the row's own against an average one."""
    for columns in data.groups.values():
        slopes[:, columns] *= rows[:, columns] - data.values[:, columns].mean(axis=0)
    return data.fold(slopes)
