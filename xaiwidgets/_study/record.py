"""Everything that a study knows before any pair is compared. This is what a saved file holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.data import Data
from .._metrics.tables import Floats, Integers

# The name under which the model's own output is scored like an explainer.
MODEL = "model"
# The controls: explanations that are pure noise, and that are the rows themselves.
NOISE = "control: noise"
IDENTITY = "control: identity"
CONTROLS = (NOISE, IDENTITY)


@dataclass(frozen=True)
class Method:
    """How one explainer's attributions were made."""

    title: str
    unit: str | None = None  # "slope" or "contribution"
    detail: str = ""
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Surface:
    """The model on a grid over two features."""

    x: Floats  # (w,)
    y: Floats  # (h,)
    outputs: Floats  # (h, w, c)
    predicted: Integers | None  # (h, w)


@dataclass(frozen=True, eq=False)
class Record:
    data: Data
    p: float
    attributions: dict[str, Floats] = field(default_factory=dict)  # each (n, features)
    methods: dict[str, Method] = field(default_factory=dict)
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
    # Under the sampled protocol: points in each row's ball, and the radius that r=None means.
    neighbours: int | None = None
    radius: float | None = None
    # What the model was asked besides, by "kind/name". It grows as checks are run.
    extras: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for array in self.channels.values():
            array.flags.writeable = False

    @property
    def channels(self) -> dict[str, Floats]:
        """Every array that is scored: the explainers', then the model's outputs."""
        model = {} if self.outputs is None else {MODEL: self.outputs}
        return {**self.attributions, **model}

    @property
    def predicted_names(self) -> NDArray[np.object_] | None:
        if self.predicted is None or self.class_names is None:
            return None
        return np.array(self.class_names, dtype=object)[self.predicted]
