"""The robustness metrics of Quantus and captum, all from one set of perturbations."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import pandas as pd

from ..._basics import checks
from ..._explaining.live import LiveModel
from ..._metrics import perturbation
from ..._metrics.tables import Floats, Integers
from ..._models.reach import is_module
from ..analysis import Analysis

_STABILITIES = ("input", "output", "representation")


def field_metrics(analysis: Analysis, samples: int, noise: float, per_row: bool) -> pd.DataFrame:
    live, data = analysis.live_model("Perturbing the rows"), analysis.record.data
    samples, noise = (
        checks.whole_number("samples", samples, 1),
        checks.positive_number("noise", noise),
    )
    if data.categorical.all():
        raise ValueError("These metrics add noise to numeric features, and X has none.")
    names = [name for name in analysis.record.attributions if live.explainers[name].reruns]
    if not names:
        raise ValueError(
            "These metrics explain new points, so they need an explainer that is no fixed array."
        )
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
    index = pd.RangeIndex(len(data), name="row") if data.index is None else data.index
    tables = {name: pd.concat(part).set_axis(index) for name, part in parts.items()}
    if per_row:
        return pd.concat(tables, names=["explainer"])
    return pd.DataFrame({name: table.mean() for name, table in tables.items()}).T.rename_axis(
        "explainer"
    )


def perturbed(live: LiveModel, rows: Integers, samples: int, noise: float) -> Floats:
    """Return (samples, rows, columns). More samples add to a row's noise and never redraw it."""
    data = live.task.data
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
    if is_module(task.model.user):
        from ..._models.networks.activations import all_activations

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
    before, after = live.quantity.predict(task.outputs[rows]), live.quantity.predict(outputs)
    if before is None or after is None:
        return changes, np.ones(points.shape[:2], dtype=bool)
    return changes, after.reshape(points.shape[:2]) == before
