"""The players of a row, and the row with some of them absent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .matrix import Floats, Positions

# The last axis runs over players, and is true where one is present.
Masks = NDArray[np.bool_]


class Partition(NamedTuple):
    """A split of the features that holds for every row, such as patches, windows or channels."""

    of_feature: Positions
    names: Sequence[str] = ()
    phrase: str = ""  # what the parts are, such as "2 × 2 patches"
    window: tuple[int, ...] = ()  # the shape of one part, within a row

    def sums(self, by_feature: Floats) -> Floats:
        return _sums(by_feature, self.of_feature)


class Masker(NamedTuple):
    """An absent player's columns take their values from a row of the background."""

    player_of: Positions  # by feature; `size` for one that does not play, and so always stays
    feature_of: Positions  # by column
    size: int  # the number of players
    background: Floats  # (m, columns)

    @classmethod
    def of(cls, player_of: Positions, feature_of: Positions, background: Floats) -> Masker:
        """Return a masker in which every feature plays."""
        return cls(player_of, feature_of, int(player_of.max()) + 1, np.atleast_2d(background))

    @property
    def of_column(self) -> Positions:
        return self.player_of[self.feature_of]

    @property
    def _is_by_column(self) -> bool:
        return np.array_equal(self.of_column, np.arange(self.size))

    def columns(self, masks: Masks) -> Masks:
        """Turn masks of players into masks of columns."""
        if self._is_by_column:
            return masks
        stays = np.ones((*masks.shape[:-1], 1), bool)
        return np.concatenate([masks, stays], axis=-1).take(self.of_column, axis=-1)

    def differing(self, unequal: Masks) -> Masks:
        """Return (rows, players): whether any of a player's columns is `unequal`."""
        if self._is_by_column:
            return unequal
        return _sums(unequal.astype(float), self.of_column)[:, : self.size] > 0

    def repeated(self, by_player: Floats) -> Floats:
        """Give every feature its player's value, and 0 if it does not play."""
        return np.pad(by_player, ((0, 0), (0, 1))).take(self.player_of, axis=1)

    def shared_out(self, by_player: Floats) -> Floats:
        """Share each player's value evenly among its features, so that the sum stays."""
        return self.repeated(by_player / np.bincount(self.player_of)[: self.size])


def _sums(values: Floats, part_of: Positions) -> Floats:
    members = csr_array((np.ones(len(part_of)), part_of, np.arange(1 + len(part_of))))
    return np.asarray(values @ members)
