"""Where a layer's output has its channels, and where its other axes lie in the row."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.ndimage import center_of_mass
from torch import nn

from ..._basics import checks
from ..._inputs.data import Floats

CONVOLUTIONS = nn.Conv1d, nn.Conv2d, nn.Conv3d
# After attention, a transformer's own tokens can be told only by their place: they come first.
_MOST_EXTRA_TOKENS = 5
# The centres of an axis's two halves are half of it apart; a crop brings them closer.
_LEAST_APART = 0.35

# Gives the size of the gradient of some values by each number of a row, in the row's shape.
Influence = Callable[[torch.Tensor], Floats]


class Call(NamedTuple):
    """One run of a layer, on two rows that differ everywhere."""

    name: str
    layer: nn.Module
    given: Any
    output: torch.Tensor


class Plane(NamedTuple):
    """The first grid that the network lays over a row."""

    grid: tuple[int, ...]
    axes: tuple[int, ...]  # the row's, for each of the grid's; beyond the row's for a length of 1
    reversed: tuple[int, ...] = ()  # the grid's axes that run backwards


class Layout(NamedTuple):
    channels_last: bool
    grid: tuple[int, ...]
    tokens: list[int] | None = None  # those that stand for patches

    def as_maps(self, output: torch.Tensor) -> torch.Tensor:
        """Return (rows, channels, *grid)."""
        own = output if self.tokens is None else output[:, self.tokens]
        own = own.movedim(-1, 1) if self.channels_last else own
        return own.reshape(len(output), -1, *self.grid)


def plane_of_convolution(call: Call, influence: Influence) -> Plane | None:
    """Each axis of its input runs along the axis of the row on which its two halves part."""
    axes, backwards = [], []
    for k, length in enumerate(call.given.shape[2:]):
        first, second = (influence(half) for half in call.given.tensor_split(2, dim=2 + k))
        if length == 1:
            axes.append(first.ndim + k)
            continue
        apart = _centre(second) - _centre(first)
        axes.append(int(np.abs(apart).argmax()))
        if not abs(apart[axes[-1]]) > _LEAST_APART:
            return None
        backwards += [k] * bool(apart[axes[-1]] < 0)
    grid = tuple(call.output.shape[2:])
    return Plane(grid, tuple(axes), tuple(backwards)) if len(set(axes)) == len(axes) else None


def plane_of_patches(call: Call, influence: Influence) -> Plane | None:
    """Without a convolution, what one token depends on shows the size of a patch."""
    tokens = call.output.flatten(1, -2)
    kept = _varying(tokens)
    covered = influence(tokens[:, kept[:1]]) > 0
    sides = [len(np.unique(places)) or 1 for places in np.nonzero(covered)]
    counts = {k: n // side for k, (n, side) in enumerate(zip(covered.shape, sides, strict=True))}
    grid = {k: count for k, count in counts.items() if count > 1}
    fits = 0 < len(grid) <= 3 and math.prod(grid.values()) == len(kept)
    return Plane(tuple(grid.values()), tuple(grid)) if fits else None


def _centre(weights: Floats) -> Floats:
    """Return their centre, as a share of each axis; NaN if there are none."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.divide(center_of_mass(weights), weights.shape))


def _varying(tokens: torch.Tensor) -> list[int]:
    """Before any attention, a token that is the same for both rows is the network's own."""
    return np.flatnonzero(checks.as_numpy((tokens[0] != tokens[1]).any(dim=-1))).tolist()


def layouts(calls: list[Call], plane: Plane) -> dict[str, Layout | None]:
    """Return each layer's layout in its last run, or None if it gives no maps; in order of end."""
    found: dict[str, Layout | None] = {}
    earlier: list[tuple[Call, bool]] = []
    grids, patches = {plane.grid: None}, dict[int, list[int]]()
    for call in calls:
        last, shape, layout = _has_channels_last(call, earlier), tuple(call.output.shape), None
        earlier.append((call, last))
        if last and len(shape) == 3:
            tokens = patches.setdefault(shape[1], _varying(call.output))
            if grid := _grid_of(len(tokens), list(grids)):
                layout = Layout(last, grid, tokens[-math.prod(grid) :])
        elif len(shape) == 2 + len(plane.grid):
            layout = Layout(last, shape[1:-1] if last else shape[2:])
            grids[layout.grid] = None
        found.pop(call.name, None)
        found[call.name] = layout if layout and math.prod(layout.grid) > 1 else None
    return found


def _has_channels_last(call: Call, earlier: list[tuple[Call, bool]]) -> bool:
    """A layer that does not fix their place keeps that of what came before."""
    shape = call.output.shape
    if isinstance(call.layer, CONVOLUTIONS):
        return False
    if isinstance(call.layer, nn.Linear) or not earlier:
        return True
    if shape[1] == shape[-1] and type(call.layer) is nn.LayerNorm:
        return True
    for other, last in earlier[::-1]:
        if other.output.shape == shape and not other.name.startswith(f"{call.name}."):
            return last
    other, last = earlier[-1]
    channels = other.output.shape[-1 if last else 1]
    if (shape[1] == channels) != (shape[-1] == channels):
        return bool(shape[-1] == channels)
    return last or len(shape) != other.output.ndim


def _grid_of(tokens: int, known: list[tuple[int, ...]]) -> tuple[int, ...] | None:
    """Return the grid with this many places: a known one, or that with its patches merged."""
    grids = [grid for one in reversed(known) for grid in _merged(one)]
    fitting = [grid for grid in grids if 0 <= tokens - math.prod(grid) <= _MOST_EXTRA_TOKENS]
    return max(fitting, key=math.prod, default=None)


def _merged(grid: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for halvings in range(max(grid).bit_length()):
        yield tuple(-(-length // 2**halvings) for length in grid)
        yield tuple(max(1, length // 2**halvings) for length in grid)
