"""Occlusion (Zeiler and Fergus, 2014). captum's needs tensors and knows no categories."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._basics import checks
from .._inputs.data import Data, Floats
from .._inputs.masker import Masker
from .._models.classes import Integers
from ._baseline import FromBaseline, because
from ._estimands.base import Estimand
from ._estimands.occlusion import OcclusionEffect
from ._game import Game
from ._task import Explain, NotApplicableError, Task, batches


@dataclass(frozen=True, kw_only=True, eq=False)
class Occlusion(FromBaseline):
    """The drop in output when one part of the row is hidden. It serves any model.

    Numbers and pixels are set to the baseline, categories to the commonest, and words are left
    out. Every feature of a part gets the part's drop.

    Parameters
    ----------
    window : int or (int, int), optional
        The size of a part: pixels of an image, steps of a series, or words of a text. Parts do
        not overlap. By default a 14th of an image's side, a tenth of a series, or one word.
    baseline : float or "mean", optional
        What takes a part's place. By default zero, or the reference's mean where zero lies far
        outside the data. Pictures keep zero, and a series gets its channel's mean.
    """

    window: Any = None
    baseline: Any = None

    built_in = "occlusion", "Occlusion"
    random = False
    unit = "contribution"
    independent_rows = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.ndim(self.baseline):
            raise ValueError('The baseline of Occlusion must be one number, or "mean".')
        if self.window is not None:
            sizes = self.window if isinstance(self.window, list | tuple) else [self.window]
            window = tuple(checks.whole_number("window", size, 1) for size in sizes or [0])
            object.__setattr__(self, "window", window)

    def _masker(self, task: Task) -> Masker:
        parts = task.data.partition(self.window).of_feature
        masker = Masker.of(parts, task.data.feature_of, self.start(task))
        return masker._replace(size=masker.size - task.data.fixed_columns)

    def settled(self, task: Task) -> Self:
        task.data.partition(self.window)
        if task.data.ragged and self._setting:
            raise NotApplicableError(
                f"it leaves {task.data.player_noun}s out, and so takes no baseline"
            )
        return super().settled(task)

    def _wants_mean(self, data: Data) -> bool:
        return data.hides_with_mean or data.zero_is_far

    def _row(self, setting: str | float, data: Data) -> Floats:
        if data.ragged or (setting == "mean" and self._wants_mean(data)):
            return data.neutral_row
        return data.with_commonest(super()._row(setting, data))

    def calls_per_row(self, task: Task) -> int:
        return int(task.data.partition(self.window).of_feature.max()) + 2

    def prepare(self, task: Task, seed: int) -> Explain:
        masker = self._masker(task)
        players = np.arange(masker.size)
        hidden = np.arange(masker.size + 1)[:, None]  # the last hides nothing

        def explain(rows: Floats, targets: Integers) -> Floats:
            game = Game(task.model, masker, rows, targets)
            # All the masks at once would take the square of a wide row.
            steps = batches(1, len(hidden), task.model.batch_rows)
            values = np.hstack([game(hidden[some] != players) for _, some in steps])
            drops = masker.repeated(values[:, -1:] - values[:, :-1])
            return np.where(task.data.present(rows), drops, 0.0)

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        noun = task.data.player_noun if task.data.ragged else None
        return [OcclusionEffect.one_at_a_time(self._masker(task), noun)]

    def detail(self, task: Task) -> str:
        data, parts = task.data, task.data.partition(self.window).phrase
        if data.ragged:
            return parts
        rest = ", categories to the commonest" if data.ungrouped.categories else ""
        if isinstance(self._setting, str):
            whose = "its" if data.hides_with_mean else "the"
            return f"{parts} set to {whose} mean{because(data)}{rest}"
        return f"{parts} set to {self._setting:g}{rest}"

    def settings(self) -> dict[str, Any]:
        return {"baseline": self._setting} | ({"window": self.window} if self.window else {})
