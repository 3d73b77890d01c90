"""Explainers that differ only in what they hold never share a cached result."""

import array
import collections
import dataclasses
import functools
import logging
import sqlite3
import sys
import threading
import types
import weakref

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._basics.cancel import stop_signal

X = normal_rows(12, 3)
pytestmark = [pytest.mark.usefixtures("cache_folder"), pytest.mark.filterwarnings("ignore")]


def total(rows):
    return np.asarray(rows).sum(axis=1)


def explained(function, rows=X):
    (function.__func__ if isinstance(function, types.MethodType) else function).cache_key = "one"
    return xw.evaluate(total, rows, {"f": function}).attributions["f"]


def holding(thing, read=lambda thing: thing):
    return lambda model, rows: rows * np.asarray(read(thing), dtype=float)


def with_globals(source, **names):
    exec(source, scope := {"__name__": "__main__", **names})
    return scope["f"]


def module(name, **members):
    vars(made := types.ModuleType(name)).update(members)
    return made


def times(weights, model, rows):
    return rows * weights


class Weighted:
    def __init__(self, weights):
        self.weights = weights

    def __call__(self, model, rows):
        return rows * self.weights

    def explain(self, model, rows):
        self.weights = self.weights.copy()
        return rows * self.weights


class Forgetful(Weighted):
    def __getstate__(self):
        return {}


class Slotted:
    __slots__ = ("cache_key", "weights")
    __init__, __call__ = Weighted.__init__, Weighted.__call__


class Settings(dict):
    __init__, __call__ = Weighted.__init__, Weighted.__call__


class Stepping(Weighted):
    def __call__(self, model, rows):
        self.weights = self.weights + 1
        return rows * (self.weights - 1)


@dataclasses.dataclass
class Fitted:
    name: str = "fitted"
    __call__ = Weighted.__call__

    def fit(self, weights):
        self.weights = weights
        return self


def chosen(weights):
    options = [Weighted(np.full(3, k)) for k in (1.0, 2.0)]
    return holding([*options, options[int(weights[0]) - 1]], lambda all_: all_[2].weights)


def database(weights):
    connection = sqlite3.connect(":memory:")
    connection.execute(f"create table t as select {weights[0]}")
    return holding(connection, lambda one: one.execute("select * from t").fetchone())


def masked(weights):
    values = np.ma.array([1.0, 2.0], mask=[weights[0] != 1, weights[0] != 2])
    return holding(values, np.ma.sum)


def ordered(weights):
    column = pd.Categorical(["a"], ["a", "b"] if weights[0] == 1 else ["b", "a"])
    return holding(pd.DataFrame({"c": column}), lambda frame: frame["c"].cat.codes + 1)


def large_integers(weights):
    frame = pd.DataFrame({"id": [2**60 + int(weights[0])], "share": [0.5]})
    return holding(frame, lambda frame: frame["id"] - 2**60)


