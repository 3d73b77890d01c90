"""Occlusion (Zeiler and Fergus, 2014). captum's needs tensors and knows no categories."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._basics import checks
from .._inputs.data import Data, Floats, Parts
from .._models.classes import Integers
from .._models.model import Evaluator
from ._baseline import FromBaseline, because
from ._questions.base import Question
from ._questions.hiding import Cover, Hiding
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
    by_pieces = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.ndim(self.baseline):
            raise ValueError('The baseline of Occlusion must be one number, or "mean".')
        if self.window is not None:
            sizes = self.window if isinstance(self.window, list | tuple) else [self.window]
            window = tuple(checks.whole_number("window", size, 1) for size in sizes or [0])
            object.__setattr__(self, "window", window)

    def _parts(self, task: Task) -> Parts:
        return task.data.parts_by(self.window)

    def settled(self, task: Task) -> Self:
        self._parts(task)
        if task.data.lines_up and self._setting:
            raise NotApplicableError("it leaves words out, and so takes no baseline")
        return super().settled(task)

    def _wants_mean(self, data: Data) -> bool:
        return data.hides_with_mean

    def _row(self, setting: str | float, data: Data) -> Floats:
        if data.lines_up or (setting == "mean" and data.hides_with_mean):
            return data.neutral_row
        return data.with_commonest(super()._row(setting, data))

    def calls_per_row(self, task: Task) -> int:
        return int(self._parts(task).of_column.max()) + 2

    def prepare(self, task: Task, seed: int) -> Explain:
        data, parts, hidden = task.data, self._parts(task).of_column, self.start(task)[0]
        choices = np.arange(parts.max() + 2)  # the last hides nothing
        part_of_feature = parts[data.first_columns]

        def explain(rows: Floats, targets: Integers) -> Floats:
            values = np.empty((len(rows), len(choices)))
            for some, draws in batches(len(rows), len(choices), task.model.batch_rows):
                points = np.where(choices[draws, None] == parts, hidden, rows[some, None])
                values[some, draws] = Evaluator(task.model).values(points, targets[some])
            drops = (values[:, -1:] - values[:, :-1])[:, part_of_feature]
            return np.where(data.present(rows), drops, 0.0)

        return explain

    def questions(self, task: Task) -> list[Question]:
        cover = Cover(self._parts(task).of_column, self.start(task)[0])
        return [Hiding.one_at_a_time(cover, "word" if task.data.lines_up else None)]

    def detail(self, task: Task) -> str:
        data, parts = task.data, self._parts(task).phrase
        if data.lines_up:
            return parts
        rest = ", categories to the commonest" if data.categories else ""
        if isinstance(self._setting, str):
            whose = "its" if data.kind == "series" else "the"
            return f"{parts} set to {whose} mean{because(data)}{rest}"
        return f"{parts} set to {self._setting:g}{rest}"

    def settings(self) -> dict[str, Any]:
        return {"baseline": self._setting} | ({"window": self.window} if self.window else {})
