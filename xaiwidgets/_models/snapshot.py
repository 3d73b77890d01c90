"""A private copy of the user's model.

Work on the copy cannot change their modes, buffers or gradients, and retraining theirs cannot
change work that is still running.
"""

from __future__ import annotations

import copy
import functools
import inspect
import sys
import types
from collections import OrderedDict
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from .._basics import checks
from .._basics.code import closure_values, global_values, is_library


def is_module(thing: object) -> bool:
    return isinstance(thing, getattr(sys.modules.get("torch.nn"), "Module", ()))


def is_estimator(thing: object) -> bool:
    methods = ("predict", "predict_proba", "decision_function")
    return not isinstance(thing, type | types.ModuleType) and any(
        hasattr(type(thing), method) for method in methods
    )


def snapshot(model: Any) -> Any:
    """Copy a model, or a function with the models and arrays that it refers to.

    What cannot be copied stays shared, so whoever runs it later must check that it is unchanged.
    """
    return _Copier().copy(model)


class _Copier:
    def __init__(self) -> None:
        self._copies: dict[int, tuple[Any, Any]] = {}

    def copy(self, thing: Any) -> Any:
        if id(thing) not in self._copies:
            self._copies[id(thing)] = (thing, thing)  # ends any cycle
            self._copies[id(thing)] = (thing, self._fresh(thing))
        return self._copies[id(thing)][1]

    def _fresh(self, thing: Any) -> Any:
        if is_module(thing):
            return deep_snapshot(thing)
        if isinstance(thing, np.ndarray) or checks.is_tensor(thing):
            return thing.copy() if isinstance(thing, np.ndarray) else thing.detach().clone()
        if isinstance(thing, types.FunctionType):
            # A library's decorator, such as torch.no_grad, holds the user's function.
            shared = is_library(thing) and not hasattr(thing, "__wrapped__")
            return thing if shared else self._function(thing)
        if isinstance(thing, types.MethodType):
            return types.MethodType(self.copy(thing.__func__), self.copy(thing.__self__))
        if isinstance(thing, functools.partial):
            keywords = {name: self.copy(value) for name, value in thing.keywords.items()}
            return functools.partial(self.copy(thing.func), *map(self.copy, thing.args), **keywords)
        if type(thing) in (list, tuple) and any(map(_is_model, thing)):
            return type(thing)(map(self.copy, thing))
        if type(thing) is dict and any(map(_is_model, thing.values())):
            return {name: self.copy(value) for name, value in thing.items()}
        if isinstance(thing, type | types.ModuleType):
            return thing
        return self._object(thing)

    def _object(self, thing: Any) -> Any:
        try:
            if is_estimator(thing) and is_library(type(thing)):
                return copy.deepcopy(thing)
            foreign = is_library(type(thing)) and not isinstance(thing, types.SimpleNamespace)
            if foreign or not hasattr(thing, "__dict__"):
                return thing
            twin = copy.copy(thing)
        except (TypeError, ValueError, RuntimeError):  # it holds a lock, a file or a pointer
            return thing
        vars(twin).update({name: self.copy(value) for name, value in vars(thing).items()})
        self._rebind_methods(twin)
        return twin

    def _rebind_methods(self, twin: Any) -> None:
        """Where a method reads a model by a global name, give the twin one that reads the copy."""
        kind = type(twin)
        methods = {
            name: self.copy(method)
            for name, method in inspect.getmembers_static(kind, inspect.isfunction)
            if not is_library(method) and any(map(_is_model, global_values(method).values()))
        }
        if methods:
            with suppress(TypeError):  # the class allows no subclass
                members = {"__slots__": (), "__module__": kind.__module__, **methods}
                twin.__class__ = type(kind.__name__, (kind,), members)

    def _function(self, function: types.FunctionType) -> types.FunctionType:
        read = global_values(function)
        copied = {name: self.copy(value) for name, value in read.items()}
        same = all(copied[name] is value for name, value in read.items())
        scope = function.__globals__ if same else function.__globals__ | copied
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for name, value in closure_values(function).items():
            if self.copy(value) is not value:
                cells[name] = types.CellType(self.copy(value))
        defaults = function.__defaults__ and tuple(map(self.copy, function.__defaults__))
        twin = types.FunctionType(function.__code__, scope, None, defaults, tuple(cells.values()))
        keywords = function.__kwdefaults__ or {}
        twin.__kwdefaults__ = {name: self.copy(value) for name, value in keywords.items()}
        vars(twin).update(vars(function))
        return twin


def _is_model(thing: object) -> bool:
    return is_module(thing) or is_estimator(thing)


def deep_snapshot(thing: Any) -> Any:
    """Copy a module, or anything that holds modules, with every module in evaluation mode."""
    torch = sys.modules.get("torch")
    memo: dict[int, Any] = {}
    for part in thing.modules() if is_module(thing) else ():
        for value in vars(part).values():
            _copy_awkward(value, memo)
    try:
        with ExitStack() as modes:
            # Otherwise the copy's weights would be inference tensors, or TorchScript's not leaves.
            for mode in (torch.inference_mode(False), torch.no_grad()) if torch else ():
                modes.enter_context(mode)
            twin = copy.deepcopy(thing, memo)
    except (TypeError, RuntimeError) as error:
        raise TypeError(
            f"The model or an explainer cannot be copied ({error}), and running the original "
            "could change it. Remove what copy.deepcopy fails on."
        ) from error
    for part in [twin, *memo.values()] if torch else ():
        if torch and isinstance(part, torch.nn.Module) and (part is twin or part.training):
            part.eval()
    return twin


def _copy_awkward(value: Any, memo: dict[int, Any]) -> None:
    """Tell deepcopy what to do with attributes that it would fail on or dawdle over."""
    if type(value) in (dict, OrderedDict, set) and not value:
        memo[id(value)] = type(value)()  # a dozen in each layer, and slow to copy the general way
    elif checks.is_tensor(value):
        if not value.is_leaf:  # a kept activation, or a normalised weight
            memo[id(value)] = value.detach().clone()
    elif type(value) in (list, tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:
            _copy_awkward(item, memo)
    elif type(value).__module__ in ("_thread", "_io", "threading", "logging"):
        memo[id(value)] = value
