"""The model's outputs on masked copies of the image. No copy is run twice."""

from __future__ import annotations

import numpy as np

from ..._inputs.data import Floats
from ...explainers._superpixels import Coins, Masks, Superpixels
from .subject import Subject

# A click waits for the batch in progress, so batches are small.
_BATCH_VALUES = 2**20
_BATCH_ROWS = 250


class Trials:
    """All outputs are kept, so that another class needs no call of the model."""

    def __init__(self, subject: Subject, cut: Superpixels, seed: int) -> None:
        self.cut = cut
        self.done = 1  # the image itself
        self._model, self._seed = subject.model, seed
        self._masks = np.ones((1, cut.count), dtype=bool)
        self._outputs = subject.outputs[None]
        fitting = max(1, _BATCH_VALUES // subject.image.row.size)
        self._batch = min(fitting, subject.model.batch_rows, _BATCH_ROWS)

    def advance(self, wanted: int) -> None:
        """Run the next batch of the first `wanted` samples."""
        if wanted > len(self._masks):
            self._masks = Coins(self._seed, wanted).masks(self.cut.streams)
            self._outputs = np.pad(self._outputs, ((0, wanted - len(self._outputs)), (0, 0)))
        batch = slice(self.done, min(self.done + self._batch, wanted))
        self._outputs[batch] = self.run(self._masks[batch])
        self.done = batch.stop

    def first(self, count: int, column: int) -> tuple[Masks, Floats]:
        return self._masks[:count], self._outputs[:count, column].copy()

    def run(self, masks: Masks) -> Floats:
        outputs = self._model.outputs(self.cut.rows(masks))
        if not np.isfinite(outputs).all():
            raise ValueError(
                "The model returns NaN or infinity when some superpixels are hidden. Fix the "
                "model, or hide them with another fill=."
            )
        return outputs
