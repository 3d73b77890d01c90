"""What neighbourhoods share that pair each row with points of their own making."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from .._engine.live import LiveModel
from .._inputs.data import Data
from .._metrics.tables import Floats, Integers
from ..explainers import Explainer
from ._base import Neighbourhood


class NewPoints(Neighbourhood):
    joins_rows = False

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        for label, explainer in explainers.items():
            if not explainer.reruns:
                raise ValueError(
                    f"neighbours= must explain new points, but {label!r} is a fixed array. "
                    "Pass the function that made it."
                )

    def near(self, row: int, radius: float) -> Integers:
        return np.empty(0, np.int64)


def keeps_class(live: LiveModel, before: Floats, after: Floats) -> NDArray[np.bool_]:
    """Return whether each row of outputs predicts what it did. With no classes, all do."""
    old, new = live.quantity.predict(before), live.quantity.predict(after)
    return np.ones(len(after), bool) if old is None else np.asarray(old == new)