KEPT = {1: np.full(3, 1.0), 2: np.full(3, 2.0)}
HOLDERS = {
    "closure": holding,
    "list": lambda w: holding(w.tolist()),
    "nested dict": lambda w: holding({"a": [{"w": w}]}, lambda d: d["a"][0]["w"]),
    "tensor": lambda w: holding(torch.tensor(w)),
    "series": lambda w: holding(pd.Series(w)),
    "sparse": lambda w: holding(scipy.sparse.csr_array([w]), lambda s: s.toarray()),
    "deque": lambda w: holding(collections.deque(w)),
    "array module": lambda w: holding(array.array("d", w)),
    "default factory": lambda w: holding(collections.defaultdict(lambda: w), lambda d: d[0]),
    "mask": masked,
    "order of categories": ordered,
    "large integers": large_integers,
    "weak reference": lambda w: holding(weakref.ref(KEPT[w[0]]), lambda ref: ref()),
    "method of an array": lambda w: holding(w.copy, lambda copy: copy()),
    "memoised": lambda w: holding(functools.cache(lambda: w), lambda get: get()),
    "one of several": chosen,
    "default": lambda w: lambda model, rows, w=w: rows * w,
    "keyword default": lambda w: lambda model, rows, *, w=w: rows * w,
    "partial": lambda w: functools.partial(times, w),
    "partial of an object": lambda w: functools.partial(Weighted(w)),
    "decorated": lambda w: torch.no_grad()(holding(w)),
    "global": lambda w: with_globals("f = lambda model, rows: rows * W", W=w),
    "global of a helper": lambda w: with_globals("g = lambda: W\nf = lambda m, r: r * g()", W=w),
    "submodule": lambda w: with_globals(
        "f = lambda m, r: r * pack.config.W", pack=module("pack", config=module("config", W=w))
    ),
    "object": Weighted,
    "bound method": lambda w: Weighted(w).explain,
    "class attribute": lambda w: type("Own", (), {"weights": w, "__call__": Weighted.__call__})(),
    "left out of pickles": Forgetful,
    "slots": Slotted,
    "attribute of a dict": Settings,
    "no field of its dataclass": lambda w: Fitted().fit(w),
    "changed by its own call": Stepping,
    "generator": lambda w: holding((w for _ in range(9)), next),
    "memory view": lambda w: holding(memoryview(w)),
    "database": database,
}


@pytest.mark.parametrize("make", HOLDERS.values(), ids=HOLDERS)
def test_each_function_gets_its_own_values(make):
    for factor in (1.0, 2.0, 1.0):
        np.testing.assert_array_equal(explained(make(np.full(3, factor))), factor * X)


def test_an_array_changed_in_place_is_noticed():
    function = holding(weights := np.ones(3))
    explained(function)
    weights[1] = 5
    np.testing.assert_array_equal(explained(function), X * [1, 5, 1])


def test_a_module_imported_within_is_noticed(monkeypatch):
    function = with_globals("def f(model, rows):\n import my_config\n return rows * my_config.W")
    for factor in (1, 2):
        monkeypatch.setitem(sys.modules, "my_config", module("my_config", W=factor))
        np.testing.assert_array_equal(explained(function), factor * X)


def test_equal_functions_run_once_though_they_keep_a_log():
    calls, lock, logger = [], threading.Lock(), logging.getLogger("mine")

    def make(held):
        def function(model, rows):
            with lock:
                calls.append(logger.name)
            return held(model, rows)

        return function

    for factor, runs in [(1, 1), (1, 1), (1, 1), (2, 2), (2, 2)]:
        found = explained(make(Fitted().fit(np.full(3, factor))))
        np.testing.assert_array_equal(found, factor * X)
        assert len(calls) == runs


def test_a_function_sees_other_labels_and_dtypes():
    def by_label(model, rows):
        return rows.mul(rows.index + rows["a"].dtype.itemsize, axis=0)

    frame = pd.DataFrame(np.round(8 * X), columns=list("abc"))
    for rows in (frame, frame.set_axis(frame.index + 7), frame.astype("float32")):
        np.testing.assert_array_equal(explained(by_label, rows), by_label(None, rows))


def test_a_subclass_that_holds_what_cannot_be_read_is_not_stale():
    class Viewing(xw.explainers.Explainer):
        def __init__(self, factor):
            view = memoryview(np.full(3, factor))
            self.read = lambda: np.asarray(view)

        def explain_row(self, model, row, rng):
            return row * self.read()

    for factor in (1.0, 2.0):
        found = xw.evaluate(total, X, [Viewing(factor)]).attributions["Viewing"]
        np.testing.assert_array_equal(found, factor * X)


def test_what_changes_during_a_background_run_is_not_kept():
    weights = np.ones(3)

    def function(model, rows):
        if stop_signal.get():
            weights[:] = 2  # as the user's next cell might
        return rows * weights

    function.random = False
    token = stop_signal.set(threading.Event())
    try:
        explained(function)
    finally:
        stop_signal.reset(token)
    weights[:] = 1
    np.testing.assert_array_equal(explained(function), X)
