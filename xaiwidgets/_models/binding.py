"""The entry to this package: `bind` reads X, and wraps a copy of the model for those rows."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .._basics import checks
from .._inputs.data import MOST_SINGLY, Data
from .._inputs.frames import is_frame
from .._inputs.inputs import Several
from .._inputs.rows import Reader, is_own_kind, plain_containers
from . import boosters, several
from .declared import declared_categories
from .estimators import column_labels, fitted_names
from .hooks import training_refused
from .model import Model
from .original import OwnAnswers
from .other_tables import taking_tables
from .readout import TargetError
from .sparse_input import sparsity_for
from .spellings import require_known_spellings
from .trials.attempts import attempt
from .trials.categories import undeclared_categories, whole_columns
from .trials.gaps import filled, require_gaps_taken
from .wrapping import AdapterFinder, FormError, wrap_model


def bind(
    model: Any,
    X: Any,
    reference: Any = None,
    target: Any = None,
    check: Callable[[Data], None] = lambda data: None,
    **reading: Any,
) -> tuple[Model, Data]:
    """Return an adapter around a private copy, and the rows. `reading` is for `Reader`.

    X may be read again, since only running the model shows which numbers are categories.
    `check` may refuse the rows before the model is run.
    """
    X = X if is_own_kind(X) else several.mark_several(model, X)
    try:
        return _bound(model, X, reference, target, check, reading)
    except TargetError:
        raise
    except (TypeError, ValueError):
        # Arrays of one shape in a tuple are read as rows first.
        if several.could_be_several(X):
            with suppress(TypeError, ValueError):
                return _bound(model, Several(X), reference, target, check, reading)
        raise


def _bound(
    model: Any,
    X: Any,
    reference: Any,
    target: Any,
    check: Callable[[Data], None],
    reading: dict[str, Any],
) -> tuple[Model, Data]:
    model = taking_tables(model, X)
    names = fitted_names(model)
    X, reference = plain_containers(X, reference, names)
    sparsity = sparsity_for(model, X, reference, target)
    # A table's codes may be text that would otherwise be refused, so they are needed first.
    codes = declared_categories(model, list(X.columns), X.shape[1]) if is_frame(X) else set()
    reader = Reader(X, reference, names=names, encoded=codes, sparsity=sparsity, **reading)
    data, form = reader.rows()
    check(data)
    if data.form is not None:
        wrapped = wrap_model(model, X, data, form, target)
        return wrapped, wrapped.completed(data)
    sparse = hasattr(X, "toarray")  # its zeros are not values like the rest
    if not (is_frame(X) or sparse) and data.has_columns and len(data.row_shape) <= 1:
        codes = declared_categories(model, column_labels(form), data.values.shape[1])
        data, form = reader.rows(codes) if codes else (data, form)
    if names is not None and len(names) < data.values.shape[1]:
        reader.refuse_ids(data, lambda k: data.column_name(k) not in names)
    with training_refused():
        finder = AdapterFinder(model, X, data, form, target)
        try:
            wrapped = finder.fitting(data, form)
        except FormError as error:
            reader.refuse_ids(data, lambda k: k not in data.free_text)
            if not (more := _needing_own_dtype(X, data, finder.own)):
                raise
            data, form = reader.rows(more)
            try:
                wrapped = finder.fitting(data, form)
            except FormError:
                raise error from error.__cause__
        require_gaps_taken(wrapped, data)
        reader.refuse_ids(data, partial(_ignores, wrapped, data))
        # A booster declares all of its categories.
        may_hide_codes = data.has_columns and not (sparse or boosters.library_of(model))
        if may_hide_codes and (more := undeclared_categories(wrapped, data)):
            data, form = reader.rows(more)
            wrapped = finder.fitting(data, form)
        wrapped = finder.confirmed(wrapped, data, form)
        require_known_spellings(wrapped, data)
    return wrapped, data


def _needing_own_dtype(X: Any, data: Data, own: OwnAnswers | None) -> set[int]:
    """Return the columns of whole numbers that the model may refuse as floats."""
    if len(data.row_shape) > 1:  # such as tokens in several segments
        dtype = checks.as_numpy(X[:1]).dtype  # uint8 is for pixels
        ids = dtype.kind in "iu" and dtype != "uint8" and data.values.shape[1] <= MOST_SINGLY
        return set(range(data.values.shape[1] * ids))
    columns = whole_columns(data)
    if is_frame(X) and own is not None:
        return {k for k in columns if own.needs_own_dtype(k)}
    # An array has one dtype.
    return set(columns) if len(columns) + len(data.levels) == data.values.shape[1] else set()


def _ignores(model: Model, data: Data, column: int) -> bool:
    """Whether other rows' values in a column change no output. A few rows mostly settle it."""
    known = data.population.values
    others = np.random.default_rng(0).permutation(known[:, column])
    for count in (32, min(2 * len(known), 4096)):
        rows = filled(known[np.arange(count) % len(known)], data)
        before = attempt(model.outputs, rows)
        rows[:, column] = np.resize(np.append(others, others[0]), count)
        after = attempt(model.outputs, rows)
        if isinstance(after, Exception) or not np.array_equal(before, after):  # type: ignore[arg-type]
            return False
    return True
