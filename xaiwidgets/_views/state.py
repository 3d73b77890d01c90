"""All that a user has set in an explorer. js/src/explorer/state/view.ts has the same fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics import checks
from .._basics.wording import counted
from .._checks.agreement import COLUMNS
from .._metrics.scores import SCORES
from .beeswarm import ARROWS, BEESWARM
from .checks import ALPHAS
from .colouring import LLE, outcomes
from .panels import TABS
from .plane import plane_axes
from .wording import compared_by, norm_name, with_article

PART_SCORES = ["locality", "mean_ratio", "max_ratio", "mean_lle"]
_CHOICES: dict[str, Sequence[Any]] = {
    "tab": [None, "", *TABS],
    "vectors": [None, BEESWARM, ARROWS],
    "tool": ["lasso", "pan"],
    "part_score": PART_SCORES,
    "radius_score": list(SCORES),
    "difference_score": ["locality", "mean_ratio"],
    "agreement_score": COLUMNS,
    "alpha": ALPHAS.tolist(),
    "noise": [0.2, 0.02],
    **{name: [False, True] for name in ("normalised", "pictures", "all_scores", "more")},
}


@dataclass(frozen=True)
class Settings:
    """How the panels are set."""

    focus: str | None = None  # by default one that the verdict prefers
    beside: str | None = None  # a second explainer, in the vectors
    normalised: bool = False
    vectors: str | None = None  # by default a beeswarm of a wide table, unless `plane` is set
    colour: str | None = None  # the title of an outcome, or LLE
    plane: Sequence[int] | None = None  # two positions among the projections, then the features
    window: Sequence[float] | None = None  # x_low, x_high, y_low, y_high
    tool: str = "lasso"
    pictures: bool = True  # in place of arrows, where the rows are images
    all_scores: bool = False
    tab: str | None = None  # "" once shut; until then, a selection opens that of the rows
    more: bool = False  # whether the tab's further panels are unfolded
    split: int | None = None  # the feature that the scores by part go by
    part_score: str = "locality"
    radius_score: str = "locality"
    difference_score: str = "locality"
    agreement_score: str = "rank_correlation"
    alpha: float = 0.05
    noise: float = 0.2
    layer: int | None = None
    search: str = ""  # for a feature, in the inspector
    copy: Sequence[Any] | None = None  # a row, and which of its changed copies is inspected

    def updated(self, changes: Mapping[str, Any], record: Record, names: Sequence[str]) -> Settings:
        """Refuse what this study cannot show. `names` are those of its series."""
        for key in changes:
            checks.one_of("Each key of view", key, [one.name for one in fields(self)])
        new = replace(self, **changes)
        choices = {
            **_CHOICES,
            **dict.fromkeys(["focus", "beside"], (None, *names)),
            "colour": [None, *outcomes(record), LLE],
        }
        for key in changes.keys() & choices.keys():
            if changes[key] not in choices[key]:
                allowed = checks.listed(choices[key], 20)
                raise ValueError(f"{key} must be one of {allowed}; got {changes[key]!r}.")
        if new.plane is not None and new.plane != self.plane:
            plane_axes(record.data, new.plane)
        if new.split is not None:
            checks.positions("split", [new.split], record.data.feature_count)
        return replace(
            new,
            plane=None if new.plane is None else [int(k) for k in new.plane],
            window=None if new.window is None else _window(new.window),
            split=None if new.split is None else int(new.split),
            layer=None if new.layer is None else checks.whole_number("layer", new.layer, 0),
            search=str(new.search),
            copy=None if new.copy is None else _copy(new.copy, len(record.data)),
        )

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def _copy(given: Any, rows: int) -> list[Any]:
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise ValueError(f'copy must be a row and a change, such as [3, "typo"]; got {given!r}.')
    return [*checks.positions("copy", given[:1], rows), str(given[1])]


def _window(given: Any) -> list[float]:
    ends = checks.as_floats("window", given)
    if ends.shape != (4,) or not (ends[1::2] - ends[::2] > 0).all() or np.isinf(ends).any():
        raise ValueError(f"window must be [x_low, x_high, y_low, y_high]; got {ends}.")
    return list(ends.tolist())


@dataclass(frozen=True, kw_only=True)
class ViewState(Settings):
    """The settings, the sliders and the selection: all that a figure is drawn from."""

    r: float
    lam: float
    focus: str = ""
    selection: Sequence[int] = ()
    checks: Mapping[str, Mapping[str, Any]] | None = None  # the options of those run; None for all

    def checked(self, analysis: Analysis) -> ViewState:
        """Refuse what this study cannot show, and fill in the focus."""
        own = {one.name: getattr(self, one.name) for one in fields(Settings)}
        names = analysis.space.names
        Settings().updated(own | {"focus": self.focus or None}, analysis.record, names)
        return replace(
            self,
            r=analysis.radius(self.r),
            lam=checks.real_number("lam", self.lam, 0),
            selection=analysis.rows(self.selection).tolist() if len(self.selection) else [],
            focus=self.focus or names[0],
        )

    def options(self, check: str) -> Mapping[str, Any] | None:
        """Return what a check was run with, or None if it was not."""
        return {} if self.checks is None else self.checks.get(check)


def figure_heading(record: Record, view: ViewState) -> str:
    subject = (
        f"Explaining {with_article(record.explained)}" if record.explained else "Given attributions"
    )
    if not record.attributions and not record.explained:
        subject = "The model's outputs"
    facts = [
        counted(len(record.data), record.data.noun),
        norm_name(record.p),
        *compared_by(record),
        f"r = {view.r:.5g}",
        f"λ = {view.lam:.5g}",
    ]
    # No line may break within a fact.
    return " · ".join([subject, *(fact.replace(" ", "\N{NO-BREAK SPACE}") for fact in facts)])
