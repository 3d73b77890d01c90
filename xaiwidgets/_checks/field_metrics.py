"""The robustness metrics of Quantus and captum, all from one set of perturbations."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._basics import checks
from .._basics.names import NOISE
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._inputs.images import Images
from .._inputs.results import read_attributions
from .._metrics import maps, perturbation
from .._metrics.tables import Floats, Integers
from .._models.object_graph import is_module
from ..neighbours._base import keeps_class

_STABILITIES = ("input", "output", "representation")


def field_metrics(
    analysis: Analysis, samples: int, noise: float, per_row: bool, masks: Any = None
) -> pd.DataFrame:
    data, samples = analysis.record.data, checks.whole_number("samples", samples, 1)
    noise, inside = checks.positive_number("noise", noise), _read_masks(masks, data)
    index = pd.RangeIndex(len(data), name="row") if data.index is None else data.index
    try:
        live, names = _perturbable(analysis)
    except ValueError:
        if masks is None and not data.ragged:
            raise
        robust = {}
    else:
        robust = _robustness(live, names, samples, noise)
    if masks is not None or not robust:  # the shapes alone need no explainer to run again
        for name in analysis.record.attributions:
            robust.setdefault(name, pd.DataFrame(index=range(len(data))))
    tables = {
        name: table.assign(**_shapes(analysis, name, inside)).set_axis(index)
        for name, table in robust.items()
    }
    if per_row:
        return pd.concat(tables, names=["explainer"])
    means = {name: table.mean() for name, table in tables.items()}
    return pd.DataFrame(means.values(), pd.Index(list(means), name="explainer"))


def _read_masks(masks: Any, data: Data) -> NDArray[np.bool_] | None:
    if masks is None:
        return None
    if isinstance(data, Images):  # one for all the channels, or for all the images too
        given, (height, width, channels, _) = checks.as_floats("masks", masks), data.picture
        if np.squeeze(given).shape in ((height, width), (len(data), height, width)):
            shape = len(data), height, width, channels
            masks = data.picture.flatten(
                np.broadcast_to(given.reshape(-1, height, width, 1), shape)
            )
    found = read_attributions("masks", masks, data)
    if not (np.isin(found, (0, 1)).all() or np.isin(found, (0, 255)).all()) or not found.any():
        raise ValueError(
            "masks must be true, or 1, where the object is, and false, or 0, elsewhere."
        )
    return found > 0


def _shapes(analysis: Analysis, name: str, masks: NDArray[np.bool_] | None) -> dict[str, Floats]:
    """The control of sparseness is Gaussian noise, and that of localisation an even spread."""
    data, own = analysis.record.data, analysis.record.attributions[name]
    present = data.present(data.values)
    found = {
        "sparseness": maps.sparseness(own, present),
        "sparseness_random": maps.sparseness(analysis.space.channel(NOISE), present),
    }
    if masks is not None:
        marked = np.where(masks.any(axis=1), 1, np.nan)  # a row with no object does not count
        found["localisation"] = maps.localisation(own, masks) * marked
        found["localisation_random"] = maps.localisation(present.astype(float), masks) * marked
    return found


def _perturbable(analysis: Analysis) -> tuple[LiveModel, list[str]]:
    live, data = analysis.live_model("Perturbing the rows"), analysis.record.data
    if data.ungrouped.categorical.all():
        raise ValueError("These metrics add noise to numeric features, and X has none.")
    names = [name for name in analysis.record.attributions if live.explainers[name].reruns]
    if not names:
        raise ValueError(
            "These metrics explain new points, so they need an explainer that is no fixed array."
        )
    return live, names


def _robustness(
    live: LiveModel, names: list[str], samples: int, noise: float
) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    for rows in live.row_groups(samples):
        points = perturbed(live, rows, samples, noise)
        elsewhere, kept_class = _model_changes(live, rows, points)
        for name in names:
            own, around = live.explain_around(name, rows, points, follow=False)
            sensitivity = perturbation.sensitivity(own, around)
            relative = np.where(kept_class, perturbation.relative_change(own, around), np.nan)
            columns = {
                "max_sensitivity": sensitivity.max(axis=0),
                "avg_sensitivity": sensitivity.mean(axis=0),
            }
            for kind in _STABILITIES:
                ratios = perturbation.stability(relative, elsewhere[kind])
                columns[f"relative_{kind}_stability"] = np.fmax.reduce(ratios, axis=0)
            parts[name].append(
                pd.DataFrame(columns | {"prediction_changes": 1 - kept_class.mean(axis=0)})
            )
    return {name: pd.concat(part, ignore_index=True) for name, part in parts.items()}


def perturbed(live: LiveModel, rows: Integers, samples: int, noise: float) -> Floats:
    """Return (samples, rows, columns). More samples add to a row's noise and never redraw it."""
    data = live.task.data.ungrouped
    generators = (np.random.default_rng([live.task.seed, 2, row]) for row in rows)
    draws = np.stack([one.uniform(-1, 1, (samples, data.values.shape[1])) for one in generators], 1)
    return data.moved(data.values[rows], noise * draws[..., data.first_columns])


def _model_changes(
    live: LiveModel, rows: Integers, points: Floats
) -> tuple[dict[str, Floats], np.typing.NDArray[np.bool_]]:
    """Return the divisors of the three stabilities, and where the predicted class held."""
    task, flat = live.task, points.reshape(-1, points.shape[-1])
    own, outputs = task.data.values[rows], live.outputs(flat)
    changes = {
        "input": perturbation.relative_change(task.data.filled(own), task.data.filled(points)),
        "output": perturbation.change(task.outputs[rows], outputs.reshape(*points.shape[:2], -1)),
        "representation": np.full(points.shape[:2], np.nan),
    }
    if is_module(task.model.call):
        from .._models.networks.activations import all_activations

        with live.in_use():
            step = max(1, task.model.batch_rows // (len(points) + 1))
            for start in range(0, len(rows), step):
                some = slice(start, start + step)
                together = np.concatenate([own[None, some], points[:, some]])
                hidden = all_activations(task.model, together.reshape(-1, own.shape[1]))
                if hidden is not None:
                    hidden = hidden.reshape(*together.shape[:2], -1)
                    changes["representation"][:, some] = perturbation.relative_change(
                        hidden[0], hidden[1:]
                    )
    before = np.tile(task.outputs[rows], (len(points), 1))
    return changes, keeps_class(live, before, outputs).reshape(points.shape[:2])
