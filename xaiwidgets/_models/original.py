"""The user's own model and X, against which the copy and the rebuilt rows are checked."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .._basics.code import is_library
from .._inputs.data import Data
from .._inputs.frames import is_frame
from .._runtime.fingerprint import State, read_state
from .fidelity import differing_rows
from .model import Model
from .object_graph import CODE, ObjectGraph
from .readout import Readout
from .snapshot import snapshot
from .trials.attempts import attempt, spread_out

_MOST_ROWS = 2**13
_MOST_VALUES = 2**20


class Original:
    """The user's model and its copy. What a call does to the copy, it would do to the model."""

    def __init__(self, model: Any) -> None:
        graph = ObjectGraph(model)
        self.model, self.copy = model, snapshot(model, graph)
        self._modules = graph.modules()
        self.training = [module for module in self._modules if module.training]
        # Predicting changes no library's estimator, nor a plain layer, and reading takes time.
        inert = all(map(_is_plain_layer, self._modules)) and all(
            is_library(thing if isinstance(thing, CODE) else type(thing))
            for thing in graph.things.values()
        )
        self._state: State | None = None if inert else read_state(self.copy)

    @property
    def can_be_called(self) -> bool:
        """Whether calls left the copy unchanged, and evaluation mode is no more than a flag."""
        usual = getattr(getattr(sys.modules.get("torch.nn"), "Module", None), "train", None)
        if any(type(module).train is not usual for module in self.training):
            return False
        return self._state is None or self._state == read_state(self.copy)

    @contextmanager
    def in_evaluation_mode(self) -> Iterator[None]:
        # A hook may set an attribute anew at each call, as weight normalisation does.
        attributes = [(vars(module), dict(vars(module))) for module in self._modules]
        try:
            for module in self.training:
                module.training = False
            yield
        finally:
            for now, before in attributes:
                now.update(before)
            for module in self.training:  # a scripted module keeps the flag elsewhere
                module.training = True


def _is_plain_layer(module: Any) -> bool:
    """A lazy layer makes its weights at its first call, and `max_norm` rescales an embedding's."""
    kind = type(module)
    is_torchs = kind.__module__.startswith("torch.nn.modules.")
    return is_torchs and not kind.__name__.startswith(("Lazy", "Embedding"))


@dataclass(frozen=True, eq=False)
class OwnAnswers:
    """What the model returns for some rows of X, just as the user gave them."""

    call: Callable[[Any], Any]
    X: Any
    positions: NDArray[np.intp]
    answers: NDArray[Any]

    @classmethod
    def of(cls, model: Callable[[Any], Any], X: Any, data: Data, target: Any) -> OwnAnswers | None:
        """Return None if X is rebuilt to the bit, or the model does not take it as it stands."""
        array = isinstance(X, np.ndarray) or checks.is_tensor(X)
        if not (is_frame(X) or hasattr(X, "tocsr") or (array and "float" not in str(X.dtype))):
            return None

        def call(rows: Any) -> Any:
            result = model(rows)
            return Readout.of(target, result)(result)

        most = min(_MOST_ROWS, max(3, _MOST_VALUES // data.values.shape[1]))
        positions = spread_out(len(data), most)
        answers = _answers(call, _copied(X, positions))
        return None if answers is None else cls(call, X, positions, answers)

    def require_same(self, model: Model, data: Data) -> None:
        rebuilt = model.answers(data.values[self.positions])
        differing = self._differing(rebuilt)
        # A random model gets a warning of its own.
        if len(differing) and self._holds_for(_copied(self.X, self.positions)):
            raise OtherAnswersError(
                f"The model answers differently for row {self.positions[differing[0]]} of X and "
                "for the copy of it that explainers perturb, so every result would be wrong. The "
                "copy has floats for whole numbers, one kind of missing value in a column, and no "
                "index. Make the model read only the values of the columns, or convert X, as "
                "with X.astype(float), and pass a model that is right on that."
            )

    def needs_own_dtype(self, column: int) -> bool:
        """Whether floats in this column of a table change the answers."""
        rows = _copied(self.X, self.positions)
        floats = {rows.columns[column]: float}
        return not self._holds_for(
            rows.astype(floats) if isinstance(rows, pd.DataFrame) else rows.cast(floats)
        )

    def _holds_for(self, rows: Any) -> bool:
        answers = _answers(self.call, rows)
        return answers is not None and not len(self._differing(answers))

    def _differing(self, other: NDArray[Any]) -> NDArray[np.intp]:
        own = self.answers
        if other.size != own.size:
            return np.arange(len(own))
        other = other.reshape(own.shape)
        if own.dtype.kind in "fiub" and other.dtype.kind in "fiub":
            return differing_rows(other.astype(float), own.astype(float))
        return np.flatnonzero((own.astype(str) != other.astype(str)).any(axis=1))


class OtherAnswersError(ValueError):
    pass


def _answers(call: Callable[[Any], Any], rows: Any) -> NDArray[Any] | None:
    count = rows.shape[0]
    found = attempt(lambda rows: checks.as_numpy(call(rows)).reshape(count, -1), rows)
    return None if isinstance(found, Exception) else found


def _copied(X: Any, positions: NDArray[np.intp]) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.iloc[positions].copy()
    return X.tocsr()[positions] if hasattr(X, "tocsr") else X[positions]
