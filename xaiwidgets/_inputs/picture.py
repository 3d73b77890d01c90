"""How an image's pixels lie in a flat row."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Picture(NamedTuple):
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
