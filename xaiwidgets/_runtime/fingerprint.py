"""Digests of objects, for cache keys that hold from one process to the next."""

from __future__ import annotations

import dataclasses
import functools
import importlib.metadata
import io
import logging
import sys
import threading
import types
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from .._basics.checks import as_numpy, is_tensor
from .._basics.code import closure_values, global_names, is_library, referenced

# A leaf's digest, or the parts of something larger.
State = str | dict[str, "State"]

_ATOMS = (type(None), bool, int, float, complex, str, range, slice, np.dtype, type(Ellipsis))
_UNREADABLE = (io.IOBase, logging.Logger, threading.Thread, types.GeneratorType, types.FrameType)
# Timings, which differ between two identical fits, and what Python itself keeps on a class.
_IGNORED = {
    "cv_results_",
    "refit_time_",
    "__doc__",
    "__firstlineno__",
    "__slotnames__",
    "_abc_impl",
}
_DEEPEST = 60


def digest(*things: Any) -> str:
    return digest_state(read_state(things))


def digest_state(state: State) -> str:
    return _hash(repr(state).encode())


def read_state(thing: Any) -> State:
    """Read all that can be reached from an object: values, attributes, and the user's code."""
    return _Reader({}).read(thing, 0)


def unchanged_part(before: State, after: State) -> State:
    """Blank what merely calling a model changes, such as a counter or the last activations."""
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        return {name: unchanged_part(part, after[name]) for name, part in before.items()}
    return before if before == after else "changes"


@functools.cache
def library_version(module: str) -> str:
    package = module.partition(".")[0]
    version = getattr(sys.modules.get(package), "__version__", None)
    try:
        return str(version or importlib.metadata.version(package))
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return ""


def _hash(content: Any) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def _array(array: np.ndarray[Any, Any]) -> str:
    if array.dtype.names:  # by field, since the padding between fields is arbitrary
        return " ".join(_array(array[name]) for name in array.dtype.names)
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return f"{array.dtype} {array.shape} {_hash(content)}"


def _code(code: types.CodeType) -> str:
    """Leave out the file and line, which change each time that a cell is run."""
    constants = [
        _code(item)
        if isinstance(item, types.CodeType)
        else repr(sorted(item, key=repr) if isinstance(item, frozenset) else item)
        for item in code.co_consts
    ]
    return _hash(code.co_code + repr((code.co_names, code.co_freevars, constants)).encode())


def _name(thing: Any) -> str:
    module = str(getattr(thing, "__module__", ""))
    return f"{module}.{getattr(thing, '__qualname__', '')} {library_version(module)}"


class _Reader:
    def __init__(self, under_way: dict[int, Any]) -> None:
        # Holding each object keeps its id from being given to another.
        self._open = under_way
        self._done: dict[int, tuple[Any, State]] = {}

    def read(self, thing: Any, depth: int) -> State:
        if isinstance(thing, _ATOMS):
            return repr(thing)
        if id(thing) in self._done:
            return self._done[id(thing)][1]
        if id(thing) in self._open or depth > _DEEPEST or isinstance(thing, _UNREADABLE):
            return type(thing).__name__
        self._open[id(thing)] = thing
        parts = self._parts(thing)
        state: State = (
            parts
            if isinstance(parts, str)
            else {name: self.read(part, depth + 1) for name, part in parts if name not in _IGNORED}
        )
        del self._open[id(thing)]
        # A second meeting gets a digest, so that shared objects cannot blow up the state.
        self._done[id(thing)] = (thing, _name(thing) if callable(thing) else digest_state(state))
        return state

    def _digest(self, thing: Any) -> str:
        """Read a key or a member apart, so that order cannot matter. It may lead back here."""
        return digest_state(_Reader(self._open).read(thing, len(self._open)))

    def _parts(self, thing: Any) -> str | Iterable[tuple[str, Any]]:
        if isinstance(thing, bytes | bytearray):
            return _hash(thing)
        if is_tensor(thing):
            dense = thing.dequantize() if thing.is_quantized else thing.detach().to_dense()
            return f"{thing.dtype} {thing.device.type} {_array(as_numpy(dense))}"
        if isinstance(thing, np.ndarray | np.generic):
            array = np.asarray(thing)
            return [("items", array.tolist())] if array.dtype.kind in "OT" else _array(array)
        if isinstance(thing, pd.DataFrame | pd.Series | pd.Index):
            labels = [getattr(thing, axis, None) for axis in ("columns", "index")]
            return [("values", thing.to_numpy()), ("labels", labels)]
        if isinstance(thing, Mapping):
            return [
                (key if isinstance(key, str) else f"{k} {self._digest(key)}", value)
                for k, (key, value) in enumerate(list(thing.items()))
            ]
        if isinstance(thing, set | frozenset):
            return repr(sorted(map(self._digest, thing)))
        if isinstance(thing, list | tuple):
            if all(isinstance(item, _ATOMS) for item in thing):
                return _hash(repr(thing).encode())
            return [(str(k), item) for k, item in enumerate(thing)]
        return _code_parts(thing) or _object_parts(thing)


def _code_parts(thing: Any) -> str | list[tuple[str, Any]] | None:
    if isinstance(thing, types.ModuleType):
        return f"{thing.__name__} {library_version(thing.__name__)}"
    if isinstance(thing, types.CodeType):
        return _code(thing)
    if isinstance(thing, types.MethodType):
        return [("function", thing.__func__), ("self", thing.__self__)]
    if isinstance(thing, staticmethod | classmethod):
        return [("function", thing.__func__)]
    if isinstance(thing, property):
        return [("function", thing.fget)]
    if isinstance(thing, type):
        if is_library(thing):
            return _name(thing)
        return [("bases", thing.__bases__), *vars(thing).items()]
    if isinstance(thing, types.FunctionType):
        return _function_parts(thing)
    return _name(thing) if isinstance(thing, types.BuiltinFunctionType) else None


def _function_parts(function: types.FunctionType) -> list[tuple[str, Any]]:
    if is_library(function):
        # A decorator from a library may wrap the user's function.
        wraps = getattr(function, "__wrapped__", None)
        return [("<name>", _name(function)), ("<wraps>", wraps), *closure_values(function).items()]
    values, names = referenced(function), global_names(function.__code__)
    for name, module in list(values.items()):
        if isinstance(module, types.ModuleType) and not is_library(module):
            values |= {f"{name}.{used}": vars(module).get(used) for used in names}
    defaults = (function.__defaults__, function.__kwdefaults__, vars(function))
    return [("<code>", _code(function.__code__)), ("<defaults>", defaults), *values.items()]


def _object_parts(thing: Any) -> list[tuple[str, Any]]:
    kind = ("<class>", type(thing))
    if dataclasses.is_dataclass(thing):
        return [kind, *((f.name, getattr(thing, f.name, None)) for f in dataclasses.fields(thing))]
    if isinstance(thing, getattr(sys.modules.get("torch.jit"), "ScriptModule", ())):
        scripted: Any = thing
        return [("code", getattr(scripted, "code", "")), ("weights", scripted.state_dict())]
    try:
        # What pickle would store: this reaches the state of compiled trees and boosters.
        recipe = thing.__reduce_ex__(4)
    except Exception:  # noqa: BLE001  # anything that cannot be pickled
        return [kind, ("state", getattr(thing, "__dict__", None))]
    if isinstance(recipe, str):
        return [kind, ("name", recipe)]
    return [kind, ("arguments", recipe[1]), ("state", recipe[2] if len(recipe) > 2 else None)]
