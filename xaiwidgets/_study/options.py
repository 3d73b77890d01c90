"""What the caller asked for, checked once."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from .._basics import checks
from .._metrics.distances import read_distance
from ..neighbours._base import Neighbourhood
from ..neighbours._choice import read_neighbourhood


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """`evaluate` describes them. What needs the rows or the model is checked with those."""

    y: Any = None
    reference: Any = None
    target: Any = None
    output: str | None = None
    p: float = 2
    scale: str | None = "auto"
    groups: Mapping[str, Sequence[Any]] | str | None = None
    neighbours: int | Neighbourhood | None = None
    distance: str = "norm"
    embed: Any = None
    axes: Sequence[str] | Mapping[str, Any] | None = None
    nodes: Any = None
    r: float | None = None
    seed: int = 0
    cache: bool | str | os.PathLike[str] = True
    executor: Any = None
    progress: bool = True
    claims: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "p", checks.norm_order(self.p))
        object.__setattr__(self, "seed", checks.whole_number("seed", self.seed, 0))
        checks.one_of("output", self.output, [None, "probability", "logit"])
        checks.one_of("scale", self.scale, ["auto", None, "standard"])
        read_distance(self.distance)

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Options:
        """Pick the options out of a public call's arguments."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def neighbourhood(self, default: Neighbourhood | None = None) -> Neighbourhood:
        """Return a new one, which will belong to one study."""
        return read_neighbourhood(default if self.neighbours is None else self.neighbours, self.r)


DEFAULTS = Options()
