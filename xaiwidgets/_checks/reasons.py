"""A row's top reasons: its largest attributions with their signs, and how many two rows share."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .._analysis.record import Record
from .._inputs.data import Data
from .._metrics.distances.top import magnitudes, top_k
from .._metrics.tables import Floats, quotient

USUAL = 3
# Rounding leaves this share of the usual largest attribution on a row that has no reason at all.
_ROUNDING_OF_A_ROW = 1e-12


def count_for(record: Record, k: int = USUAL) -> int:
    """Leave one feature out: a list of them all would hardly ever change."""
    topics = record.data.topics
    return max(1, min(k, (len(topics.names) if topics else record.data.feature_count) - 1))


def summable(attributions: Floats, unit: str | None) -> Floats:
    """Return what to add up over a group. Slopes of opposite signs would cancel, so take sizes."""
    return np.abs(attributions) if unit == "slope" else attributions


def by_topic(data: Data, attributions: Floats, unit: str | None) -> Floats:
    return data.topics.sums(summable(attributions, unit)) if data.topics else attributions


def comparable(
    record: Record, name: str, attributions: Floats | None = None, data: Data | None = None
) -> Floats:
    """Return attributions by topic that compare with each other: a slope counts for one spread."""
    values = record.attributions[name] if attributions is None else attributions
    if data is None or data.feature_count == record.data.feature_count:  # new texts may be longer
        data = record.data
    unit = record.methods[name].unit
    return by_topic(data, values * data.weights_for(unit), unit)


def sizes_of(values: Floats) -> Floats:
    """Return absolute values, with 0 for what is only rounding."""
    return magnitudes(values, _ROUNDING_OF_A_ROW * np.abs(values).max(axis=1).mean())


def players_of(errors: Floats) -> tuple[NDArray[np.bool_], Floats]:
    """Return whether each feature is its player's first, and how many features that player has.

    The pixels of a superpixel share one estimate, and so one error, which nothing else does.
    """
    firsts, counts = np.zeros(errors.shape, bool), np.ones(errors.shape)
    for row, own in enumerate(errors):
        _, first, places, sizes = np.unique(own, True, True, True)
        firsts[row, first], counts[row] = True, sizes[places]
    return firsts | (errors == 0), counts


def places(values: Floats, k: int) -> Floats:
    """Return 1 for each row's top `k`, and 0 for the rest. Ties share the places that are left."""
    return top_k(sizes_of(values), k, share_ties=True)


def shared(first: Floats, second: Floats, k: int) -> Floats:
    """Return, for each row, the share of its top `k` reasons that both have, with one sign.

    It is a share of the longer list, so an empty place is never kept. NaN where both are empty.
    """
    ours, theirs = places(first, k), places(second, k)
    both = (np.minimum(ours, theirs) * (np.sign(first) == np.sign(second))).sum(axis=1)
    return quotient(both, np.maximum(ours.sum(axis=1), theirs.sum(axis=1))).round(12)
