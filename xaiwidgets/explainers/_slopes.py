"""Slopes by column as attributions by feature."""

from __future__ import annotations

import numpy as np

from .._inputs.data import Data, Floats
from .._inputs.missing import where_present


def fold_slopes(slopes: Floats, rows: Floats, data: Data) -> Floats:
    """A group has no slope, so it gets the effect of the row's own against an average one."""
    slopes = where_present(slopes, rows)
    for columns in data.groups.values():
        slopes[:, columns] *= np.nan_to_num(rows[:, columns] - data.mean_row[columns])
    return data.fold(slopes)
