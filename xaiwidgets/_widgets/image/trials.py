"""The model's outputs on masked copies of the image. No copy is run twice."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._inputs.data import Floats
from ..._inputs.masker import Masks
from ..._inputs.superpixels import Superpixels
from ...explainers._lime.images import MaskDraws
from .fit import LassoFit
from .settings import Settings
from .subject import Subject

# A click waits for the batch in progress, so batches are small.
_BATCH_VALUES = 2**20
_BATCH_ROWS = 250


class Trials:
    """All outputs are kept, so that another class needs no call of the model."""

    def __init__(self, subject: Subject, cut: Superpixels, seed: int) -> None:
        self.cut, self.original = cut, subject.outputs
        self.done = 1  # the image itself
        self._model, self._seed = subject.model, seed
        self._masks = np.ones((1, cut.count), dtype=bool)
        self._outputs = subject.outputs[None]
        fitting = max(1, _BATCH_VALUES // subject.image.row.size)
        self._batch = min(fitting, subject.model.batch_rows, _BATCH_ROWS)

    def advance(self, wanted: int) -> None:
        """Run the next batch of the first `wanted` samples."""
        if wanted > len(self._masks):
            self._masks = MaskDraws(self._seed, wanted).masks(self.cut.streams)
            self._outputs = np.pad(self._outputs, ((0, wanted - len(self._outputs)), (0, 0)))
        batch = slice(self.done, min(self.done + self._batch, wanted))
        self._outputs[batch] = self._run(self._masks[batch])
        self.done = batch.stop

    def values(self, count: int, column: int) -> Floats:
        return self._outputs[:count, column].copy()

    def tops(self, count: int) -> Floats:
        """Return the column of each sample's largest output, above that output."""
        return np.array([self._outputs[:count].argmax(axis=1), self._outputs[:count].max(axis=1)])

    def fit(self, wanted: Settings) -> LassoFit:
        masks, values = self._masks[: wanted.samples], self.values(wanted.samples, wanted.column)
        return LassoFit(self.cut, masks, values, wanted.sigma, wanted.ks[-1])

    def without(self, choices: Sequence[tuple[int, ...]]) -> Floats:
        """Return the outputs with each choice of superpixels hidden."""
        masks = np.array([~np.isin(np.arange(self.cut.count), hidden) for hidden in choices])
        outputs = np.tile(self.original, (len(masks), 1))
        changed = np.flatnonzero(~masks.all(axis=1))
        for start in range(0, len(changed), self._batch):
            batch = changed[start : start + self._batch]
            outputs[batch] = self._run(masks[batch])
        return outputs

    def _run(self, masks: Masks) -> Floats:
        outputs = self._model.outputs(self.cut.rows(masks))
        if not np.isfinite(outputs).all():
            raise ValueError(
                "The model returns NaN or infinity when some superpixels are hidden. Fix the "
                "model, or hide them with another fill=."
            )
        return outputs
