"""Telling pictures from series and from wide tables, where X has only its shape and its values."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

_ROWS_READ = 100
# In a picture, neighbouring lines differ by less than this share of what distant lines do.
_SMOOTH = 0.8
# Spreads this many times apart are in different units.
_UNLIKE = 20
# A drawing has at least this share of its pixels at the darkest value.
_GROUND = 0.2


def in_pixel_range(values: NDArray[np.float64]) -> bool:
    """Whether they lie in 0 to 255, or near zero as normalised pixels do."""
    low, high = values.min(), values.max()
    return bool((low >= 0 and high <= 255) or (low >= -3 and high <= 3))


def flattened_side(values: NDArray[np.float64], channels: int = 1) -> int | None:
    """Return the side of the square pictures that these flat rows hold, if they hold any."""
    side = math.isqrt(values.shape[1] // channels)
    if side < 8 or channels * side**2 != values.shape[1]:
        return None
    rows = values[:_ROWS_READ]

    def roughness(lag: int) -> float:
        return float(np.mean((rows - np.roll(rows, lag, axis=1)) ** 2))

    # A pixel is like the one below it, which is further along the row than many that it is unlike.
    for step in {1, channels}:
        if max(roughness(step), roughness(step * side)) < _SMOOTH * roughness(step * (side // 2)):
            return side
    return None


def likely_axes(values: NDArray[np.float64], row_shape: tuple[int, ...]) -> tuple[str, str] | None:
    """Return the axes of rows that may well be series: too narrow for images, or not like them."""
    if len(row_shape) != 2:
        return None
    short, long = sorted(row_shape)
    rows = np.nan_to_num(values[:_ROWS_READ]).reshape(-1, *row_shape)
    lines = {"first": rows.swapaxes(0, 1), "last": rows.transpose(2, 0, 1)}
    narrow, other = ("last", "first") if row_shape[1] == short else ("first", "last")
    axes = {"last": ("time", "channel"), "first": ("channel", "time")}
    if long >= 2.5 * short and short <= 24:
        return axes[narrow]
    for across, along in [(narrow, other), (other, narrow)]:
        if _is_smooth(lines[across]):
            continue
        if _differ_in_unit(lines[across]) and (long >= 1.5 * short or not in_pixel_range(rows)):
            return axes[across]
        # A picture is smooth both ways, but for strokes on a plain ground.
        if _is_smooth(lines[along]) and np.mean(rows == rows.min()) < _GROUND:
            return axes[across]
    no_pixels = rows.max() > 255 or (rows.min() < 0 and long >= 2 * short)
    return axes[narrow] if no_pixels and not _is_smooth(lines[narrow]) else None


def _is_smooth(lines: NDArray[np.float64]) -> bool:
    """Whether each line goes with the next more than with a distant one, whatever their units."""
    flat = lines.reshape(len(lines), -1)
    flat = flat[np.ptp(flat, axis=1) > 0]
    if len(flat) < 8:
        return False
    scores = (flat - flat.mean(axis=1, keepdims=True)) / flat.std(axis=1, keepdims=True)
    near, far = (np.median(((scores[k:] - scores[:-k]) ** 2).mean(1)) for k in (1, len(flat) // 2))
    return bool(near < _SMOOTH * far)


def _differ_in_unit(lines: NDArray[np.float64]) -> bool:
    """Whether the scale that they would share as pixels dwarfs that of one of them."""
    spreads = lines.std(axis=(1, 2))[np.ptp(lines, axis=(1, 2)) > 0]
    return len(spreads) > 0 and bool(max(spreads.max(), lines.std()) > _UNLIKE * spreads.min())
