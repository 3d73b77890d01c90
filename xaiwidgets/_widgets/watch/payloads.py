"""What the browser draws of a run. js/src/watch/payload.ts has the types."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._analysis.analysis import Analysis
from ..._analysis.record import Record
from ..._metrics.tables import Floats, RatioTable
from ..._runtime.resources import Resources
from ..._study.training.checkpoints import Checkpoint
from ..._views.colouring import colour_slots
from ..._views.wording import facts
from ..shared import scatter
from ..shared.codec import Payload
from ..shared.scatter import Plane

_WORST_KEPT = 40


def tables(record: Record, radii: Floats, lams: Floats) -> dict[str, RatioTable]:
    pairs = Analysis(record, Resources()).pairs
    return pairs.tables(list(record.attributions), radii, lams, top=_WORST_KEPT)


def series(records: list[Record], names: list[str]) -> list[Payload]:
    titles = {name: one.title for record in records for name, one in record.methods.items()}
    slots = colour_slots(names)
    return [{"name": one, "title": titles.get(one, one), "slot": slots[one]} for one in names]


def header(record: Record) -> list[str]:
    explained = (record.explained or "").removeprefix("the ")
    return [f"Explaining the {explained}", *facts(record, record.data)]


def frame(one: Checkpoint, plane: Plane | None, radii: Floats, lams: Floats) -> Payload:
    """Return one step. Numbers travel in arrays, as any may be NaN."""
    network, record = one.network, one.record
    found: Payload = {
        "step": one.step,
        "problem": one.problem and ("The model had diverged. " * one.diverged + one.problem),
        "numbers": _named(one.numbers),
        "layers": _named(network.layers),
        "network": np.array(
            [network.stable_rank, network.lipschitz_lower, network.lipschitz_upper]
        ),
        "outcome": None,
        "surface": None,
        "results": [],
    }
    if record is None or plane is None:
        return found
    columns = scatter.outcomes(record)
    found["outcome"] = columns[-1]  # the truth, where it is known
    if grid := record.surface:
        half = np.s_[::2, ::2]
        classes = None if grid.predicted is None else grid.predicted[half]
        grid = replace(
            grid, x=grid.x[::2], y=grid.y[::2], outputs=grid.outputs[half], predicted=classes
        )
        found["surface"] = scatter.surface(grid, record)
    for name, table in tables(record, radii, lams).items():
        scores = np.array([one.changes[name], one.ranks[name]])
        own = {"name": name, "scores": scores, "arrows": plane.arrows(record, name)}
        found["results"].append(own | _counts(table))
    return found


def _named(numbers: dict[str, float]) -> Payload:
    return {"names": list(numbers), "values": np.array(list(numbers.values()), np.float64)}


def _counts(table: RatioTable) -> Payload:
    """Leave out the λ values below and above those at which some count rises."""
    rises = np.flatnonzero(np.diff(table.within[:, 1:]).any(axis=0)) + 1
    first, last = (rises[0], rises[-1] + 1) if len(rises) else (1, 1)
    worst = scatter.worst_ends(table, _WORST_KEPT).astype(np.uint16)
    return {
        "pairs": table.distances.pairs.astype(np.uint32),
        "unchanged": table.within[:, 0].astype(np.uint32),
        "first": first,
        "within": table.within[:, first : last + 1].astype(np.uint32),
        "worst": {"i": worst[0], "j": worst[1]},
    }
