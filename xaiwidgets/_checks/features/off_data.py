"""Rows unlike any real ones: those with two values that no row of the reference has together."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..._analysis.analysis import Analysis
from ..._analysis.record import Record
from ..._inputs.correlated import Contingency
from ..._metrics.tables import Floats, Integers
from ..check import Check
from ..reasons import comparable
from .interactions import background_of

_MOST_COLUMNS, _MIXED_ROWS, _MOST_VALUES, _NAMED_PAIRS = 100, 2000, 2**21, 2
# A feature with less than this share of the largest importance can do little harm.
_NEGLIGIBLE = 0.01
_WORTH_SAYING = 0.1

_tables: WeakKeyDictionary[Record, dict[str, Contingency]] = WeakKeyDictionary()


def _contingency(record: Record, name: str) -> Contingency:
    """Count the columns that matter to an explainer."""
    data, known = record.data, _tables.setdefault(record, {})
    if name not in known:
        sizes = np.abs(comparable(record, name)).mean(axis=0)
        sizes = sizes[data.feature_of[data.ungrouped.first_columns]]
        order = np.argsort(-sizes, kind="stable")[:_MOST_COLUMNS]
        known[name] = Contingency(data.ungrouped, order[sizes[order] >= _NEGLIGIBLE * sizes.max()])
    return known[name]


def _named(record: Record, table: Contingency, by_pair: Floats, most: int) -> list[list[str]]:
    upper, names = np.triu(by_pair), record.data.ungrouped.feature_names
    worst = np.column_stack(np.unravel_index(np.argsort(-upper, None)[:most], upper.shape))
    return [[names[k] for k in table.features[pair]] for pair in worst if upper[tuple(pair)]]


def off_data(analysis: Analysis) -> dict[str, Any]:
    """Return by explainer the share of its rows that are unlike real ones, and the worst pairs."""
    record, known = analysis.record, analysis.record.findings["off_data"]
    for name, method in record.methods.items():
        mixes = record.data.has_columns and "route" in method.settings  # only SHAP has one
        if mixes and name not in known and analysis.live:
            known[name] = _measured(record, name, background_of(analysis.live, name))
    return dict(known)


def _measured(record: Record, name: str, background: Floats) -> dict[str, Any]:
    """Mix rows with the background as SHAP does: each size of coalition equally often."""
    data, table = record.data, _contingency(record, name)
    generator = np.random.default_rng([record.seed, 25])
    count = int(np.clip(_MOST_VALUES // background.shape[1], _MIXED_ROWS // 10, _MIXED_ROWS))
    own, others = (
        one[generator.integers(len(one), size=count)] for one in (data.values, background)
    )
    kept = generator.random((count, data.feature_count)) < generator.random((count, 1))
    mixed = data.ungrouped.with_values(data.mixed(own, others, kept))
    share, by_pair = table.clashes(mixed.features[:, table.features])
    real = table.clashes(table.rows, held=True)[0]
    return {"share": max(0.0, share - real), "pairs": _named(record, table, by_pair, _NAMED_PAIRS)}


def sentences(analysis: Analysis) -> list[str]:
    found = off_data(analysis)
    worst = max(found, key=lambda name: found[name]["share"], default="")
    return [said] if (said := caution(analysis, worst)) else []


def caution(analysis: Analysis, name: str) -> str:
    record, found = analysis.record, off_data(analysis)
    if name not in found or found[name]["share"] < _WORTH_SAYING:
        return ""
    pairs = ", or ".join(f"{first!r} with {second!r}" for first, second in found[name]["pairs"])
    way_out = 'groups="correlated" keeps the most dependent columns together'
    if record.data.joint_groups:
        way_out = "A group would keep those together"
    return (
        f"{record.methods[name].title} rests on rows unlike any real ones: "
        f"{found[name]['share']:.0%} of those that it makes join values that never meet in the "
        f"data, most often of {pairs}. {way_out}."
    )


def clash(record: Record, name: str, row: Floats, changed: Integers) -> str:
    """Say which two values of an edited row never meet, if one of them was `changed`."""
    table = _contingency(record, name)
    moved = np.isin(table.features, changed)
    by_pair = table.clashes(row[None, table.features])[1] * (moved | moved[:, None])
    return "".join(
        f"No row of the reference has such a {first!r} with such a {second!r}."
        for first, second in _named(record, table, by_pair, 1)
    )


CHECK = Check("off_data", off_data, sentences=sentences, keep=off_data)
