"""Faithfulness: whether attributions predict what happens when some features are replaced.

A *trial* replaces a random subset of a row's features with a reference row's. An explanation
predicts the drop in output: slopes by slope × the step taken, contributions by their sum over the
subset. A row's score is the correlation, over the trials, between predicted and real drops. No
rescaling changes it. This is the faithfulness correlation of Bhatt, Weller and Moura (2020).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from .tables import Floats, quotient

_SCRAMBLES = 99
# An explanation must beat this share of its own scrambled copies.
_BEATEN = 0.9


@dataclass(frozen=True, eq=False)
class Trials:
    masks: NDArray[np.bool_]  # (trials, features): which are replaced
    references: Floats  # (trials, features): what they are replaced with
    drops: Floats  # (rows, trials): the row's output less the trial's


class Reading(NamedTuple):
    """One way to take an explanation's numbers."""

    trials: Trials
    as_slopes: bool
    as_sizes: bool  # for attributions with no sign, which can only say how large a drop is


class Faithfulness(NamedTuple):
    score: float
    low: float
    high: float
    chance: float  # the score that only a tenth of its scrambled copies exceed
    faithful: bool


def judge(
    attributions: Floats, features: Floats, categorical: NDArray[np.bool_], readings: list[Reading]
) -> Faithfulness:
    """Score the best reading, against copies with the features shuffled and signs flipped.

    Noise scores 0, but a smooth function of the row that ignores the model can score well above
    that by luck, and alike in every row. Scrambling all rows the same way measures that luck.
    """

    def by_row(values: Floats) -> Floats:
        each = [_row_scores(values, features, categorical, reading) for reading in readings]
        return max(each, key=np.mean)

    scores, signed = by_row(attributions), not readings[-1].as_sizes
    copies = [by_row(copy).mean() for copy in _scrambled(attributions, signed)]
    score, rows = float(scores.mean()), len(scores)
    reach = stdtrit(rows - 1, 0.975) * scores.std(ddof=1) / np.sqrt(rows) if rows > 1 else np.nan
    chance = float(np.quantile(copies, _BEATEN)) if copies else 0.0
    # With no sign and few features, a scrambled copy can be the same explanation.
    faithful = score > max(chance - 1e-9, 0) and not score - reach <= 0
    return Faithfulness(score, float(score - reach), float(score + reach), chance, bool(faithful))


def _scrambled(attributions: Floats, signed: bool) -> Iterator[Floats]:
    generator, count = np.random.default_rng(0), attributions.shape[1]
    seen = {(np.arange(count).tobytes(), np.ones(count).tobytes())}
    for _ in range(_SCRAMBLES):
        order = generator.permutation(count)
        signs = generator.choice([-1.0, 1.0], count) if signed else np.ones(count)
        if (order.tobytes(), signs.tobytes()) not in seen:
            seen.add((order.tobytes(), signs.tobytes()))
            yield attributions[:, order] * signs


def _row_scores(
    attributions: Floats, features: Floats, categorical: NDArray[np.bool_], reading: Reading
) -> Floats:
    masks, drops = reading.trials.masks.astype(float), reading.trials.drops
    if reading.as_slopes:
        # Measured from the references' mean, so that a large offset does not cancel.
        origin = reading.trials.references.mean(axis=0)
        here = np.where(categorical, 1.0, features - origin)
        there = np.where(categorical, 0.0, reading.trials.references - origin)
        predicted = (attributions * here) @ masks.T - attributions @ (masks * there).T
    else:
        predicted = attributions @ masks.T
    return correlations(predicted, np.abs(drops) if reading.as_sizes else drops, unknown=0.0)


def correlations(first: Floats, second: Floats, unknown: float = np.nan) -> Floats:
    """Return Pearson's correlation within each row, or `unknown` where either is constant."""
    first, second = (part - part.mean(axis=1, keepdims=True) for part in (first, second))
    sizes = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return np.nan_to_num(quotient(np.einsum("ij,ij->i", first, second), sizes), nan=unknown)
