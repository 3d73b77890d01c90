"""Telling images from tables, and laying their pixels out for display."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CHANNEL_COUNTS = (1, 3, 4)


@dataclass(frozen=True)
class Picture:
    height: int
    width: int
    channels: int
    channels_first: bool

    def arrange(self, flat: NDArray[Any]) -> NDArray[Any]:
        """Reshape (..., pixels) to (..., height, width, channels)."""
        rest = flat.shape[:-1]
        if self.channels_first:
            return np.moveaxis(flat.reshape(*rest, self.channels, self.height, self.width), -3, -1)
        return flat.reshape(*rest, self.height, self.width, self.channels)

    def flatten(self, arranged: NDArray[Any]) -> NDArray[Any]:
        """Undo `arrange`."""
        own = np.moveaxis(arranged, -1, -3) if self.channels_first else arranged
        return own.reshape(*arranged.shape[:-3], -1)

    @property
    def patch_side(self) -> int:
        """The side of the squares that occlusion hides: about 14 to a side of the image."""
        return max(1, round(min(self.height, self.width) / 14))

    def patch_shape(self, axes: int) -> tuple[int, ...]:
        square, depth = (self.patch_side,) * 2, (self.channels,) * (axes - 2)
        return (*depth, *square) if self.channels_first else (*square, *depth)


def find_picture(values: NDArray[np.float64], row_shape: tuple[int, ...]) -> Picture | None:
    match row_shape:
        case (height, width) if min(height, width) > 1:
            return Picture(height, width, 1, False)
        case (first, height, width) if first in _CHANNEL_COUNTS:
            return Picture(height, width, first, True)
        case (height, width, last) if last in _CHANNEL_COUNTS:
            return Picture(height, width, last, False)
        case (size,) if size >= 256 and math.isqrt(size) ** 2 == size:
            # Flattened grey images: a square number of columns that share one black level.
            darkest = values.min(axis=0)
            if np.mean(darkest == darkest.min()) > 0.9:
                return Picture(math.isqrt(size), math.isqrt(size), 1, False)
    return None
