"""Rows that come as several inputs: a tuple or a dict of arrays, laid side by side as columns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import counted
from .data import Arguments, Floats, OwnForm, require_split
from .masker import Partition
from .table import Table

_MOST_IDS = 4096


class Several(NamedTuple):
    """Marks a tuple or a dict as several inputs, since it could also be rows or columns."""

    inputs: tuple[Any, ...] | Mapping[Any, Any]


class Input(NamedTuple):
    name: str
    shape: tuple[int, ...]  # of one row
    dtype: str
    tensor: bool

    @property
    def holds_ids(self) -> bool:
        return np.dtype(self.dtype).kind in "iub"


def plainly_several(X: Any) -> bool:
    """Whether it can be neither the rows of one array nor the columns of a table."""
    arrays = list(X.values() if isinstance(X, Mapping) else X if isinstance(X, tuple) else ())
    if not (arrays and all(isinstance(one, np.ndarray) or checks.is_tensor(one) for one in arrays)):
        return False
    if isinstance(X, Mapping):
        return any(checks.is_tensor(one) or one.ndim > 1 for one in arrays)
    return len({(tuple(one.shape), str(one.dtype)) for one in arrays}) > 1


@dataclass(frozen=True, eq=False)
class InputsForm(OwnForm):
    inputs: list[Input]
    named: bool
    ids: dict[int, NDArray[np.float64]]  # by column: the id of each code

    def split(self, flat: Any) -> list[Any]:
        """Cut an array or a tensor of rows into the inputs."""
        ends = np.cumsum([math.prod(one.shape) for one in self.inputs]).tolist()
        spans = zip(self.inputs, [0, *ends], ends, strict=False)
        return [flat[:, start:end].reshape(len(flat), *one.shape) for one, start, end in spans]

    def packed(self, parts: list[Any]) -> Any:
        names = [one.name for one in self.inputs]
        return dict(zip(names, parts, strict=True)) if self.named else tuple(parts)

    def restore(self, values: Floats, index: Any = None) -> Any:
        numbers = values.copy()
        for column, ids in self.ids.items():
            numbers[:, column] = ids[np.rint(values[:, column]).astype(np.intp)]
        parts = []
        for one, part in zip(self.inputs, self.split(numbers), strict=True):
            parts.append(part.astype(one.dtype))
            if one.tensor:
                import torch

                parts[-1] = torch.from_numpy(parts[-1])
        return self.packed(parts)


@dataclass(frozen=True, eq=False)
class Inputs(Table):
    kind = "inputs"

    inputs: list[Input] = field(kw_only=True)
    named: bool = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        inputs = [Input._make((name, tuple(shape), *rest)) for name, shape, *rest in self.inputs]
        object.__setattr__(self, "inputs", inputs)  # a file holds them as lists
        if sum(math.prod(one.shape) for one in inputs) != self.values.shape[1]:
            raise ValueError("the inputs' sizes are not that of the rows")

    @classmethod
    def read(cls, arguments: Arguments) -> Inputs | None:
        if not isinstance(arguments.X, Several):
            return None
        arguments.refuse_all_but("several inputs", "reference")
        given = arguments.X.inputs
        named = isinstance(given, Mapping)
        items = given.items() if isinstance(given, Mapping) else enumerate(given)
        inputs = [_described(str(key) if named else f"input {key}", one) for key, one in items]
        sizes = [math.prod(one.shape) for one in inputs]
        ids = np.flatnonzero(np.repeat([one.holds_ids for one in inputs], sizes)).tolist()
        if len(ids) > _MOST_IDS:
            raise ValueError(
                f"X has {len(ids):,} integers in a row, each of which would be an id; the limit is "
                f"{_MOST_IDS:,}. Convert pixels and other quantities to floats."
            )
        reference = arguments.reference
        if reference is not None:
            reference = _side_by_side("reference", reference, inputs, named)
        table = arguments.as_table(
            _side_by_side("X", given, inputs, named), reference, frozenset(ids)
        )
        kept = {name: getattr(table, name) for name in ("levels", "reference")}
        return cls(table.values, table.row_shape, **kept, inputs=inputs, named=named)

    @cached_property
    def form(self) -> InputsForm:
        # A saved study withholds the ids that only the reference has.
        ids = {k: pd.to_numeric(np.array(own), errors="coerce") for k, own in self.levels.items()}
        return InputsForm(self.inputs, self.named, {k: v.astype(float) for k, v in ids.items()})

    def read_more(self, what: str, rows: Any) -> Floats:
        flat = isinstance(rows, np.ndarray) and rows.shape[1:] == self.row_shape
        return rows if flat else _side_by_side(what, rows, self.inputs, self.named)

    read_attributions = read_more  # type: ignore[assignment]

    @cached_property
    def _owners(self) -> list[tuple[int, tuple[int, ...]]]:
        """Each column's input, and its place there."""
        return [(k, at) for k, one in enumerate(self.inputs) for at in np.ndindex(one.shape)]

    def column_name(self, column: int) -> str:
        owner, place = self._owners[column]
        return self.inputs[owner].name + (f"[{', '.join(map(str, place))}]" if place else "")

    def sizes(self, rows: str) -> list[str]:
        return [rows, f"{counted(self.feature_count, 'feature')} in {len(self.inputs)} inputs"]

    def in_own_form(self, attributions: Floats) -> Any:
        return self.form.packed(self.form.split(attributions))

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        require_split(self, by, ["input"])
        if by is None:
            return super().as_frame(attributions)
        owners = Partition(np.array([owner for owner, _ in self._owners]))
        names = pd.Index([one.name for one in self.inputs], name=by)
        return pd.DataFrame(owners.sums(attributions), self.index, names)


def _described(name: str, given: Any) -> Input:
    array = checks.as_numpy(given)
    if not array.ndim or array.dtype.kind not in "fiub":
        raise TypeError(
            f"Each of several inputs must be an array of numbers with a row for each instance; "
            f"{name} is {given!r:.60}."
        )
    return Input(name, array.shape[1:], array.dtype.name, checks.is_tensor(given))


def _side_by_side(what: str, given: Any, inputs: list[Input], named: bool) -> Floats:
    names = [one.name for one in inputs]
    given = given.inputs if isinstance(given, Several) else given
    if named and isinstance(given, Mapping) and set(map(str, given)) == set(names):
        by_name = {str(key): value for key, value in given.items()}
        given = [by_name[name] for name in names]
    elif named or not isinstance(given, list | tuple) or len(given) != len(inputs):
        due = f"a dict of {checks.listed(names)}" if named else f"a tuple of {len(names)} arrays"
        raise ValueError(f"{what} must be {due}, as X is; got {given!r:.60}.")
    parts = []
    for one, part in zip(inputs, given, strict=True):
        array = checks.as_floats(f"{one.name} of {what}", part)
        if array.shape[1:] != one.shape and array.shape != one.shape:
            raise ValueError(
                f"{one.name} of {what} must hold rows of shape {one.shape}; got {array.shape}."
            )
        parts.append(array.reshape(-1, math.prod(one.shape)))
    if len({len(part) for part in parts}) > 1:
        counts = ", ".join(f"{n} has {len(part):,}" for n, part in zip(names, parts, strict=True))
        raise ValueError(f"The inputs of {what} must have as many rows as each other: {counts}.")
    return np.hstack(parts)
