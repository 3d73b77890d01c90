"""A private copy of the user's model.

Work on the copy cannot change their modes, buffers or gradients, and retraining theirs cannot
change work that is still running. `copy.deepcopy` alone would share functions, and believe an
object that returns itself. So those start as blanks in its memo, and are filled in afterwards.
"""

from __future__ import annotations

import copy
import functools
import sys
import types
from contextlib import ExitStack, suppress
from inspect import isclass
from typing import Any

import numpy as np

from .._basics import checks
from .._basics.code import closure_values, global_values, is_library
from .object_graph import (
    CODE,
    HOLDERS,
    METHODS,
    ObjectGraph,
    attributes,
    is_just_attributes,
    is_module,
)

_STATELESS = (types.FunctionType, types.BuiltinFunctionType, type, property, tuple, *METHODS)
_ALWAYS_COPIED = (functools.partial, types.SimpleNamespace, *METHODS)


def snapshot(model: Any, graph: ObjectGraph | None = None) -> Any:
    """Copy a model, or a function with the models and arrays that it refers to.

    What cannot be copied stays shared, so whoever runs it later must check that it is unchanged.
    `graph` is the model's, if the caller has it already.
    """
    graph = graph or ObjectGraph(model)
    try:
        return Snapshot(model, owned=False, graph=graph).twin
    except TypeError:
        if graph.modules():
            raise
        return model  # predicting changes no estimator


def deep_snapshot(thing: Any) -> Any:
    """Copy all that an object holds, with every module in evaluation mode."""
    return Snapshot(thing, owned=True).twin


