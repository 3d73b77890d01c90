"""Rows that are images, whose pixels share one unit."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .._basics.wording import counted
from . import changes
from .data import MOST_SINGLY, Change, Data, Floats, Offer, Parts, Topics
from .picture import Picture
from .series import likely_axes

_CHANNEL_COUNTS = (1, 3, 4)
_PATCHES_A_SIDE = 14
_REGIONS = ["top left", "top", "top right", "left", "centre", "right"]
_REGIONS += ["bottom left", "bottom", "bottom right"]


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
    def read(cls, offer: Offer) -> Images | None:
        table = offer.as_table()
        if table.column_names is not None or table.groups or table.levels:
            return None
        picture = _find_picture(table.population.values, table.row_shape)
        axes = likely_axes(table.values, table.row_shape)
        if picture and axes and np.isnan(table.values).any():
            raise ValueError(
                f"X holds NaN, which an image cannot. If its rows are series, pass axes={axes!r}."
            )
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
    def piece(self) -> str | None:  # type: ignore[override]
        return "superpixel" if self.feature_count > MOST_SINGLY else None

    def parts_by(self, window: tuple[int, ...] | None) -> Parts:
        height, width, channels, channels_first = self.picture
        if window and len(window) == 3 and window[0 if channels_first else 2] == channels:
            window = window[1:] if channels_first else window[:2]  # as captum takes it
        usual = max(1, round(min(height, width) / _PATCHES_A_SIDE))
        tall, wide = self.window_of(window, ["rows", "columns"]) or (usual, usual)
        down, across, _ = np.indices((height, width, channels))
        depth = (channels,) * (len(self.row_shape) - 2)
        shape = (*depth, tall, wide) if channels_first else (tall, wide, *depth)
        return Parts(
            self.picture.flatten(down // tall * math.ceil(width / wide) + across // wide),
            shape if len(self.row_shape) > 1 else (1,),
            f"{tall} × {wide} patches set to 0",
        )

    @property
    def neutral_row(self) -> Floats:
        return self.hidden_row

    @cached_property
    def topics(self) -> Topics:
        height, width, channels, _ = self.picture
        down, across, _ = np.indices((height, width, channels))
        return Topics(
            self.picture.flatten(3 * (3 * down // height) + 3 * across // width), _REGIONS
        )

    def scrambled(
        self, attributions: Floats, rows: Floats, generator: np.random.Generator
    ) -> Floats:
        """Move each map as a whole: scattered pixels would be noise that no model survives."""
        sizes = np.array(self.picture[:2])
        shifts = generator.integers(sizes // 4, 1 + 3 * sizes // 4, (len(rows), 2))
        maps = zip(self.picture.arrange(attributions), shifts.tolist(), strict=True)
        return self.picture.flatten(np.array([np.roll(one, by, (0, 1)) for one, by in maps]))

    @property
    def distance_warning(self) -> str | None:
        if (axes := likely_axes(self.values, self.row_shape)) is None:
            return super().distance_warning
        return (
            f"X was read as images of {self.row_phrase}, which share one scale of noise. It looks "
            f"like series: if it is, pass axes={axes!r}.".replace("'", '"')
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
