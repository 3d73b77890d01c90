"""A true upper bound on a network's Lipschitz constant in the 2-norm, or none.

The network is run once while every torch operation is watched. Each tensor that depends on the
input carries a bound, which `lipschitz_rules` passes on, so skip connections and functional
activations need no special case. Anything without a rule ends the bound, with the reason.
"""

from __future__ import annotations

import copy
import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from ..._basics import checks
from ..._inputs.data import Floats
from ..model import Model
from ..snapshot import deep_snapshot
from .activations import OUTPUT, is_batch, watching
from .lipschitz_rules import NoRuleError, bound_after

_NO_LAYER = (torch.nn.Flatten, torch.nn.Unflatten, torch.nn.Identity, torch.nn.Dropout)
_ABOUT_THE_SHAPE = {
    *("size", "dim", "numel", "__len__", "is_floating_point", "is_contiguous", "stride"),
    *("shape", "ndim", "dtype", "device", "requires_grad", "is_cuda", "layout", "is_nested"),
}
# Room for the rounding in a spectral norm, and in a single-precision model's own outputs.
_ROUNDING = 1 + 1e-6


@dataclass(frozen=True, eq=False)
class Layer:
    call: int
    name: str
    kind: str
    width: int
    weight: Floats | None  # a convolution's kernel has a row for each output channel
    upper: float  # from the input to here; NaN if unknown
    note: str


def _version(tensor: torch.Tensor) -> int:
    return tensor._version  # noqa: SLF001  # the only sign of a change in place


class _Bounds(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        # Holding each tensor keeps its id from being given to another.
        self.known: dict[int, tuple[torch.Tensor, float]] = {}
        self.lost: str | None = None
        self.watching = True

    def of(self, thing: Any) -> float:
        """Return 0 for a constant."""
        return self.known[id(thing)][1] if id(thing) in self.known else 0.0

    def set(self, tensor: torch.Tensor, bound: float) -> None:
        self.known[id(tensor)] = (tensor, bound)

    def __torch_function__(
        self,
        func: Any,
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if not self.watching or self.lost:
            return func(*args, **kwargs)
        name = func.__self__.__name__ if func.__name__ == "__get__" else func.__name__
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        versions = [_version(tensor) for tensor in tensors]
        result = func(*args, **kwargs)
        if name in _ABOUT_THE_SHAPE:
            return result
        try:
            self._follow(name, args, kwargs, result, tensors, versions)
        except NoRuleError as why:
            self.lost = str(why)
        return result

    def _follow(
        self,
        name: str,
        args: Any,
        kwargs: Any,
        result: Any,
        tensors: list[torch.Tensor],
        versions: list[int],
    ) -> None:
        # Weights are frozen, so only what came from the input asks for gradients.
        if any(tensor.requires_grad and id(tensor) not in self.known for tensor in tensors):
            raise NoRuleError("part of it runs where its operations cannot be seen")
        if not any(id(tensor) in self.known for tensor in tensors):
            return
        if not isinstance(result, torch.Tensor) or not result.is_floating_point():
            raise NoRuleError(f"it uses {name}, for which none is known")
        bound = bound_after(name, args, kwargs, result, self.of)
        changed = [
            t for t, version in zip(tensors, versions, strict=True) if _version(t) != version
        ]
        for tensor in changed:
            self._changed_in_place(tensor, bound)
        self.set(result, bound)

    def _changed_in_place(self, tensor: torch.Tensor, bound: float) -> None:
        """Views share their numbers, so each of them may now hold some of the new ones."""
        place = tensor.untyped_storage().data_ptr()
        if id(tensor) not in self.known:
            raise NoRuleError("it writes its input into another tensor")
        for other, before in list(self.known.values()):
            if other is not tensor and other.untyped_storage().data_ptr() == place:
                whole = (
                    other.numel()
                    == tensor.numel()
                    == tensor.untyped_storage().nbytes() // tensor.itemsize
                )
                self.set(other, bound if whole else math.hypot(before, bound))


def trace_layers(model: Model, rows: Floats, stretch: float) -> list[Layer]:
    """List the layers in the order that they run. The input's own bound is `stretch`."""
    own: Any = copy.copy(model)
    own.call = deep_snapshot(model.call)
    bounds, layers, calls = _Bounds(), [], itertools.count()
    last: list[Any] = [None]
    declared: list[float] = []

    def before_declared(module: Any, inputs: Any) -> None:
        declared.append(bounds.of(inputs[0]))
        bounds.watching = False

    def after_declared(module: Any, inputs: Any, output: Any) -> None:
        bounds.set(output, declared.pop() * float(module.lipschitz_constant))
        bounds.watching = not declared

    def layer_of(call: int, name: str, kind: str, module: Any, output: torch.Tensor) -> Layer:
        known = bounds.lost is None and id(output) in bounds.known
        why = bounds.lost or "its output cannot be traced back to its input"
        note = "" if known else f"The network has no upper bound from here on: {why}."
        upper = bounds.of(output) * _ROUNDING if known else math.nan
        return Layer(call, name, kind, output[0].numel(), _weight(module), upper, note)

    def seen(name: str, module: Any, output: Any) -> None:
        call, was_watching, bounds.watching = next(calls), bounds.watching, False
        if is_batch(output, len(rows)) and not isinstance(module, _NO_LAYER):
            layers.append(layer_of(call, name, type(module).__name__, module, output))
            last[0] = output.detach().clone().reshape(len(rows), -1)
        bounds.watching = was_watching

    for module in own.call.modules():
        if hasattr(module, "lipschitz_constant"):
            module.register_forward_pre_hook(before_declared)
            module.register_forward_hook(after_declared)
    for parameter in own.call.parameters():
        parameter.requires_grad = False
    with watching(own.call, seen), own.gradients_allowed():
        inputs = own.tensor(rows).reshape(-1, *own.row_shape).requires_grad_().clone()
        bounds.set(inputs, stretch)
        with bounds:
            outputs = own.finish(own.call(inputs), len(rows))
    final = layer_of(OUTPUT, "output", "output", None, outputs)
    if layers and last[0].shape == outputs.shape and torch.equal(last[0], outputs):
        # The last module gives the output, but a test of the input may still have followed it.
        layers[-1] = replace(layers[-1], upper=final.upper, note=final.note)
    else:
        layers.append(final)
    return _distinctly_named(layers)


def _weight(module: Any) -> Floats | None:
    weight = getattr(module, "weight", None)
    if not isinstance(weight, torch.Tensor) or weight.ndim < 2:
        return None
    return checks.as_floats("weight", weight).reshape(len(weight), -1)


def _distinctly_named(layers: list[Layer]) -> list[Layer]:
    """One module may run several times."""
    counts: dict[str, int] = {}
    for k, layer in enumerate(layers):
        counts[layer.name] = counts.get(layer.name, 0) + 1
        if counts[layer.name] > 1:
            layers[k] = replace(layer, name=f"{layer.name} ({counts[layer.name]})")
    return layers
