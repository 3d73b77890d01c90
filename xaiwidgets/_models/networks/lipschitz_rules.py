"""How much each torch operation can stretch a distance, in the 2-norm."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from ..._basics import checks

# Gives the bound that a value carries: 0 for a constant.
BoundOf = Callable[[Any], float]

_REARRANGE = (
    *("view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "permute", "transpose"),
    *("t", "T", "contiguous", "clone", "to", "float", "double", "view_as", "flip"),
)
# The steepest slope of each function of one number, rounded up.
_SLOPES = {
    **dict.fromkeys(_REARRANGE, 1.0),
    **dict.fromkeys(("relu", "relu6", "hardtanh", "clamp", "tanh", "softsign"), 1.0),
    **dict.fromkeys(("sin", "cos", "abs", "neg", "log_sigmoid"), 1.0),
    "sigmoid": 0.25,
    "hardsigmoid": 1 / 6,
    "softmax": 0.5,
    "hardswish": 1.5,
    "gelu": 1.13,
    "silu": 1.1,
    "mish": 1.09,
    "selu": 1.76,
}


class NoRuleError(Exception):
    """Its text is a clause about the network."""


class _Call(NamedTuple):
    args: Any
    kwargs: dict[str, Any]
    result: torch.Tensor

    def get(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name, default)

    def per_axis(self, position: int, name: str, default: Any) -> Any:
        axes = self.args[0].ndim - 2
        return np.broadcast_to(self.get(position, name) or default, axes)

    def broadcast(self, tensor: Any) -> float:
        """Return how much longer a difference gets as the tensor's numbers are repeated."""
        return math.sqrt(self.result.numel() / tensor.numel()) if torch.is_tensor(tensor) else 0


def bound_after(
    name: str, args: Any, kwargs: dict[str, Any], result: torch.Tensor, of: BoundOf
) -> float:
    call, kind = _Call(args, kwargs, result), name.strip("_")
    unknown = NoRuleError(f"it uses {kind}, for which none is known")
    if not args or kwargs.get("out") is not None:
        raise unknown
    if kind in ("add", "sub", "iadd", "isub", "radd", "rsub"):
        first, second, alpha = args[0], call.get(1, "other"), abs(kwargs.get("alpha", 1))
        return max(alpha, 1) * (
            of(first) * call.broadcast(first) + of(second) * call.broadcast(second)
        )
    if kind in ("cat", "concat", "stack"):
        return math.hypot(*map(of, args[0]))
    rest = [*args[1:], *kwargs.values()]
    if kind in ("mul", "rmul", "imul") and not of(args[0]):
        call = _Call((rest[0], args[0]), {}, result)
    elif any(of(item) for item in rest):
        raise NoRuleError(f"it uses {kind} on two values that both depend on the input")
    factor = _factor(kind, call)
    if factor is None:
        raise unknown
    return factor * of(call.args[0])


def _factor(kind: str, call: _Call) -> float | None:
    """Return the constant of an operation on its first argument."""
    if kind in _SLOPES:
        # A cast to fewer bits is a staircase, and a tensor for a limit may broadcast.
        same = (
            call.result.numel() == call.args[0].numel()
            and call.result.itemsize >= call.args[0].itemsize
        )
        return _SLOPES[kind] if same else None
    rule = _RULES.get(kind.rstrip("123d") if kind[-2:] in ("1d", "2d", "3d") else kind)
    return None if rule is None else rule(call)


def _largest(value: Any) -> float:
    return float(np.abs(checks.as_numpy(value)).max())


def _spectral(matrix: torch.Tensor) -> float:
    return float(np.linalg.norm(checks.as_floats("weight", matrix).reshape(len(matrix), -1), 2))


