"""Rows that are images, whose pixels share one unit, at least within a channel."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .._basics.wording import counted
from . import changes
from .data import MOST_SINGLY, Arguments, Change, Data, Floats, window_of
from .masker import Masker, Partition
from .picture import Picture
from .recognition import flattened_side, in_pixel_range, likely_axes
from .superpixels import Superpixels

_CHANNEL_COUNTS = (1, 3, 4)
_ORDERS = [("height", "width"), ("channel", "height", "width"), ("height", "width", "channel")]
# Channels are in different units if the spread of all is this many times that of one.
_UNLIKE = 5
_PATCHES_A_SIDE = 14
# Each one costs calls of a large model, for every image and again to check it.
_USUAL_SUPERPIXELS = 9
_REGIONS = ["top left", "top", "top right", "left", "centre", "right"]
_REGIONS += ["bottom left", "bottom", "bottom right"]


@dataclass(frozen=True, eq=False)
class Images(Data):
    kind = "images"
    noun = "image"
    preview = "image"
    coalitions = 64
    reconstructible = True
    may_be_missing = False

    picture: Picture = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "picture", Picture(*self.picture))  # a file holds it as a list
        if math.prod(self.picture[:3]) != self.values.shape[1]:
            raise ValueError("the images' size is not that of the rows")

    @classmethod
    def read(cls, arguments: Arguments) -> Images | None:
        table = arguments.as_table()
        if arguments.axes is not None:
            arguments.refuse_all_but("images", "reference", "axes")
            picture: Picture | None = _named_picture(arguments.axis_names, table.row_shape)
        elif table.column_names is not None or table.groups or table.levels:
            return None
        else:
            picture = _find_picture(table.population.values, table.row_shape)
            if picture and (axes := likely_axes(table.population.values, table.row_shape)):
                raise ValueError(
                    f"The rows of X, of shape {table.row_shape}, could be series or images, which "
                    f"differ in their noise and baselines. Pass axes={axes!r} for series, or "
                    f"axes={_ORDERS[0]!r} for images.".replace("'", '"')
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

    @property
    def map_layout(self) -> tuple[tuple[int, ...], bool]:
        return self.picture[:2], self.picture.channels_first or len(self.row_shape) < 3

    def sizes(self, rows: str) -> list[str]:
        return [f"{rows} of {self.picture.height} × {self.picture.width} pixels"]

    @property
    def row_phrase(self) -> str:
        height, width, channels, _ = self.picture
        return f"{height} × {width} pixels in {counted(channels, 'channel')}"

    @cached_property
    def spread(self) -> Floats:
        mean, variance = map(self.picture.arrange, self.moments())
        shared = np.sqrt(np.mean(variance) + mean.var()) or 1.0
        own = np.sqrt(variance.mean(axis=(0, 1)) + mean.var(axis=(0, 1)))
        own[np.ptp(self.picture.arrange(self.population.values), axis=(0, 1, 2)) == 0] = 0
        unlike = shared > _UNLIKE * own.min(where=own > 0, initial=np.inf)
        by_channel = unlike and not in_pixel_range(self.population.values)
        return self.picture.flatten(np.full(mean.shape, own if by_channel else shared))

    @cached_property
    def zero_is_far(self) -> bool:
        """Pictures keep zero. Maps whose channels differ in unit, as the weather's do, are none."""
        return bool(np.ptp(self.spread)) and super().zero_is_far

    @property
    def player_noun(self) -> str | None:  # type: ignore[override]
        return "superpixel" if self.feature_count > MOST_SINGLY else None

    def partition(self, window: tuple[int, ...] | None = None) -> Partition:
        height, width, channels, channels_first = self.picture
        if window and len(window) == 3 and window[0 if channels_first else 2] == channels:
            window = window[1:] if channels_first else window[:2]  # as captum takes it
        usual = max(1, round(min(height, width) / _PATCHES_A_SIDE))
        tall, wide = window_of(self, window, ["rows", "columns"]) or (usual, usual)
        down, across, _ = np.indices((height, width, channels))
        depth = (channels,) * (len(self.row_shape) - 2)
        shape = (*depth, tall, wide) if channels_first else (tall, wide, *depth)
        return Partition(
            self.picture.flatten(down // tall * math.ceil(width / wide) + across // wide),
            window=shape if len(self.row_shape) > 1 else (1,),
            phrase=f"{tall} × {wide} patches",
        )

    def masker(self, row: Floats, segments: Any = None) -> Masker:
        wanted = _USUAL_SUPERPIXELS if segments is None else segments
        return Superpixels(self.picture, row, wanted, "median").masker

    def usual_players(self, segments: Any = None) -> int:
        if segments is None:
            return _USUAL_SUPERPIXELS
        return int(np.max(segments) + (np.ndim(segments) > 0))

    @property
    def neutral_row(self) -> Floats:
        return self.mean_row if self.zero_is_far else np.zeros(self.feature_count)

    @cached_property
    def topics(self) -> Partition:
        height, width, channels, _ = self.picture
        down, across, _ = np.indices((height, width, channels))
        return Partition(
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

    @cached_property
    def changes(self) -> dict[str, Change]:
        return changes.of_images(self.picture, self.population.values)

    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        arrange = self.picture.arrange  # shap's image plot takes channels last
        return {"values": arrange(attributions), "data": arrange(self.values)}


def _named_picture(axes: tuple[str, ...], row_shape: tuple[int, ...]) -> Picture:
    sizes = {"channel": 1} | dict(zip(axes, row_shape, strict=False))
    if (
        axes not in _ORDERS
        or len(axes) != len(row_shape)
        or sizes["channel"] not in _CHANNEL_COUNTS
    ):
        raise ValueError(
            'For images, axes must be ("height", "width"), with "channel" first or last if there '
            f"are 1, 3 or 4; got {axes!r}, and each row of X has the shape {row_shape}."
        )
    return Picture(sizes["height"], sizes["width"], sizes["channel"], axes[0] == "channel")


def _find_picture(values: Floats, row_shape: tuple[int, ...]) -> Picture | None:
    match row_shape:
        case (height, width) if min(height, width) > 1:
            return Picture(height, width, 1, False)
        case (first, height, width) if first in _CHANNEL_COUNTS:
            return Picture(height, width, first, True)
        case (height, width, last) if last in _CHANNEL_COUNTS:
            return Picture(height, width, last, False)
        case (size,) if size >= 256 and (side := flattened_side(values)):
            darkest = values.min(axis=0)
            if np.mean(darkest == darkest.min()) > 0.9:  # the pixels share one black level
                return Picture(side, side, 1, False)
    return None
