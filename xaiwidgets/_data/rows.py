"""Reading the user's X, and handing rows back to their code in the form that it came in."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from .._basics import checks
from .._runtime.limits import require_room
from .data import Data, Floats
from .frames import FrameForm, is_frame, read_frame
from .groups import read_groups
from .images import Images
from .table import Table

# The first that recognises X reads it.
KINDS: list[type[Data]] = [Images, Table]


@dataclass(frozen=True)
class ArrayForm:
    row_shape: tuple[int, ...]
    dtype: np.dtype[Any]
    tensor: bool = False

    def restore(self, values: Floats, index: Any = None) -> Any:
        array = np.array(values, dtype=self.dtype).reshape(len(values), *self.row_shape)
        if self.tensor:
            import torch

            return torch.from_numpy(array)
        return array


Form = ArrayForm | FrameForm


def read_rows(
    X: Any,
    *,
    scale: str | None = None,
    groups: Mapping[str, Any] | None = None,
    names: Any = None,
    encoded: Collection[Any] = (),
    pairs_needed: bool = True,
) -> tuple[Data, Form]:
    """Check X and copy it.

    `names` name the columns of an array, if they fit. `encoded` are columns of a table that the
    model treats as categories although they hold numbers.
    """
    checks.one_of("scale", scale, [None, "standard"])
    if hasattr(X, "toarray"):
        require_room(*X.shape)

    @cache
    def plainly() -> tuple[Data, Form]:
        fields, form = read_frame(X, encoded) if is_frame(X) else _read_array(X, names)
        table = Table(**fields)
        if table.values.shape[1] == 0:
            raise ValueError("X has no columns. Pass one row an instance and one column a feature.")
        _require_finite(table)
        return table if groups is None else replace(table, groups=read_groups(groups, table)), form

    readings = (kind.read(X, lambda: plainly()[0]) for kind in KINDS)
    data = next(reading for reading in readings if reading is not None)
    if pairs_needed and len(data) == 1:
        raise checks.too_few_rows("X has one row; to probe around it, pass neighbours=10")
    if pairs_needed and (data.values.max(axis=0) == data.values.min(axis=0)).all():
        raise checks.too_few_rows(f"all {len(data):,} rows of X are identical")
    return replace(data, scale=scale), plainly()[1]


def _read_array(X: Any, names: Any) -> tuple[dict[str, Any], ArrayForm]:
    given = X if checks.is_tensor(X) else _as_array(X)
    values = checks.as_floats("X", given)
    if values.ndim == 0:
        raise TypeError(f"X must be an array, a tensor or a DataFrame of rows; got {X!r}.")
    checks.require_rows(len(values))
    row_shape = values.shape[1:]
    values = values.reshape(len(values), int(np.prod(row_shape)))
    # Perturbed rows are fractional, so whole numbers go back as floats.
    single = str(getattr(X, "dtype", "")).endswith("float32")
    form = ArrayForm(row_shape, np.dtype(np.float32 if single else np.float64), checks.is_tensor(X))
    source = replace(form, dtype=checks.as_numpy(given[:1]).dtype)
    fields = {"values": values, "row_shape": row_shape, "source": source}
    if names is not None and row_shape == (len(names),):
        fields["column_names"] = [str(name) for name in names]
    return fields, form


def _as_array(X: Any) -> Any:
    try:
        return checks.as_numpy(X)
    except ValueError as error:
        raise ValueError("The rows of X differ in shape. Pad or resize them to one.") from error


def _require_finite(data: Data) -> None:
    rows = checks.unusable_rows(data.values)
    if not len(rows):
        return
    row = int(rows[0])
    column = int(np.argmin(np.abs(data.values[row]) <= checks.LARGEST_VALUE))
    value = data.values[row, column]
    found = "NaN (a missing value)" if np.isnan(value) else "infinity"
    if np.isfinite(value):
        found = f"{value:g}, which is too large for distances,"
    name = repr(data.column_name(column)) if data.column_names else column
    label = f" (index {data.row_labels[row]})" if data.row_labels else ""
    others = f", and {len(rows) - 1:,} more rows have such values" if len(rows) > 1 else ""
    raise ValueError(
        f"X holds {found} in column {name}, first at row {row}{label}{others}. "
        "Fill in or drop those rows first."
    )
