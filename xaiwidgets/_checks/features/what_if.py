"""One row with some values changed: its output and its explanation, before and after."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._analysis.analysis import Analysis
from ..._basics import checks
from ..._engine.chunks import ChunkInputs
from ..._inputs.data import Data
from ..._inputs.levels import Codebook
from ..._inputs.missing import differs
from ..._inputs.more_rows import MoreRows
from ..._inputs.own_levels import own_categories
from ..._metrics.tables import Floats
from .names import column_at, require_table, row_at, unknown
from .off_data import clash


class Changed(NamedTuple):
    values: Floats  # by feature of `data.ungrouped`
    attributions: Floats
    output: float
    doubt: str  # why the row is unlike the data, if it is
    data: Data  # it names the values, new texts too


def with_new_texts(data: Data, changes: Any) -> MoreRows:
    """Return the same rows, with a code for each new value of a free-text column."""
    unseen = {}
    for feature, value in changes.items() if isinstance(changes, Mapping | pd.Series) else ():
        column = int(data.ungrouped.first_columns[column_at(data, feature)])
        if column in data.free_text and isinstance(value, str) and value not in data.levels[column]:
            unseen[column] = pd.Series([value], dtype=object)
    levels = {k: [*names, *unseen.get(k, ())] for k, names in data.levels.items()}
    return MoreRows(replace(data, levels=levels) if unseen else data, unseen)


def read_changes(data: Data, changes: Any) -> dict[int, float]:
    """Return a number or a code for each changed feature of `data.ungrouped`."""
    if not isinstance(changes, Mapping | pd.Series):
        raise TypeError(
            f'changes must map features to values, as in {{"Age": 40}}; got {changes!r:.80}.'
        )
    found = {}
    for feature, value in changes.items():
        if feature in data.joint_groups:
            members = checks.listed(map(data.column_name, data.groups[str(feature)]))
            raise ValueError(f"{feature!r} is a group. Change its columns: {members}.")
        column = column_at(data, feature)
        found[column] = read_value(data.ungrouped, column, value)
    return found


def read_value(data: Data, feature: int, value: Any) -> float:
    title = data.feature_names[feature]
    if not pd.api.types.is_scalar(value):
        raise TypeError(f"{title!r} takes one value; got {value!r:.80}.")
    if names := data.categories.get(feature):
        book = Codebook(names, data.missing_codes.get(int(data.first_columns[feature])))
        if (code := book.read(pd.Series([value], dtype=object))[0][0]) >= len(names):
            raise unknown(f"category of {title!r} named", value, own_categories(data)[feature])
        return float(code)
    if pd.isna(value):
        return math.nan
    if kind := data.times.get(int(data.first_columns[feature])):
        return float(kind.numbers(repr(title), pd.Series([value], dtype=object))[0])
    if isinstance(value, np.bool_ | bool):
        return float(value)
    return checks.real_number(repr(title), value, -checks.LARGEST_VALUE)


def changed(
    analysis: Analysis,
    name: str,
    row: int,
    changes: Mapping[int, float],
    texts: MoreRows | None = None,
) -> Changed:
    """The row keeps its explained class, even where the change makes another the predicted one.

    `texts` comes from `with_new_texts`, if `changes` may hold its codes.
    """
    record, live = analysis.record, analysis.live_model("What-if")
    if not live.explainers[name].reruns:
        raise ValueError(
            f"{name!r} cannot explain a changed row, since the study holds only its results. "
            "Pass the explainer itself to xw.evaluate."
        )
    apart, targets, only = record.data.ungrouped, live.task.targets, np.zeros(1, np.int64)
    features = apart.features[[row]]
    features[0, list(changes)] = list(changes.values())
    if not len(moved := np.flatnonzero(differs(features[0], apart.features[row]))):
        return Changed(
            features[0], record.attributions[name][row], live.task.explained[row], "", apart
        )
    data, unseen = texts or (live.task.data, {})
    new = data.with_points(apart.unfold(features))
    model = live.task.model.knowing(MoreRows(new, unseen))
    try:
        with live.held():  # the explaining below confirms that the model is unchanged
            outputs = model.outputs(new.values)
    except Exception as error:  # each library has its own
        raise ValueError(f"The model fails on the changed row: {error}") from error
    checks.require_finite("For the changed row, the model returns", outputs, "Try other values.")
    follows = live.quantity.follows_prediction
    if outputs.argmax() == targets[row] if follows else not np.ptp(targets):
        after = analysis.new_rows.explain(name, MoreRows(new, unseen), only, record.seed)[0, 0]
    elif unseen:
        task = replace(live.task, model=model, data=new, outputs=outputs, targets=targets[[row]])
        after = live.run(ChunkInputs(task, {name: live.wanted[name].settled(task)}), name)[0, 0]
    else:
        after = live.explain_points(name, only + row, new.values[None])[0, 0]
    doubts = analysis.far_rows.doubts(new, only)[0], clash(record, name, features[0], moved)
    return Changed(
        features[0],
        after,
        float(outputs[0, targets[row]]),
        " ".join(doubts).strip(),
        data.ungrouped,
    )


def edited(analysis: Analysis, name: str, row: int, changes: Any) -> tuple[list[int], Changed]:
    """Return the features that the user's `changes` name, and the row after them."""
    texts = with_new_texts(analysis.live_model("What-if").task.data, changes)
    edits = read_changes(texts.data, changes)
    return list(edits), changed(analysis, name, row, edits, texts)


def what_if(analysis: Analysis, row: Any, changes: Any, name: str) -> pd.DataFrame:
    record, data = analysis.record, analysis.record.data
    require_table(data, "What-if")
    row = row_at(data, row)
    task = analysis.live_model("What-if").task
    after = edited(analysis, name, row, changes)[1]
    columns = {"before": record.attributions[name][row], "after": after.attributions}
    table = pd.DataFrame(columns, pd.Index(data.feature_names, name="feature"), copy=True)
    before = float(task.explained[row])
    table.attrs |= {"outputs": (before, float(after.output)), "doubt": after.doubt}
    return table
