"""Errors for a feature that differs from the row in few background rows, such as a rare flag.

The replicates may meet none of those rows, and then agree however wrong they are.
"""

from __future__ import annotations

import numpy as np

from ..._inputs.data import Data, Floats
from ..._inputs.missing import differs
from .._sampling import REPLICATES

# A rare value tends to lie far out, so its draws get this many times the row's average variance.
_OUTSIZE = 2


class RareValues:
    def __init__(self, data: Data, background: Floats, draws: int) -> None:
        """The estimator `draws` this many rows of the background."""
        some = background[:: 1 + len(background) // 64]
        # A column's middle value is its commonest, if it has one that most rows share.
        self._usual, self._data, self._draws = np.sort(some, axis=0)[len(some) // 2], data, draws
        self._unusual = data.fold(differs(background, self._usual).mean(axis=0)[None]).clip(0, 1)

    def allowed_for(self, found: Floats, rows: Floats) -> Floats:
        """Return values and errors, with the noise of the draws that the replicates missed."""
        values, errors = np.hsplit(found, 2)
        is_usual = self._data.fold(differs(rows, self._usual).astype(float)) == 0
        shares = np.where(is_usual, self._unusual, 1)
        each = _OUTSIZE * np.square(errors).sum(axis=1) / (shares.sum(axis=1) + 1e-300)
        rarity = np.clip(2 - shares * self._draws / REPLICATES, 0, 1) * (shares < 0.5)
        return np.hstack([values, np.sqrt(errors**2 + each[:, None] * shares * rarity)])
