"""The parts of the data whose reasons or decisions moved between two models."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._analysis.record import Record
from .._basics import checks
from .._basics.wording import counted
from .._metrics.regions import Bar, Mask, Region, Search
from .._metrics.tables import Floats, Integers, quotient
from . import rules
from .outcomes import decisions, explained_output
from .retraining import Retraining
from .segments import FEWEST_ROWS

COLUMNS = ["rule", "rows", "change", "low", "high", "elsewhere", "feature", "mask"]

# The bars lie between what refits on other samples do, and what a changed rule does.
# How far a row's explanation moves, in the typical size of one.
_MOVED = Bar(least=0.6, times=2.5, overall=0.9)
# The same for one reason that comes, goes or turns round. A refit mostly resizes reasons.
_REPLACED = Bar(least=0.45, times=2.5, overall=0.35)
# A reason has gone if it shrank this many times.
_GONE = 4
# The net share of rows that go over to one class. Chance flips go both ways, and cancel.
_FLIPPED = Bar(least=0.45, times=2.5, overall=0.1)
# The net rise or fall of the output, in its standard deviations.
_DRIFTED = Bar(least=0.8, times=2.5, overall=0.2)
# A sure model's confidence hardly varies, so it goes by this share of its size.
_LEAST_SPREAD = 0.2
# Of many classes, only those that gain the most rows are followed.
_MOST_CLASSES = 8
# A region is old news if others hold this share of its rows, unless its change is this many times
# theirs.
_COVERED, _SHARPER = 0.6, 2
# A change speaks for itself if it is this many times that elsewhere.
_TELLING = 1.5


class Moved(NamedTuple):
    """One region. The figures are means of each row's change."""

    rule: str
    rows: int
    change: float
    low: float
    high: float
    elsewhere: float
    feature: str | None
    mask: Mask
    flipped: int | None  # rows with another decision, if there are decisions
    discreet_rule: str
    cause: str  # a clause on what set it apart, for where its change does not

    def sentence(self, noun: str) -> str:
        whole = math.isnan(self.elsewhere)
        where = f"In {self.rule}" if whole else f"Where {self.rule} ({counted(self.rows, noun)})"
        change = f"the change is {self.change:.2f}"
        change += "" if whole else f", against {self.elsewhere:.2f} elsewhere"
        return "".join(
            [
                f"{where}, {self.cause if self.change < _TELLING * self.elsewhere else change}",
                f", most of all in {self.feature!r}" if self.feature else "",
                f"; {counted(self.flipped, 'decision')} flipped." if self.flipped else ".",
            ]
        )


def regions(record: Record, name: str, other: Record) -> pd.DataFrame:
    retraining = Retraining(record, other)
    if why := obstacle(retraining, name):
        raise ValueError(why)
    return as_table([one[: len(COLUMNS)] for one in moved_regions(retraining, name)])


def as_table(found: list[Any]) -> pd.DataFrame:
    kinds = {"rows": int} | dict.fromkeys(["change", "low", "high", "elsewhere"], float)
    return pd.DataFrame(found, columns=COLUMNS).astype(kinds)


def obstacle(retraining: Retraining, name: str) -> str:
    """Say why two studies cannot be searched, if they cannot."""
    if name not in retraining.names:
        has = checks.listed(retraining.other.attributions)
        return f"The earlier study has no {name!r}. It has {has}."
    if retraining.other_output:
        return f"{retraining.other_output} Make both with the same output=, target= and classes."
    return retraining.too_few_rows


def moved_regions(retraining: Retraining, name: str) -> list[Moved]:
    """Return the regions, the worst first."""
    changes, descriptors = _Changes(retraining, name), _descriptors(retraining)
    described = [
        changes.described(region, descriptors, cause)
        for cause, found in changes.search(descriptors)
        for region in found
    ]
    found: list[Moved] = []
    covered = np.zeros(len(retraining.record.data))
    # Two rules may describe one group. The whole table is no repeat of its parts.
    for one in sorted(described, key=lambda one: -_contrast(one)):
        if math.isnan(one.elsewhere):
            found += [one] * all(other.rule != one.rule for other in found)
            continue
        is_covered = np.mean(_SHARPER * covered[one.mask] > one.change) >= _COVERED
        if not is_covered and not _widens_another(one, found):
            found.append(one)
            covered = np.maximum(covered, one.change * one.mask)
    return sorted(found, key=lambda one: -one.change)


def _contrast(one: Moved) -> float:
    size = math.sqrt(one.rows * (1 - one.rows / len(one.mask)))
    return float(np.nan_to_num((one.change - one.elsewhere) * size))


def _widens_another(wide: Moved, found: list[Moved]) -> bool:
    """Whether it is one of those found, with some more rows that did not move."""
    return any(wide.mask[one.mask].mean() >= _COVERED and 3 * one.rows > wide.rows for one in found)


def _descriptors(retraining: Retraining) -> list[rules.Descriptor]:
    record, other, match = retraining.record, retraining.other, retraining.match
    earlier = [one.of(match.theirs) for one in rules.descriptors_of(other, "earlier ")]
    if not record.data.has_columns:
        return earlier
    lost = np.flatnonzero(match.places >= record.data.feature_count).tolist()
    return [one.of(match.ours) for one in rules.descriptors_of(record)] + [earlier[k] for k in lost]


