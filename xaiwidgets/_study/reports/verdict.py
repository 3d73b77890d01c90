"""Which explainer to prefer: what is set aside, how the rest rank, and the words for it."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..._explaining.behaviour import ModelChangedError
from ..._metrics import intervals
from ..._metrics.intervals import Estimate
from ..._metrics.outliers import Outliers
from ..._metrics.tables import RatioTable
from ..analysis import Analysis
from .faithfulness import UncheckableError, judged
from .uncertainty import separated

CONSTANT = "constant"
NOISY = "no better than noise"
UNFAITHFUL = "no more faithful than chance"
_ENDINGS = {
    CONSTANT: "the same for every row, as a linear model's slopes are, so stability says nothing",
    NOISY: "whose locality is not below noise's 1 with 99.9% confidence; a smaller r may tell more",
    UNFAITHFUL: "smooth, but no better than chance at predicting what the model does",
}

# Stricter than the other intervals: at 95%, noise would get through one time in forty.
_NOISE_LEVEL = 0.999
# Single precision leaves about this much jitter on an explanation that is really constant.
_JITTER = 1e-5
# Beyond this a probability is so flat that its explanations say little.
_SATURATED = 0.99


@dataclass(frozen=True)
class Verdict:
    ranking: list[list[str]]
    uninformative: list[str]
    reasons: dict[str, str]
    sentences: list[str]

    def __str__(self) -> str:
        return "\n".join(self.sentences)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        first, *rest = map(html.escape, self.sentences)
        # The classes keep MathJax from reading a label's dollar signs.
        return f'<p class="tex2jax_ignore mathjax_ignore"><b>{first}</b> {" ".join(rest)}</p>'


def verdict(analysis: Analysis, r: float | None) -> Verdict:
    tables = analysis.tables(list(analysis.record.attributions), r)
    return verdict_from(analysis, tables, lambda name: analysis.pairs.outliers(name, tables[name]))


def verdict_from(
    analysis: Analysis, tables: dict[str, RatioTable], outliers: Callable[[str], Outliers]
) -> Verdict:
    """Judge from the explainers' tables at one radius."""
    if obstacle := _obstacle(analysis, tables):
        return Verdict([], [], {}, [obstacle])
    localities = {name: intervals.locality(table) for name, table in tables.items()}
    reasons, unchecked = {}, None
    for name, locality in localities.items():
        if _is_constant(analysis, name):
            reasons[name] = CONSTANT
        elif not intervals.positive_interval(locality, _NOISE_LEVEL)[1][0] < 1:
            reasons[name] = NOISY
        elif unchecked is None:
            unchecked = _why_unchecked(analysis, name)
            if unchecked is None and not judged(analysis, name).faithful:
                reasons[name] = UNFAITHFUL
    ranking = _tiers({name: one for name, one in localities.items() if name not in reasons})
    words = _Words(analysis, tables, localities)
    sentences = [
        *words.preference(ranking),
        *words.set_aside(reasons),
        *words.remedies(ranking, reasons),
        words.published(ranking, outliers),
        *words.not_checked(unchecked),
    ]
    return Verdict(ranking, list(reasons), reasons, sentences)


def _obstacle(analysis: Analysis, tables: dict[str, RatioTable]) -> str | None:
    if not tables:
        return "There is no explainer to judge."
    distances = next(iter(tables.values())).distances
    if not distances.distinct_pairs:
        return "There is no verdict: locality needs different rows to compare with."
    if not distances.pairs[0]:
        return (
            f"There is no verdict: no two rows are within r = {distances.radii[0]:.3g}. "
            f"The closest are {distances.smallest:.3g} apart."
        )
    if analysis.pairs.reaches_all and distances.pairs[0] == distances.distinct_pairs:
        return "There is no verdict: every pair is near, so nothing is local. Choose a smaller r."
    return None


def _is_constant(analysis: Analysis, name: str) -> bool:
    attributions = analysis.record.attributions[name]
    highest, lowest = attributions.max(axis=0), attributions.min(axis=0)
    return bool((highest - lowest).max() <= _JITTER * max(highest.max(), -lowest.min()))


def _why_unchecked(analysis: Analysis, name: str) -> str | None:
    if analysis.live is None and name not in analysis.record.findings.faithfulness:
        return (
            "Faithfulness was not checked, since that needs the model: "
            "a smooth explainer can still be wrong."
        )
    try:
        judged(analysis, name)
    except UncheckableError as error:
        return str(error)
    except ModelChangedError:
        return "Faithfulness was not checked, since the model has changed since it was explained."
    return None


