"""How much lower the output is with one part of the row hidden."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._inputs.data import Data, Floats
from ..._models.classes import Integers
from .base import Probes, Question


class Cover(NamedTuple):
    """How one row is hidden."""

    parts: Integers  # of each column
    filled: Floats  # the row with every part hidden
    shown: Floats | float = 1.0  # for each part, the chance that it shows while another is tried


@dataclass(frozen=True, eq=False)
class Hiding(Question):
    uses_gradients = False

    cover: Cover | Callable[[Floats], Cover]  # one for all rows, whose other parts all show
    part: str  # the word for one
    count: int  # about how many there are

    @classmethod
    def one_at_a_time(cls, cover: Cover, part: str | None = None) -> Hiding:
        count = int(cover.parts.max()) + 1
        return cls(cover, part or ("feature" if count == len(cover.parts) else "part"), count)

    @property
    def title(self) -> str:
        return f"effect of hiding a {self.part}"

    @property
    def use(self) -> str:  # type: ignore[override]
        return "what each word adds" if self.part == "word" else Question.use

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        return min(features, self.count) + 1

    def is_certain(self, data: Data, *, by_gradient: bool) -> bool:
        return isinstance(self.cover, Cover)

    def measure(self, probes: Probes) -> Floats:
        data, found = probes.task.data, np.empty(probes.features.shape)
        for row in np.unique(probes.rows):
            own, (mine,) = data.values[row], np.nonzero(probes.rows == row)
            parts, filled, chances = self.cover(own) if callable(self.cover) else self.cover
            wanted = parts[data.first_columns[probes.features[mine[0]]]]
            tried, places = np.unique(wanted, return_inverse=True)
            shown = probes.generator.random((len(mine), 1, parts.max() + 1)) < chances
            # Each part is switched in turn; the last point switches none.
            masks = shown ^ (np.append(tried, -1)[:, None] == np.arange(shown.shape[2]))
            points = np.where(masks[..., parts], own, filled).reshape(-1, len(own))
            worth = probes.outputs(points, mine.repeat(len(tried) + 1)).reshape(len(mine), -1)
            effects = np.where(shown[:, 0, tried], 1, -1) * (worth[:, -1:] - worth[:, :-1])
            found[mine] = effects[:, places]
        return found * probes.picked(data.present(probes.own).astype(float))
