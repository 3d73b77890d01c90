"""Reading the user's X, and handing rows back to their code in the form that it came in."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .._basics import checks
from . import frames
from .containers import as_rows
from .data import Data, Floats, Offer, OwnForm
from .frames import FrameForm, is_frame
from .further import (
    level_fields,
    matched,
    only_columns,
    plain_rows,
    read_further,
    require_usable,
    shaped,
)
from .groups import read_groups
from .images import Images
from .inputs import Inputs, Several, plainly_several
from .layout import require_layout
from .levels import Codebook, as_numbers, joined
from .series import Series
from .sparse import Sparsity
from .table import Table
from .text import Text

# The first that recognises X reads it.
KINDS: list[type[Data]] = [Text, Inputs, Series, Images, Table]


@dataclass(frozen=True, eq=False)
class ArrayForm:
    row_shape: tuple[int, ...]
    dtype: np.dtype[Any]
    tensor: bool = False
    levels: dict[int, pd.Series[Any]] = field(default_factory=dict)  # by column: each code's number
    sparsity: Sparsity = field(default_factory=Sparsity)

    def restore(self, values: Floats, index: Any = None) -> Any:
        array = np.array(self.numbers(values), self.dtype).reshape(len(values), *self.row_shape)
        if self.tensor:
            import torch

            return torch.from_numpy(array)
        return self.sparsity.packed(array)

    @property
    def for_explainers(self) -> ArrayForm:
        """Users' explainers get dense rows, wherever those mean the same."""
        return replace(self, sparsity=Sparsity()) if self.sparsity.absent == 0 else self

    def numbers(self, values: Floats) -> Floats:
        """Return rows with the levels' own numbers in the place of their codes."""
        return as_numbers(values, self.levels)

    def with_levels(self, unseen: dict[int, pd.Series[Any]]) -> ArrayForm:
        more = {k: joined(self.levels[k], added) for k, added in unseen.items()}
        return replace(self, levels=self.levels | more)


PlainForm = ArrayForm | FrameForm
Form = PlainForm | OwnForm


def read_rows(
    X: Any,
    *,
    reference: Any = None,
    scale: str | None = None,
    groups: Mapping[str, Any] | None = None,
    axes: Any = None,
    names: Any = None,
    encoded: Collection[Any] = (),
    sparsity: Sparsity | None = None,
    others: Iterable[Any] = (),
    pairs_needed: bool = True,
) -> tuple[Data, Form]:
    """Check X and copy it.

    `names` name the columns of an array, if they fit. `encoded` are columns that the model treats
    as categories although they hold numbers: text gives a name, and an integer a position.
    `others` are tables that will be read later, such as backgrounds, whose levels get codes now.
    """
    checks.one_of("scale", scale, [None, "standard"])
    X = Several(X) if plainly_several(X) and not isinstance(X, Several) else X
    X, reference = as_rows(X, reference, names)

    @cache
    def plainly() -> tuple[Data, PlainForm]:
        table, form = (
            _read_frame(X, reference, encoded)
            if is_frame(X)
            else _read_array(X, reference, names, encoded, sparsity or Sparsity())
        )
        for rows in others if table.levels else ():
            more, unseen = read_further("background", only_columns(rows, table), table)
            table = replace(table, levels=more.levels, missing_codes=more.missing_codes)
            form = form.with_levels(unseen)
        return table if groups is None else replace(table, groups=read_groups(groups, table)), form

    def as_table(rows: Any = None, known: Any = None, codes: Collection[int] = ()) -> Data:
        return (plainly() if rows is None else _read_array(rows, known, None, codes, Sparsity()))[0]

    offer = Offer(X, reference, axes, groups, as_table)
    data = next(found for kind in KINDS if (found := kind.read(offer)) is not None)
    require_usable("X", data)
    require_usable("reference", data.population)
    data = replace(data, scale=scale)
    if pairs_needed:
        require_two_rows(data)
    return data, data.form or plainly()[1]


def require_two_rows(data: Data) -> None:
    if len(data) == 1:
        raise checks.too_few_rows(
            "X has one row. To probe around it, pass neighbours=10; to get just its attributions, "
            "pass reference= to evaluate"
            if data.reference is None
            else "X has one row. Pass more, or probe around it with neighbours=10"
        )
    # The ends of a table differ, as a rule, and comparing them costs nothing.
    if np.array_equal(data.values[0], data.values[-1], True) and not data.first_twin.any():
        raise checks.too_few_rows(f"all {len(data):,} rows of X are identical")


