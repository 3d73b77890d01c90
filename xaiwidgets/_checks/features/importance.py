"""Importance over all rows, and one feature's attributions against its values."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..._analysis.record import Record
from ..._metrics import importance as metrics
from ..._metrics.tables import Floats, Integers
from ..reasons import comparable
from ..segments import feature_column
from .names import column_at, require_table


def feature_names(record: Record) -> list[str]:
    data = record.data
    return list(data.topics.names if data.topics else data.feature_names)


def comparable_errors(record: Record, name: str) -> Floats | None:
    errors = record.errors_of(name)
    return None if errors is None else comparable(record, name, errors)


def leading(record: Record, name: str) -> Integers:
    """Return the features in order of importance."""
    return np.argsort(-np.abs(comparable(record, name)).mean(axis=0), kind="stable")


def measured(record: Record, name: str, rows: Any = slice(None)) -> metrics.Importance:
    """Return it in the order of the features."""
    if record.data.ragged:
        noun = record.data.player_noun
        raise ValueError(
            f"Importance needs the same features in every row, and each {record.data.noun} has its "
            f"own {noun}s. Group the lines of to_frame({name!r}) instead."
        )
    sizes, errors = np.abs(comparable(record, name)[rows]), comparable_errors(record, name)
    noise = np.zeros(sizes.shape[1]) if errors is None else errors[rows].mean(axis=0)
    return metrics.importance(sizes, noise)


def importance(record: Record, name: str, rows: Any = slice(None)) -> pd.DataFrame:
    found = measured(record, name, rows)
    table = pd.DataFrame(found._asdict(), pd.Index(feature_names(record), name="feature"))
    data = record.data
    table.attrs["groups"] = {k: list(map(data.column_name, own)) for k, own in data.groups.items()}
    return table.sort_values("importance", ascending=False, kind="stable")


def dependence(record: Record, feature: Any, name: str) -> pd.DataFrame:
    data = record.data
    require_table(data, "Dependence")
    column, errors = column_at(data, feature), record.errors_of(name)
    own, values = data.feature_of[data.ungrouped.first_columns[column]], data.ungrouped
    table = feature_column(values, column).to_frame("value")
    if kind := data.times.get(int(values.first_columns[column])):
        table["value"] = kind.restore(values.features[:, column]).array
    table["attribution"] = record.attributions[name][:, own]
    table["error"] = np.nan if errors is None else errors[:, own]
    table.attrs["column"] = values.feature_names[column]
    return table
