"""Whether each explainer is right and repeatable, in the words that every view of it uses."""

from __future__ import annotations

import math
from typing import NamedTuple

from .._analysis.record import FAILS, PASSES, RIGHT_WITHIN, Judgement
from .._basics.wording import percent
from .._checks.correctness import BLIND, NO_MATCH, OLD_SCORE
from .._checks.steadiness import NEAREST, Steadiness, grade


class Reply(NamedTuple):
    word: str
    figure: str  # empty where nothing was measured
    detail: str
    warns: bool = False

    def __str__(self) -> str:
        return f"{self.word}{self.figure and ', '}{self.figure} ({self.detail})"


def right(one: Judgement) -> Reply:
    if not one.is_judged and one.weaker in (PASSES, FAILS):
        word = "plausible" if one.weaker == PASSES else "implausible"
        return Reply(word, "", f"weaker checks only: {one.weaker_reason}", one.weaker == FAILS)
    if not one.is_judged:
        return Reply("not judged", "", one.note.removeprefix("Not judged: ").rstrip("."))
    if one.has_score_alone:
        return Reply(one.answer, "", f"a score of {one.score:.3f} · {OLD_SCORE}", not one.is_right)
    fit = "best fit: " * (one.guessed and one.question != NO_MATCH)
    detail = f"error {100 * one.error_low:.1f}–{one.error_high:.1%} · {fit}{one.question}"
    detail += " · blind to the row" * (one.note == BLIND)
    return Reply(one.answer, f"{one.error:.1%}", detail, not one.is_right)


def repeatable(one: Judgement) -> Reply:
    if math.isnan(one.noise):
        return Reply("unknown", "", "cannot be rerun")
    is_noisy = one.noise > RIGHT_WITHIN
    return Reply("no" if is_noisy else "yes", f"{one.noise:.1%}", "error from the seed", is_noisy)


def steady(one: Steadiness) -> Reply:
    if math.isnan(one.change):
        return Reply("unknown", "", "no row has another to be compared with")
    detail = one.basis
    if one.high >= 0:
        detail = f"{percent(one.low)} to {percent(one.high)}, under {one.basis}"
    detail += f" · {percent(one.reasons_kept)} of top reasons stay" * (one.reasons_kept >= 0)
    if one.basis == NEAREST:
        return Reply("nearest rows", percent(one.change), detail.replace("under", "between"))
    word = {"steady": "yes", "fairly steady": "fairly", "unsteady": "no"}[grade(one)]
    return Reply(word, percent(one.change), detail, word == "no")
