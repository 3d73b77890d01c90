"""Finding the columns that a model does not read."""

from __future__ import annotations

import numpy as np

from ..._inputs.data import Data
from ..model import Model
from .attempts import attempt
from .gaps import filled


def ignores(model: Model, data: Data, column: int) -> bool:
    """Whether other rows' values in a column change no output. A few rows mostly settle it."""
    known = data.population.values
    others = np.random.default_rng(0).permutation(known[:, column])
    for count in (32, min(2 * len(known), 4096)):
        rows = filled(known[np.arange(count) % len(known)], data)
        before = attempt(model.outputs, rows)
        rows[:, column] = np.resize(np.append(others, others[0]), count)
        after = attempt(model.outputs, rows)
        if isinstance(after, Exception) or not np.array_equal(before, after):  # type: ignore[arg-type]
            return False
    return True
