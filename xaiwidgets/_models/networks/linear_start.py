"""Entering a network after its first linear layer, since W(x + e) = Wx + We.

The network is called with a stand-in for its input that holds no data. The stand-in may be
flattened and then given to one linear layer; any other use of it raises. So each call proves that
the input matters through that layer alone.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from ..._inputs.data import Floats
from ..model import NoShortcutError
from .torch_model import TorchEvaluator, TorchModel

_SHAPE_QUERIES = {"size", "dim", "numel", "__len__", "is_floating_point", "is_contiguous"}
_ATTRIBUTES = ("shape", "ndim", "dtype", "device")
_RESHAPES = {"view", "reshape", "flatten", "squeeze", "unsqueeze", "contiguous", "float", "to"}

Layer = Callable[[torch.Tensor, torch.Tensor | None], torch.Tensor]


class _StandIn(torch.Tensor):
    layer: Layer
    blank: torch.Tensor

    @classmethod
    def of(cls, blank: torch.Tensor, layer: Layer) -> _StandIn:
        stand_in = blank.as_subclass(cls)
        stand_in.layer, stand_in.blank = layer, blank
        return stand_in

    @classmethod
    def __torch_function__(
        cls, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if not args or not isinstance(args[0], cls):
            raise NoShortcutError
        this, rest, name = args[0], args[1:], func.__name__
        if func is torch.nn.functional.linear and not kwargs and this.blank.ndim == 2:
            return this.layer(rest[0], rest[1] if len(rest) > 1 else None)
        attribute = getattr(getattr(func, "__self__", None), "__name__", None)
        if name in _SHAPE_QUERIES or (name == "__get__" and attribute in _ATTRIBUTES):
            return func(this.blank, *rest, **(kwargs or {}))
        if func is torch.nn.functional.dropout and (kwargs or {}).get("training") is False:
            return this
        if name in _RESHAPES:
            blank = func(this.blank, *rest, **(kwargs or {}))
            if blank.dtype == this.blank.dtype and blank.shape[:1] == this.blank.shape[:1]:
                return cls.of(blank, this.layer)
        raise NoShortcutError


class LinearStart(TorchEvaluator):
    is_shortcut = True

    def __init__(self, model: TorchModel, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__(model)
        self.weight, self.bias = weight.detach(), None if bias is None else bias.detach()

    @property
    def capacity(self) -> int:
        return self.model.rows_for(len(self.weight))

    def project(self, offsets: torch.Tensor) -> torch.Tensor:
        return offsets @ self.weight.T

    def embed(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(rows, self.weight, self.bias)

    def pull_back(self, gradients: torch.Tensor) -> Floats:
        return super().pull_back(gradients @ self.weight)

    def head(self, points: torch.Tensor) -> torch.Tensor:
        return _run(self.model, len(points), lambda weight, bias: points)


def _run(model: TorchModel, rows: int, layer: Layer) -> torch.Tensor:
    used = False

    def once(weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        nonlocal used
        if used:
            raise NoShortcutError
        used = True
        return layer(weight, bias)

    blank = torch.zeros((), dtype=model.dtype, device=model.device).expand(rows, *model.row_shape)
    result = model.call(_StandIn.of(blank, once))
    if not used:
        raise NoShortcutError
    return model.finish(result, rows)


def linear_start(model: TorchModel, rows: Floats) -> LinearStart:
    """Run the network once to find its first layer. Raises if it does not start with one."""
    found: list[tuple[torch.Tensor, torch.Tensor | None]] = []

    def record(weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        found.append((weight, bias))
        return torch.nn.functional.linear(model.tensor(rows), weight, bias)

    with torch.no_grad():
        _run(model, len(rows), record)
    return LinearStart(model, *found[0])
