"""The weaker checks, for a method that claims no quantity. They show only that it beats chance.

Deletion and insertion are from Petsiuk, Das and Saenko (2018), and randomising the weights from
Adebayo and others (2018). Each control is the explanation's own numbers, in random places.
"""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import FAILS, PASSES, UNCLEAR
from .._basics.cancel import in_background
from .._engine.behaviour import answers
from .._engine.live import LiveModel
from .._metrics.importance import reach
from .._metrics.maps import rank_correlation
from .._metrics.tables import Floats, Integers
from .._models.object_graph import ObjectGraph
from .._models.snapshot import Snapshot
from .._models.trials.attempts import attempt, spread_out
from .._runtime.randomness import generators_seeded

STEPS = 8
CURVES = ["deletion", "deletion_random", "insertion", "insertion_random"]
_RANDOMISED = ["randomised_similarity", "randomised_similarity_random"]
_MOST_ROWS, _MOST_VALUES = 64, 2**21
_RANDOMISED_ROWS, _RANDOMISED_CALLS = 16, 2**26  # the calls are counted in numbers taken in
# It ignores the weights if its order stays this much more alike than by chance.
_TOO_ALIKE = 0.5
_MOST_DRAWS = 4


def outcome(analysis: Analysis, name: str) -> tuple[str, str]:
    """Return whether it passes, and why. Both are empty if the checks could not be run."""
    found, (alike, chance) = curves(analysis, name), randomised(analysis, name)
    deletion, deletion_random, insertion, insertion_random = _areas(found)
    gains = insertion - deletion - (insertion_random - deletion_random)
    if _too_alike(alike, chance):
        return FAILS, "it hardly changes when the model's weights are randomised"
    if len(gains) < 2 or np.isnan(gains).any():
        return "", ""
    margin = reach(gains, alpha=0.1)
    if gains.mean() + margin < 0:
        return FAILS, "it does worse than chance at deletion and insertion"
    if gains.mean() - margin <= 0:
        return UNCLEAR, "it does not surely beat chance at deletion and insertion"
    weights = ", and changes when the weights are randomised" * (not np.isnan(alike))
    return PASSES, f"it beats chance at deletion and insertion{weights}"


def _too_alike(alike: float, chance: float) -> bool:
    """On a few smooth maps the control can fall far below 0 by luck, which is no evidence."""
    return bool(alike - max(chance, 0) > _TOO_ALIKE)


def scores(analysis: Analysis, name: str) -> dict[str, float]:
    areas = _areas(curves(analysis, name)).mean(axis=1)
    return dict(zip([*CURVES, *_RANDOMISED], [*areas, *randomised(analysis, name)], strict=True))


def curve_table(analysis: Analysis) -> pd.DataFrame:
    if not analysis.record.findings["curves"]:
        analysis.live_model("Deletion and insertion")
    shares = pd.Index(np.arange(STEPS + 1) / STEPS, name="share")
    tables = {
        name: pd.DataFrame(curves(analysis, name).mean(axis=1).T, shares, CURVES)
        for name in analysis.record.attributions
    }
    return pd.concat(tables, names=["explainer"])


def _areas(found: Floats) -> Floats:
    return np.asarray(np.trapezoid(found, dx=1 / STEPS))


