"""How far each model gives the same reasons as the first."""

from __future__ import annotations

from ..._checks import reasons
from ..._checks.matching import NothingSharedError
from ..._checks.regions import moved_regions, obstacle
from ..._checks.retraining import Retraining
from ..._checks.segments import index_of
from ..shared.codec import Payload
from .lineup import Lineup

_ROWS_NAMED = 3


def agreement(lineup: Lineup) -> Payload:
    """Return, by model after the first and then by series, None where they cannot be compared."""
    first, *others = (one.record for one in lineup.analyses.values())
    k = reasons.count_for(first)
    found: list[list[Payload | None]] = []
    for other in others:
        found.append([None] * len(lineup.names))
        try:
            both = Retraining(other, first)
        except NothingSharedError:
            continue
        for name in set(both.names) & set(lineup.names):
            found[-1][lineup.names.index(name)] = _shift(both, name, k)
    return {"k": k, "models": found}


def _shift(both: Retraining, name: str, k: int) -> Payload:
    shift, why, data = both.shift(name, k), obstacle(both, name), both.record.data
    changed = index_of(data)[shift.rows[shift.most_changed(_ROWS_NAMED)]]
    return {
        "rows": len(shift.counted),
        "same": int((shift.counted == 1).sum()),
        "kept": float(shift.counted.sum()),
        "changed": [str(one) for one in changed],
        "regions": [] if why else [one.sentence(data.noun) for one in moved_regions(both, name)],
        "obstacle": why,
    }
