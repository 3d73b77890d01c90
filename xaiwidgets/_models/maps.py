"""Outputs with more than one axis, such as a segmentation or a forecast of several channels."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .._inputs.data import Data
from .._inputs.images import Images
from .._inputs.series import Series
from .classes import PREDICTED
from .model import Model


def average_over_map(model: Model, data: Data, target: Any, *, needs_target: bool) -> Any:
    """Set a model that returns a map to give each class's mean over it, if `target` picks one.

    Return the target that is left to choose a column with.
    """
    if model.readout.computes or model.readout.ids is not None:
        return target
    rows = data.values[:2]
    shape = tuple(np.shape(model.answer(rows)))[1:]
    if sum(length > 1 for length in shape) < 2 or (target is None and not needs_target):
        return target
    axis = _class_axis(shape, data)
    by_row = isinstance(target, str) and target == PREDICTED
    if target is None or axis is None or by_row:
        classes = "" if axis is None else "a class for its mean over the map, as in target=0, or "
        places = ", ".join(["0"] * len(shape))
        raise ValueError(
            f"The model returns an array of shape {shape} for each row, which has no one number to "
            f"explain. Pass {classes}a function of it, as in target=lambda out: out[:, {places}]."
        )
    model.readout = replace(model.readout, class_axis=1 + axis)
    return target


def _class_axis(shape: tuple[int, ...], data: Data) -> int | None:
    """Return the first or the last axis, if the others lie as the input's own do."""
    extent: tuple[int, ...]
    if isinstance(data, Images):
        extent = data.picture[:2]
        channels_first = data.picture.channels_first or len(data.row_shape) < 3
    elif isinstance(data, Series):
        extent, channels_first = (data.steps,), data.axes[0] != "time" or len(data.axes) == 1
    else:
        return None
    if len(shape) != len(extent) + 1:
        return None
    ends = [(0, shape[1:]), (len(extent), shape[:-1])][:: 1 if channels_first else -1]
    if exact := [axis for axis, rest in ends if rest == extent]:
        return exact[0]
    # A picture's map may be coarser than it is. A series of another length is a forecast.
    scales = [(axis, np.divide(rest, extent)) for axis, rest in ends if len(extent) > 1]
    return next((axis for axis, by in scales if by.max() <= 1.25 * by.min()), None)
