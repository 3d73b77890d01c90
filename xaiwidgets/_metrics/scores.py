"""The scores. Tables, exports, plots and widgets all list them from here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import intervals
from .tables import Floats, RatioTable

_LIKE_WITH_LIKE = "Compare slopes only with slopes, and contributions with contributions."


@dataclass(frozen=True)
class Score:
    key: str
    title: str
    help: str
    read: Callable[[RatioTable], Floats]  # by radius, and then by λ if `at_lam`
    estimate: Callable[[RatioTable], intervals.Estimate] | None = None  # for its interval
    higher_is_steadier: bool = False
    unitless: bool = False  # about 0 to 1, and so comparable between explainers
    at_lam: bool = False
    fragile: bool = False  # one outlying pair can decide it
    bommer: bool = False  # also given as the steadiest explainer's value ÷ its own

    @property
    def hint(self) -> str:
        if self.fragile:
            return "shape, not size"
        return f"{'higher' if self.higher_is_steadier else 'lower'} is steadier"

    def interval(self, table: RatioTable) -> Floats:
        """Return (2, radii): the ends of the 95% interval, or NaN if the table gives none."""
        if self.estimate is None:
            return np.full((2, len(table.distances.radii)), np.nan)
        return np.array(intervals.positive_interval(self.estimate(table)))

    def described(self, *, has_unit: bool) -> dict[str, Any]:
        """Return what a browser needs to list the score. `has_unit` is the study's distance's."""
        return {
            "key": self.key,
            "title": self.title + " at λ" * (self.key == "astuteness"),
            "help": self.help if has_unit else self.help.removesuffix(f" {_LIKE_WITH_LIKE}"),
            "hint": self.hint,
            "higherIsSteadier": self.higher_is_steadier,
            "unitless": self.unitless,
            "atLam": self.at_lam,
            "fragile": self.fragile,
            "bommer": self.bommer,
            "hasInterval": self.at_lam or self.estimate is not None,
        }


_ALL = [
    Score(
        "astuteness",
        "Astuteness",
        "The share of near pairs whose ratio is at most λ. Higher is steadier.",
        lambda table: table.astuteness,
        higher_is_steadier=True,
        unitless=True,
        at_lam=True,
    ),
    Score(
        "normalised_astuteness",
        "Normalised astuteness",
        "The published score: 1 − mean ratio ÷ max ratio. One outlier raises it, and noise scores "
        "well, so never read it alone. It has no honest interval.",
        lambda table: table.normalised_astuteness,
        higher_is_steadier=True,
        unitless=True,
        fragile=True,
    ),
    Score(
        "locality",
        "Locality",
        "Mean change over near pairs ÷ mean change over all pairs. It has no unit: lower is "
        "smoother, and 1 is noise. A wrong explanation can be smooth too.",
        lambda table: table.locality,
        intervals.locality,
        unitless=True,
    ),
    Score(
        "mean_ratio",
        "Mean ratio",
        f"The mean over near pairs. {_LIKE_WITH_LIKE}",
        lambda table: table.mean_ratio,
        intervals.mean_ratio,
    ),
    Score(
        "max_ratio",
        "Max ratio",
        "The largest ratio of any near pair.",
        lambda table: table.max_ratio,
    ),
    Score(
        "mean_lle",
        "Mean LLE",
        "A row's local Lipschitz estimate is its largest ratio with a neighbour. This is the mean "
        "over rows.",
        lambda table: table.mean_lle,
        bommer=True,
    ),
    Score(
        "mean_as",
        "Mean AS",
        "A row's average sensitivity is its mean ratio with its neighbours. This is the mean over "
        "rows.",
        lambda table: table.mean_as,
        bommer=True,
    ),
]

SCORES = {score.key: score for score in _ALL}
WITHOUT_LAM = {score.key: score for score in _ALL if not score.at_lam}

# It stands beside astuteness wherever λ is given, but is not offered on its own.
AREA = Score(
    "area",
    "Area up to λ",
    f"The mean height of the curve from 0 to λ. No outlier raises it. {_LIKE_WITH_LIKE}",
    lambda table: table.area,
    higher_is_steadier=True,
    at_lam=True,
)
