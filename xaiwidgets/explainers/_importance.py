"""Importance sampling of a gradient under Gaussian noise.

Where a probability saturates, nearly all of its mean gradient comes from the rare draws that near
the decision boundary. So each row's noise is shifted that way, and the draws are weighed to undo
the shift. The mean stays unbiased, wherever the shift goes. Shifts are in units of the noise.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from .._inputs.data import Floats
from .._models.classes import Integers
from .._models.model import REFUSALS
from ._draws import latin_normals

# A model with several classes has several boundaries, so the draws take turns among some shifts.
_SHIFTS = 4
# Each shift's direction is the mean gradient at two wide draws. Its length comes from these steps.
_WIDTH, _STEPS = 3, np.linspace(-7, 7, 8)
SEARCH_POINTS = _SHIFTS * (2 + len(_STEPS))
# A cubic's gradient never pulls past the first, and balanced plain draws suit it better.
_NO_SHIFT, _WHOLE_SHIFT = 1.0, 1.3


class MeanGradients(Protocol):
    def __call__(
        self, rows: Floats, targets: Integers, lines: Floats | None, weights: Floats | None
    ) -> Floats:
        """Return (runs, rows, columns): each run's mean of the gradients times their `weights`.

        A row's points are ``row + offsets + steps @ lines``, with lines of its own.
        """


# Takes the offsets, the steps, and the sizes of the runs that they fall into.
Gradients = Callable[[Floats, Floats, list[int]], MeanGradients]


class ImportanceSampler:
    def __init__(
        self,
        gradients: Gradients,
        normals: Floats,
        sizes: list[int],
        spread: Floats,
        generator: np.random.Generator,
    ) -> None:
        """The noise is `normals` times `spread`, in runs of `sizes`."""
        self._normals, self._spread = normals, spread
        self._turns = np.eye(_SHIFTS)[np.arange(len(normals)) % _SHIFTS]
        self._means = gradients(normals * spread, self._turns, sizes)
        wide = _WIDTH * np.vstack(
            [latin_normals(2, len(spread), generator) for _ in range(_SHIFTS)]
        )
        self._around = gradients(wide * spread, np.zeros(len(wide)), [2] * _SHIFTS)
        steps = np.asarray(np.kron(np.eye(_SHIFTS), _STEPS[:, None]), float)
        self._along = gradients(np.zeros((len(steps), len(spread))), steps, [1] * len(steps))

    def __call__(self, rows: Floats, targets: Integers) -> tuple[Floats, Floats]:
        """Return unbiased (runs, rows, columns) estimates, and the search's wide gradients."""
        try:
            wide = self._around(rows, targets, None, None)
            return self._estimates(rows, targets, self._shifts(rows, targets, wide.copy())), wide
        except REFUSALS:  # the search goes further out than plain draws do
            if len(rows) == 1:
                plain = self._means(rows, targets, None, None)
                return plain, plain[:_SHIFTS]
        # Only the rows that the model refuses go without, so that none depends on its batch.
        each = [self(rows[[k]], targets[[k]]) for k in range(len(rows))]
        estimates, wide = (np.concatenate(parts, axis=1) for parts in zip(*each, strict=True))
        return estimates, wide

    def _estimates(self, rows: Floats, targets: Integers, shifts: Floats) -> Floats:
        if not shifts.any():
            return self._means(rows, targets, None, None)
        overlaps = shifts @ shifts.swapaxes(1, 2)
        reached = shifts @ self._normals.T + overlaps @ self._turns.T
        # The density of the mixture that is drawn from, over that of the plain noise.
        logs = reached - np.einsum("rkk->rk", overlaps)[..., None] / 2
        ratios = self._turns.mean(axis=0) @ np.exp(logs)
        return self._means(rows, targets, shifts * self._spread, 1 / ratios)

    def _shifts(self, rows: Floats, targets: Integers, wide: Floats) -> Floats:
        """Return (rows, shifts, columns): on each line, the centre of mass of the mean gradient."""
        directions, lengths = self._slopes(wide, rows)
        directions = np.where(np.isfinite(lengths), directions, 0) / np.fmax(lengths, 1e-300)
        directions = directions.swapaxes(0, 1)
        along = self._along(rows, targets, directions * self._spread, None)
        sizes = self._slopes(along, rows)[1].T.reshape(len(rows), _SHIFTS, -1)
        # The model may be undefined further out than plain draws go.
        usable = np.isfinite(sizes).all(axis=(1, 2), keepdims=True)
        masses = np.where(usable, sizes, 0) * np.exp(-(_STEPS**2) / 2)
        centres = masses @ _STEPS / (masses.sum(axis=2) + 1e-300)
        # The shift fades in, so that close rows get close draws.
        centres *= np.interp(np.abs(centres), (_NO_SHIFT, _WHOLE_SHIFT), (0, 1))
        return np.asarray(centres[..., None] * directions)

    def _slopes(self, gradients: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """Return gradients in units of the noise, and their lengths."""
        gradients *= self._spread
        gradients[:, np.isnan(rows)] = 0
        return gradients, np.sqrt(np.einsum("krc,krc->kr", gradients, gradients))[..., None]
