"""Outputs with more than one axis, such as a segmentation or a forecast of several channels."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .._inputs.data import Data
from .classes import is_predicted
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
    if target is None or axis is None or is_predicted(target, []):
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
    if data.map_layout is None or len(shape) != len(data.map_layout[0]) + 1:
        return None
    extent, channels_first = data.map_layout
    ends = [(0, shape[1:]), (len(extent), shape[:-1])][:: 1 if channels_first else -1]
    if exact := [axis for axis, rest in ends if rest == extent]:
        return exact[0]
    # A picture's map may be coarser than it is. A series of another length is a forecast.
    scales = [(axis, np.divide(rest, extent)) for axis, rest in ends if len(extent) > 1]
    return next((axis for axis, by in scales if by.max() <= 1.25 * by.min()), None)
