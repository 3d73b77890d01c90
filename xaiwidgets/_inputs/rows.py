"""Reading the user's X, and handing rows back to their code in the form that it came in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .._basics import checks
from . import frames
from .answers import Answers
from .containers import as_rows
from .data import Arguments, Data, Floats, OwnForm
from .frames import FrameForm, is_frame
from .graphs import Graphs
from .groups import with_groups
from .images import Images
from .inputs import Inputs, Several, plainly_several
from .levels import Codebook, as_numbers, joined
from .misread_files import require_layout
from .more_rows import (
    level_fields,
    matched,
    only_columns,
    plain_rows,
    read_more_rows,
    require_usable,
    shaped,
)
from .series import Series
from .sparse import Sparsity
from .table import Table
from .text import Text, TextPairs
from .times import mostly_dates, time_type

# The first that recognises X reads it.
KINDS: list[type[Data]] = [Graphs, Answers, Text, TextPairs, Inputs, Series, Images, Table]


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


def is_own_kind(X: Any) -> bool:
    # A Series of strings may be one row of a table.
    return not isinstance(X, pd.Series) and any(kind.recognises(X) for kind in KINDS)


def plain_containers(X: Any, reference: Any, names: Any) -> tuple[Any, Any]:
    """Turn dicts, single rows and other libraries' tables into what the kinds read."""
    if is_own_kind(X):
        return X, reference
    X = Several(X) if plainly_several(X) and not isinstance(X, Several) else X
    return as_rows(X, reference, names)


def read_rows(X: Any, *, reference: Any = None, **reading: Any) -> tuple[Data, Form]:
    """Check X and copy it. `reading` is for `Reader`."""
    reader = Reader(*plain_containers(X, reference, None), **reading)
    data, form = reader.rows()
    reader.refuse_ids(data, lambda column: column not in data.free_text)
    return data, form


@dataclass(eq=False)
class Reader:
    """Reads X once. Columns that the model turns out to take as categories are recoded alone."""

    X: Any
    reference: Any
    scale: str | None = None
    groups: Mapping[str, Any] | None = None
    axes: Any = None
    names: Any = None  # for the columns of an array, if they fit
    encoded: Collection[Any] = ()  # columns of numbers that are categories, by name or position
    sparsity: Sparsity = field(default_factory=Sparsity)
    backgrounds: Sequence[Any] = ()  # tables to be read later, whose levels get their codes now

    def rows(self, categories: Collection[Any] = ()) -> tuple[Data, Form]:
        """Return X as the first kind that reads it, with these columns as categories too."""
        if categories:
            self._columns.recode(categories)
        plain = cache(self._as_table)

        def as_table(rows: Any = None, known: Any = None, codes: Collection[int] = ()) -> Data:
            if rows is None:
                return plain()[0]
            return _Array(rows, known, None, Sparsity()).recode(codes).finished()[0]

        arguments = Arguments(self.X, self.reference, self.axes, self.groups, as_table)
        data = next(found for kind in KINDS if (found := kind.read(arguments)) is not None)
        require_usable("X", data)
        require_usable("reference", data.population)
        data = data.with_scale(self.scale)
        return data, data.form or plain()[1]

    def refuse_ids(self, data: Data, is_id: Callable[[int], bool]) -> None:
        """Ask of each column of text that differs in every row whether it is an ID."""
        for k in data.levels if is_frame(self.X) else ():
            column = self._columns.as_given(k)[1]
            is_text = column.dtype.kind == "O" and column.dtype != "category"
            is_unique = is_text and k not in self.encoded and frames.is_unique(column)
            if is_unique and not mostly_dates(column) and is_id(k):
                what = "X" if self.reference is None else "reference"
                raise frames.id_error(what, data.column_name(k))

    @cached_property
    def _columns(self) -> _Columns:
        if is_frame(self.X):
            return _Frame(self.X, self.reference, self.encoded)
        return _Array(self.X, self.reference, self.names, self.sparsity).recode(self.encoded)

    def _as_table(self) -> tuple[Data, PlainForm]:
        table, form = self._columns.finished()
        for rows in self.backgrounds if table.levels else ():
            more, unseen = read_more_rows("background", only_columns(rows, table), table)
            table = replace(table, levels=more.levels, missing_codes=more.missing_codes)
            form = form.with_levels(unseen)
        return table if self.groups is None else with_groups(self.groups, table), form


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


class _Columns(ABC):
    """The columns of X and of its reference, as numbers and codes."""

    table: Data
    levels: dict[int, pd.Series[Any]]  # by column: one real value for each code

    @abstractmethod
    def as_given(self, column: int) -> tuple[pd.Series[Any], pd.Series[Any]]:
        """Return a column of X, and that of the reference or else itself again."""

    @abstractmethod
    def finished(self) -> tuple[Data, PlainForm]: ...

    def recode(self, columns: Collection[Any]) -> Self:
        table, names = self.table, self.table.column_names
        known = range(table.values.shape[1] if columns else 0)
        named = {k for k in known if k in columns or (names and names[k] in columns)}
        if not (fresh := named - table.levels.keys()):
            return self
        values = table.values.copy()
        reference = None if table.reference is None else table.reference.copy()
        books = {k: Codebook(own, table.missing_codes.get(k)) for k, own in table.levels.items()}
        for k in fresh:
            own, lead = self.as_given(k)
            codes, books[k], self.levels[k] = Codebook([]).read(lead)
            if reference is not None:
                reference[:, k] = codes
                codes, books[k], added = books[k].read(own)
                self.levels[k] = joined(self.levels[k], added)
            values[:, k] = codes
        self.levels = dict(sorted(self.levels.items()))
        coded = level_fields(dict(sorted(books.items())))
        self.table = replace(table, values=values, reference=reference, **coded)
        return self