def curves(analysis: Analysis, name: str) -> Floats:
    """Return (`CURVES`, rows, steps): the output as features go, or come, strongest first."""
    record, live, known = analysis.record, analysis.live, analysis.record.findings["curves"]
    if live and name not in known:
        data = record.data
        rows = spread_out(len(data), min(_MOST_ROWS, max(4, _MOST_VALUES // data.feature_count)))
        values, own = data.values[rows], record.attributions[name][rows]
        if record.methods[name].unit == "slope":  # what counts is the step that is taken
            steps = data.with_values(data.filled(values) - data.neutral_row).features
            own = own * np.where(data.categorical, 1, steps / data.divisors)
        control = data.scrambled(own, values, np.random.default_rng([record.seed, 8]))
        both = np.array([own, control])
        known[name] = live.cached(
            ("curves", rows, both), lambda: _outputs_by_step(live, rows, both)
        )
    return np.asarray(known.get(name, np.full((len(CURVES), 1, STEPS + 1), np.nan)))


def _outputs_by_step(live: LiveModel, rows: Integers, orders: Floats) -> Floats:
    task, data = live.task, live.task.data
    found = np.full((2, 2, len(rows), STEPS + 1), np.nan)
    with live.in_use(), live.resources.report("Deleting and inserting") as watch:
        # Rows that have a fixed part, such as a question, each have a blank of their own.
        nothing = np.zeros(data.feature_count, bool)
        blanks = data.mixed(data.values[rows], data.neutral_row, nothing)
        blank = answers(task.model, blanks if data.fixed_columns else blanks[:1], quiet=False)
        for k, row in enumerate(rows.tolist() if blank is not None else ()):
            watch(k, len(rows))
            own, target = data.values[row], task.targets[row]
            present = data.present(own[None])[0]
            ranks = np.argsort(np.where(present, -orders[:, k], np.inf), kind="stable").argsort()
            gone = ranks[:, None] < np.ceil(present.sum() * np.arange(1, STEPS) / STEPS)[:, None]
            points = data.mixed(own, data.neutral_row, np.array([~gone, gone]))
            outputs = answers(task.model, points.reshape(-1, len(own)), quiet=False)
            if outputs is not None and blank is not None:
                found[:, :, k, 1:-1] = outputs[:, target].reshape(2, 2, -1)
                found[0, :, k, 0] = found[1, :, k, -1] = task.explained[row]
                found[0, :, k, -1] = found[1, :, k, 0] = blank[k % len(blank), target]
    return found.reshape(len(CURVES), len(rows), -1)


def randomised(analysis: Analysis, name: str) -> Floats:
    """Return its rank correlation with itself under random weights, and with its control."""
    record, live, known = analysis.record, analysis.live, analysis.record.findings["randomised"]
    if live and name not in known and live.explainers[name].reruns:
        data, calls = record.data, live.explainers[name].calls_per_row(live.task) or 1
        most = np.clip(_RANDOMISED_CALLS // (calls * data.feature_count), 2, _RANDOMISED_ROWS)
        rows = spread_out(len(data), int(most))
        own, values = record.attributions[name][rows], data.values[rows]
        control = data.scrambled(own, values, np.random.default_rng([record.seed, 9]))
        found = []
        # One draw of a shallow network may agree by luck, so a likeness is tried again.
        for seed in range(record.seed, record.seed + _MOST_DRAWS):
            with live.in_use():
                again = attempt(partial(_with_random_weights, live, name, seed), rows)
            if not (isinstance(again, np.ndarray) and np.isfinite(again).all()):
                break
            # Where the row shows nothing, many methods give zero whatever the weights.
            counted = data.present(values) & ((own != 0) | (again != 0))
            found.append([rank_correlation(own, one, counted).mean() for one in (again, control)])
            if not _too_alike(*np.mean(found, axis=0)):
                break
        known[name] = np.mean(found, axis=0) if found else np.full(2, np.nan)
    return np.asarray(known.get(name, np.full(2, np.nan)))


def _with_random_weights(live: LiveModel, name: str, seed: int, rows: Integers) -> Floats | None:
    """Shuffle the entries of each matrix and kernel of a copy, which keeps every layer's scale."""
    own = ObjectGraph(live.task.model.user).modules()
    if not any(one.ndim > 1 for module in own for one in module.parameters(False)):
        return None
    import torch

    model, explainer = Snapshot((live.task.model, live.explainers[name]), owned=True).twin
    generator = torch.Generator().manual_seed(seed)
    modules = ObjectGraph((model, explainer), owned=True).modules()
    with torch.no_grad():
        for weights in dict.fromkeys(one for module in modules for one in module.parameters(False)):
            if weights.ndim > 1:
                order = torch.randperm(weights.numel(), generator=generator).to(weights.device)
                weights.copy_(weights.flatten()[order].view_as(weights))
    model.drop_shortcut()
    subset = live.task.data.with_values(live.task.data.values[rows])
    outputs, targets = live.task.outputs[rows], live.task.targets[rows]
    task = replace(live.task, model=model, elsewhere=subset, outputs=outputs, targets=targets)
    with nullcontext() if in_background() else generators_seeded(task.seed):
        results = explainer.prepare(task, task.seed)(subset.values, task.targets)
    return live.in_study_units(name, results)
