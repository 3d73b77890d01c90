"""Rows that are images, whose pixels share one unit."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .._basics.wording import counted
from . import changes
from .data import Change, Data, Floats, Parts
from .picture import Picture

_CHANNEL_COUNTS = (1, 3, 4)
_PATCHES_A_SIDE = 14


@dataclass(frozen=True, eq=False)
class Images(Data):
    kind = "images"
    noun = "image"
    reconstructible = True
    may_be_missing = False

    picture: Picture = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "picture", Picture(*self.picture))  # a file holds it as a list
        if math.prod(self.picture[:3]) != self.values.shape[1]:
            raise ValueError("the images' size is not that of the rows")

    @classmethod
    def read(cls, X: Any, as_table: Callable[[], Data]) -> Images | None:
        table = as_table()
        if table.column_names is not None or table.groups or table.levels:
            return None
        picture = _find_picture(table.population.values, table.row_shape)
        return picture and cls(
            table.values,
            table.row_shape,
            reference=table.reference,
            source=table.source,
            picture=picture,
        )

    def column_name(self, column: int) -> str:
        return f"pixel {', '.join(str(k) for k in np.unravel_index(column, self.row_shape))}"

    def sizes(self, rows: str) -> list[str]:
        return [f"{rows} of {self.picture.height} × {self.picture.width} pixels"]

    @property
    def row_phrase(self) -> str:
        height, width, channels, _ = self.picture
        return f"{height} × {width} pixels in {counted(channels, 'channel')}"

    @cached_property
    def spread(self) -> Floats:
        mean, variance = self.moments()
        return np.full(len(mean), np.sqrt(np.mean(variance) + mean.var()) or 1.0)

    @property
    def parts(self) -> Parts:
        height, width, channels, channels_first = self.picture
        side = max(1, round(min(height, width) / _PATCHES_A_SIDE))
        down, across, _ = np.indices((height, width, channels)) // side
        depth = (channels,) * (len(self.row_shape) - 2)
        window = (*depth, side, side) if channels_first else (side, side, *depth)
        return Parts(
            self.picture.flatten(down * (across.max() + 1) + across),
            window if len(self.row_shape) > 1 else (1,),
            f"{side} × {side} patches set to 0",
        )

    @cached_property
    def changes(self) -> dict[str, Change]:
        return changes.of_images(self.picture, self.population.values)

    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        arrange = self.picture.arrange  # shap's image plot takes channels last
        return {"values": arrange(attributions), "data": arrange(self.values)}


def _find_picture(values: Floats, row_shape: tuple[int, ...]) -> Picture | None:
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
