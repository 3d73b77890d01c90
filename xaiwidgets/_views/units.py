"""Which curves may share an axis. A ratio has the unit of its explanation."""

from __future__ import annotations

from .._analysis.record import Record
from .._basics.names import MODEL

NO_UNIT, OUTPUT, UNKNOWN = "none", "output", "unknown"


def unit_of(record: Record, name: str) -> str:
    if name == MODEL:
        return OUTPUT
    return (record.methods[name].unit or UNKNOWN) if record.distance.has_unit else NO_UNIT


def comparable_with(record: Record, name: str) -> list[str]:
    return [one for one in record.channels if unit_of(record, one) == unit_of(record, name)]
