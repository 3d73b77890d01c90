"""How far each explainer's top reasons hold: with another seed, another model, and a near row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._analysis.analysis import Analysis
from ..._checks import reasons
from ..._checks.correctness import if_possible
from ..._checks.regions import Moved, moved_regions, obstacle
from ..._checks.retraining import Retraining
from ..._checks.seed_noise import reruns_of
from ..._checks.steadiness import kept_by_row
from ..._metrics.nearest import nearest_rows
from ..._metrics.tables import Floats

RERUNS, RETRAINING, NUDGES, NEIGHBOURS = "reruns", "retraining", "nudges", "neighbours"
# A row deserves a look if it keeps less than this share of its top reasons in any trial.
_KEPT_ENOUGH = 0.5


@dataclass(frozen=True)
class Trial:
    """One test of the top reasons: a rerun, retraining, a nudge or the nearest row."""

    kept: Floats  # for each row, the share of its top reasons that stay; NaN if untried, or none

    def among(self, members: NDArray[np.bool_]) -> Trial:
        return Trial(self.kept[members])

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.kept)))

    @property
    def matching(self) -> float:
        return np.count_nonzero(self.kept == 1) / self.rows

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.kept))

    @property
    def failing(self) -> NDArray[np.bool_]:
        return self.kept < _KEPT_ENOUGH


class Evidence:
    def __init__(self, analysis: Analysis, retraining: Retraining | None, *, check: bool) -> None:
        self.analysis, self.record, self.retraining = analysis, analysis.record, retraining
        self.k = reasons.count_for(self.record)
        self.judged = if_possible(analysis) if check else {}
        self.nearest = self._nearest()
        self.trials = {name: self._trials(name) for name in self.record.attributions}

    def deciding_trials(self, name: str) -> dict[str, Trial]:
        """Nearest rows may be far apart, so they count only where there are no nudges."""
        trials = self.trials[name]
        return {k: one for k, one in trials.items() if k != NEIGHBOURS or NUDGES not in trials}

    def to_review(self, name: str) -> NDArray[np.intp]:
        """Return the rows that fail a trial, from those that lose the most reasons."""
        trials = self.deciding_trials(name).values()
        if not trials:
            return np.empty(0, np.intp)
        failing = np.flatnonzero(np.any([one.failing for one in trials], axis=0))
        lost = np.nansum([1 - one.kept[failing] for one in trials], axis=0)
        # Other reasons surprise more, the nearer the neighbour is.
        apart = self.analysis.space.points.between(failing, self.nearest[failing].clip(0))
        return failing[np.lexsort((apart, -lost.round(9)))]

    def regions(self, name: str) -> tuple[list[Moved], str]:
        """Return where the two models differ, and why they cannot be searched if they cannot."""
        if self.retraining is None:
            return [], ""
        why = obstacle(self.retraining, name)
        return [] if why else moved_regions(self.retraining, name), why

    def _nearest(self) -> NDArray[np.int64]:
        """Return each row's nearest different row, or -1."""
        space = self.analysis.space
        if len(space.data) == 1:
            return np.full(1, -1)
        with space.mapper("Finding the nearest rows") as mapper:
            return nearest_rows(space.points, 1, mapper)[:, 0]

    def _trials(self, name: str) -> dict[str, Trial]:
        values, found = reasons.comparable(self.record, name), {}
        if self.judged and (reruns := reruns_of(self.analysis, name)):
            found[RERUNS] = reruns
        if self.retraining and name in self.retraining.names:
            shift = self.retraining.shift(name, self.k)
            found[RETRAINING] = shift.rows, shift.shared
        if self.judged and (nudged := kept_by_row(self.analysis, name)):
            found[NUDGES] = nudged
        if len(rows := np.flatnonzero(self.nearest >= 0)):
            values = self.record.data.as_vectors(values)
            kept = reasons.shared(values[rows], values[self.nearest[rows]], self.k)
            found[NEIGHBOURS] = rows, kept
        trials = {kind: Trial(np.full(len(values), np.nan)) for kind in found}
        for kind, (rows, kept) in found.items():
            trials[kind].kept[rows] = kept
        return {kind: one for kind, one in trials.items() if one.rows}
