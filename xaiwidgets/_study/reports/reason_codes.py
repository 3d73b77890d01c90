"""Each row's top reasons, and whether they can be relied on."""

from __future__ import annotations

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._basics import checks
from ..._data.own_form import own_cells
from ..._explaining.behaviour import ModelChangedError
from ..._metrics.tables import Floats, Integers
from ..analysis import Analysis
from . import reasons
from .correctness import judgements
from .segments import index_of
from .subjects import Subjects

# Two reasons this close, as a share of the larger, are as good as tied.
_NEAR_TIE = 0.015
# A regression leaves about this share of the largest attribution on a feature with no effect.
_ROUNDING = 1e-9
_MORE_SEEDS = 4
# One rerun settles a row whose gaps are all this many times the largest change that it shows.
_CLEAR_GAP = 5
# Otherwise each gap must be this many of its standard deviations over the seeds.
_SURE_GAP = 1.5
_SIGNS = {"+": 1, "positive": 1, "-": -1, "negative": -1}


class Ranking(NamedTuple):
    """For each row, its top k features and the next, and the direction in which each counts."""

    features: Integers
    directions: Floats

    def gaps(self, values: Floats, rows: Any = slice(None)) -> Floats:
        """Return by how much each reason leads the next, in these attributions of those rows."""
        ranked = np.take_along_axis(values, self.features[rows], axis=1) * self.directions[rows]
        return np.asarray(ranked[:, :-1] - np.maximum(ranked[:, 1:], 0))


def reason_codes(
    analysis: Analysis, name: str, X: Any, k: int, sign: Any, positions: Integers | None = None
) -> pd.DataFrame:
    """With `positions`, for some of the rows alone."""
    k, direction = checks.whole_number("k", k, 1), _read_sign(sign)
    subjects = Subjects(analysis, name, X)
    data = subjects.data
    rows = np.arange(len(data)) if positions is None else positions
    attributions = subjects.attributions(rows)
    weigh = _Weigher(analysis, name, subjects, direction, k)
    values = weigh(attributions)
    ranking = weigh.ranking(values)
    pushes = (
        np.take_along_axis(values, ranking.features, axis=1)[:, :-1] * ranking.directions[:, :-1]
    )
    given = pushes > _ROUNDING * np.abs(values).max(axis=1, keepdims=True)
    doubts = [
        [_correctness_doubt(analysis, name)] * len(rows),
        _seed_doubts(analysis, name, weigh, rows, values, given),
        _tie_doubts(weigh, rows, values, given),
        analysis.remoteness.doubts(data, rows),
    ]
    said = np.array([" ".join(filter(None, own)) for own in zip(*doubts, strict=True)], object)
    at, rank = np.nonzero(given)
    topics = ranking.features[at, rank]
    return pd.DataFrame(
        {
            "row": index_of(data).to_flat_index()[rows[at]],
            "rank": rank + 1,
            "feature": list(map(data.topic_name, topics.tolist(), rows[at].tolist())),
            "value": pd.Series(own_cells(data, rows[at], topics), dtype=object),
            "attribution": data.by_topic(attributions)[at, topics],
            "trusted": said[at] == "",
            "doubt": said[at],
        }
    )


def _read_sign(sign: Any) -> int:
    found = _SIGNS.get(sign.lower()) if isinstance(sign, str) else sign
    if sign is not None and not (checks.is_integer(found) and found in (1, -1)):
        raise ValueError(
            'sign must be 1 or "positive" for reasons that raise the output, -1 or "negative" for '
            f"those that lower it, or None for both; got {sign!r:.60}."
        )
    return int(found or 0)


class _Weigher:
    """Puts attributions in the order that reasons are given in."""

    def __init__(
        self, analysis: Analysis, name: str, subjects: Subjects, direction: int, k: int
    ) -> None:
        self._record, self._name, self._direction, self._k = analysis.record, name, direction, k
        self.subjects = subjects

    def __call__(self, attributions: Floats) -> Floats:
        """A last column of zeros follows the last reason, if all features are reasons."""
        values = reasons.comparable(self._record, self._name, attributions, self.subjects.data)
        return np.pad(values, ((0, 0), (0, 1)))

    def ranking(self, values: Floats) -> Ranking:
        directions = np.full(values.shape, self._direction) if self._direction else np.sign(values)
        order = np.argsort(-values * directions, axis=1, kind="stable")[:, : self._k + 1]
        return Ranking(order, np.take_along_axis(directions, order, axis=1))

    def name(self, row: int, topic: int) -> str:
        return repr(self.subjects.data.topic_name(topic, row))