class _Frame(_Columns):
    def __init__(self, X: Any, reference: Any, encoded: Collection[Any]) -> None:
        columns = frames.columns_of("X", X)
        names, own = list(columns), list(columns.values())
        _require_cells(len(X), len(names))
        require_layout("X", X)
        what, lead = "X", own
        if reference is not None:
            what, rows = "reference", plain_rows("reference", reference, names, Sparsity())
            if not is_frame(rows):
                rows = pd.DataFrame(shaped(what, rows, (len(names),), "X")).infer_objects()
            if not len(rows):
                raise ValueError("reference has no rows.")
            require_layout(what, rows)
            lead = list(map(_declared_like, own, matched(what, rows, names, len(names), "X")))

        values, books = np.empty((len(lead[0]), len(names))), {}
        self.levels, times = {}, {}
        for k, (name, column) in enumerate(zip(names, lead, strict=True)):
            declared = k in encoded or name in encoded
            subject = f"Column {name!r} of {what}"
            if not declared and (kind := time_type(subject, column)):
                values[:, k], times[k] = kind.numbers(subject, column), kind
            elif frames.is_categorical(what, name, column.infer_objects(), declared):
                values[:, k], books[k], self.levels[k] = Codebook([]).read(column)
            else:
                values[:, k] = frames.as_floats(what, name, column)
        table: Data = Table(values, (len(names),), names, times=times, **level_fields(books))
        if reference is not None:  # X takes the reference's codes
            table, unseen = read_more_rows("X", X, table, like="reference")
            self.levels |= {k: joined(self.levels[k], added) for k, added in unseen.items()}
        source = X.copy() if isinstance(X, pd.DataFrame) else X.clone()
        self.table = replace(table, index=frames.labels_of(X), source=source)
        self._pairs = list(zip(own, lead, strict=True))

    def as_given(self, column: int) -> tuple[pd.Series[Any], pd.Series[Any]]:
        return self._pairs[column]

    def finished(self) -> tuple[Data, PlainForm]:
        return self.table, frames.frame_form(self.table, [*self._pairs], dict(self.levels))


def _declared_like(own: pd.Series[Any], lead: pd.Series[Any]) -> pd.Series[Any]:
    """Make a column of the reference a category, if X declares it one."""
    if isinstance(lead.dtype, pd.CategoricalDtype) or own.dtype != "category":
        return lead
    return joined(own.iloc[:0], lead)


class _Array(_Columns):
    def __init__(self, X: Any, reference: Any, names: Any, sparsity: Sparsity) -> None:
        given = sparsity.expanded(X) if issparse(X) else X if checks.is_tensor(X) else _as_array(X)
        values = checks.as_floats("X", given)
        if values.ndim == 0:
            raise TypeError(f"X must be an array, a tensor or a DataFrame of rows; got {X!r}.")
        row_shape = values.shape[1:]
        _require_cells(len(values), int(np.prod(row_shape)))
        fitting = names is not None and row_shape == (len(names),)
        names = [str(name) for name in names] if fitting else None
        self.table, self.levels = Table(values.reshape(len(values), -1), row_shape, names), {}
        if reference is not None:
            rows = plain_rows("reference", reference, names, sparsity)
            known = read_more_rows("reference", rows, self.table).data.values
            self.table = replace(self.table, reference=known)
        self._X, self._sparsity, self._dtype = X, sparsity, checks.as_numpy(given[:1]).dtype

    def as_given(self, column: int) -> tuple[pd.Series[Any], pd.Series[Any]]:
        own, lead = (one.values[:, column] for one in (self.table, self.table.population))
        # Whole numbers are read as such.
        return pd.Series(own, copy=True), pd.Series(lead, copy=True).convert_dtypes()

    def finished(self) -> tuple[Data, PlainForm]:
        X, table, sparsity = self._X, self.table, self._sparsity
        # Perturbed rows are fractional, so whole numbers go back as floats, unless all are codes.
        single = str(getattr(X, "dtype", "")).endswith("float32")
        whole = self._dtype.kind in "iub" and len(self.levels) == table.values.shape[1]
        dtype = self._dtype if whole else np.dtype(np.float32 if single else np.float64)
        form = ArrayForm(table.row_shape, dtype, checks.is_tensor(X), dict(self.levels), sparsity)
        as_given = sparsity._replace(container=type(X) if issparse(X) else None)
        return replace(table, source=replace(form, dtype=self._dtype, sparsity=as_given)), form


def _require_cells(rows: int, columns: int) -> None:
    checks.require_rows(rows)
    if not columns:
        raise ValueError("X has no columns. Pass one row an instance and one column a feature.")


def _as_array(X: Any) -> Any:
    try:
        return checks.as_numpy(X)
    except ValueError as error:
        raise ValueError("The rows of X differ in shape. Pad or resize them to one.") from error
