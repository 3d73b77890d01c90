"""Phrases that every layer writes."""

from __future__ import annotations

import inspect
import math
from typing import Any

# These are written with no comma.
YEARS = range(1500, 2201)


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def described(thing: Any) -> str:
    thing = thing[0] if isinstance(thing, tuple) else thing  # a model with its tokenizer
    if inspect.isroutine(thing):
        return f"the function {thing.__name__}"
    steps = thing.steps if type(thing).__name__ == "Pipeline" else []
    inside = f" ({', '.join(type(step).__name__ for _, step in steps)})" if steps else ""
    return f"an instance of {type(thing).__name__}{inside}"


def feature_number(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "missing"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:{'' if rounded in YEARS else ','}g}".replace("-", "−")


def percent(share: float) -> str:
    """Write a share in whole percent, or to one place where it is under 1%."""
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:,.0%}"
