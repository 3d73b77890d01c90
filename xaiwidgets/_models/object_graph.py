"""All that a model can reach as it runs: its parts, and whatever its code refers to."""

from __future__ import annotations

import enum
import functools
import inspect
import itertools
import sys
import types
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._basics.code import is_library, referenced

CODE = (types.FunctionType, type, types.ModuleType)
METHODS = (types.MethodType, staticmethod, classmethod)
HOLDERS = (dict, OrderedDict, set)
_CONSTANTS = (type(None), int, float, str, bytes, np.generic, np.dtype, np.ufunc, enum.Enum)


def is_module(thing: object) -> bool:
    return isinstance(thing, getattr(sys.modules.get("torch.nn"), "Module", ()))


def is_estimator(thing: object) -> bool:
    methods = ("predict", "predict_proba", "decision_function")
    return not isinstance(thing, type | types.ModuleType) and any(
        hasattr(type(thing), method) for method in methods
    )


def outermost_estimators(model: Any) -> list[Any]:
    """Return the libraries' estimators that a model is or calls, without their own parts."""
    if is_estimator(model) and is_library(type(model)):
        return [model]
    graph = ObjectGraph(model)
    inner = {part for key in graph.owned for part in graph.parts[key]}
    found = (thing for key, thing in graph.things.items() if key not in inner)
    return [thing for thing in found if is_estimator(thing) and is_library(type(thing))]


class ObjectGraph:
    """A graph of objects, by id.

    A network or a library's estimator *owns* what it holds. Code owns nothing, since it may refer
    to anything, so a library's objects are entered only where they are owned.
    """

    def __init__(self, root: Any, *, owned: bool = False) -> None:
        self.things: dict[int, Any] = {}
        self.parts: dict[int, list[int]] = {}
        self.owned: set[int] = set()
        self.uncopyable: set[int] = set()
        waiting = [(root, owned)]
        for thing, held in waiting:
            key = id(thing)
            if type(thing) in HOLDERS and not thing:  # a dozen in each layer
                owns, parts = held, []
            else:
                whole = is_module(thing) or (is_estimator(thing) and is_library(type(thing)))
                owns = whole or (held and not isinstance(thing, CODE))
                if key in (self.owned if owns else self.things):
                    continue
                parts = self._read(thing, owned=owns)
            self.things[key], self.parts[key] = thing, list(map(id, parts))
            if owns:
                self.owned.add(key)
            waiting += zip(parts, itertools.repeat(owns))

    def _read(self, thing: Any, *, owned: bool) -> list[Any]:
        try:
            return [part for part in _parts(thing, owned=owned) if not isinstance(part, _CONSTANTS)]
        except Exception:  # noqa: BLE001  # pickling a lock may raise anything
            self.uncopyable.add(id(thing))
            return []

    def modules(self) -> list[Any]:
        return [thing for thing in self.things.values() if is_module(thing)]

    def leading_to_models(self) -> set[int]:
        holders = defaultdict(list)
        for key, parts in self.parts.items():
            for part in parts:
                holders[part].append(key)
        kinds = {type(thing): thing for thing in self.things.values()}
        models = {kind for kind, one in kinds.items() if is_module(one) or is_estimator(one)}
        found = [key for key, thing in self.things.items() if type(thing) in models]
        for key in found:
            found += holders.pop(key, [])
        return set(found)


def attributes(thing: Any) -> dict[str, Any]:
    """Return an object's attributes, in slots or not, or what a class gives its instances."""
    if isinstance(thing, type):
        bases = [base for base in reversed(thing.__mro__) if not is_library(base)]
        return {
            name: member
            for base in bases
            for name, member in vars(base).items()
            if name == "__call__" or not name.startswith(("__", "_abc_"))
            if member is inspect.getattr_static(thing, name)
            and not inspect.ismemberdescriptor(member)
        }
    state: Any = object.__getstate__(thing)
    found = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else dict(state or {})
    found.pop("_compiled_call_impl", None)  # as torch does: it would run the original
    return found


def is_just_attributes(thing: Any) -> bool:
    """Whether an empty instance with the same attributes is a copy, whatever its class says."""
    kind = type(thing)
    usual = is_module(thing) and kind.__getstate__ is sys.modules["torch.nn"].Module.__getstate__
    return (usual or not is_library(kind)) and not any(
        {"__new__", "__deepcopy__", "__del__"} & vars(base).keys() and is_library(base)
        for base in kind.__mro__[:-1]
    )


def _parts(thing: Any, *, owned: bool) -> Iterable[Any]:
    if type(thing) in (list, tuple, set, frozenset):
        return list(thing)
    if isinstance(thing, dict | list | tuple):
        items = thing.values() if isinstance(thing, dict) else thing
        return [*items, *getattr(thing, "__dict__", {}).values()]
    if isinstance(thing, types.FunctionType):
        defaults = [*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values()]
        return [*referenced(thing).values(), *defaults, *vars(thing).values()]
    if isinstance(thing, METHODS):
        return [thing.__func__, getattr(thing, "__self__", None)]
    if isinstance(thing, functools.partial):
        return [thing.func, *thing.args, *thing.keywords.values(), *vars(thing).values()]
    if isinstance(thing, type) or is_just_attributes(thing):
        return [type(thing), *attributes(thing).values()]
    if is_module(thing) or isinstance(thing, types.SimpleNamespace) or not is_library(type(thing)):
        return list(getattr(thing, "__dict__", {}).values())
    if not owned or hasattr(type(thing), "__deepcopy__"):
        return []
    if type(thing).__module__ == "threading":  # its copy would signal nobody
        raise TypeError
    recipe = thing.__reduce_ex__(4)  # what deepcopy will follow
    return [] if isinstance(recipe, str) else recipe[1:3]
