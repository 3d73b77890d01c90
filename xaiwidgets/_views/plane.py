"""The axes of the scatter plot: projections, then features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._basics import checks
from .._inputs.data import Data
from .._metrics.tables import Floats
from .._metrics.vectors import means_of_present

# The directions are fitted on at most this many rows and values; all rows are then projected.
_FITTED_ROWS = 2000
_FITTED_VALUES = 2**23
# How far below its smallest number an axis puts the missing ones, as a share of its range. The
# browser's `withLane` has the same figure, since it sends its window in the axis's units.
_LANE_GAP = 0.15


class PlaneAxis(NamedTuple):
    title: str
    positions: Floats  # (n,): NaN for a missing number
    direction: Floats  # (features,): an attribution's component along the axis is a dot product
    feature: int | None = None


def projections(data: Data) -> list[PlaneAxis]:
    """Return two principal components, or what is missing to make a plane of fewer features."""
    rows, features = data.scaled_features.shape
    if features == 1:
        return [PlaneAxis("Row position", np.arange(rows, dtype=np.float64), np.zeros(1))]
    if (features == 2 and not data.ragged) or rows == 1:
        return []
    fitted = max(3, min(_FITTED_ROWS, _FITTED_VALUES // features))
    table = data.scaled_features
    if data.incomplete.any():
        table = np.where(np.isnan(table), means_of_present(table), table)
    sample = table[spread_rows(rows, fitted)]
    centre = sample.mean(axis=0)
    # The order of category codes means nothing, so they count only where little else is left.
    counted = ~data.categorical | (np.count_nonzero(~data.categorical) < 2)
    counted = np.ones(features, bool) if data.ragged else counted
    _, sizes, directions = np.linalg.svd((sample - centre) * counted, full_matrices=False)
    found = []
    for number, (size, direction) in enumerate(zip(sizes[:2], directions[:2], strict=True), 1):
        upright = direction * np.sign(direction[np.abs(direction).argmax()])
        exact = len(sample) == rows and counted.all() and not data.incomplete.any()
        share = f" ({(size / np.linalg.norm(sizes)) ** 2:.0%} of variance)" if exact else ""
        positions = table @ upright - centre @ upright
        found.append(PlaneAxis(f"PC {number}{share}", positions, upright))
    return found


def feature_axis(data: Data, feature: int) -> PlaneAxis:
    direction = (np.arange(data.feature_count) == feature).astype(np.float64)
    return PlaneAxis(data.feature_names[feature], data.features[:, feature], direction, feature)


class MissingLane(NamedTuple):
    """The strip at the start of an axis that holds the rows which miss its number."""

    at: float
    edge: float


def with_missing_lane(positions: Floats) -> tuple[Floats, MissingLane | None]:
    missing = np.isnan(positions)
    if not missing.any():
        return positions, None
    present = np.zeros(1) if missing.all() else positions[~missing]
    low, gap = float(present.min()), _LANE_GAP * float(np.ptp(present) or 1)
    return np.where(missing, low - gap, positions), MissingLane(low - gap, low - gap / 2)


def plane_axes(data: Data, positions: Sequence[int] | None) -> list[PlaneAxis]:
    if len(data) == 1:
        raise ValueError("One row makes no scatter plot. Try plots.inspector.")
    found = projections(data)
    if positions is None:
        positions = (1, 0) if data.feature_count == 1 else (0, 1)
    count = len(found) + data.feature_count * (not data.ragged)
    if len(positions) != 2 or not all(checks.is_integer(k) and 0 <= k < count for k in positions):
        raise ValueError(f"plane must be two positions below {count:,}; got {positions!r}.")
    return [found[k] if k < len(found) else feature_axis(data, k - len(found)) for k in positions]


def spread_rows(rows: int, most: int) -> NDArray[np.intp]:
    """Return every row, or a fixed random choice of `most`, in order."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
