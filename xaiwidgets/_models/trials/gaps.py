"""Missing values, and saying which of them a model cannot take."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..model import Model
from .attempts import attempt


def filled(rows: Floats, data: Data, *, but: int | None = None) -> Floats:
    """Return rows with a real value for each missing one, in all columns `but` one."""
    rows = rows.copy()
    for column in _columns_with_gaps(data):
        known = np.concatenate([data.values[:, column], data.population.values[:, column]])
        present = known[~_is_missing(known, column, data)]
        if column != but and len(present):
            rows[_is_missing(rows[:, column], column, data), column] = present[0]
    return rows


def require_gaps_taken(model: Model, data: Data) -> None:
    tables = {"X": data} if data.reference is None else {"X": data, "reference": data.population}
    for what, table in tables.items():
        gaps = {k: _is_missing(table.values[:, k], k, data) for k in _columns_with_gaps(data)}
        gaps = {k: absent for k, absent in gaps.items() if absent.any()}
        if not gaps or _failure(model, table.values[np.any([*gaps.values()], axis=0)]) is None:
            continue
        found = {}
        for column, absent in gaps.items():
            rows = table.values[absent]
            failure = _failure(model, filled(rows, data, but=column))
            if failure and _failure(model, filled(rows, data)) is None:
                found[column] = int(np.flatnonzero(absent)[failure[0]]), failure[1]
        if found:
            raise _refusal(what, table, found)


def _columns_with_gaps(data: Data) -> list[int]:
    return sorted({*np.flatnonzero(data.incomplete[data.feature_of]).tolist(), *data.missing_codes})


def _is_missing(values: Floats, column: int, data: Data) -> NDArray[np.bool_]:
    return np.asarray(np.isnan(values) | (values == data.missing_codes.get(column, np.nan)))


def _failure(model: Model, rows: Floats) -> tuple[int, str] | None:
    """Return the first of the rows that fails, as far as can be told, and how."""
    outputs = attempt(model.outputs, rows)
    if isinstance(outputs, Exception):
        first_line = str(outputs).strip().partition("\n")[0].rstrip(".")
        return 0, f"raises {type(outputs).__name__}: {first_line}"
    unusable = checks.unusable_rows(outputs)
    return (int(unusable[0]), "returns NaN or infinity") if len(unusable) else None


def _refusal(what: str, table: Data, found: dict[int, tuple[int, str]]) -> ValueError:
    column = min(found, key=lambda k: found[k][0])
    row, how = found[column]
    names = {k: table.column_name(k) if table.column_names else k for k in found}
    label = f" (index {table.row_labels[row]})" if table.row_labels else ""
    name, others = names.pop(column), ""
    if names:
        others = f" The same goes for {checks.listed(names.values())}."
    return ValueError(
        f"{what} holds NaN (a missing value) in column {name!r}, first at row {row}{label}, and "
        f"the model cannot take it: it {how}.{others} Put an imputer before the model, as in "
        "make_pipeline(SimpleImputer(), model), or fill in or drop those rows."
    )
