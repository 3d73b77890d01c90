"""Digests of objects, for cache keys that hold from one process to the next."""

from __future__ import annotations

import dataclasses
import functools
import importlib.metadata
import inspect
import io
import logging
import sys
import threading
import types
import weakref
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from .._basics.checks import as_numpy, is_tensor
from .._basics.code import (
    closure_values,
    global_names,
    is_library,
    operands,
    referenced,
)

# A leaf's digest, or the parts of something larger.
State = str | dict[str, "State"]
# A leaf's digest, or what is still to be read; None if it cannot be.
Parts = str | list[tuple[str, Any]] | None

_ATOMS = (type(None), bool, int, float, complex, str, range, slice, np.dtype, type(Ellipsis))
_UNREADABLE = (io.IOBase, types.GeneratorType, types.FrameType)
# These cannot be read either, but decide no result.
_INERT = (
    logging.Logger,
    threading.Thread,
    type(threading.Lock()),
    type(threading.RLock()),
    types.GetSetDescriptorType,
)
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


def whole_digest(thing: Any) -> str | None:
    """Return None if it holds something that cannot be read, such as a generator or a database."""
    reader = _Reader({}, [])
    state = reader.read(thing, 0)
    return None if reader.unread else digest_state(state)


def digest_state(state: State) -> str:
    return _hash(repr(state).encode())


def read_state(thing: Any) -> State:
    """Read all that can be reached from an object: values, attributes, and the user's code."""
    return _Reader({}, []).read(thing, 0)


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
    def __init__(self, under_way: dict[int, Any], unread: list[type]) -> None:
        # Holding each object keeps its id from being given to another.
        self._open, self.unread = under_way, unread
        self._done: dict[int, tuple[Any, State, int]] = {}
        self._digests: dict[int, str] = {}
        self._callables = 0

    def read(self, thing: Any, depth: int) -> State:
        if isinstance(thing, _ATOMS):
            return repr(thing)
        if id(thing) in self._done:
            # A second meeting gets a digest, so that shared objects cannot blow up the state. What
            # can be called may change by that, so it gets its place among the others.
            _, first, place = self._done[id(thing)]
            if callable(thing):
                return f"{_name(thing)} {place}"
            if id(thing) not in self._digests:
                self._digests[id(thing)] = digest_state(first)
            return self._digests[id(thing)]
        if id(thing) in self._open or _is_inert(thing):
            return type(thing).__name__
        self._open[id(thing)] = thing
        parts = None if depth > _DEEPEST or isinstance(thing, _UNREADABLE) else self._parts(thing)
        if parts is None:
            self.unread.append(type(thing))
            parts = type(thing).__name__
        state: State = (
            parts
            if isinstance(parts, str)
            else {name: self.read(part, depth + 1) for name, part in parts if name not in _IGNORED}
        )
        del self._open[id(thing)]
        self._done[id(thing)] = (thing, state, self._callables)
        self._callables += callable(thing)
        return state

    def _digest(self, thing: Any) -> str:
        """Read a key or a member apart, so that order cannot matter. It may lead back here."""
        return digest_state(_Reader(self._open, self.unread).read(thing, len(self._open)))

    def _parts(self, thing: Any) -> Parts:
        contents = self._contents(thing)
        if contents is None:
            return _code_parts(thing) or _object_parts(thing)
        if is_library(type(thing)):
            return contents
        # The user's own kind of array or container may have methods and attributes too.
        inner = [("<contents>", contents)] if isinstance(contents, str) else contents
        return [*inner, ("<class>", type(thing)), ("<attributes>", object.__getstate__(thing))]

    def _contents(self, thing: Any) -> Parts:
        if isinstance(thing, np.ndarray | np.generic) or is_tensor(thing):
            return _array_parts(thing)
        if isinstance(thing, bytes | bytearray):
            return _hash(thing)
        if isinstance(thing, pd.DataFrame):
            return _frame_parts(thing)
        if isinstance(thing, pd.Series | pd.Index):
            labels = [thing.name, thing.index] if isinstance(thing, pd.Series) else [*thing.names]
            return [("values", thing.to_numpy()), ("labels", labels), ("dtype", thing.dtype)]
        if isinstance(thing, Mapping):
            factory = (
                [("<factory>", thing.default_factory)] if isinstance(thing, defaultdict) else []
            )
            return factory + [
                (key if isinstance(key, str) else f"{k} {self._digest(key)}", value)
                for k, (key, value) in enumerate(list(thing.items()))
            ]
        if isinstance(thing, set | frozenset):
            return repr(sorted(map(self._digest, thing)))
        if isinstance(thing, list | tuple):
            if all(isinstance(item, _ATOMS) for item in thing):
                return _hash(repr(thing).encode())
            return [(str(k), item) for k, item in enumerate(thing)]
        return None


