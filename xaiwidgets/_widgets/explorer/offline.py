"""What an explorer leaves behind for readers who have no Python."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._analysis.analysis import Analysis
from ..._checks.scores import summary, worst_pairs
from ..._checks.verdict import verdict
from ..._views.answers import repeatable, right
from ..._views.inspector import listed_copies
from ..._views.panels import PANELS
from ..shared.codec import Payload, pack
from ..shared.still import Still
from .checks import CHECKS
from .feed import Feed
from .payloads import features
from .payloads.detail import dots, intervals, shown_pair
from .payloads.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Detail is added only while the page's data stays within this many bytes, before compression.
_BUDGET = 24_000_000
_KEPT_POINTS = 8
_KEPT_COPIES = 25  # these are explained already
_STILL_COLUMNS = ["locality", "normalised_astuteness", "mean_ratio", "max_ratio", "pairs"]


def parts(
    feed: Feed | None, sent: dict[str, Any], r: float, lam: float, finished_checks: Collection[str]
) -> dict[str, Any]:
    """Return what a page needs beyond the parts that the browser was sent."""
    if feed is None or not feed.sent:
        raise ValueError("There is nothing to save: the work was cancelled before any result.")
    analysis = feed.analysis
    added: dict[str, Any] = {f"check:{kind}:work": None for kind in CHECKS}
    if analysis.has_pairs(r):
        added["intervals"] = intervals(analysis, r, lam, _rising_lams(feed, sent), feed.sent)
    room = _BUDGET - _size(sent) - _size(added)
    record, scene = analysis.record, feed.scene
    if scene and 0 < (extra := scene.bytes_withheld(record)) <= room:
        room -= extra
        added["overview"] = sent["overview"] | {"values": scene.values(record.data.features)}
        for name in record.attributions:
            if series := sent.get(f"series:{name}"):
                added[f"series:{name}"] = series | {"attributions": scene.of_rows(record, name)}
    run_model = sent["status"]["state"] == "done" and bool(
        sent["status"]["tabs"] or {*features.PANELS} & {*sent["status"]["panels"]}
    )
    added["kept features"] = features.for_page(analysis, room // 2, run_model=run_model)
    room -= _size(added["kept features"])
    if feed.nested and _size(pairs := dots(analysis, feed.sent, feed.radii[-1])) <= room:
        added["dots"] = pairs
    if scene and not record.neighbourhood.joins_rows and analysis.has_pairs(r):
        added["kept pairs"] = _worst_points(feed, scene, r, room)
    if scene and record.neighbourhood.joins_rows:
        added["differences"] = _differences(feed, scene, r)
    empty = {
        panel.name
        for panel in PANELS.values()
        if panel.checks and panel.only_checks and set(panel.checks).isdisjoint(finished_checks)
    }
    empty |= set() if "dots" in added else {"pairs"}
    empty |= set() if sent.get("answers") else {"correctness"}
    filled = {panel.tab for panel in PANELS.values() if panel.name not in empty}
    tabs = [tab for tab in sent["status"]["tabs"] if tab in filled]
    status = sent["status"] | {"tabs": tabs, "leftOut": sorted(empty)}
    return added | {"status": status, "problem": None}


def _worst_points(feed: Feed, scene: Scene, r: float, room: int) -> list[Payload]:
    """Answer ahead for the worst rows, whose partners are no rows and so not on the page."""
    analysis, pairs = feed.analysis, feed.analysis.pairs
    kept: list[Payload] = []
    most = _KEPT_COPIES if pairs.makes_copies else _KEPT_POINTS
    if analysis.record.data.player_noun == "superpixel":
        most = 1  # each is large, and may have to be explained
    for name in feed.sent:
        rows = dict.fromkeys(worst_pairs(analysis, name, r, most)["i"].tolist())
        copies = listed_copies(analysis, name, r, rows)
        for row in rows:
            question = {"name": name, "r": r, "row": row, "other": None}
            others = [(copy, pair) for (own, copy), pair in copies.items() if own == row][1:]
            asked = [(question, pairs.worst_pair(name, row, r))]
            for one, pair in asked + [(question | {"copy": copy}, pair) for copy, pair in others]:
                found = shown_pair(analysis, scene, name, pair)
                if (room := room - _size(found)) < 0:
                    return kept
                kept.append({"question": one, "answer": found})
    return kept


def _differences(feed: Feed, scene: Scene, r: float) -> dict[str, Payload] | None:
    """Pair the words or nodes of the worst pairs of rows, within r and of all, either way round."""
    features = feed.analysis.record.data.features
    if scene.difference(features[[0, 0]]) is None:
        return None
    radii = filter(feed.analysis.has_pairs, {r, float(feed.radii[-1])})
    tables = (
        worst_pairs(feed.analysis, name, one, _KEPT_COPIES) for one in radii for name in feed.sent
    )
    ends = {(i, j) for table in tables for i, j in zip(table["i"], table["j"], strict=True)}
    ends |= {(j, i) for i, j in ends}
    return {f"{i},{j}": scene.difference(features[[i, j]]) or {} for i, j in sorted(ends)}


def still(analysis: Analysis, r: float, figure: Figure, *, with_verdict: bool) -> Still:
    if not analysis.has_pairs(r):
        return Still(figure, None, f"No two {analysis.pairs.words.rows} are within r = {r:g}.")
    table = summary(analysis, r)[_STILL_COLUMNS]
    if not with_verdict:
        return Still(figure, table, f"The scores at r = {r:g}.")
    if found := analysis.record.findings.correctness:
        for place, ask in enumerate((right, repeatable)):
            table.insert(place, ask.__name__, [str(ask(found[name])) for name in table.index])
    return Still(figure, table, str(verdict(analysis, r)))


def _rising_lams(feed: Feed, sent: dict[str, Any]) -> list[float]:
    """Return at least the λ slider's stops, as js/src/explorer/state/lam-stops.ts picks them."""
    ranges = (sent[f"series:{name}"]["grid"]["lamRange"] for name in feed.sent)
    ends = [end for both in ranges for end in both or (0.1, 10)]
    lams = feed.lams[(feed.lams >= min(ends) / 1.3) & (feed.lams <= max(ends) * 1.3)]
    return [float(lam) for lam in (lams if len(lams) else np.ones(1))]


def _size(payload: Any) -> int:
    return sum(map(len, pack(payload)["buffers"]))
