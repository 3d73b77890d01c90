"""Running the faithfulness trials on the model. `_metrics.faithfulness` scores them."""

from __future__ import annotations

import contextlib
import math
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._engine.behaviour import answers
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._metrics.faithfulness import Faithfulness, Interpretation, Trials, judge
from .._metrics.tables import Floats
from .._runtime.fingerprint import digest
from ..explainers._task import batches
from . import sanity_checks

_SUBSETS = 32
# References that each subset is tried with.
_REPEATS = 8
_MOST_VALUES = 2**22


class UncheckableError(ValueError):
    pass


def faithfulness(analysis: Analysis) -> pd.DataFrame:
    rows = {
        name: judged(analysis, name)._asdict() | sanity_checks.scores(analysis, name)
        for name in analysis.record.attributions
    }
    columns = None if rows else Faithfulness._fields
    table = pd.DataFrame(rows.values(), pd.Index(list(rows), name="explainer"), columns)
    names = {"score": "faithfulness", "low": "faithfulness_low", "high": "faithfulness_high"}
    return table.rename(columns=names)


def keep(analysis: Analysis) -> None:
    # A study that it does not suit must still be saved.
    with contextlib.suppress(ValueError, RuntimeError):
        if analysis.record.data.player_noun is None:  # or else it takes minutes
            faithfulness(analysis)


def judged(analysis: Analysis, name: str) -> Faithfulness:
    record, found = analysis.record, analysis.record.findings["faithfulness"]
    if name not in found and analysis.live is None and record.findings["curves"]:
        return Faithfulness(math.nan, math.nan, math.nan, math.nan, False)
    if name not in found:
        if record.data.feature_count < 2 or len(record.data) < 2:
            raise UncheckableError(
                "Faithfulness compares features and rows, so it needs two of each."
            )
        data, attributions = record.data, record.attributions[name]
        # Built-in slopes are in the study's units; anyone else's are in the model's.
        divisors = data.divisors if record.methods[name].unit == "slope" else 1.0
        features = _features(data, data.values) / divisors
        switches = data.categorical.astype(np.float64)
        if data.incomplete.any():
            switches = np.where(np.isnan(data.features), data.slope_units / divisors, switches)
        resources = analysis.resources
        with resources.report(f"Checking the faithfulness of {name}"):
            evidence = attributions, features, switches, _interpretations(analysis, name, divisors)
            stored = digest("faithfulness", evidence) if resources.cache.enabled else None
            found[name] = resources.cache.array(stored, partial(judge, *evidence))
    score, low, high, chance, faithful = found[name].tolist()
    return Faithfulness(score, low, high, chance, bool(faithful))


def _features(data: Data, rows: Floats) -> Floats:
    """A step to a missing number is unknown, and so taken to end at the mean."""
    if data.ragged:
        return data.present(rows).astype(float)
    return data.with_values(data.filled(rows)).features


def _interpretations(
    analysis: Analysis, name: str, divisors: Floats | float
) -> list[Interpretation]:
    """Return each way that these attributions could be meant."""
    record = analysis.record
    unit, unsigned = record.methods[name].unit, bool((record.attributions[name] >= 0).all())
    if record.data.ragged:  # another text's words would mean nothing in these places
        hiding = _trials(analysis, record.data.neutral_row[None], divisors)
        return [Interpretation(hiding), *[Interpretation(hiding, as_sizes=True)] * unsigned]
    from_rows = _trials(analysis, None, divisors)
    averaged = from_rows.averaged(_REPEATS)
    interpretations = [Interpretation(from_rows, as_slopes=True)] if unit != "contribution" else []
    if unit != "slope":
        # Contributions are measured from a background, or from a baseline: zero unless known.
        baseline = record.methods[name].baseline
        baseline = np.zeros((1, record.data.values.shape[1])) if baseline is None else baseline
        interpretations.append(Interpretation(averaged))
        with contextlib.suppress(UncheckableError):
            interpretations.append(Interpretation(_trials(analysis, baseline, divisors)))
    if unsigned:
        interpretations.append(Interpretation(averaged, as_sizes=True))
    return interpretations


def _trials(analysis: Analysis, baseline: Floats | None, divisors: Floats | float) -> Trials:
    record, data = analysis.record, analysis.record.data
    generator = np.random.default_rng([record.seed, 1])
    places = generator.permuted(np.tile(np.arange(data.feature_count), (_SUBSETS, 1)), axis=1)
    masks = places < data.feature_count // 2
    masks = masks.repeat(_REPEATS if baseline is None else 1, axis=0)
    references = data.population.values[generator.integers(len(data.population), size=len(masks))]
    if baseline is not None:
        references = np.where(
            data.categorical[data.feature_of] & (not data.ragged), references, baseline
        )
    drops, key = record.findings["drops"], "rows" if baseline is None else digest(baseline)
    if key not in drops:
        live = analysis.live_model("Checking faithfulness")
        trials = masks, references
        drops[key] = live.cached(("drops", trials), partial(_drops, live, *trials))
    if not np.isfinite(drops[key]).all():
        raise UncheckableError("Faithfulness cannot be checked: the model fails on mixed rows.")
    return Trials(masks, _features(data, references) / divisors, drops[key])


def _drops(live: LiveModel, masks: NDArray[np.bool_], references: Floats) -> Floats:
    task, values = live.task, live.task.data.values
    drops = np.empty((len(values), len(masks)))
    most = _MOST_VALUES // max(values.shape[1], task.outputs.shape[1])
    pieces = list(batches(len(values), len(masks), most))
    with live.in_use(), live.resources.report("Replacing features") as watch:
        for done, (rows, trials) in enumerate(pieces):
            watch(done, len(pieces))
            points = task.data.mixed(references[trials], values[rows, None], masks[trials])
            outputs = answers(task.model, points.reshape(-1, values.shape[1]), quiet=False)
            if outputs is None:
                return np.full(drops.shape, np.nan)
            change = task.outputs[rows, None] - outputs.reshape(*points.shape[:2], -1)
            drops[rows, trials] = change[np.arange(len(points)), :, task.targets[rows]]
    return drops