def _read_frame(X: Any, reference: Any, encoded: Collection[Any]) -> tuple[Data, PlainForm]:
    columns = frames.columns_of("X", X)
    names, own = list(columns), list(columns.values())
    _require_cells(len(X), len(names))
    require_layout("X", X)
    what, lead = "X", own
    if reference is not None:
        what, table = "reference", plain_rows("reference", reference, names, Sparsity())
        if not is_frame(table):
            table = pd.DataFrame(shaped(what, table, (len(names),), "X")).infer_objects()
        if not len(table):
            raise ValueError("reference has no rows.")
        require_layout(what, table)
        lead = list(map(_declared_like, own, matched(what, table, names, len(names), "X")))

    values = np.empty((len(lead[0]), len(names)))
    books, levels = {}, {}
    for k, (name, column) in enumerate(zip(names, lead, strict=True)):
        declared = k in encoded or name in encoded
        if frames.is_categorical(what, name, column.infer_objects(), declared):
            values[:, k], books[k], levels[k] = Codebook([]).read(column)
        else:
            values[:, k] = frames.as_floats(what, name, column)
    data = Table(values, (len(names),), names, **level_fields(books))
    form = frames.frame_form(X, list(zip(own, lead, strict=True)), levels)
    data, form = _after(reference, X, data, form)
    source = X.copy() if isinstance(X, pd.DataFrame) else X.clone()
    return replace(data, index=frames.labels_of(X), source=source), form


def _declared_like(own: pd.Series[Any], lead: pd.Series[Any]) -> pd.Series[Any]:
    """Make a column of the reference a category, if X declares it one."""
    if isinstance(lead.dtype, pd.CategoricalDtype) or own.dtype != "category":
        return lead
    return joined(own.iloc[:0], lead)


def _read_array(
    X: Any, reference: Any, names: Any, encoded: Collection[Any], sparsity: Sparsity
) -> tuple[Data, PlainForm]:
    given = sparsity.expanded(X) if issparse(X) else X if checks.is_tensor(X) else _as_array(X)
    values = checks.as_floats("X", given)
    if values.ndim == 0:
        raise TypeError(f"X must be an array, a tensor or a DataFrame of rows; got {X!r}.")
    row_shape = values.shape[1:]
    _require_cells(len(values), int(np.prod(row_shape)))
    fitting = names is not None and row_shape == (len(names),)
    names = [str(name) for name in names] if fitting else None
    own = lead = values.reshape(len(values), -1)
    if reference is not None:
        rows = plain_rows("reference", reference, names, sparsity)
        lead = read_further("reference", rows, Table(own, row_shape, names)).data.values

    books, levels = {}, {}
    coded = [k for k in range(own.shape[1]) if k in encoded or (names and names[k] in encoded)]
    lead = lead.copy() if coded else lead
    for k in coded:
        column = pd.Series(lead[:, k], copy=True).convert_dtypes()  # whole numbers read as such
        lead[:, k], books[k], levels[k] = Codebook([]).read(column)
    dtype = checks.as_numpy(given[:1]).dtype
    # Perturbed rows are fractional, so whole numbers go back as floats, unless all are codes.
    single = str(getattr(X, "dtype", "")).endswith("float32")
    whole = dtype.kind in "iub" and len(coded) == own.shape[1] and not np.isnan(lead).any()
    floats = np.dtype(np.float32 if single else np.float64)
    form = ArrayForm(row_shape, dtype if whole else floats, checks.is_tensor(X), levels, sparsity)
    data, form = _after(reference, own, Table(lead, row_shape, names, **level_fields(books)), form)
    as_given = sparsity._replace(container=type(X) if issparse(X) else None)
    return replace(data, source=replace(form, dtype=dtype, sparsity=as_given)), form


def _after(reference: Any, X: Any, lead: Data, form: Any) -> tuple[Any, Any]:
    """Read X in the codes of the reference, if that is what was read first."""
    if reference is None:
        return lead, form
    data, unseen = read_further("X", X, lead, like="reference")
    return data, form.with_levels(unseen)


def _require_cells(rows: int, columns: int) -> None:
    checks.require_rows(rows)
    if not columns:
        raise ValueError("X has no columns. Pass one row an instance and one column a feature.")


def _as_array(X: Any) -> Any:
    try:
        return checks.as_numpy(X)
    except ValueError as error:
        raise ValueError("The rows of X differ in shape. Pad or resize them to one.") from error