class _Changes:
    """What became of each shared row."""

    def __init__(self, retraining: Retraining, name: str) -> None:
        self._retraining = retraining
        record, other, match = retraining.record, retraining.other, retraining.match
        now, before = retraining.aligned(name)
        numbers = _class_numbers(record, other)
        self._classes, alike = None, np.ones(len(now), bool)
        if (new := decisions(record)) and (old := decisions(other)):
            self._classes = new[0][match.ours], numbers[old[0][match.theirs]]
            # Where each model explains its own prediction, a flipped row's two are of two classes.
            alike = new[1][match.ours] == numbers[old[1][match.theirs]]
        self._steps = (now - before) * alike[:, None]
        # A row whose explanation is large under both models is measured against its own.
        sizes = np.linalg.norm([now, before], axis=2)
        unit = np.maximum(sizes[1].mean() or sizes[0].mean() or 1, sizes.min(axis=0))
        self._moved, self._replaced, self._drift = np.where(
            alike,
            [
                np.linalg.norm(self._steps, axis=1) / unit,
                _replaced(now, before) / unit,
                _drift(retraining),
            ],
            np.nan,
        )
        self._flipped = None if self._classes is None else np.not_equal(*self._classes)

    def search(self, descriptors: list[rules.Descriptor]) -> Iterator[tuple[str, list[Region]]]:
        search = Search([one.column for one in descriptors], len(self._moved), FEWEST_ROWS)
        yield "the explanations moved the most", search.regions(self._moved, _MOVED)
        yield "a reason came, went or turned round", search.regions(self._replaced, _REPLACED)
        for sign, verb in ((1, "rose"), (-1, "fell")):
            yield f"the output {verb}", search.regions(sign * self._drift, _DRIFTED)
        if self._classes is not None:
            now, before = self._classes
            gains = np.bincount(now[now != before])
            for label in np.argsort(-gains)[: min(_MOST_CLASSES, np.count_nonzero(gains))].tolist():
                gained = 1.0 * (now == label) - (before == label)
                yield "rows went over to one class", search.regions(gained, _FLIPPED)

    def described(self, region: Region, descriptors: list[rules.Descriptor], cause: str) -> Moved:
        record, inside = self._retraining.record, region.mask
        change = np.fmax(self._moved, np.abs(self._drift))
        if self._flipped is not None:
            change = np.fmax(change, self._flipped)
        mean, low, high = region.interval(change)
        mask = np.zeros(len(record.data), bool)
        mask[self._retraining.match.ours[inside]] = True
        everyone = f"all {'shared ' * (not mask.all())}{record.data.noun}s"
        rule, discreet = (
            rules.in_words(region.conditions, descriptors, discreet=one) or everyone
            for one in (False, True)
        )
        return Moved(
            rule,
            int(inside.sum()),
            mean,
            max(low, 0),
            high,
            float(quotient(change[~inside].sum(), np.sum(~inside))),
            self._feature(inside, descriptors),
            mask,
            None if self._flipped is None else int(self._flipped[inside].sum()),
            discreet,
            cause,
        )

    def _feature(self, inside: Mask, descriptors: list[rules.Descriptor]) -> str | None:
        """Name the feature whose attributions moved the most, if any did."""
        data, sizes = self._retraining.record.data, np.abs(self._steps[inside]).mean(axis=0)
        if data.ragged or np.nansum(self._moved[inside]) < 0.01 * inside.sum():
            return None
        if data.topics:
            return data.topics.names[int(data.topics.sums(sizes[None]).argmax())]
        names = [*data.feature_names, *(one.name for one in descriptors[data.feature_count :])]
        return names[int(sizes.argmax())] if data.has_columns else None


def _replaced(now: Floats, before: Floats) -> Floats:
    """Return, for each row, the most of one attribution that no resizing accounts for."""
    first, second = np.abs(now), np.abs(before)
    kept = np.minimum(first, second) * (np.sign(now) == np.sign(before))
    return np.asarray((np.maximum(first, second) - _GONE * kept).max(axis=1).clip(0))


def _drift(retraining: Retraining) -> Floats:
    now, before = map(explained_output, (retraining.record, retraining.other))
    if now is None or before is None:
        return np.zeros(len(retraining.match.ours))
    now, before = now[retraining.match.ours], before[retraining.match.theirs]
    spread = before.std() or now.std() or abs(before[0])
    if retraining.record.explains_probability:
        spread = max(spread, _LEAST_SPREAD * before.mean())
    return np.asarray((now - before) / (spread or 1))


def _class_numbers(record: Record, other: Record) -> Integers:
    """Return our number for each of the other's classes: by name, or else by position."""
    ours, theirs = record.class_names or [], other.class_names or []
    if set(ours).isdisjoint(theirs):
        return np.arange(max(2, len(theirs)))
    return pd.Index(dict.fromkeys([*ours, *theirs]).keys()).get_indexer(pd.Index(theirs))
