"""One training run: its checkpoints, of which a bounded number are kept."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ..._basics import checks
from ..._models.object_graph import ObjectGraph, is_module
from ..._models.wrapping import require_model
from ...explainers._choice import read_explainers
from ..study import Study
from .checkpoints import Checkpoint, DivergedError, Gauge

_FEWEST_KEPT, _MOST_KEPT, _MOST_BYTES = 4, 128, 2**28
_OPTIONS = ["target", "output", "scale", "groups", "axes", "reference", "seed"]
_OWN_COLUMNS = ("step", "diverged", "stable_rank", "lipschitz_lower", "lipschitz_upper")
_BY_EXPLAINER = ("astuteness", "change", "stable_rank")


class Run:
    def __init__(self, model: Any, X: Any, explainers: Any, y: Any, options: dict[str, Any]):
        require_model(model)
        read_explainers(explainers)
        for name in options:
            checks.one_of("Each option of watch", name, _OPTIONS)
        self._new_gauge = functools.partial(Gauge, model, X, explainers, y, options)
        self.gauge: Gauge | None = None
        self.checkpoints: list[Checkpoint] = []
        self.listeners: list[Callable[[], None]] = []
        self.steps, self._stride, self._most = 0, 1, 0
        self._failure: Checkpoint | None = None  # the first since a step was last measured
        # An estimator may be unfitted until the first step, and a lazy layer has no weights yet.
        if is_module(model) and not any(hasattr(one, "materialize") for one in model.parameters()):
            with suppress(DivergedError):
                self.gauge = self._new_gauge()

    def step(self, given: dict[str, Any]) -> None:
        checkpoint = self._measured({name: _number(name, one) for name, one in given.items()})
        self._require_free(checkpoint)
        self.steps += 1
        self._keep(checkpoint)
        is_new = checkpoint.problem and not self._failure
        self._failure = (self._failure or checkpoint) if checkpoint.problem else None
        for listener in self.listeners:
            listener()
        if is_new and not checkpoint.diverged:
            checks.warn(f"Step {checkpoint.step:,} could not be measured. {checkpoint.problem}")

    def study(self, step: int) -> Study:
        if not checks.is_integer(step):
            raise TypeError(f"step must be a whole number; got {step!r}.")
        if not -self.steps <= step < self.steps:
            raise ValueError(f"There is no step {step:,}: {self.steps:,} have been taken, from 0.")
        step %= self.steps
        found = min(self.checkpoints, key=lambda one: abs(one.step - step))
        if found.step != step:
            raise ValueError(f"Step {step:,} was thinned out. The nearest kept is {found.step:,}.")
        if found.record is None or self.gauge is None:
            what = "had diverged" if found.diverged else "could not be measured"
            raise ValueError(f"The model {what} at step {step:,}. {found.problem} Choose another.")
        return self.gauge.study(found)

    @property
    def notes(self) -> list[str]:
        found = []
        if failure := self._failure:
            what = "diverged" if failure.diverged else "could not be measured"
            found.append(f"The model {what} at step {failure.step:,}. {failure.problem}")
        if self._stride > 1:
            found.append(
                f"Old steps are thinned to bound memory: {len(self.checkpoints)} of {self.steps:,} "
                f"are kept, which are the latest and one in {self._stride:,} before them."
            )
        if self.gauge and len(data := self.gauge.first.record.data) < self.gauge.all_rows:
            found.append(
                f"Each step measures the same {len(data):,} of the {self.gauge.all_rows:,} "
                f"{data.noun}s, chosen at random."
            )
        return found

    def _measured(self, numbers: dict[str, float]) -> Checkpoint:
        try:
            self.gauge = self.gauge or self._new_gauge()
            return self.gauge.measure(self.steps, numbers)
        except DivergedError as error:
            return Checkpoint(self.steps, numbers, diverged=True, problem=str(error))
        except Exception as error:  # hours of training must not be lost to a chart
            if self.gauge is None:  # the arguments are at fault
                raise
            return Checkpoint(self.steps, numbers, problem=f"{type(error).__name__}: {error}")

    def _require_free(self, checkpoint: Checkpoint) -> None:
        own = (f"{name}_{kind}" for name in checkpoint.changes for kind in _BY_EXPLAINER)
        if taken := checkpoint.numbers.keys() & {*_OWN_COLUMNS, *own}:
            raise ValueError(f"The history has its own {min(taken)!r}. Give yours another name.")

    def _keep(self, latest: Checkpoint) -> None:
        """Keep the latest quarter whole. Before that, double the stride whenever room runs out."""
        if not self._most and latest.record:
            self._most = int(np.clip(_MOST_BYTES // _size(latest), _FEWEST_KEPT, _MOST_KEPT))
        kept, most = [*self.checkpoints, latest], self._most or _MOST_KEPT
        while True:
            recent = self.steps - most // 4
            kept = [one for one in kept if one.step >= recent or one.step % self._stride == 0]
            if len(kept) <= most:
                break
            self._stride *= 2
        self.checkpoints = kept


def _size(checkpoint: Checkpoint) -> int:
    assert checkpoint.record is not None
    held = [*ObjectGraph(checkpoint.model).things.values(), *checkpoint.record.channels.values()]
    return sum(one.nbytes for one in held if isinstance(one, np.ndarray) or checks.is_tensor(one))


def _number(name: str, value: Any) -> float:
    if value is None:
        return math.nan
    array = checks.as_numpy(value)
    if array.size != 1 or array.dtype.kind not in "fiub":
        raise TypeError(f"step takes one number for each name; {name} is {value!r:.60}.")
    return float(array.item())
