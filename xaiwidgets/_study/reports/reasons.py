"""A row's top reasons: its largest attributions with their signs, as in `distance="top-k"`."""

from __future__ import annotations

import numpy as np

from ..._data.data import Data
from ..._metrics.distances.top import Top
from ..._metrics.tables import Floats
from ..._metrics.vectors import Vectors
from ..record import Record

USUAL = 3


def count_for(record: Record, k: int = USUAL) -> int:
    """Leave one feature out: a list of them all would hardly ever change."""
    topics = record.data.topics
    return max(1, min(k, (len(topics.names) if topics else record.data.feature_count) - 1))


def comparable(
    record: Record, name: str, attributions: Floats | None = None, data: Data | None = None
) -> Floats:
    """Return attributions by topic that compare with each other: a slope counts for one spread."""
    values = record.attributions[name] if attributions is None else attributions
    own = data is None or data.feature_count == record.data.feature_count
    data = record.data if own or data is None else data
    return data.by_topic(values * data.weights_for(record.methods[name].unit))


def marked(values: Floats, k: int) -> Floats:
    """Return the sign of each row's top `k`, and 0 for the other features."""
    return np.sign(Top(k).vectors(Vectors(values, 1)).values)


def shared(first: Floats, second: Floats, k: int) -> Floats:
    """Return, for each row, the share of its top `k` reasons that both have."""
    return np.asarray(1 - np.abs(marked(first, k) - marked(second, k)).sum(axis=1) / (2 * k))
