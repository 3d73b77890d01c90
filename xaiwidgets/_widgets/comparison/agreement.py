"""How far each model gives the same reasons as the first."""

from __future__ import annotations

from ..._study.reports import reasons
from ..._study.reports.matching import NothingSharedError
from ..._study.reports.retraining import Retraining
from ..._study.reports.segments import index_of
from ..shared.codec import Payload
from .lineup import Lineup

_ROWS_NAMED = 3


def agreement(lineup: Lineup) -> Payload:
    """Return, by model after the first and then by series, None where they cannot be compared."""
    first, *others = (one.record for one in lineup.analyses.values())
    k, labels = reasons.count_for(first), index_of(first.data)
    found: list[list[Payload | None]] = []
    for other in others:
        found.append([None] * len(lineup.names))
        try:
            both = Retraining(first, other)
        except NothingSharedError:
            continue
        for name in set(both.names) & set(lineup.names):
            shift = both.shift(name, k)
            found[-1][lineup.names.index(name)] = {
                "rows": len(shift.rows),
                "same": int((shift.shared == 1).sum()),
                "kept": float(shift.shared.mean() * shift.k),
                "changed": [
                    str(one) for one in labels[shift.rows[shift.most_changed(_ROWS_NAMED)]]
                ],
            }
    return {"k": k, "models": found}
