"""Everything that a study knows before any pair is compared. This is what a saved file holds."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.names import MODEL
from .._inputs.data import Data
from .._metrics.distances import Distance, Norm
from .._metrics.tables import Floats, Integers
from ..neighbours._all_pairs import AllPairs
from ..neighbours._base import Neighbourhood

# The largest relative error that is right, and the largest seed noise that is repeatable.
RIGHT_WITHIN = 0.1
# A file from before errors were measured shows as much only from this score, and interval's start.
_OLD_RIGHT_FROM = 0.99, 0.95
# What the weaker checks can say.
PASSES, UNCLEAR, FAILS = "passes", "unclear", "fails"


@dataclass(frozen=True, eq=False)
class Method:
    """How one explainer's attributions were made."""

    title: str
    unit: str | None = None  # "slope" or "contribution"
    detail: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    theorem: str | None = None  # the paper's, by number, that covers it
    baseline: Floats | None = None  # (1, columns): what its contributions are measured from
    surrogate: Floats | None = None  # (n,): each row's own surrogate's prediction at that row
    errors: NDArray[np.float32] | None = None  # (n, features): standard errors, if it samples
    is_exact: bool = False  # whether it draws nothing
    is_capped: bool = False  # whether it ran out of samples short of its tolerance
    recipe: dict[str, Any] | None = None  # a built-in one's class and arguments, to make it again


@dataclass(frozen=True, eq=False)
class Surface:
    """The model on a grid over two features."""

    x: Floats  # (w,)
    y: Floats  # (h,)
    outputs: Floats  # (h, w, c)
    predicted: Integers | None  # (h, w)


@dataclass(frozen=True, eq=False)
class Judgement:
    """Whether one explainer is right. The scores are NaN where it was not judged."""

    question: str
    use: str = ""  # what the question's answers tell a reader
    error: float = math.nan  # ‖attributions − truth‖ ÷ ‖truth‖
    error_low: float = math.nan
    error_high: float = math.nan
    reasons: float = math.nan  # the share of rows whose top three are right
    is_unbiased: bool = False  # whether its own standard errors account for all the error found
    score: float = math.nan  # the squared cosine with the truth
    low: float = math.nan
    high: float = math.nan
    noise: float = math.nan  # the relative error that the seed causes
    note: str = ""  # why it was not judged, or what its score hides
    guessed: bool = False  # whether it made no claim, and this is the question that it fits best
    set_aside: bool = False
    beaten_by: list[str] = field(default_factory=list)
    weaker: str = ""  # if it was not judged, what the weaker checks say
    weaker_reason: str = ""
    dials: list[str] = field(default_factory=list)  # the settings that buy accuracy with time
    # Some of the evidence, by column: row, feature, claimed, measured, and the last one's error.
    cells: dict[str, NDArray[Any]] = field(default_factory=dict)

    @property
    def is_judged(self) -> bool:
        return not math.isnan(self.score)

    @property
    def has_score_alone(self) -> bool:
        """Whether it comes from a file that was saved before errors were measured."""
        return self.is_judged and math.isnan(self.error)

    @property
    def is_right(self) -> bool:
        return self.answer == "yes"

    @property
    def answer(self) -> str:
        """Is it right? "yes", "no", "unsure" or "not judged"."""
        if not self.is_judged:
            return "not judged"
        if self.set_aside or self.error_low > RIGHT_WITHIN:
            return "no"
        if self.has_score_alone:
            score, low = _OLD_RIGHT_FROM
            return "yes" if self.score >= score and self.low >= low else "unsure"
        return "yes" if self.error_high <= RIGHT_WITHIN else "unsure"

    @property
    def is_noisy(self) -> bool:
        """Whether the seed changes much of it, and so accounts for much of what is wrong."""
        return self.noise > RIGHT_WITHIN and not 3 * self.noise**2 < 1 - self.score


class Findings(dict[str, Any]):
    """What checks have learnt from the model: text, numbers and arrays, in dicts and lists.

    Each check keeps its own under a name, which starts as an empty dict. A saved file holds all.
    """

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, {})

    @property
    def correctness(self) -> dict[str, Judgement]:
        """Of all the explainers, or of none."""
        return dict(self["correctness"])


@dataclass(frozen=True, eq=False)
class Record:
    data: Data
    p: float
    attributions: dict[str, Floats] = field(default_factory=dict)  # each (n, features)
    methods: dict[str, Method] = field(default_factory=dict)
    neighbourhood: Neighbourhood = field(default_factory=AllPairs)
    distance: Distance = field(default_factory=Norm)
    outputs: Floats | None = None  # (n, c)
    y: NDArray[Any] | None = None
    class_names: list[str] | None = None
    predicted: Integers | None = None
    targets: Integers | None = None
    explained: str | None = None
    surface: Surface | None = None
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)  # the seed, model and versions
    findings: Findings = field(default_factory=Findings)
    # For taking the model back: how it gets its rows, and its outputs at some points off the data.
    form: dict[str, Any] | None = None
    probed: Floats | None = None

    def __post_init__(self) -> None:
        for array in self.channels.values():
            array.flags.writeable = False

    @property
    def channels(self) -> dict[str, Floats]:
        """Every array that is scored: the explainers', then the model's outputs."""
        model = {} if self.outputs is None else {MODEL: self.outputs}
        return {**self.attributions, **model}

    def errors_of(self, name: str) -> Floats | None:
        """Return an explainer's standard errors, or None if they are unknown."""
        method = self.methods[name]
        if method.errors is None:
            return np.zeros(self.attributions[name].shape) if method.is_exact else None
        return method.errors.astype(np.float64)

    def weights_of(self, name: str) -> Floats:
        """Return what makes attributions compare across features: for slopes, each one's spread."""
        return self.data.weights_for(self.methods[name].unit)

    @property
    def explains_probability(self) -> bool:
        return self.provenance.get("output") == "probability"

    @property
    def seed(self) -> int:
        return int(self.provenance.get("seed", 0))

    @property
    def predicted_names(self) -> NDArray[np.object_] | None:
        if self.predicted is None or self.class_names is None:
            return None
        return np.array(self.class_names, dtype=object)[self.predicted]


def explain_alike(records: Iterable[Record]) -> bool:
    """Some libraries call the class True 1."""
    said = (one.explained for one in records if one.explained)
    return len({text.replace("True", "1").replace("False", "0") for text in said}) <= 1
