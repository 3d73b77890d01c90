"""The layers of a vision network whose outputs lie on the image's plane."""

from __future__ import annotations

import math
from contextlib import ExitStack
from typing import Any

import torch

from ..._basics import checks
from ..._data.data import Floats
from ..classes import Integers
from ..reach import Reach, is_module
from .torch_model import TorchModel, gradients_enabled

# A vision transformer puts up to this many tokens of its own before those of the patches.
_MOST_EXTRA_TOKENS = 5


class NoMapsError(ValueError):
    """Its text is a clause that says why."""


def named_layers(model: Any) -> dict[str, torch.nn.Module]:
    """For a function, those of the first network that it refers to."""
    networks = [model] if is_module(model) else Reach(model).modules()
    return dict(networks[0].named_modules()) if networks else {}


def _tensor(output: Any) -> Any:
    return output[0] if isinstance(output, tuple) and output else output


def _as_maps(output: Any) -> torch.Tensor | None:
    """Return (rows, channels, height, width), also of a transformer's tokens."""
    if not isinstance(output, torch.Tensor):
        return None
    if output.ndim == 4:
        return output if output.shape[2] * output.shape[3] > 1 else None
    side = math.isqrt(output.shape[1]) if output.ndim == 3 else 0
    if side < 2 or output.shape[1] - side**2 > _MOST_EXTRA_TOKENS:
        return None
    return output[:, -(side**2) :].transpose(1, 2).reshape(len(output), -1, side, side)


def chosen_layer(model: TorchModel, row: Floats, wanted: str | None) -> str:
    layers = named_layers(model.user)
    if wanted is not None and wanted not in layers:
        raise ValueError(
            f"The model has no layer {wanted!r}. Its last ones are {checks.listed([*layers][-8:])}."
        )
    outputs: dict[str, torch.Tensor] = {}  # in the order in which they end

    def note(name: str, output: Any) -> None:
        if _as_maps(_tensor(output)) is not None and _tensor(output).requires_grad:
            outputs.pop(name, None)
            outputs[name] = _tensor(output)

    with ExitStack() as hooks, gradients_enabled():
        for name, layer in layers.items():
            if name and not isinstance(layer, torch.jit.ScriptModule):
                hooks.enter_context(
                    layer.register_forward_hook(lambda _, __, out, name=name: note(name, out))
                )
        result = model.forward(model.tensor(row).requires_grad_().clone())
        if wanted is not None and wanted not in outputs:
            raise NoMapsError(f"the layer {wanted!r} gives no maps over the image")
        return wanted or _last_norm(layers, outputs, result) or _last_block(layers, outputs)


def _last_norm(
    layers: dict[str, Any], outputs: dict[str, torch.Tensor], result: torch.Tensor
) -> str:
    """After the last attention, only the class's own token reaches the output."""
    for name, output in reversed(outputs.items()):
        if isinstance(layers[name], torch.nn.Conv2d):
            break
        if output.ndim == 3 and isinstance(layers[name], torch.nn.LayerNorm):
            found = torch.autograd.grad(result.max(), output, retain_graph=True, allow_unused=True)
            if (maps := _as_maps(found[0])) is not None and maps.any():
                return name
    return ""


def _last_block(layers: dict[str, Any], outputs: dict[str, torch.Tensor]) -> str:
    """A residual block's own output says more than that of the convolution within it."""
    convolutions = [name for name in outputs if isinstance(layers[name], torch.nn.Conv2d)]
    if not convolutions:
        raise NoMapsError("it needs a 2-D convolution, or the tokens of a vision transformer")
    last = convolutions[-1]
    blocks = [
        name
        for name, output in outputs.items()
        if last.startswith(f"{name}.")
        and output.shape == outputs[last].shape
        and not isinstance(layers[name], torch.nn.Sequential)
    ]
    return min(blocks, key=len, default=last)


def maps_and_gradients(
    model: TorchModel, name: str, rows: Floats, targets: Integers
) -> tuple[torch.Tensor, torch.Tensor]:
    """Only what follows the layer is recorded for the backward pass."""
    leaves: list[torch.Tensor] = []

    def cut(_layer: Any, _inputs: Any, output: Any) -> Any:
        torch.set_grad_enabled(True)
        leaves.append(_tensor(output).detach().clone().requires_grad_())
        onward = leaves[-1].clone()  # the next layer may work in place
        return (onward, *output[1:]) if isinstance(output, tuple) else onward

    with (
        named_layers(model.user)[name].register_forward_hook(cut),
        gradients_enabled(),
        torch.no_grad(),
    ):
        chosen = model.forward(model.tensor(rows))[range(len(rows)), targets.tolist()]
        gradients = torch.autograd.grad(chosen.sum(), leaves[-1])[0]
    maps, slopes = _as_maps(leaves[-1].detach()), _as_maps(gradients)
    assert maps is not None
    assert slopes is not None
    return maps, slopes
