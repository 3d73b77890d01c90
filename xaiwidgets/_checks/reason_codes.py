"""Each row's top reasons, and whether they can be relied on."""

from __future__ import annotations

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import Judgement, Record
from .._basics import checks
from .._engine.behaviour import ModelChangedError
from .._inputs.own_form import own_cells
from .._metrics.distances.top import ROUNDING
from .._metrics.tables import Floats, Integers
from . import reasons
from .correctness import judgements
from .segments import index_of
from .subjects import Subjects

Mask = NDArray[np.bool_]
Doubts = NDArray[np.object_]  # a text for each row and rank

# Two reasons this close, as a share of the larger, are as good as tied.
_NEAR_TIE = 0.015
_MORE_SEEDS = 4
# One rerun settles a row whose gaps are all this many times the largest change that it shows.
_CLEAR_GAP = 5
# Otherwise each gap must be this many of its standard deviations over the seeds.
_SURE_GAP = 1.5
_SIGNS = {"+": 1, "positive": 1, "-": -1, "negative": -1, "both": 0}


class Ranking(NamedTuple):
    """For each row, its top k features and the next, and the direction in which each counts."""

    features: Integers
    directions: Floats

    def pushes(self, values: Floats, rows: Any = slice(None)) -> Floats:
        """Return how far each goes in its direction, in these attributions of those rows."""
        ranked = np.take_along_axis(values, self.features[rows], axis=1)
        return np.asarray(ranked * self.directions[rows])

    def gaps(self, values: Floats, rows: Any = slice(None)) -> Floats:
        """Return by how much each reason leads the next."""
        pushes = self.pushes(values, rows)
        return np.asarray(pushes[:, :-1] - np.maximum(pushes[:, 1:], 0))


def reason_codes(
    analysis: Analysis, name: str, X: Any, k: int, sign: Any, positions: Integers | None = None
) -> pd.DataFrame:
    """With `positions`, for some of the rows alone."""
    k, direction = checks.whole_number("k", k, 1), _read_sign(sign)
    subjects = Subjects(analysis, name, X)
    data = subjects.data
    rows = np.arange(len(data)) if positions is None else positions
    attributions = subjects.attributions(rows)
    judged = _judgement(analysis, name)
    if direction is None and _holds_sizes(analysis.record, name, judged):
        direction = 0
    weigh = _Weigher(analysis.record, name, subjects, rows, direction, k)
    values = weigh(attributions)
    ranking = weigh.ranking(values)
    given = ranking.pushes(values)[:, :-1] > ROUNDING * np.abs(values).max(axis=1, keepdims=True)
    at, rank = np.nonzero(given)
    doubts = [
        [_correctness_doubt(analysis.record.methods[name].title, judged)] * len(at),
        _seed_doubts(analysis, name, weigh, values, given)[given],
        _tie_doubts(weigh, values, given)[given],
        np.array(analysis.far_rows.doubts(data, rows), object)[at],
    ]
    said = np.array([" ".join(filter(None, own)) for own in zip(*doubts, strict=True)], object)
    unit = analysis.record.methods[name].unit
    topics = ranking.features[at, rank]
    return pd.DataFrame(
        {
            "row": index_of(data).to_flat_index()[rows[at]],
            "rank": rank + 1,
            "feature": list(map(data.topic_name, topics.tolist(), rows[at].tolist())),
            "value": pd.Series(own_cells(data, rows[at], topics), dtype=object),
            "attribution": reasons.by_topic(data, attributions, unit)[at, topics],
            "trusted": said == "",
            "doubt": said,
        }
    )


def _read_sign(sign: Any) -> int | None:
    if isinstance(sign, str) and sign.lower() in _SIGNS:
        return _SIGNS[sign.lower()]
    if sign is not None and not (checks.is_integer(sign) and sign in (1, -1)):
        raise ValueError(
            'sign must be 1 or "positive" for reasons that raise the output, -1 or "negative" for '
            'those that lower it, "both", or None for those of each row\'s own outcome; got '
            f"{sign!r:.60}."
        )
    return sign and int(sign)


def _holds_sizes(record: Record, name: str, judged: Judgement | None) -> bool:
    """Whether the attributions have lost their signs, and so cannot tell for from against."""
    if (record.attributions[name] < 0).any():
        return False
    if judged is not None and judged.is_right:
        return judged.question.startswith("size of")
    return record.methods[name].unit != "contribution"


