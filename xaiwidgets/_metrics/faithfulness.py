"""Faithfulness: whether attributions predict what happens when some features are replaced.

A *trial* replaces a random subset of a row's features with a reference row's. An explanation
predicts the drop in output: slopes by slope × the step taken, contributions by their sum over the
subset. The score is the correlation between predicted and real drops, over all rows and trials.
It is infidelity (Yeh and others, 2019) at the best scale and offset, so no rescaling changes it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .intervals import Estimate, plain_interval
from .tables import Floats, quotient

_SCRAMBLES = 60
# The score covers all rows. Its chance level is set on at most this many, evenly spaced.
_ROWS_FOR_CHANCE = 1000
# An explanation must beat this share of its own scrambled copies.
_BEATEN = 0.9
# Less than the first is too little to matter. More than the second means that the row itself is
# the right explanation, as it is for a sum of features.
_BLIND_RANGE = (0.05, 0.7)
# Predictions beyond this quantile are cut to it, so that a few wild rows do not decide the score.
_KEPT = 0.98


@dataclass(frozen=True, eq=False)
class Trials:
    masks: NDArray[np.bool_]  # (trials, features): which are replaced
    references: Floats  # (trials, features): what they are replaced with
    drops: Floats  # (rows, trials): the row's output less the trial's

    def averaged(self, repeats: int) -> Trials:
        """Merge runs of trials that share a subset: a contribution is a mean over references."""
        drops = self.drops.reshape(len(self.drops), -1, repeats).mean(axis=2)
        return Trials(self.masks[::repeats], self.references[::repeats], drops)


class Interpretation(NamedTuple):
    """One way to take an explanation's numbers."""

    trials: Trials
    as_slopes: bool = False
    as_sizes: bool = False  # for attributions with no sign, which only say how large a drop is


class Faithfulness(NamedTuple):
    score: float
    low: float
    high: float
    chance: float
    faithful: bool


def judge(
    attributions: Floats, features: Floats, switches: Floats, interpretations: list[Interpretation]
) -> Faithfulness:
    """Score the best reading against chance.

    `switches` is zero for a number. A category or a missing number takes a step of this size
    whatever replaces it.

    Noise scores 0, but a function of the row that ignores the model can score well above that, by
    luck or because bright pixels tend to matter. So the score must beat the explanation's own
    scrambled copies, and its interval must clear the score of the row itself.
    """
    scorers = [_scorer(one, features, switches, slice(None)) for one in interpretations]
    own, winner = max(((one(attributions), one) for one in scorers), key=lambda it: it[0].value)
    blind = float(np.clip(winner(features).value, *_BLIND_RANGE))

    some = slice(None, None, 1 + len(features) // _ROWS_FOR_CHANCE)
    scorers = [_scorer(one, features, switches, some) for one in interpretations]
    signed = not any(interpretation.as_sizes for interpretation in interpretations)
    copies = [
        max(float(one(copy).value) for one in scorers)
        for copy in _scrambled(attributions[some], signed)
    ]
    chance = max(float(np.quantile(copies, _BEATEN, method="lower")), blind)
    low, high = np.clip(plain_interval(own), -1, 1).tolist()
    return Faithfulness(
        float(own.value), low, high, chance, bool(low > blind and own.value > chance)
    )


def _scrambled(attributions: Floats, signed: bool) -> Iterator[Floats]:
    """Shuffle the features and flip signs, the same way in every row; and yield plain noise."""
    generator, count = np.random.default_rng(0), attributions.shape[1]
    yield generator.standard_normal(attributions.shape)
    seen = {(np.arange(count).tobytes(), np.ones(count).tobytes())}
    for _ in range(_SCRAMBLES):
        order = generator.permutation(count)
        signs = generator.choice([-1.0, 1.0], count) if signed else np.ones(count)
        if (order.tobytes(), signs.tobytes()) not in seen:
            seen.add((order.tobytes(), signs.tobytes()))
            yield attributions[:, order] * signs


def _scorer(
    interpretation: Interpretation, features: Floats, switches: Floats, rows: slice
) -> Callable[[Floats], Estimate]:
    trials, features = interpretation.trials, features[rows]
    masks, drops = trials.masks.T.astype(float), trials.drops[rows]
    # How a row's drops compare with other rows' tells of its total alone, which is half of what
    # there is to know with two features, and next to nothing with hundreds.
    levelling = 1 - np.sqrt(2 / len(masks))

    def levelled(values: Floats) -> Floats:
        return _clipped(values - levelling * values.mean(axis=1, keepdims=True))

    real = levelled(np.abs(drops) if interpretation.as_sizes else drops)
    if not interpretation.as_slopes:
        return lambda values: _correlation(levelled(values @ masks), real)
    # Measured from the references' mean, so that a large offset does not cancel.
    origin = trials.references.mean(axis=0)
    steps = np.broadcast_to(switches, (len(trials.drops), len(masks)))[rows]
    here, moves = np.where(steps, steps, features - origin), steps == 0
    there = masks * (trials.references - origin).T
    return lambda values: _correlation(
        levelled((values * here) @ masks - (values * moves) @ there), real
    )


def _clipped(values: Floats) -> Floats:
    sample = values.ravel()[:: 1 + 2 * (values.size // 8000)]  # an odd step meets every trial
    middle = np.median(sample)
    reach = np.quantile(np.abs(sample - middle), _KEPT) or np.abs(values - middle).max() or 1.0
    return np.asarray(np.clip((values - middle) / reach, -1, 1))


def _correlation(a: Floats, b: Floats) -> Estimate:
    products = [np.einsum("ij,ij->i", *two) for two in ((a, a), (b, b), (a, b))]
    by_row = np.stack([a.sum(axis=1), b.sum(axis=1), *products]) / a.shape[1]

    def from_means(means: Floats) -> Floats:
        mean_a, mean_b, aa, bb, ab = means
        sizes = np.sqrt(np.maximum((aa - mean_a**2) * (bb - mean_b**2), 0))
        return np.nan_to_num(quotient(ab - mean_a * mean_b, sizes))

    others = (by_row.sum(axis=1, keepdims=True) - by_row) / (len(a) - 1)
    return Estimate(from_means(by_row.mean(axis=1)), from_means(others))
