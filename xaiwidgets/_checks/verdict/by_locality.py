"""The verdict where correctness could not be checked. A wrong explanation can win it."""

from __future__ import annotations

from ..._metrics import intervals
from ..._metrics.faithfulness import Faithfulness
from .advice import Advice
from .localities import Localities
from .result import Verdict

CONSTANT = "constant"
NOISY = "no better than noise"
UNFAITHFUL = "no more faithful than chance"

_ENDINGS = {
    CONSTANT: "the same for every row, as a linear model's slopes are, so stability says nothing",
    NOISY: "whose locality is not below noise's 1 with 99.9% confidence; a smaller r may tell more",
    UNFAITHFUL: "smooth, but no better than chance at predicting what the model does",
}


def by_locality(localities: Localities, why: str) -> Verdict:
    caveat = f"Correctness was not checked, since {why}: a steady explainer can still be wrong."
    if obstacle := localities.obstacle:
        return Verdict([], [], {}, [caveat, f"There is no verdict: {obstacle}."])
    reasons = {name: reason for name in localities.tables if (reason := _fault(localities, name))}
    ranking = localities.tiers(name for name in localities.tables if name not in reasons)
    set_aside = [
        f"Set aside: {localities.names(names, scored=reason == NOISY)}, {ending}."
        for reason, ending in _ENDINGS.items()
        if (names := [name for name in reasons if reasons[name] == reason])
    ]
    published = localities.published(ranking[0] if ranking else [])
    sentences = [caveat, *_preference(localities, ranking), *set_aside, published]
    sentences += [Advice(localities, ranking[0], {}).how_steady()] if ranking else []
    return Verdict(ranking, list(reasons), reasons, sentences, notes=localities.skipped())


def _fault(localities: Localities, name: str) -> str | None:
    if localities.is_constant(name):
        return CONSTANT
    if not localities.beats_noise(name):
        return NOISY
    # A file of format version 1 holds this weaker check, and keeps the ranking that it had.
    checked = localities.record.findings["faithfulness"].get(name)
    return None if checked is None or Faithfulness(*checked).faithful else UNFAITHFUL


def _preference(localities: Localities, ranking: list[list[str]]) -> list[str]:
    at, names = localities.at, localities.names
    if not ranking:
        return [f"No explainer can be recommended {at}."]
    best, rest = ranking[0], [name for tier in ranking[1:] for name in tier]
    if len(best) == 1:
        low, high = (end[0] for end in intervals.positive_interval(localities.localities[best[0]]))
        choice = f"Prefer {names(best)} {at}."
        why = (
            f"Its explanations change {localities.locality(best[0]):.2f} times as much between "
            f"neighbours as between any two rows (95% interval {low:.2f} to {high:.2f}); "
            "for noise, that locality is 1."
        )
    else:
        choice = f"Prefer {names(best, 'or')} {at}: the data cannot separate them."
        why = (
            f"They have the lowest locality: {names(best, scored=True)}. Locality is the "
            "change between neighbours ÷ the change between any two rows, so noise scores 1."
        )
    return [choice, why, *([f"Clearly less stable: {names(rest, scored=True)}."] if rest else [])]
