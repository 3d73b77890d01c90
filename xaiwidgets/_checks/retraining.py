"""The same rows under two models: how far their reasons stay, and where they change most."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .._analysis.record import Record, explain_alike
from .._basics import checks
from .._basics.wording import counted
from .._metrics.tables import Floats, quotient
from . import reasons
from .agreement import COLUMNS, compare
from .matching import Match, NothingSharedError, Positions, match
from .segments import index_of

MOST_LISTED = 10
# A study of this many rows can speak for a larger one that holds them.
_ENOUGH_ROWS = 100


@dataclass(frozen=True)
class Shift:
    """One explainer's attributions for the rows that two studies share."""

    rows: Positions
    now: Floats  # by topic, with slopes in spreads
    before: Floats
    k: int

    @cached_property
    def shared(self) -> Floats:
        """By row. NaN where neither model gives a reason."""
        return reasons.shared(self.now, self.before, self.k)

    @property
    def counted(self) -> Floats:
        return self.shared[~np.isnan(self.shared)]

    @property
    def mean_shared(self) -> float:
        return float(quotient(self.counted.sum(), len(self.counted)))

    def most_changed(self, most: int | None = MOST_LISTED) -> Positions:
        """Return places in `rows`: those that kept the fewest reasons, then moved the most."""
        moved = np.abs(_as_shares(self.now) - _as_shares(self.before)).sum(axis=1)
        order = np.lexsort((-moved, self.shared))
        return order[self.shared[order] < 1][:most]


class Retraining:
    def __init__(self, record: Record, other: Record) -> None:
        self.record, self.other = record, other
        self.names = [name for name in record.attributions if name in other.attributions]
        if not self.names:
            ours, theirs = (checks.listed(one.attributions) or "none" for one in (record, other))
            raise NothingSharedError(
                f"The studies share no explainer: this one has {ours}, and the other has {theirs}. "
                "Run the same explainer, under the same label, on both models."
            )
        self.match: Match = match(record.data, other.data)

    def shift(self, name: str, k: int) -> Shift:
        data, both = self.record.data, self.aligned(name)
        unit = self.record.methods[name].unit or self.other.methods[name].unit
        now, before = (reasons.by_topic(data, one, unit) for one in both)
        return Shift(self.match.ours, now, before, min(k, now.shape[1]))

    def aligned(self, name: str) -> tuple[Floats, Floats]:
        """Return the shared rows' attributions now and before, by feature and in one unit."""
        found, width = self.match, self.record.data.feature_count
        now, before = np.zeros((2, len(found.ours), max(width, int(found.places.max()) + 1)))
        now[:, :width] = self.record.attributions[name][found.ours]
        before[:, found.places] = self.other.attributions[name][found.theirs]
        ours, theirs = self._weights(name, now.shape[1])
        return now * ours, before * theirs

    def _weights(self, name: str, width: int) -> Floats:
        """Slopes count for one spread, and the same one in both, so that equal slopes agree."""
        records, places = (self.record, self.other), self.match.places
        units = [one.methods[name].unit for one in records]
        spreads, divisors = np.ones(width), np.ones((2, width))
        spreads[places], divisors[1, places] = self.other.data.slope_units, self.other.data.divisors
        own = slice(self.record.data.feature_count)
        spreads[own], divisors[0, own] = self.record.data.slope_units, self.record.data.divisors
        # An array has no unit of its own, so it is taken to have that of its namesake.
        slopes = [(units[0] or units[1]) == "slope", (units[1] or units[0]) == "slope"]
        return np.where(np.array(slopes)[:, None], spreads / divisors, 1.0)

    @property
    def other_output(self) -> str:
        """Say so, if the studies explain different things."""
        if explain_alike([self.record, self.other]):
            return ""
        return (
            f"The studies explain different outputs: {self.record.explained} here, and "
            f"{self.other.explained} in the other."
        )

    @property
    def too_few_rows(self) -> str:
        """Say so, if the shared rows cannot speak for the studies."""
        sizes, count = (len(self.record.data), len(self.other.data)), len(self.match.ours)
        due = max(math.ceil(min(sizes) / 2), min(_ENOUGH_ROWS, math.ceil(max(sizes) / 2)))
        if count >= due:
            return ""
        return (
            f"Too few rows are shared: only {count:,}, where this study has {sizes[0]:,} and the "
            f"other has {sizes[1]:,}. Explain the same rows with both models, at least {due:,}."
        )

    @property
    def notes(self) -> list[str]:
        """What, besides the model, may have changed the reasons."""
        record, other, found = self.record, self.other, []
        if altered := self.match.altered:
            found.append(
                f"The values differ between the studies in {counted(altered, 'row')} of those "
                "matched, so not every change is the model's."
            )
        if self.other_output:
            found.append(self.other_output)
        if record.data.column_names and other.data.column_names:
            lone = set(record.data.feature_names) ^ set(other.data.feature_names)
            if lone:
                found.append(
                    f"Only one study has {checks.listed(sorted(lone))}; in the other, that counts "
                    "as an attribution of zero."
                )
        return found


def agreement(record: Record, other: Record, k: int) -> pd.DataFrame:
    k, retraining = checks.whole_number("k", k, 1), Retraining(record, other)
    for note in retraining.notes:
        checks.warn(note)
    index, rows = index_of(record.data), []
    for name in retraining.names:
        shift = retraining.shift(name, k)
        rows.append(
            dict(zip(COLUMNS, compare(shift.now, shift.before, shift.k), strict=True))
            | {
                "same_reasons": float(quotient(np.sum(shift.counted == 1), len(shift.counted))),
                "shared_reasons": shift.mean_shared,
                "rows": len(shift.rows),
                "changed_most": index[shift.rows[shift.most_changed()]].tolist(),
            }
        )
    return pd.DataFrame(rows, pd.Index(retraining.names, name="explainer"))


def _as_shares(values: Floats) -> Floats:
    return np.nan_to_num(quotient(values, np.abs(values).sum(axis=1, keepdims=True)))