def _correctness_doubt(analysis: Analysis, name: str) -> str:
    title, judged = analysis.record.methods[name].title, None
    if analysis.live or name in analysis.record.findings.correctness:
        with contextlib.suppress(ModelChangedError):
            judged = judgements(analysis)[name]
    if judged is None:
        return f"{title} was not checked, as that needs the model."
    if not judged.is_judged:
        return f"{title} was {judged.note[0].lower()}{judged.note[1:]}"
    if judged.is_right:
        return ""
    verdict = "wrong" if judged.set_aside else "not surely right"
    return f"{title} is {verdict}: checked on the model, it scores {judged.score:.0%}."


def _seed_doubts(
    analysis: Analysis,
    name: str,
    weigh: _Weigher,
    rows: Integers,
    values: Floats,
    given: NDArray[np.bool_],
) -> list[str]:
    live, judged = analysis.live, analysis.record.findings.correctness.get(name)
    if not (live and live.explainers[name].reruns):
        fixed = judged is not None and judged.noise == 0
        unknown = judged is None or math.isnan(judged.noise)
        doubt = "Another seed could not be tried" + " without the model" * (not unknown) + "."
        return ["" if fixed else doubt] * len(rows)
    doubts = [""] * len(rows)
    if not live.explainers[name].random:
        return doubts
    ranking, pending = weigh.ranking(values), np.arange(len(rows))
    gaps = np.full((1 + _MORE_SEEDS, *given.shape), np.nan)
    gaps[0] = ranking.gaps(values)
    for turn in range(1, 1 + _MORE_SEEDS):
        if not len(pending):
            break
        again = weigh(weigh.subjects.attributions(rows[pending], analysis.record.seed + turn))
        gaps[turn, pending] = ranking.gaps(again, pending)
        moved = (
            given[pending] & (weigh.ranking(again).features != ranking.features[pending])[:, :-1]
        )
        moved |= given[pending] & (gaps[turn, pending] < 0)
        for at, rank in zip(pending[moved.any(axis=1)], moved[moved.any(axis=1)], strict=True):
            reason = weigh.name(rows[at], ranking.features[at, rank.argmax()])
            doubts[at] = f"With another seed, {reason} is not reason {rank.argmax() + 1}."
        change = np.abs(again - values[pending]).max(axis=1, keepdims=True)
        clear = (gaps[0, pending] >= _CLEAR_GAP * change) | ~given[pending]
        pending = pending[~moved.any(axis=1) & ~(clear.all(axis=1) & (turn == 1))]
    shaky = gaps[:, pending].mean(axis=0) < _SURE_GAP * gaps[:, pending].std(axis=0, ddof=1)
    for at, own in zip(pending, shaky & given[pending], strict=True):
        if own.any():
            reason = weigh.name(rows[at], ranking.features[at, own.argmax()])
            doubts[at] = f"The lead of {reason} is within what the seed changes."
    if not any(doubts):
        return doubts
    dials = " or ".join(live.wanted[name].dials(live.task))
    return [f"{one} Try raising {dials}." if one and dials else one for one in doubts]


def _tie_doubts(
    weigh: _Weigher, rows: Integers, values: Floats, given: NDArray[np.bool_]
) -> list[str]:
    ranking, doubts = weigh.ranking(values), [""] * len(rows)
    sizes = np.abs(np.take_along_axis(values, ranking.features[:, :-1], axis=1))
    tied = given & (ranking.gaps(values) <= _NEAR_TIE * sizes)
    for at in np.flatnonzero(tied.any(axis=1)).tolist():
        rank = int(tied[at].argmax())
        both = (weigh.name(rows[at], topic) for topic in ranking.features[at, rank : rank + 2])
        doubts[at] = f"{' and '.join(both)} are nearly tied."
    return doubts