def _tiers(localities: dict[str, Estimate]) -> list[list[str]]:
    """Cut the order only where everything above is separated from everything below."""
    order = sorted(localities, key=lambda name: round(float(localities[name].value[0]), 9))
    tiers: list[list[str]] = []
    for k, name in enumerate(order):
        if all(separated(localities[a], localities[b]) for a in order[:k] for b in order[k:]):
            tiers.append([])
        tiers[-1].append(name)
    return tiers


@dataclass
class _Words:
    analysis: Analysis
    tables: dict[str, RatioTable]
    localities: dict[str, Estimate]

    def preference(self, ranking: list[list[str]]) -> list[str]:
        at = f"at r = {next(iter(self.tables.values())).distances.radii[0]:.3g}"
        if not ranking:
            return [f"No explainer can be recommended {at}."]
        best, rest = ranking[0], [name for tier in ranking[1:] for name in tier]
        if len(best) == 1:
            locality = self.localities[best[0]]
            low, high = (end[0] for end in intervals.positive_interval(locality))
            choice = f"Prefer {self.names(best)} {at}."
            why = (
                f"Its explanations change {locality.value[0]:.2f} times as much between neighbours "
                f"as between any two rows (95% interval {low:.2f} to {high:.2f}); "
                "for noise, that locality is 1."
            )
        else:
            choice = f"Prefer {self.names(best, 'or')} {at}: the data cannot separate them."
            why = (
                f"They have the lowest locality: {self.names(best, scored=True)}. Locality is the "
                "change between neighbours ÷ the change between any two rows, so noise scores 1."
            )
        worse = [f"Clearly less stable: {self.names(rest, scored=True)}."] if rest else []
        return [choice, why, *worse]

    def set_aside(self, reasons: dict[str, str]) -> list[str]:
        return [
            f"Set aside: {self.names(names, scored=reason == NOISY)}, {ending}."
            for reason, ending in _ENDINGS.items()
            if (names := [name for name in reasons if reasons[name] == reason])
        ]

    def remedies(self, ranking: list[list[str]], reasons: dict[str, str]) -> list[str]:
        """Name the two settings that most often make a sound method fail."""
        record, found = self.analysis.record, []
        far_off = [
            name
            for name, reason in reasons.items()
            if reason == UNFAITHFUL
            and record.methods[name].settings.get("method") == "IntegratedGradients"
            and record.methods[name].settings.get("baseline") == 0
        ]
        if far_off:
            found.append('A zero baseline can lie far from the data: try baseline="mean".')
        outputs = record.outputs if record.provenance.get("output") == "probability" else None
        if not ranking and outputs is not None and (abs(outputs - 0.5) > _SATURATED - 0.5).all():
            found.append('The probabilities are all but 0 or 1 on every row: try output="logit".')
        return found

    def published(self, ranking: list[list[str]], outliers_of: Callable[[str], Outliers]) -> str:
        scores = {name: float(t.normalised_astuteness[0]) for name, t in self.tables.items()}
        top = max(scores, key=lambda name: round(scores[name], 9))
        verb = "also favours" if ranking and top in ranking[0] else "would have picked"
        pick = f"{self.names([top])} ({scores[top]:.3f})"
        said = f"The published score, normalised astuteness, {verb} {pick}"
        if len(scores) == 1:
            said = f"Its published score, normalised astuteness, is {scores[top]:.3f}"
        if _is_constant(self.analysis, top) and self.tables[top].max_ratio[0] > 0:
            return f"{said}, from rounding error alone."
        outliers = outliers_of(top)
        if count := int(outliers.pairs[0]):
            cause = f"{count} pairs" if count > 1 else "one pair"
            cause = cause if outliers.row[0] < 0 else f"the pairs of row {outliers.row[0]}"
            without = outliers.score_without[0]
            return f"{said}, but that hangs on {cause}, and is {without:.3f} without."
        return f"{said}."

    def not_checked(self, unchecked: str | None) -> list[str]:
        skipped = list(self.analysis.record.skipped)
        missing = (
            [f"Not judged, as they did not apply or finish: {self.names(skipped)}."]
            if skipped
            else []
        )
        return [*([unchecked] if unchecked else []), *missing]

    def names(self, names: Iterable[str], joint: str = "and", *, scored: bool = False) -> str:
        methods = self.analysis.record.methods
        texts = [
            (methods[name].title if name in methods else name)
            + (f" ({self.localities[name].value[0]:.2f})" if scored else "")
            for name in names
        ]
        return f"{', '.join(texts[:-1])} {joint} {texts[-1]}" if len(texts) > 1 else texts[0]
