"""From whatever a model returns to an array with one row for each row that it got."""

from __future__ import annotations

import dataclasses
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._basics import checks


class TargetError(TypeError, ValueError):
    """`target=` is needed to choose among what the model returns, or does not fit it."""


@dataclass(frozen=True, eq=False)
class Readout:
    """The steps that `target=` asks for. A tensor stays one, so gradients pass through."""

    function: Callable[[Any], Any] | None = None
    name: Any = None  # of one output among several, such as a dict's key
    class_axis: int | None = None  # of a map, whose other axes are averaged
    ids: list[Any] | None = None  # that the model chooses among; each gets a column of 0 or 1

    @classmethod
    def of(cls, target: Any, result: Any) -> Readout:
        """Return the readout for `target`, given one result. A class is for the caller to pick."""
        if callable(target):
            return cls(function=target)
        is_name = isinstance(target, str) or checks.is_integer(target)
        return cls(name=target) if is_name and target in _named_outputs(result) else cls()

    @property
    def computes(self) -> bool:
        """Whether its columns are not the model's own."""
        return self.function is not None or self.class_axis is not None

    def __call__(self, result: Any) -> Any:
        if self.function is not None:
            return _applied(self.function, result)
        outputs = _unwrapped(result if self.name is None else _named_outputs(result)[self.name])
        if self.ids is not None:
            found = pd.Index(self.ids).get_indexer(pd.Index(checks.as_numpy(outputs).reshape(-1)))
            return np.asarray(found[:, None] == np.arange(len(self.ids)), dtype=np.float64)
        if self.class_axis is None:
            return outputs
        by_class = outputs.swapaxes(1, self.class_axis)
        return by_class.reshape(*by_class.shape[:2], -1).mean(2)


def _applied(function: Callable[[Any], Any], result: Any) -> Any:
    try:
        numbers = function(result)
    except Exception as error:
        # torch's own errors tell the callers of a lack of gradients, or of memory.
        if isinstance(error, RuntimeError):
            raise
        raise TargetError(
            f"The function given as target failed on the model's output, {_described(result)}: "
            f"{type(error).__name__}: {error}"
        ) from error
    shape = tuple(numbers.shape if hasattr(numbers, "shape") else np.shape(numbers))
    if np.prod(shape[1:]) != 1:
        raise TargetError(
            "The function given as target must return one number for each row, as "
            f"lambda out: out[:, 0] does; it returned shape {shape}."
        )
    return numbers


def _described(result: Any) -> str:
    kind = f"a {type(result).__name__}"
    if names := _named_outputs(result):
        return f"{kind} of {checks.listed(names)}"
    return f"{kind} of shape {tuple(result.shape)}" if hasattr(result, "shape") else kind


def _named_outputs(result: Any) -> Mapping[Any, Any]:
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result, strict=True))
    if dataclasses.is_dataclass(result):
        return {one.name: getattr(result, one.name) for one in dataclasses.fields(result)}
    return vars(result) if isinstance(result, types.SimpleNamespace) else {}


def _unwrapped(result: Any) -> Any:
    """Return the one array of scores that a result holds."""
    named = _named_outputs(result)
    if "logits" in named:
        return named["logits"]
    if hasattr(result, "logits"):
        return result.logits
    if len(named) == 1 or (isinstance(result, tuple) and len(result) == 1):
        return _unwrapped(next(iter(named.values() if named else result)))
    if named:
        raise TargetError(
            f"The model returns {_described(result)}. Choose one, as in "
            f"target={next(iter(named))!r}, or pass a function of them all as target."
        )
    if isinstance(result, list) and result and _holds_scores_by_name(result[0]):
        return _table_of_scores(result)
    # A list of rows is fine. One of matrices or tensors has an item for each output.
    first = result[0] if isinstance(result, list) and result else 0
    if isinstance(result, tuple) or checks.is_tensor(first) or np.ndim(first) > 1:
        raise TargetError(
            f"The model returns a {type(result).__name__} of {len(result)} outputs. Pass a "
            "function from them to one number a row, as in target=lambda out: out[0][:, 1]."
        )
    return result


def _holds_scores_by_name(row: Any) -> bool:
    return isinstance(row[0] if isinstance(row, list) and row else row, Mapping)


def _table_of_scores(rows: list[Any]) -> pd.DataFrame:
    """Read a dict for each row, or the labels and scores that transformers' pipelines return."""
    first = rows[0]
    if isinstance(first, list):
        rows = [{one["label"]: one["score"] for one in row} for row in rows]
    elif {"labels", "scores"} <= first.keys():
        rows = [dict(zip(row["labels"], row["scores"], strict=True)) for row in rows]
    elif first.keys() == {"label", "score"}:
        raise TargetError(
            "The model returns only each row's best label. Have it return them all, with "
            "top_k=None, or pass the pipeline itself."
        )
    else:
        return pd.DataFrame(rows)
    table = pd.DataFrame(rows).sort_index(axis=1)  # each row lists its best label first
    if table.isna().any(axis=None):
        raise TargetError("The model returns only some labels for each row. Give it top_k=None.")
    return table
