"""Seeded points off the data, like those that explainers visit."""

from __future__ import annotations

import numpy as np

from .data import Data, Floats

_MOST_VALUES = 2**20


def probe_points(data: Data, *, thorough: bool) -> Floats:
    """Return points that take turns: jittered, drawn toward zero, and mixed from two rows."""
    generator = np.random.default_rng(0)
    count = int(
        np.clip(
            _MOST_VALUES // data.values.shape[1],
            6,
            256 if thorough and not data.fixed_columns else 24,
        )
    )
    rows, others = data.values[generator.integers(len(data), size=(2, count))]
    numeric = ~data.categorical[data.feature_of]
    reach = 10 ** generator.uniform(-2, 0.5, (count, 1)) * data.spread[data.feature_of]
    jittered = rows + reach * generator.standard_normal(rows.shape)
    shares = generator.random((count, 1))
    shares[1] = 0  # the default baseline itself
    shrunk = np.where(numeric, rows * shares, rows)
    mixed = np.where(
        generator.random((count, data.feature_count))[:, data.feature_of] < 0.5, rows, others
    )
    return np.choose(np.arange(count)[:, None] % 3, [jittered, shrunk, mixed])
