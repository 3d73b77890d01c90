"""The columns that a region's rule may test, and the rule in words."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._analysis.record import Record
from .._inputs.data import Data
from .._inputs.times import TimeType
from .._metrics.regions import Column, Condition
from .._metrics.tables import Floats
from . import segments
from .breakdown import margins
from .matching import Positions

_MOST_LABELS = 100


class Descriptor(NamedTuple):
    """Something that each row has, by which a rule can choose."""

    name: str
    values: Floats
    levels: list[str] | None = None  # what the values mean, if they are codes
    time: TimeType | None = None  # if the values are dates or times

    @property
    def column(self) -> Column:
        return Column(self.values, self.levels is not None)

    def of(self, rows: Positions) -> Descriptor:
        return self._replace(values=self.values[rows])


def features_of(data: Data) -> list[Descriptor]:
    """A joint group goes by its leftmost column."""
    apart, found = data.ungrouped, []
    for place, column in enumerate(data.first_columns.tolist()):
        name = apart.feature_names[apart.feature_of[column]]
        levels, time = data.categories.get(place), data.times.get(column)
        found.append(Descriptor(name, data.features[:, place], levels, time))
    return found


def descriptors_of(record: Record, when: str = "") -> list[Descriptor]:
    """Return a table's features. Other rows go by their class, margin, output and length."""
    data, found = record.data, []
    if data.has_columns:
        return features_of(data)
    if record.y is not None and record.y.ndim == 1 and record.y.dtype.kind != "f":
        codes, labels = pd.factorize(record.y)
        if len(labels) <= _MOST_LABELS:
            found.append(Descriptor("label", codes.astype(float), list(map(str, labels))))
    if record.predicted is not None and (margin := margins(record)) is not None:
        found.append(Descriptor(f"{when}class", record.predicted.astype(float), record.class_names))
        found.append(Descriptor(f"{when}margin", margin))
    elif record.outputs is not None and record.outputs.shape[1] == 1:
        found.append(Descriptor(f"{when}output", record.outputs[:, 0]))
    if data.ragged:
        lengths = data.present(data.values).sum(axis=1, dtype=float)
        found.append(Descriptor(f"length in {data.player_noun}s", lengths))
    return found


def in_words(
    conditions: Sequence[Condition], descriptors: list[Descriptor], *, discreet: bool
) -> str:
    """With `discreet`, no threshold is a value that only a few rows have."""

    def clause(one: Condition) -> str:
        name, values, levels, time = descriptors[one.column]
        if one.test in ("<", ">="):
            edge = segments.discreet_edge(values, one.value) if discreet else one.value
            return f"{name} {one.test.replace('>=', '≥')} {segments.edge_text(edge, values, time)}"
        level = "missing" if levels is None or math.isnan(one.value) else levels[int(one.value)]
        if levels and one.test == "!=" and len(others := np.unique(values)) == 2:
            return f"{name} is {levels[int(others[others != one.value][0])]}"
        return f"{name} is {'not ' * (one.test == '!=')}{level}"

    clauses = {(one.column, one.test): clause(one) for one in conditions if one.test in ("<", ">=")}
    said = []
    for one in conditions:
        name = descriptors[one.column].name
        if one.test == "<" and (lower := clauses.get((one.column, ">="))):
            said.append(f"{lower.removeprefix(f'{name} ≥ ')} ≤ {clause(one)}")
        elif one.test != ">=" or (one.column, "<") not in clauses:
            said.append(clause(one))
    return " and ".join(said)
