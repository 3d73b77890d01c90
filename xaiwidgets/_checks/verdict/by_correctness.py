"""The verdict in words: what is right, what is not, how steady it is, and where it breaks."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np

from ..._analysis.record import FAILS, PASSES, RIGHT_WITHIN, UNCLEAR, Judgement
from ..correctness import BLIND, NO_MATCH, NO_SIGNAL, OLD_SCORE
from .advice import Advice
from .localities import Localities
from .result import Verdict

WRONG = "wrong"
NOISY = "too noisy"
ROW_BLIND = "blind to the row"
IMPLAUSIBLE = "fails the weaker checks"
WEAKER = "weaker checks"

# This share of the rows is too few to speak for the rest.
_FEW_ROWS = 0.1
# A sentence names this many explainers in full, and counts the rest.
_MOST_NAMED = 3


def by_correctness(localities: Localities, found: dict[str, Judgement]) -> Verdict:
    reasons = {name: _reason(one) for name, one in found.items() if one.set_aside}
    reasons |= {name: IMPLAUSIBLE for name, one in found.items() if one.weaker == FAILS}
    judged = [name for name, one in found.items() if one.is_judged]
    kept = sorted(
        set(judged) - reasons.keys(), key=lambda n: (_shortfall(found[n]), judged.index(n))
    )
    best = defaultdict(list)
    for name in (name for name in found if name in kept):
        one = found[name]
        # A guess is no claim, so it must not hide from a better explainer behind another question.
        rivals = (found[other] for other in one.beaten_by if other in kept)
        if not any(one.guessed or other.question == one.question for other in rivals):
            best[one.question].append(name)
    chosen = [name for names in best.values() for name in names if found[name].is_right]
    plausible = [name for name, one in found.items() if one.weaker == PASSES]
    if plausible and not chosen:
        best[WEAKER] = plausible
    words, advice = _Sentences(localities, found), Advice(localities, chosen or plausible, found)
    notes = [localities.published(chosen)] if chosen and not localities.obstacle else []
    return Verdict(
        _tiers(kept, found) if judged else _unjudged_tiers(found),
        list(reasons),
        reasons,
        [
            words.choice(chosen, judged) if chosen or not plausible else words.fallback(plausible),
            words.warnings(chosen),
            *advice.sentences(),
        ],
        dict(best),
        advice.steadiest * bool(chosen),
        [*advice.notes(), *words.concentration(chosen), *notes, *localities.skipped()],
        advice.lead,
    )


def _shortfall(one: Judgement) -> float:
    return 1 - one.score if one.has_score_alone else one.error


def _reason(one: Judgement) -> str:
    if one.note == BLIND:
        return ROW_BLIND
    return NOISY if one.is_noisy else NO_MATCH if one.question == NO_MATCH else WRONG


def _tiers(names: list[str], found: dict[str, Judgement]) -> list[list[str]]:
    """Those that nothing left beats tie. A winner has less error, so there always are some."""
    if not names:
        return []
    top = [name for name in names if set(found[name].beaten_by).isdisjoint(names)]
    return [top, *_tiers([name for name in names if name not in top], found)]


def _unjudged_tiers(found: dict[str, Judgement]) -> list[list[str]]:
    tiers = [[PASSES], [UNCLEAR, ""]]
    return [own for tier in tiers if (own := [n for n, one in found.items() if one.weaker in tier])]


def _percent(*shares: float) -> str:
    """An error above the limit never reads as the limit."""
    ends = (min(shares), max(shares))
    low, high = (
        round(100 * (s if s <= RIGHT_WITHIN else max(s, RIGHT_WITHIN + 0.01))) for s in ends
    )
    return f"{low:,}%" if low == high else f"{low:,} to {high:,}%"


class _Sentences:
    def __init__(self, localities: Localities, found: dict[str, Judgement]) -> None:
        self._localities, self._found = localities, found

    def choice(self, chosen: list[str], judged: list[str]) -> str:
        found = self._found
        if not judged:
            return "No explainer can be recommended, since none could be checked on the model."
        if not chosen:
            within = f"within {RIGHT_WITHIN:.0%} of the truth"
            return f"No explainer can be recommended, since none is surely {within}."
        by_use = defaultdict(list)
        methods = self._localities.record.methods
        for name in sorted(chosen, key=lambda name: methods[name].unit != "contribution"):
            by_use[found[name].use].append(name)
        parts = [f"{self._names(names, 'or')} for {use}" for use, names in by_use.items()]
        checked, own = OLD_SCORE, [found[name] for name in chosen]
        if not own[0].has_score_alone:
            kept = f"{math.floor(100 * min(one.reasons for one in own))}%"
            kept += " or more" * (len(own) > 1 and kept != "100%")
            top = f"the top reasons are right in {kept} of {self._localities.record.data.noun}s"
            checked = f"the error is {_percent(*(one.error for one in own))}, and {top}"
        return f"Prefer {', and '.join(parts)}: {checked}."

    def fallback(self, plausible: list[str]) -> str:
        why = self._found[plausible[0]].weaker_reason
        each = "each" if len(plausible) > 1 else "it"
        return (
            f"No explainer is surely right, so prefer {self._names(plausible, 'or')} with care: "
            f"{each}{why.removeprefix('it')}. These checks are weaker than spot checks."
        )

    def warnings(self, chosen: list[str]) -> str:
        groups = defaultdict(list)
        for name in self._found:
            if trouble := self._trouble(name, is_chosen=name in chosen):
                groups[trouble].append(name)
        clauses: list[str] = []
        for trouble, names in groups.items():
            own = [self._found[name] for name in names]
            values = {
                "error": [one.error for one in own],
                "noise": [one.noise for one in own],
                "range": [end for one in own for end in (one.error_low, one.error_high)],
            }
            figures = {key: _percent(*v) for key, v in values.items() if f"{{{key}}}" in trouble}
            verb = "are" if len(names) > 1 else "is"
            said = trouble.format(**figures) if figures else trouble
            subject = self._names(names)
            if len(names) > 1 and not self._found[names[0]].is_judged:  # the reason says "it"
                subject, verb = f"{'each' if clauses else 'Each'} of {subject}", "is"
            clauses.append(f"{subject} {verb} {said}")
        return f"{'; '.join(clauses)}." if clauses else self._repeatable(chosen)

    def _trouble(self, name: str, *, is_chosen: bool) -> str | None:
        """Return what follows "is", with room for figures, so that like troubles share a clause."""
        one = self._found[name]
        remedy = f": raise {' or '.join(one.dials)}" if one.dials else ""
        if self._localities.record.methods[name].is_capped:
            remedy = ", and stopped at the cap: raise samples"
        if not one.is_judged:
            squashed = self._localities.record.explains_probability
            hint = ' (try output="logit")' if squashed and NO_SIGNAL in one.note else ""
            weaker = {PASSES: ", but passes", FAILS: ", and fails", UNCLEAR: ", and is unsure in"}
            why = f" ({one.weaker_reason})" * (one.weaker != PASSES)
            checked = one.weaker and f"{weaker[one.weaker]} the weaker checks{why}"
            return f"not judged, as {one.note.partition(': ')[2].rstrip('.')}{hint}{checked}"
        if one.note == BLIND:
            return "blind to what differs between the rows"
        if one.has_score_alone:
            said = "wrong" if one.set_aside else "not surely right"
            return None if one.is_right else f"{said} (a score of {one.score:.2f}; {OLD_SCORE})"
        if one.is_noisy:
            return f"noisy ({{error}} error, {{noise}} from the seed){remedy or ': raise samples'}"
        if one.is_right:
            return None if is_chosen else "less right ({error} error)"
        if one.answer == "unsure":
            return "marked unsure (an error of {range})" + remedy
        if one.guessed:
            return "{error} off at best, on the questions tried (claims= names others)"
        return ("wrong ({error} error)" if one.set_aside else "{error} off") + remedy

    def _repeatable(self, chosen: list[str]) -> str:
        unknown = [name for name in chosen if math.isnan(self._found[name].noise)]
        if unknown:
            return (
                f"Repeatability is unknown for {self._names(unknown)}, with no other seed to try."
            )
        if loud := [name for name in chosen if self._found[name].noise > RIGHT_WITHIN]:
            return f"The seed makes an error of over {RIGHT_WITHIN:.0%} in {self._names(loud)}."
        subject = "They are" if len(chosen) > 1 else "It is"
        if noise := max(self._found[name].noise for name in chosen):
            most = f"{math.ceil(100 * noise)}%"
            return f"{subject} repeatable: the seed makes an error of {most} at most."
        return f"{subject} repeatable: nothing changes with the seed."

    def concentration(self, chosen: list[str]) -> list[str]:
        """Warn where the scores say little of most rows, as on a saturated classifier."""
        record = self._localities.record
        for name in chosen:
            values = record.attributions[name]
            sizes = np.cumsum(np.sort(np.einsum("ij,ij->i", values, values))[::-1])
            if (few := 1 + np.searchsorted(sizes, 0.9 * sizes[-1])) <= _FEW_ROWS * len(sizes):
                hint = ' output="logit" evens that out.' if record.explains_probability else ""
                rows, title = f"{few:,} of {len(sizes):,} rows", self._names([name])
                return [f"{rows} hold 90% of what {title} finds, so those decide its score.{hint}"]
        return []

    def _names(self, names: list[str], joint: str = "and") -> str:
        if len(names) > _MOST_NAMED + 1:
            names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} others"]
        return self._localities.names(names, joint)
