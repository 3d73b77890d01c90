"""All that the browser draws and no slider changes. js/src/comparison/payload.ts has the types."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..._analysis.record import Record
from ..._basics.names import MODEL
from ..._checks import reasons
from ..._checks.matching import NothingSharedError
from ..._checks.regions import moved_regions, obstacle
from ..._checks.retraining import Retraining
from ..._checks.segments import index_of
from ..._metrics.reconstruction import psnr
from ..._metrics.scores import SCORES
from ..._metrics.tables import Floats
from ..._views.colouring import colour_slots
from ..._views.plane import spread_rows
from ..._views.previews import preview_of
from ..._views.wording import facts
from ..shared import scatter
from ..shared.codec import Payload
from ..shared.scatter import Plane
from .lineup import Lineup
from .ranks import beyond_chance

# A table's own features can be the axes while it has this few of them, and of values in all.
_MOST_AXES, _MOST_AXIS_VALUES = 12, 150_000
_MOST_PICTURES, _PICTURE_BYTES = 10, 4_000_000
# A score's own help is written for the explorer's table. These stand alone, above this one.
_HELP = {
    "normalised_astuteness": "1 − mean ratio ÷ max ratio. The paper reads higher as steadier, but "
    "one outlier raises it and noise scores well, so never read it alone.",
    "locality": "Mean change over near pairs ÷ mean change over all pairs. It has no unit: lower "
    "is steadier, and 1 is noise.",
    "mean_ratio": "The mean over near pairs of change ÷ distance. Lower is steadier.",
    "max_ratio": "The largest change ÷ distance of any near pair. Lower is steadier.",
    "mean_lle": "The mean over rows of the local Lipschitz estimate, a row's largest ratio. "
    "Lower is steadier.",
    "mean_as": "The mean over rows of average sensitivity, a row's mean ratio. Lower is steadier.",
}
_ROWS_NAMED = 3


def overview(lineup: Lineup, ranks: pd.DataFrame, plotted: Floats) -> Payload:
    with_features = all(
        not data.ragged
        and data.feature_count <= _MOST_AXES
        and data.features.size <= _MOST_AXIS_VALUES
        for data in lineup.row_sets
    )
    planes = [Plane(data, with_features=with_features) for data in lineup.row_sets]
    autoencoders = "psnr" in ranks
    explained = {record.explained for record in lineup.records.values()}
    common = explained.pop() if len(explained) == 1 and lineup.names != [MODEL] else None
    pairs, models = lineup.first.pairs, []
    for position, (label, record) in enumerate(lineup.records.items()):
        plane = planes[lineup.row_set_of[label]]
        models.append(
            {
                "name": label,
                "plane": lineup.row_set_of[label],
                "whyNoRank": ranks["note"].iloc[position],
                "outcome": _outcome(record, autoencoder=autoencoders),
                "surface": None if autoencoders else _surface(record),
                "arrows": [plane.arrows(record, name) for name in lineup.names],
                "skipped": [record.skipped.get(name) for name in lineup.names],
            }
        )
    has_unit = lineup.first.record.distance.has_unit
    return {
        "explained": common and common.removeprefix("the "),
        "facts": _facts(lineup),
        "neighbourhood": {
            "introduction": pairs.words.introduction or f"{pairs.phrase}.",
            "counted": pairs.counted,
            "joinsRows": pairs.joins_rows,
            "costly": bool(pairs.costly_radii),
        },
        "scores": [
            one.described(has_unit=has_unit) | {"help": _HELP.get(key, one.help)}
            for key, one in SCORES.items()
        ],
        "hasUnit": has_unit,
        "notes": lineup.notes(),
        "series": _series(lineup),
        "planes": [plane.payload for plane in planes],
        "models": models,
        "ranks": {name: ranks[name].to_numpy(np.float64) for name in ranks.select_dtypes("number")},
        "beyondChance": np.array([beyond_chance(count) for count in range(len(models) + 1)]),
        "galleries": _galleries(lineup) if autoencoders else [],
        "plotted": plotted,
        "median": None if pairs.costly_radii else pairs.space.median_distance,
    }


def _outcome(record: Record, *, autoencoder: bool) -> Payload | None:
    """Return what colours the rows: the prediction, or failing that the truth."""
    if autoencoder and record.outputs is not None:
        errors = ((record.outputs - record.data.values) ** 2).mean(axis=1)
        return scatter.column("Reconstruction error (RMS)", np.sqrt(errors))
    return next(iter(scatter.outcomes(record)), None)


def _surface(record: Record) -> Payload | None:
    """Only classes are drawn: each regressor's tint would be on a scale unlike the shared key."""
    grid = record.surface
    return None if grid is None or grid.predicted is None else scatter.surface(grid, record)


