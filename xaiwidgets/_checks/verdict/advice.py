"""The verdict's words on the explainer to use: how steady it is, and where to take care."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..._analysis.record import Judgement
from ..._basics.wording import counted, percent
from ..steadiness import COPIES, NEAREST, NUDGES, UNSTEADY_FROM, grade, steadiness_of
from ..weak_spots import can_search, weak_spots
from .localities import Localities


class Advice:
    def __init__(
        self, localities: Localities, names: list[str], judged: Mapping[str, Judgement]
    ) -> None:
        self._analysis, self._names, self._judged = localities.analysis, localities.names, judged
        self._found = found = {name: steadiness_of(self._analysis, name) for name in names}
        # The nearest rows are far further apart than a nudge goes, so those come last.
        order = sorted(
            (name for name in names if not math.isnan(found[name].change)),
            key=lambda name: (found[name].basis == NEAREST, round(found[name].change, 6)),
        )
        alike = [name for name in order if found[name].basis == found[order[0]].basis]
        self.steadiest = [name for name in alike if not found[name].low > found[order[0]].high]
        # Contributions say why this row got its output, which most readers ask.
        methods = localities.record.methods
        self.lead = min(alike, key=lambda name: methods[name].unit != "contribution", default=None)

    def sentences(self) -> list[str]:
        if not self._found:
            return ["Steadiness cannot make up for that."]
        return [self.how_steady(), *self._where()]

    def how_steady(self) -> str:
        if self.lead is None:
            return "Steadiness was not judged: no row has another to be compared with."
        one, title = self._found[self.lead], self._names([self.lead])
        noun = self._analysis.record.data.noun
        ends = percent(one.low).rstrip("%"), percent(one.high)
        interval = f" ({' to '.join(ends)})" * (percent(one.high) != percent(one.low))
        change = f"{percent(one.change)}{interval} as much as between any two {noun}s"
        stay = f", and {percent(one.reasons_kept)} of its top reasons stay"
        kept = stay if one.reasons_kept >= 0 else ""
        if one.basis == NEAREST:
            return (
                f"With no nudge to go by, between nearest rows {title} changes {change}{kept}. "
                "Those may be far apart."
            )
        cause = "Under a small nudge" if one.basis == NUDGES else "In changed copies"
        if one.change == 0:
            return f"{title} is steady: {cause.lower()} it does not change."
        return f"{title} is {grade(one)}: {cause.lower()} it changes {change}{kept}."

    def _where(self) -> list[str]:
        if self.lead is None or (found := weak_spots(self._analysis, self.lead)) is None:
            return []
        noun = self._analysis.record.data.noun
        if not can_search(self._analysis):
            return [f"There are too few {noun}s to tell where it breaks."]
        if not found:
            return ["No part of the data is clearly less steady than the rest."]
        worst = found[0]
        times = worst["change"] / worst["elsewhere"] if worst["elsewhere"] else math.inf
        more = (
            f"{times:.2g} times as much as elsewhere"
            if times < 99
            else "there, and hardly elsewhere"
        )
        most = f", most in {worst['feature']}" if worst["feature"] else ""
        rows = counted(worst["rows"], noun)
        return [f"Take care where {worst['rule']} ({rows}): it changes {more}{most}."]

    def notes(self) -> list[str]:
        record, notes = self._analysis.record, []
        tried = {name: one for name, one in self._found.items() if one.basis in (NUDGES, COPIES)}
        if len(self._found) > len(self.steadiest) > 0:
            verb = "are" if len(self.steadiest) > 1 else "is"
            notes.append(f"{self._names(self.steadiest)} {verb} the steadiest.")
        rough = [
            name
            for name, one in tried.items()
            if one.low > UNSTEADY_FROM and self._judged[name].is_right
            if not self._judged[name].is_noisy
            and record.methods[name].settings.get("shared_draws", True)
        ]
        if rough:
            rightly = "a small change to a row moves its explanation far, and rightly so"
            notes.append(f"The model is rough for {self._names(rough)}: {rightly}.")
        unsteady = any(grade(one) != "steady" for one in tried.values() if one.basis == NUDGES)
        if unsteady and record.provenance.get("gradients"):
            notes.append("Adding xw.roughness to its training loss may steady it.")
        data = record.data.ungrouped
        was_nudged = any(one.basis == NUDGES for one in tried.values())
        if was_nudged and (data.categories or data.incomplete.any()):
            notes.append("A nudge moves numbers alone: categories and gaps stay.")
        return notes