def _overlap(kernel: Any, stride: Any, dilation: Any) -> float:
    """Return how many windows one input value can lie in."""
    return float(np.prod(np.where(dilation == 1, -(-kernel // stride), kernel)))


def _convolution(call: _Call) -> float:
    # Each window is multiplied by the kernel as a matrix, whose own norm alone would be too small.
    weight = call.get(1, "weight")
    axes = weight.ndim - 2
    stride, dilation = (
        np.broadcast_to(call.get(k, n, 1), axes) for k, n in ((3, "stride"), (5, "dilation"))
    )
    return math.sqrt(_overlap(np.array(weight.shape[2:]), stride, dilation)) * _spectral(weight)


def _max_pool(call: _Call) -> float:
    kernel = call.per_axis(1, "kernel_size", 1)
    return math.sqrt(
        _overlap(kernel, call.per_axis(2, "stride", kernel), call.per_axis(4, "dilation", 1))
    )


def _average_pool(call: _Call) -> float | None:
    if (
        call.get(4, "ceil_mode")
        or not call.get(5, "count_include_pad", True)
        or call.get(6, "divisor_override")
    ):
        return None
    kernel = call.per_axis(1, "kernel_size", 1)
    return math.sqrt(_overlap(kernel, call.per_axis(2, "stride", kernel), 1) / np.prod(kernel))


def _mean(call: _Call) -> float:
    return math.sqrt(call.result.numel() / call.args[0].numel())


def _adaptive_average(call: _Call) -> float | None:
    even = not (np.array(call.args[0].shape) % np.array(call.result.shape)).any()
    return _mean(call) if even else None


def _batch_norm(call: _Call) -> float | None:
    variance, weight = call.get(2, "running_var"), call.get(3, "weight")
    if call.get(5, "training") or variance is None:
        return None
    spread = np.sqrt(checks.as_floats("variance", variance) + call.get(7, "eps", 1e-5))
    return _largest((1 if weight is None else checks.as_numpy(weight)) / spread)


def _slice(call: _Call) -> float | None:
    index = call.args[1] if isinstance(call.args[1], tuple) else (call.args[1],)
    plain = all(part is None or part is Ellipsis or isinstance(part, int | slice) for part in index)
    return 1.0 if plain else None  # a list of positions may repeat one


def _scale(call: _Call) -> float:
    return _largest(call.get(1, "other")) * call.broadcast(call.args[0])


def _divide(call: _Call) -> float | None:
    if call.kwargs.get("rounding_mode"):
        return None
    return _largest(1 / checks.as_floats("divisor", call.get(1, "other"))) * call.broadcast(
        call.args[0]
    )


def _product(call: _Call) -> float | None:
    matrix = call.get(1, "other")
    return _spectral(matrix) if matrix is not None and matrix.ndim <= 2 else None


def _dropout(call: _Call) -> float | None:
    return None if call.get(2, "training", call.kwargs.get("train", True)) else 1.0


def _log_softmax(call: _Call) -> float | None:
    axis = call.get(1, "dim")
    return None if axis is None else math.sqrt(call.result.shape[axis])


_RULES: dict[str, Callable[[_Call], float | None]] = {
    "linear": lambda call: _spectral(call.get(1, "weight")),
    "matmul": _product,
    "conv": _convolution,
    "max_pool": _max_pool,
    "avg_pool": _average_pool,
    "adaptive_avg_pool": _adaptive_average,
    "batch_norm": _batch_norm,
    "mean": _mean,
    "sum": lambda call: 1 / _mean(call),
    "getitem": _slice,
    **dict.fromkeys(("mul", "rmul", "imul"), _scale),
    **dict.fromkeys(("div", "truediv", "itruediv"), _divide),
    "dropout": _dropout,
    "log_softmax": _log_softmax,
    "leaky_relu": lambda call: max(1, abs(call.get(1, "negative_slope", 0.01))),
    "prelu": lambda call: max(1, _largest(call.get(1, "weight"))),
    "elu": lambda call: max(1, abs(call.get(1, "alpha", 1))),
    # Above its threshold softplus jumps to the identity; from 20 on, the jump is lost in rounding.
    "softplus": lambda call: 1.0 if call.get(2, "threshold", 20) >= 20 else None,
    "pad": lambda call: 1.0 if call.get(2, "mode", "constant") == "constant" else None,
}
