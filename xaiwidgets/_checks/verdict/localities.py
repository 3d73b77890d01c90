"""The explainers' localities at one radius, and the sentences that both kinds of verdict share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from ..._analysis.analysis import Analysis
from ..._metrics import intervals
from ..._metrics.outliers import Outliers
from ..._metrics.tables import Floats, RatioTable
from ..uncertainty import separated

# Stricter than the other intervals: at 95%, noise would get through one time in forty.
_NOISE_LEVEL = 0.999
# Single precision leaves about this much jitter on an explanation that is really constant.
_JITTER = 1e-5
# Localities below this are all rounding error.
_NO_CHANGE = 1e-9


def is_constant(attributions: Floats) -> bool:
    highest, lowest = attributions.max(axis=0), attributions.min(axis=0)
    same = (highest - lowest).max() <= _JITTER * max(highest.max(), -lowest.min())
    return bool(same and len(attributions) > 1)


class Localities:
    def __init__(
        self, analysis: Analysis, tables: dict[str, RatioTable], outliers: Callable[[str], Outliers]
    ) -> None:
        self.record, self.tables, self._outliers = analysis.record, tables, outliers
        self.analysis, self._vectors = analysis, analysis.space.vectors
        self.distances = next(iter(tables.values())).distances
        self._pairs, self._radius = analysis.pairs, float(self.distances.radii[0])
        self.at = self._pairs.scope(self._radius)
        self.localities = {name: intervals.locality(table) for name, table in tables.items()}

    @property
    def obstacle(self) -> str | None:
        """A clause on why nothing can be said of localities."""
        distances = self.distances
        if not distances.distinct_pairs:
            return "there are too few rows, and locality needs different ones to compare"
        if not math.isfinite(distances.smallest):
            return "every pair was left out"
        if not distances.pairs[0]:
            return (
                f"no two {self.record.neighbourhood.words.rows} are within "
                f"r = {distances.radii[0]:.5g}; "
                f"the closest are {distances.smallest:.5g} apart"
            )
        if self.record.neighbourhood.reaches_all and distances.pairs[0] == distances.distinct_pairs:
            return "every pair is near, so nothing is local; choose a smaller r"
        return None

    def locality(self, name: str) -> float:
        return float(self.localities[name].value[0])

    def is_constant(self, name: str) -> bool:
        return is_constant(self._vectors(name).values)

    def beats_noise(self, name: str) -> bool:
        return bool(intervals.positive_interval(self.localities[name], _NOISE_LEVEL)[1][0] < 1)

    def tiers(self, names: Iterable[str]) -> list[list[str]]:
        """Cut the order only where everything above is separated from everything below."""
        order = sorted(names, key=lambda name: round(self.locality(name), 9))
        found = self.localities
        tiers: list[list[str]] = []
        for k, name in enumerate(order):
            apart = all(separated(found[a], found[b]) for a in order[:k] for b in order[k:])
            if apart and not (k and self.locality(name) < _NO_CHANGE):
                tiers.append([])
            tiers[-1].append(name)
        return tiers

    def published(self, preferred: list[str]) -> str:
        scores = {name: float(t.normalised_astuteness[0]) for name, t in self.tables.items()}
        top = max(scores, key=lambda name: round(scores[name], 9))
        verb = "favours" if top in preferred else "would have picked"
        pick = f"{self.names([top])} ({scores[top]:.3f})"
        said = f"The published score, normalised astuteness, {verb} {pick}"
        if len(scores) == 1:
            said = f"Its published score, normalised astuteness, is {scores[top]:.3f}"
        unchanging = self.is_constant(top) or self.locality(top) < _NO_CHANGE
        if unchanging and self.tables[top].max_ratio[0] > 0:
            return f"{said}, from rounding error alone."
        outliers = self._outliers(top)
        if count := int(outliers.pairs[0]):
            cause = f"{count} pairs" if count > 1 else "one pair"
            cause = cause if outliers.row[0] < 0 else f"the pairs of row {outliers.row[0]}"
            without = outliers.score_without[0]
            return f"{said}, but that hangs on {cause}, and is {without:.3f} without."
        return f"{said}."

    def skipped(self) -> list[str]:
        names = list(self.record.skipped)
        return [f"Left out, as they did not apply or finish: {self.names(names)}."] if names else []

    def names(self, names: Iterable[str], joint: str = "and", *, scored: bool = False) -> str:
        methods = self.record.methods
        texts = [
            (methods[name].title if name in methods else name)
            + (f" ({self.locality(name):.2f})" if scored else "")
            for name in names
        ]
        return f"{', '.join(texts[:-1])} {joint} {texts[-1]}" if len(texts) > 1 else texts[0]