class _Weigher:
    """Puts attributions in the order that reasons are given in. None is for the row's outcome."""

    def __init__(
        self,
        record: Record,
        name: str,
        subjects: Subjects,
        rows: Integers,
        sign: int | None,
        k: int,
    ) -> None:
        self._record, self._name, self._k = record, name, k
        self.subjects, self.rows = subjects, rows
        self._signs = subjects.outcome_signs(rows) if sign is None else np.full(len(rows), sign)
        # A slope is for or against an outcome only by where the row lies; so is a group of them.
        directed = self._signs.any() and (sign is None or subjects.data.topics is not None)
        is_slope = record.methods[name].unit == "slope" and not subjects.data.ragged
        self._steps = self._steps_from_the_mean() if directed and is_slope else None

    def _steps_from_the_mean(self) -> Floats:
        """A category or a gap has its whole effect as its attribution, which is one step."""
        own = self._record.data
        steps = self.subjects.data.features[self.rows] - own.mean_row[own.first_columns]
        is_state = own.categorical | np.isnan(steps) | (own.incomplete & (own.spread == 0))
        return np.where(is_state, 1, steps) / own.divisors

    def __call__(self, attributions: Floats, among: Any = slice(None)) -> Floats:
        """A last column of zeros follows the last reason, if all features are reasons."""
        data = self.subjects.data
        if self._steps is None:
            values = reasons.comparable(self._record, self._name, attributions, data)
        else:
            values = data.by_topic(attributions * self._steps[among])
        return np.pad(values, ((0, 0), (0, 1)))

    def ranking(self, values: Floats, among: Any = slice(None)) -> Ranking:
        signs = self._signs[among, None]
        directions = np.where(signs, signs, np.sign(values))
        order = np.argsort(-values * directions, axis=1, kind="stable")[:, : self._k + 1]
        return Ranking(order, np.take_along_axis(directions, order, axis=1))

    def name(self, at: int, topic: int) -> str:
        return repr(self.subjects.data.topic_name(topic, self.rows[at]))


def _judgement(analysis: Analysis, name: str) -> Judgement | None:
    if analysis.live or name in analysis.record.findings.correctness:
        with contextlib.suppress(ModelChangedError):
            return judgements(analysis)[name]
    return None


def _correctness_doubt(title: str, judged: Judgement | None) -> str:
    if judged is None:
        return f"{title} was not checked, as that needs the model."
    if not judged.is_judged:
        return f"{title} was {judged.note[0].lower()}{judged.note[1:]}"
    if judged.is_right:
        return ""
    verdict = "wrong" if judged.set_aside else "not surely right"
    return f"{title} is {verdict}: checked on the model, it scores {judged.score:.0%}."


def _seed_doubts(
    analysis: Analysis, name: str, weigh: _Weigher, values: Floats, given: Mask
) -> Doubts:
    live, judged = analysis.live, analysis.record.findings.correctness.get(name)
    doubts = np.full(given.shape, "", object)
    if not (live and live.explainers[name].reruns):
        if judged is None or math.isnan(judged.noise):
            doubts[:] = "Another seed could not be tried."
        elif judged.noise:
            doubts[:] = "Another seed could not be tried without the model."
        return doubts
    if not live.explainers[name].random:
        return doubts
    ranking, pending = weigh.ranking(values), np.flatnonzero(given.any(axis=1))
    moved, gaps = np.zeros_like(given), np.full((1 + _MORE_SEEDS, *given.shape), np.nan)
    gaps[0] = ranking.gaps(values)
    for turn in range(1, 1 + _MORE_SEEDS):
        if not len(pending):
            break
        rerun = weigh.subjects.attributions(weigh.rows[pending], analysis.record.seed + turn)
        again = weigh(rerun, pending)
        gaps[turn, pending] = ranking.gaps(again, pending)
        elsewhere = weigh.ranking(again, pending).features != ranking.features[pending]
        moved[pending] |= (elsewhere | (ranking.pushes(again, pending) <= 0))[:, :-1]
        change = np.abs(again - values[pending]).max(axis=1, keepdims=True)
        clear = (gaps[0, pending] >= _CLEAR_GAP * change) & (turn == 1)
        pending = pending[(given[pending] & ~moved[pending] & ~clear).any(axis=1)]
    shaky = np.zeros_like(given)
    tried = gaps[:, pending]
    shaky[pending] = tried.mean(axis=0) < _SURE_GAP * tried.std(axis=0, ddof=1)
    for at, rank in np.argwhere(shaky & given).tolist():
        reason = weigh.name(at, ranking.features[at, rank])
        doubts[at, rank : rank + 2] = f"The lead of {reason} is within what the seed changes."
    for at, rank in np.argwhere(moved & given).tolist():
        reason = weigh.name(at, ranking.features[at, rank])
        doubts[at, rank] = f"With another seed, {reason} is not reason {rank + 1}."
    if (doubts != "").any() and (dials := " or ".join(live.wanted[name].tunable(live.task))):
        doubts[doubts != ""] += f" Try raising {dials}."
    return doubts


def _tie_doubts(weigh: _Weigher, values: Floats, given: Mask) -> Doubts:
    ranking, doubts = weigh.ranking(values), np.full(given.shape, "", object)
    tied = given & (ranking.gaps(values) <= _NEAR_TIE * ranking.pushes(values)[:, :-1])
    for at, rank in np.argwhere(tied).tolist():
        both = (weigh.name(at, topic) for topic in ranking.features[at, rank : rank + 2])
        doubts[at, rank : rank + 2] = f"{' and '.join(both)} are nearly tied."
    return doubts
