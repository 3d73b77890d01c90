"""The tab "What does it use?". js/src/explorer/features/payload.ts has the types."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from ...._analysis.analysis import Analysis
from ...._analysis.record import Record
from ...._checks.features import importance, interactions, off_data, what_if
from ...._checks.outcomes import explained_output
from ...._inputs.data import Data
from ...._inputs.own_levels import own_categories
from ...._views import features as views
from ...._views.inspector import margins
from ...shared.codec import Payload

PANELS = ["importance", "dependence", "interactions", "what_if"]
_KEPT_BYTES = 4_000_000


def applicable(analysis: Analysis) -> Payload:
    """Return which of the panels apply, and the columns that can be edited."""
    data, apart = analysis.record.data, analysis.record.data.ungrouped
    if not data.has_columns:
        return {"leftOut": PANELS[0 if data.ragged else 1 :], "columns": [], "hasModel": False}
    levels, features = own_categories(apart), data.feature_of[apart.first_columns].tolist()
    columns = [
        {
            "title": title,
            "feature": features[k],
            "levels": levels.get(k),
            "isTime": apart.first_columns[k] in data.times,
        }
        for k, title in enumerate(apart.feature_names)
    ]
    return {"leftOut": [], "columns": columns, "hasModel": analysis.live is not None}


def answer(analysis: Analysis, question: dict[str, Any]) -> Payload:
    record = analysis.record
    match question:
        case {"kind": "importance", "name": name}:
            return _importance(record, name) | {"caution": off_data.caution(analysis, name)}
        case {"kind": "selected", "name": name, "rows": rows}:
            chosen = np.isin(np.arange(len(record.data)), rows)
            return {
                "sides": [*views.selected_importance(record, name, chosen, views.LISTED_FEATURES)]
            }
        case {"kind": "dependence", "name": name, "feature": feature}:
            drawn = views.scatter(record, name, feature)
            return drawn._asdict() | {"attributions": drawn.attributions.astype(np.float32)}
        case {"kind": "shades", "name": name, "feature": feature, "partner": partner}:
            return views.shades(record, views.scatter(record, name, feature), partner)._asdict()
        case {"kind": "interactions", "name": name}:
            return _interactions(analysis, name)
        case {"kind": "row", "name": name, "row": row}:
            apart = record.data.ungrouped
            values = apart.features[row].tolist()
            return _waterfalls(record, name, [row]) | {
                "values": [_shown(apart, k, value) for k, value in enumerate(values)],
                "attributions": record.attributions[name][row],
                "margins": margins(record, name, row),
            }
        case {"kind": "what_if", "name": name, "row": row, "changes": changes}:
            apart = record.data.ungrouped
            read = {
                k: value if k in apart.categories else what_if.read_value(apart, k, value)
                for k, value in changes
            }
            after = what_if.changed(analysis, name, row, read)
            return {
                "attributions": after.attributions,
                "output": after.output,
                "doubt": after.doubt,
            }
    raise ValueError(f"The explorer cannot answer {question!r}.")


def _importance(record: Record, name: str) -> Payload:
    table, names = importance.importance(record, name), importance.feature_names(record)
    top = table.head(views.LISTED_FEATURES)
    return {
        "features": importance.leading(record, name)[: len(top)].tolist(),
        "titles": top.index.tolist(),
        "ends": top[["importance", "low", "high"]].to_numpy().T,
        "ranks": list(map(views.rank_text, top["rank_low"], top["rank_high"])),
        "of": len(names),
        "axis": views.axis_title(record, name),
        "measure": views.importance_title(record, name),
        "conclusion": views.conclusion(record, name, table),
        "coverage": views.coverage(record, name),
    }


def _interactions(analysis: Analysis, name: str) -> Payload:
    found, record, top = interactions.strongest(analysis, name), analysis.record, views.LISTED_PAIRS
    partners = dict.fromkeys(range(record.data.feature_count))
    partners |= {k: interactions.partner_of(found, k) for k in np.unique(found.pairs).tolist()}
    return {
        "pairs": found.pairs[:top].tolist(),
        "ends": np.array([found.strength, found.low, found.high])[:, :top],
        "partners": list(partners.values()),
        "note": views.interactions_note(record, found),
    }


def _shown(data: Data, feature: int, value: float) -> float | str | None:
    if np.isnan(value):
        return None
    return data.value_text(feature, value) if data.first_columns[feature] in data.times else value


def _waterfalls(record: Record, name: str, rows: Any) -> Payload:
    """Return what they need besides the rows' values and attributions."""
    outputs = explained_output(record)
    return {
        "outputs": None if outputs is None else outputs[rows],
        "weights": record.data.weights_for(record.methods[name].unit),
        "addsUp": views.adds_up(record, name),
    }


def for_page(analysis: Analysis, room: int, *, run_model: bool) -> Payload:
    """Answer ahead for a saved page, the most important features first."""
    record, answers, rows = analysis.record, dict[str, Payload](), list[Payload]()
    data, room = record.data, min(room, _KEPT_BYTES)

    def keep(kind: str, **details: Any) -> Payload:
        key = " ".join(map(str, [kind, *details.values()]))
        if key not in answers:
            answers[key] = answer(analysis, {"kind": kind, **details})
        return answers[key]

    for name in () if data.ragged else record.attributions:
        listed, share = keep("importance", name=name)["features"], room // len(record.attributions)
        if not data.has_columns:
            continue
        partners: list[int | None] = [None] * data.feature_count
        if run_model and analysis.live:
            with suppress(Exception):  # the page stands without them, if the model now fails
                found = keep("interactions", name=name)
                partners = found["partners"]
                listed = list(dict.fromkeys([*listed, *(pair[0] for pair in found["pairs"])]))
        for feature in listed[: share // (2 * 13 * len(data))]:
            keep("dependence", name=name, feature=feature)
            if partners[feature] is not None:
                keep("shades", name=name, feature=feature, partner=partners[feature])
        rows.append({"name": name, **_waterfalls(record, name, slice(None))})
    return {"answers": [{"key": key, "answer": one} for key, one in answers.items()], "rows": rows}
