"""The layers of a network whose outputs are maps over the row: its image, volume or time."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..._inputs.images import Images
from ..classes import Integers
from ..object_graph import ObjectGraph, is_module
from .map_layout import (
    CONVOLUTIONS,
    Call,
    Influence,
    Layout,
    Plane,
    layouts,
    plane_of_convolution,
    plane_of_patches,
)
from .torch_model import TorchModel, gradients_enabled

_NO_LAYER = "it needs a convolution along the axes of a row, or a transformer's tokens for patches"


class NoMapsError(ValueError):
    """Its text is a clause that says why."""


class MapLayer(NamedTuple):
    name: str
    layout: Layout
    plane: Plane

    def enlarged(self, maps: torch.Tensor, data: Data) -> Floats:
        """Return maps of (rows, 1, *grid) as flat rows, the same along the row's other axes."""
        shape, axes = _shape(data), self.plane.axes
        padded = shape + (1,) * len(axes)
        large = torch.nn.functional.interpolate(
            maps.float().flip([2 + k for k in self.plane.reversed]),
            [padded[axis] for axis in axes],
            mode=["linear", "bilinear", "trilinear"][len(axes) - 1],
        )
        own = checks.as_numpy(large[:, 0]).reshape(*large[:, 0].shape, *[1] * len(shape))
        own = np.moveaxis(own, range(1, 1 + len(axes)), [1 + axis for axis in axes])
        rows = np.broadcast_to(own, (len(maps), *padded)).reshape(len(maps), *shape)
        return (
            data.picture.flatten(rows) if isinstance(data, Images) else rows.reshape(len(rows), -1)
        )


def _shape(data: Data) -> tuple[int, ...]:
    return data.picture[:3] if isinstance(data, Images) else data.row_shape


def named_layers(model: Any) -> dict[str, torch.nn.Module]:
    """For a function, those of the first network that it refers to."""
    networks = [model] if is_module(model) else ObjectGraph(model).modules()
    return dict(networks[0].named_modules()) if networks else {}


def _tensor(output: Any) -> Any:
    return output[0] if isinstance(output, tuple) and output else output


def chosen_layer(model: TorchModel, data: Data, wanted: str | None) -> MapLayer:
    layers = named_layers(model.user)
    if wanted is not None and wanted not in layers:
        raise ValueError(
            f"The model has no layer {wanted!r}. Its last ones are {checks.listed([*layers][-8:])}."
        )
    calls: list[Call] = []  # in the order in which they end
    generator = np.random.default_rng(0)
    steps = np.where(data.spread > 0, data.spread, 1) * generator.uniform(
        0.1, 1, data.feature_count
    )
    pair = data.filled(data.population.values[:1]) + np.array([[0], [1]]) * steps

    def note(name: str, layer: torch.nn.Module, given: Any, output: Any) -> None:
        own = _tensor(output)
        if torch.is_tensor(own) and own.requires_grad and own.ndim > 2 and len(own) == len(pair):
            calls.append(Call(name, layer, _tensor(given), own))

    def influence(values: torch.Tensor) -> Floats:
        found = None
        if torch.is_tensor(values) and values.requires_grad:
            weights = model.tensor(generator.uniform(0.5, 1, tuple(values.shape))).to(values)
            (found,) = torch.autograd.grad(values, rows, weights, True, allow_unused=True)
        sizes = 0 * steps if found is None else np.abs(checks.as_floats("A gradient", found[1]))
        flat = np.nan_to_num(sizes.ravel()) * steps
        return (
            data.picture.arrange(flat) if isinstance(data, Images) else flat.reshape(_shape(data))
        )

    with ExitStack() as hooks, gradients_enabled():
        for name, layer in layers.items():
            if name and not isinstance(layer, torch.jit.ScriptModule):
                hooks.enter_context(layer.register_forward_hook(partial(note, name)))
        rows = model.tensor(pair).requires_grad_()
        result = model.forward(rows.clone())
        plane = _plane(calls, influence, is_picture=isinstance(data, Images))
        found = {name: one for name, one in layouts(calls, plane).items() if one}
        if wanted is not None and wanted not in found:
            raise NoMapsError(f"the layer {wanted!r} gives no maps over the {data.noun}")
        last_calls = {call.name: call for call in calls}
        name = wanted or _usual_layer([last_calls[name] for name in found], found, result)
    return MapLayer(name, found[name], plane)


def _plane(calls: list[Call], influence: Influence, *, is_picture: bool) -> Plane:
    first = next((call for call in calls if isinstance(call.layer, CONVOLUTIONS)), None)
    if first and torch.is_tensor(first.given) and (plane := plane_of_convolution(first, influence)):
        return plane
    if first and is_picture and first.output.ndim == 4:
        return Plane(tuple(first.output.shape[2:]), (0, 1))
    first = next((call for call in calls if isinstance(call.layer, torch.nn.Linear)), None)
    if first and (plane := plane_of_patches(first, influence)):
        return plane
    raise NoMapsError(_NO_LAYER)


def _usual_layer(calls: list[Call], found: dict[str, Layout], result: torch.Tensor) -> str:
    """Return the last norm of a transformer, or else the last convolution's block."""
    block = _last_block(calls)
    for name, layer, _, output in calls[::-1]:
        if name == block:
            return name
        if isinstance(layer, torch.nn.LayerNorm) and found[name].channels_last:
            # After the last attention, only the class's own token reaches the output.
            (slopes,) = torch.autograd.grad(result.max(), output, None, True, allow_unused=True)
            if slopes is not None and found[name].as_maps(slopes).any():
                return name
    raise NoMapsError(_NO_LAYER)


def _last_block(calls: list[Call]) -> str | None:
    """A residual block's own output says more than that of the convolution within it."""
    last = next((call for call in reversed(calls) if isinstance(call.layer, CONVOLUTIONS)), None)
    if last is None:
        return None
    blocks = [
        name
        for name, layer, _, output in calls
        if last.name.startswith(f"{name}.")
        and output.shape == last.output.shape
        and not isinstance(layer, torch.nn.Sequential)
    ]
    return min(blocks, key=len, default=last.name)


def maps_and_gradients(
    model: TorchModel, layer: MapLayer, rows: Floats, targets: Integers
) -> tuple[torch.Tensor, torch.Tensor]:
    """Only what follows the layer is recorded for the backward pass."""
    leaves: list[torch.Tensor] = []

    def cut(_layer: Any, _inputs: Any, output: Any) -> Any:
        torch.set_grad_enabled(True)
        leaves.append(_tensor(output).detach().clone().requires_grad_())
        onward = leaves[-1].clone()  # the next layer may work in place
        return (onward, *output[1:]) if isinstance(output, tuple) else onward

    with (
        named_layers(model.user)[layer.name].register_forward_hook(cut),
        gradients_enabled(),
        torch.no_grad(),
    ):
        chosen = model.forward(model.tensor(rows))[range(len(rows)), targets.tolist()]
        gradients = torch.autograd.grad(chosen.sum(), leaves[-1])[0]
    return layer.layout.as_maps(leaves[-1].detach()), layer.layout.as_maps(gradients)