def _series(lineup: Lineup) -> list[Payload]:
    slots = colour_slots([name for name in lineup.names if name != MODEL])
    found = []
    for name in lineup.names:
        methods = [one.methods[name] for one in lineup.records.values() if name in one.methods]
        titles, units = {one.title for one in methods}, {one.unit for one in methods}
        title = "Model output" if name == MODEL else titles.pop() if len(titles) == 1 else name
        unit = units.pop() if len(units) == 1 and lineup.first.record.distance.has_unit else None
        found.append({"name": name, "title": title, "slot": slots.get(name), "unit": unit})
    return found


def _facts(lineup: Lineup) -> list[str]:
    fewest, most = min(lineup.row_sets, key=len), max(lineup.row_sets, key=len)
    return [f"{len(lineup.records)} models", *facts(lineup.first.record, fewest, len(most))]


def _galleries(lineup: Lineup) -> list[Payload]:
    """Return, for each set of images, some originals and each model's copies of them."""
    found = []
    for row_set, data in enumerate(lineup.row_sets):
        preview = preview_of(data)
        if (shape := preview.overview()["picture"]) is None:
            continue
        budget = _PICTURE_BYTES // (data.values.shape[1] * (len(lineup.records) + 1))
        rows = spread_rows(len(data), min(_MOST_PICTURES, max(1, budget)))
        copies = {
            model: record.outputs[rows]
            for model, (label, record) in enumerate(lineup.records.items())
            if lineup.row_set_of[label] == row_set and record.outputs is not None
        }
        originals, low, high = data.values[rows], data.values.min(), data.values.max()
        strips = [preview.values(own) for own in (originals, *copies.values())]
        found.append(
            {
                "shape": shape,
                "rows": rows.astype(np.uint32),
                "originals": strips[0],
                "copies": [
                    {"model": model, "pixels": strip, "psnr": psnr(originals, own, peak=high - low)}
                    for (model, own), strip in zip(copies.items(), strips[1:], strict=True)
                ],
            }
        )
    return found


def agreement(lineup: Lineup) -> Payload:
    """Return how far each later model gives the first's reasons, by series; None if unknown."""
    first, *others = (one.record for one in lineup.analyses.values())
    k = reasons.count_for(first)
    found: list[list[Payload | None]] = []
    for other in others:
        found.append([None] * len(lineup.names))
        try:
            both = Retraining(other, first)
        except NothingSharedError:
            continue
        for name in set(both.names) & set(lineup.names):
            found[-1][lineup.names.index(name)] = _shift(both, name, k)
    return {"k": k, "models": found}


def _shift(both: Retraining, name: str, k: int) -> Payload:
    shift, why, data = both.shift(name, k), obstacle(both, name), both.record.data
    changed = index_of(data)[shift.rows[shift.most_changed(_ROWS_NAMED)]]
    return {
        "rows": len(shift.counted),
        "same": int((shift.counted == 1).sum()),
        "kept": float(shift.counted.sum()),
        "changed": [str(one) for one in changed],
        "regions": [] if why else [one.sentence(data.noun) for one in moved_regions(both, name)],
        "obstacle": why,
    }