def _is_inert(thing: Any) -> bool:
    return isinstance(thing, _INERT) or thing is sys.stdout or thing is sys.stderr


def _array_parts(thing: Any) -> Parts:
    if is_tensor(thing):
        dense = thing.dequantize() if thing.is_quantized else thing.detach().to_dense()
        return f"{thing.dtype} {thing.device.type} {_array(as_numpy(dense))}"
    array = np.asarray(thing)
    if isinstance(thing, np.ma.MaskedArray):
        return [("data", array), ("mask", np.ma.getmaskarray(thing))]
    return [("items", array.tolist())] if array.dtype.kind in "OT" else _array(array)


def _frame_parts(frame: pd.DataFrame) -> Parts:
    dtypes = list(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype == dtypes[0] for dtype in dtypes):
        values: Any = frame.to_numpy()
    else:  # one array would round large integers, and forget the order of categories
        values = [column.to_numpy() for _, column in frame.items()], dtypes
    return [("values", values), ("labels", [frame.columns, frame.index])]


def _code_parts(thing: Any) -> Parts:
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
    if isinstance(thing, types.BuiltinFunctionType):  # `weights.dot` is one
        return [("name", _name(thing)), ("self", thing.__self__)]
    return None


def _function_parts(function: types.FunctionType) -> Parts:
    defaults = function.__defaults__, function.__kwdefaults__
    own = [("<code>", _code(function.__code__)), ("<defaults>", defaults)]
    if is_library(function):
        # A decorator from a library may wrap the user's function.
        wraps, held = getattr(function, "__wrapped__", None), closure_values(function)
        return [("<name>", _name(function)), *own, ("<wraps>", wraps), *held.items()]
    values, names = referenced(function), global_names(function.__code__)
    given = [*(defaults[0] or ()), *(defaults[1] or {}).values()]
    imported = map(sys.modules.get, operands(function.__code__, "IMPORT_NAME"))
    waiting, seen = [*values.values(), *given, *imported], set()
    for module in waiting:  # of the user's own modules, only the members that the code names
        if inspect.ismodule(module) and not is_library(module) and module not in seen:
            seen.add(module)
            used = {name: vars(module)[name] for name in names if name in vars(module)}
            values |= {f"{module.__name__}.{name}": value for name, value in used.items()}
            waiting += used.values()
    return [*own, ("<attributes>", vars(function)), *values.items()]


def _object_parts(thing: Any) -> Parts:
    kind = ("<class>", type(thing))
    if isinstance(thing, weakref.ref):
        return [kind, ("referent", thing())]
    if dataclasses.is_dataclass(thing) and is_library(type(thing)):  # the rest follows from these
        return [kind, *((f.name, getattr(thing, f.name, None)) for f in dataclasses.fields(thing))]
    if isinstance(thing, getattr(sys.modules.get("torch.jit"), "ScriptModule", ())):
        scripted: Any = thing
        return [("code", getattr(scripted, "code", "")), ("weights", scripted.state_dict())]
    try:
        # What pickle would store: this reaches the state of compiled trees and boosters.
        recipe = thing.__reduce_ex__(4)
    except Exception:  # noqa: BLE001  # anything that cannot be pickled
        return [kind, ("state", vars(thing))] if getattr(thing, "__dict__", None) else None
    if isinstance(recipe, str):  # a name alone, as for what functools.cache wraps
        return [kind, ("name", recipe), ("wraps", getattr(thing, "__wrapped__", None))]
    arguments, state, items, pairs = (*recipe[1:5], None, None, None)[:4]
    if _pickles_its_own_way(type(thing)):  # and so may leave out what matters here
        state = state, object.__getstate__(thing)
    contents = [*(items or ()), *(pairs or ())]
    return [kind, ("arguments", arguments), ("state", state), ("items", contents)]


def _pickles_its_own_way(kind: type) -> bool:
    methods = {"__getstate__", "__reduce__", "__reduce_ex__"}
    return any(methods & vars(base).keys() and not is_library(base) for base in kind.__mro__)
