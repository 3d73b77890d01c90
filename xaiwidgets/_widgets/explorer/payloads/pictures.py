"""Images and heat maps as bytes."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ...._data.picture import Picture
from ...._metrics.tables import Floats, quotient
from ...._study.projection import spread_rows
from ...shared.codec import Payload

_THUMBNAIL_SIDE = 32
_THUMBNAIL_BYTES = 1_200_000


class ImageEncoder:
    """A study's images, all shown on one scale from its darkest to its brightest value."""

    def __init__(self, picture: Picture, features: Floats) -> None:
        self._picture = picture
        self._features = features
        self._darkest, self._brightest = features.min(), features.max()

    @property
    def shape(self) -> Payload:
        return _shape(self._picture.arrange(self._features[0]))

    def pictures(self, rows: list[int] | slice) -> NDArray[np.uint8]:
        return self.pictures_of(self._features[rows])

    def pictures_of(self, features: Floats) -> NDArray[np.uint8]:
        return self._as_bytes(self._picture.arrange(features))

    def thumbnails(self) -> Payload:
        """Return small copies of as many rows as the budget allows."""
        first = self._shrunk(0)
        rows = spread_rows(len(self._features), _THUMBNAIL_BYTES // first.size)
        pixels = self._as_bytes(np.stack([self._shrunk(row) for row in rows.tolist()]))
        return {"shape": _shape(first), "rows": rows.astype(np.uint32), "pixels": pixels}

    def heat_maps(self, attributions: Floats) -> Payload:
        """Sum over channels, and scale each row to its own peak."""
        maps = self._picture.arrange(attributions).sum(axis=-1).reshape(len(attributions), -1)
        peaks = np.abs(maps).max(axis=1)
        pixels = np.rint(127 * np.nan_to_num(quotient(maps, peaks[:, None])))
        return {"pixels": pixels.astype(np.int8), "peaks": peaks.astype(np.float32)}

    def _shrunk(self, row: int) -> Floats:
        image: Floats = self._picture.arrange(self._features[row])
        block = math.ceil(max(image.shape[:2]) / _THUMBNAIL_SIDE)
        for axis in (0, 1) if block > 1 else ():
            starts = np.arange(0, image.shape[axis], block)
            sizes = np.diff(starts, append=image.shape[axis])
            image = np.add.reduceat(image, starts, axis) / np.expand_dims(sizes, (1 - axis, 2))
        return image

    def _as_bytes(self, images: Floats) -> NDArray[np.uint8]:
        # A sampled point can lie outside the range of the rows.
        shares = np.clip((images - self._darkest) / (self._brightest - self._darkest or 1), 0, 1)
        return np.asarray(np.rint(255 * shares), dtype=np.uint8).reshape(len(images), -1)


def _shape(image: Floats) -> Payload:
    return dict(zip(("height", "width", "channels"), image.shape, strict=True))
