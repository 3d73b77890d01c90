"""The notes on `distance=` in the summary and verdict: its mean change in words, and caveats."""

from __future__ import annotations

import math
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics.names import MODEL
from .._basics.wording import counted
from .._metrics.tables import RatioTable

_UNSHARED = (
    "Steadiness goes by the words that two texts share, so it cannot see a word that a typo "
    "changed. The scores of the model's output show what such a change does."
)

# They take a pass over the attributions, and the explorer asks at every radius.
_known: WeakKeyDictionary[Record, dict[str, list[str]]] = WeakKeyDictionary()


def _mean_changes(record: Record, name: str, table: RatioTable) -> list[tuple[str, str] | None]:
    """Return, for each radius, a clause on the mean change and the figure for its braces."""
    return [
        None if math.isnan(change) or name == MODEL else record.distance.in_words(change)
        for change in table.mean_change.tolist()
    ]


def notes(record: Record, name: str, table: RatioTable) -> list[str]:
    """Return one explainer's line of the summary, for each radius."""
    own = caveats(record).get(name, [])
    return [
        "; ".join([found[0].format(found[1]), *own]) if found else ""
        for found in _mean_changes(record, name, table)
    ]


def sentence(record: Record, tables: Mapping[str, RatioTable]) -> list[str]:
    """Read all the explainers at one radius, in one sentence or none."""
    parts: list[str] = []
    for name, table in tables.items():
        if found := _mean_changes(record, name, table)[0]:
            said = found[1] if parts else found[0].format(found[1])
            parts.append(f"{record.methods[name].title}, {said}")
    return [f"With {'; with '.join(parts)}."] if parts else []


def small_print(analysis: Analysis) -> list[str]:
    """Give each caveat once, with the explainers that it concerns."""
    record = analysis.record
    titles: dict[str, list[str]] = {}
    for name, own in caveats(record).items():
        for caveat in own:
            titles.setdefault(caveat, []).append(record.methods[name].title)
    own = [f"{', '.join(names)}: {caveat}." for caveat, names in titles.items()]
    return own + [_UNSHARED] * (record.data.player_noun == "word")


def caveats(record: Record) -> dict[str, list[str]]:
    if record not in _known:
        _known[record] = {name: _caveats(record, name) for name in record.attributions}
    return _known[record]


def _caveats(record: Record, name: str) -> list[str]:
    data, found = record.data, []
    count, what = record.distance.caveat(record.attributions[name])
    if count:
        found.append(f"{counted(count, data.noun)} {'has' if count == 1 else 'have'} {what}")
    if record.explains_probability and record.methods[name].settings.get("route") == "tree walks":
        found.append(
            'the values of a probability are sampled; output="logit" gives exact ones for the '
            "log-odds, in less time"
        )
    return found
