"""Whether each explainer is right and repeatable, in the words that every view of it uses."""

from __future__ import annotations

import math
from typing import NamedTuple

from .._analysis.record import FAILS, PASSES, RIGHT_FROM, Judgement
from .correctness import BLIND, NO_MATCH

# A measurement's bar reaches this many standard errors to each side.
ERROR_REACH = 2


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
    doubt = "no" if one.set_aside else "unsure" if one.high >= RIGHT_FROM else "partly"
    fit = "best fit: " * (one.guessed and one.question != NO_MATCH)
    detail = f"{100 * one.low:.1f}–{one.high:.1%} · {fit}{one.question}"
    detail += " · blind to the row" * (one.note == BLIND)
    return Reply("yes" if one.is_right else doubt, f"{one.score:.1%}", detail, not one.is_right)


def repeatable(one: Judgement) -> Reply:
    if math.isnan(one.noise):
        return Reply("unknown", "", "cannot be rerun")
    word = "no" if one.is_noisy else "yes" if one.noise <= 1 - RIGHT_FROM else "partly"
    return Reply(word, f"{one.noise:.1%}", "changes with the seed", word != "yes")