class Snapshot:
    def __init__(self, root: Any, *, owned: bool, graph: ObjectGraph | None = None) -> None:
        self._graph = graph or ObjectGraph(root, owned=owned)
        self._copied = self._choose(root)
        self._memo = {key: t for key, t in self._graph.things.items() if key not in self._copied}
        # Whether the copy and the original could still disturb each other.
        self.shares_state = not all(map(_is_stateless, self._memo.values()))
        self._scopes: dict[int, dict[str, Any]] = {}
        try:
            with ExitStack() as modes:
                # Otherwise the weights would be inference tensors, or TorchScript's not leaves.
                if torch := sys.modules.get("torch"):
                    modes.enter_context(torch.inference_mode(False))
                    modes.enter_context(torch.no_grad())
                self._build()
                self.twin = self._copy(root)
        except (TypeError, ValueError, RuntimeError) as error:
            raise TypeError(
                f"The model or an explainer cannot be copied ({error}), and running the original "
                "could change it. Remove what copy.deepcopy fails on."
            ) from error
        copied = [
            self._memo[k] for k, t in self._copied.items() if is_module(t) and k in self._memo
        ]
        for module in copied:
            with suppress(NotImplementedError):  # an exported one keeps the mode that it had
                module.eval()
        for module in copied:
            _allow_backward(module)

    def _choose(self, root: Any) -> dict[int, Any]:
        """Return what to copy, holders first. A function's own log or settings stay the user's."""
        graph, chosen = self._graph, {}
        needed = graph.leading_to_models()
        waiting = [id(root)]
        for key in waiting:
            thing = graph.things[key]
            wanted = key in needed or key in graph.owned or _should_copy(thing)
            if wanted and key not in chosen and key not in graph.uncopyable:
                chosen[key] = thing
                waiting += [k for k in graph.parts[key] if k in needed or not isclass(thing)]
        return chosen

    def _copy(self, thing: Any) -> Any:
        if id(thing) in self._memo:
            return self._memo[id(thing)]
        return copy.deepcopy(thing, self._memo) if id(thing) in self._copied else thing

    def _build(self) -> None:
        things = list(self._copied.values())
        for function in [t for t in things if isinstance(t, types.FunctionType)]:
            if self._changed(function, global_values(function)):
                self._scopes.setdefault(id(function.__globals__), dict(function.__globals__))
        # A traced or exported module reads its layers as it copies itself, so none may be blank.
        graphs = getattr(sys.modules.get("torch.fx"), "GraphModule", ())
        whole = {id(part) for t in things if isinstance(t, graphs) for part in t.modules()}
        blanks = []
        for thing in sorted(things, key=isclass, reverse=True):  # instances need their classes
            if id(thing) not in whole and (twin := self._blank(thing)) is not None:
                self._memo[id(thing)] = twin
                if not (type(thing) in HOLDERS or _is_array(thing)):
                    blanks.append(thing)
        for method in [t for t in things if isinstance(t, METHODS)]:  # these cannot start blank
            bound = [method.__self__] if isinstance(method, types.MethodType) else []
            self._memo[id(method)] = type(method)(*map(self._copy, [method.__func__, *bound]))
        for thing in reversed(blanks):
            self._fill(thing, self._memo[id(thing)])

    def _blank(self, thing: Any) -> Any:
        """Return a twin for what deepcopy would share, fail on or be slow at, or else None."""
        owned = id(thing) in self._graph.owned
        if type(thing) in HOLDERS and not thing:
            return type(thing)()
        if checks.is_tensor(thing):  # one that is no leaf is a kept activation
            return None if owned and thing.is_leaf else thing.detach().clone()
        if isinstance(thing, np.ndarray):
            return None if owned else thing.copy()
        if isinstance(thing, types.FunctionType):
            cells = dict(zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True))
            for name in self._changed(thing, closure_values(thing)):
                cells[name] = self._memo.setdefault(id(cells[name]), types.CellType())
            scope = self._scopes.get(id(thing.__globals__), thing.__globals__)
            return types.FunctionType(thing.__code__, scope, None, None, tuple(cells.values()))
        if isclass(thing):  # its methods or attributes lead to a model
            with suppress(TypeError):  # it allows no subclass
                members = {"__slots__": (), "__module__": thing.__module__}
                metaclass: Any = type(thing)
                return metaclass(thing.__name__, (thing,), members)
            return None
        return object.__new__(self._copy(type(thing))) if is_just_attributes(thing) else None

    def _fill(self, thing: Any, twin: Any) -> None:
        if isinstance(thing, types.FunctionType):
            self._fill_function(thing, twin)
        elif isclass(thing):
            for name, value in attributes(thing).items():
                if id(value) in self._copied:
                    type.__setattr__(twin, name, self._copy(value))
        else:
            for name, value in attributes(thing).items():
                if name in getattr(thing, "__dict__", ()):  # a property may have the same name
                    vars(twin)[name] = self._copy(value)
                else:
                    object.__setattr__(twin, name, self._copy(value))

    def _fill_function(self, function: types.FunctionType, twin: types.FunctionType) -> None:
        for name, value in self._changed(function, global_values(function)).items():
            twin.__globals__[name] = self._copy(value)
        cells = dict(zip(twin.__code__.co_freevars, twin.__closure__ or (), strict=True))
        for name, value in self._changed(function, closure_values(function)).items():
            cells[name].cell_contents = self._copy(value)
        twin.__defaults__ = tuple(map(self._copy, function.__defaults__ or ())) or None
        twin.__kwdefaults__ = {k: self._copy(v) for k, v in (function.__kwdefaults__ or {}).items()}
        vars(twin).update({name: self._copy(value) for name, value in vars(function).items()})

    def _changed(self, function: types.FunctionType, values: dict[str, Any]) -> dict[str, Any]:
        # From a class's twin, super() would lead to the class itself, and run its method twice.
        climbs = "super" in function.__code__.co_names
        return {
            name: value
            for name, value in values.items()
            if id(value) in self._copied and not (climbs and isclass(value))
        }


def _allow_backward(module: Any) -> None:
    """cuDNN differentiates a recurrent layer in training mode alone, which adds only dropout."""
    if isinstance(module, sys.modules["torch.nn"].RNNBase) and next(module.parameters()).is_cuda:
        module.dropout, module.training = 0.0, True
        module.flatten_parameters()


def _is_array(thing: Any) -> bool:
    return isinstance(thing, np.ndarray) or checks.is_tensor(thing)


def _should_copy(thing: Any) -> bool:
    if isinstance(thing, types.FunctionType):
        # A library's decorator, such as torch.no_grad, holds the user's function.
        return not is_library(thing) or hasattr(thing, "__wrapped__")
    if isinstance(thing, CODE):
        return False
    return isinstance(thing, _ALWAYS_COPIED) or _is_array(thing) or is_just_attributes(thing)


def _is_stateless(thing: Any) -> bool:
    return (
        is_library(thing) if isinstance(thing, types.ModuleType) else isinstance(thing, _STATELESS)
    )
