"""What a check is: one question about a study."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from .._analysis.analysis import Analysis


class Cost(IntEnum):
    QUICK = 0
    SLOW = 1  # it can take minutes, so in the explorer it has a thread of its own
    RERUNS = 2  # the same, and it runs the explainers again


@dataclass(frozen=True)
class Check:
    """What it learns from the model goes in `record.findings`, which a saved file holds."""

    name: str
    # Its numbers, from an `Analysis` and options. A ValueError says why it does not apply.
    measure: Callable[..., Any]
    cost: Cost = Cost.QUICK
    # Its lines in the small print of the verdict and the report. It is asked at every radius.
    sentences: Callable[[Analysis], list[str]] | None = None
    leads: bool = False  # whether those lines are among the verdict's own sentences instead
    # What to run before saving, so that the file can answer without the model.
    keep: Callable[[Analysis], object] | None = None
