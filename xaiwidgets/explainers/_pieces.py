"""One row cut into the pieces that it is explained by: words, superpixels or windows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.data import Data, Floats, Positions
from .._inputs.images import Images
from ._superpixels import Superpixels
from ._task import Task

# Each one costs calls of a large model, for every image and again to check it.
USUAL_SUPERPIXELS = 9


class Pieces(NamedTuple):
    of_column: Positions  # `count` for a column that holds nothing
    count: int  # type: ignore[assignment]
    row: Floats
    filled: Floats  # the row with every piece hidden

    @classmethod
    def of(cls, data: Data, row: Floats, segments: Any = None) -> Pieces:
        if isinstance(data, Images):
            wanted = USUAL_SUPERPIXELS if segments is None else segments
            cut = Superpixels(data.picture, row, wanted, "median")
            return cls(cut.of_column, cut.count, row, cut.rows(np.zeros((1, cut.count), bool))[0])
        present, parts = data.present(row[None])[0], data.parts.of_column
        count = int(parts.max(where=present, initial=-1)) + 1
        return cls(np.where(present, parts, count), count, row, data.neutral_row)

    def worth(self, task: Task, masks: NDArray[np.bool_], target: int) -> Floats:
        """Return the explained output with the pieces that each mask keeps."""
        distinct, places = np.unique(masks, axis=0, return_inverse=True)
        distinct, found = np.pad(distinct, ((0, 0), (0, 1))), []
        for start in range(0, len(distinct), task.model.batch_rows):
            some = distinct[start : start + task.model.batch_rows]
            points = np.where(some[:, self.of_column], self.row, self.filled)
            found.append(task.model.chosen(points, np.full(len(points), target)))
        return np.asarray(np.concatenate(found)[places])

    def shared_out(self, values: Floats) -> Floats:
        """Share each piece's value evenly among its columns, so that the sum stays."""
        sizes = np.bincount(self.of_column, minlength=self.count + 1)[: self.count]
        padding = [*[(0, 0)] * (values.ndim - 1), (0, 1)]
        return np.asarray(np.pad(values / sizes, padding)[..., self.of_column])


def typical_count(data: Data, segments: Any = None) -> int:
    if isinstance(data, Images):
        return int(
            USUAL_SUPERPIXELS if segments is None else np.max(segments) + (np.ndim(segments) > 0)
        )
    present = data.present(data.values[:100])
    return max(1, round(np.where(present, data.parts.of_column + 1, 0).max(axis=1).mean()))
