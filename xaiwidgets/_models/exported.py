"""Exported models, which take only the dtypes and the batch size that they were exported with."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._basics import checks
from .._inputs.frames import columns_of, is_frame

_DTYPES = {"float": "float32", "double": "float64", "string": "object"}


def is_onnx_session(model: Any) -> bool:
    return isinstance(model, getattr(sys.modules.get("onnxruntime"), "InferenceSession", ()))


@dataclass(frozen=True, eq=False)
class OnnxCall:
    """Several inputs are matched with columns or keys by name, and with a tuple by position."""

    session: Any
    raw: bool = False  # whether the result stays the list that `run` returns

    def __call__(self, rows: Any) -> Any:
        inputs, outputs = self.session.get_inputs(), self.session.get_outputs()
        names = [one.name for one in inputs]
        rows = columns_of("X", rows) if is_frame(rows) and len(inputs) > 1 else rows
        given = rows if isinstance(rows, Mapping | tuple) else (rows,)
        if len(given) != len(names) or (isinstance(given, Mapping) and {*given} != {*names}):
            raise TypeError(f"the model has the inputs {checks.listed(names)}. Give X just those")
        parts = [given[name] for name in names] if isinstance(given, Mapping) else given
        found = _in_batches_of(
            next(iter(inputs[0].shape), None),
            lambda *some: self.session.run(None, dict(zip(names, some, strict=True))),
            list(map(_as_declared, parts, inputs)),
        )
        named = {one.name: own for one, own in zip(outputs, found, strict=True)}
        # A classifier gives its labels beside its scores.
        scores = {k: v for k, v in named.items() if isinstance(v, list) or v.dtype.kind == "f"}
        return found if self.raw else scores or named


def _as_declared(part: Any, declared: Any) -> Any:
    name = declared.type.removeprefix("tensor(").removesuffix(")")
    array, dtype = checks.as_numpy(part), np.dtype(_DTYPES.get(name, name))
    array = np.rint(array) if array.dtype.kind == "f" and dtype.kind in "iub" else array
    missing_axes = (1,) * (len(declared.shape) - array.ndim)
    return array.astype(dtype).reshape(*array.shape, *missing_axes)


def for_any_batch(model: Any) -> Any:
    """Return a call of a module from `torch.export` that has a fixed batch, or else the model."""
    is_graph: bool = isinstance(model, getattr(sys.modules.get("torch.fx"), "GraphModule", ()))
    if not is_graph:
        return model
    examples = [node.meta.get("val") for node in model.graph.nodes if node.op == "placeholder"]
    size = next(iter(getattr(examples[0], "shape", ())), None) if examples else None
    return partial(_call_exported, model, size) if isinstance(size, int) else model


def _call_exported(module: Any, size: int, /, *inputs: Any, **named: Any) -> Any:
    return _in_batches_of(size, lambda args, kwargs: module(*args, **kwargs), [inputs, named])


def _in_batches_of(size: Any, call: Callable[..., Any], inputs: list[Any]) -> Any:
    """Fill the last batch up with other rows. A `size` that is no number allows any batch."""
    if not isinstance(size, int):
        return call(*inputs)
    from torch.utils._pytree import tree_leaves, tree_map

    count = len(tree_leaves(inputs)[0])
    batches = np.resize(np.arange(count), (-(-count // size), size))
    results = [call(*tree_map(lambda one, rows=rows: one[rows], inputs)) for rows in batches]

    def is_zipmap(one: Any) -> bool:
        return isinstance(one, list) and isinstance(one[0], dict)

    def joined(*parts: Any) -> Any:
        if is_zipmap(parts[0]):
            return [row for part in parts for row in part][:count]
        return (sys.modules["torch"].cat if checks.is_tensor(parts[0]) else np.concatenate)(parts)[
            :count
        ]

    return tree_map(joined, *results, is_leaf=is_zipmap)
