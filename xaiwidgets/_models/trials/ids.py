"""Models that return only an id, such as a cluster's. Its number is no quantity."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._basics.code import is_library
from ..._inputs.data import Data, Floats
from ..._inputs.probe_points import probe_points
from .. import boosters
from ..estimators import EstimatorCall, is_regressor
from ..meta_estimators import last_step
from ..model import Model
from ..object_graph import outermost_estimators
from .attempts import attempt, spread_out
from .gaps import filled

# More integers than this, from a function with no classifier in it, are a count or a score.
_MOST_IDS = 20
_MIXED_ROWS = 64


def returned_ids(model: Model, data: Data, first: NDArray[Any]) -> list[Any] | None:
    """Return the ids that a model chooses among, if it does. `first` is one of its answers."""
    if first.dtype == bool or not (_is_text(first) or _is_whole(first)):
        return None
    last, call = last_step(model.user), model.call
    method = call.method if isinstance(call, EstimatorCall) else getattr(call, "__name__", "")
    if (known := _known_ids(last)) and method in ("predict", "inplace_predict"):
        return None if known == [0, 1] and not _clusters(last) else known
    if is_library(type(last)) and is_regressor(last):
        return None

    within = [one for one in map(last_step, outermost_estimators(model.user)) if _known_ids(one)]
    if first.dtype.kind == "f" and not within:
        return None
    batches = [data.values, probe_points(data, thorough=True)]
    batches += [] if data.reference is None else [data.reference]
    seen = np.concatenate([first.reshape(-1), *(_answers(model, rows) for rows in batches)])
    if _is_text(first):
        return list(np.unique(seen.astype(str)).tolist())
    ids = np.unique(seen)
    if not _is_whole(ids) or len(ids) == 1:
        return None
    if ids.tolist() == [0, 1] and not any(map(_clusters, within)):
        return None  # the same as the probability of class 1
    chosen = any(len(ids) <= len(_known_ids(one)) for one in within)
    few = first.dtype.kind != "f" and len(ids) <= _MOST_IDS
    return list(ids.astype(int).tolist()) if chosen or (few and not _adds_up(model, data)) else None


def _clusters(estimator: Any) -> bool:
    return hasattr(estimator, "cluster_centers_") or hasattr(estimator, "labels_")


def _known_ids(estimator: Any) -> list[Any]:
    if _clusters(estimator):
        centres = getattr(estimator, "cluster_centers_", None)
        return list(
            range(len(centres)) if centres is not None else np.unique(estimator.labels_).tolist()
        )
    if hasattr(estimator, "offset_") and hasattr(estimator, "decision_function"):
        return [-1, 1]  # an outlier detector
    labels = getattr(estimator, "classes_", None)
    if isinstance(labels, np.ndarray) and labels.ndim == 1:
        return list(labels.tolist())
    return list(range(boosters.id_count(estimator)))


def _is_text(answers: NDArray[Any]) -> bool:
    return answers.dtype.kind in "UO" and all(isinstance(one, str) for one in answers.flat)


def _is_whole(answers: NDArray[Any]) -> bool:
    return answers.dtype.kind in "fiu" and bool(
        np.isfinite(answers).all() and not (answers % 1).any()
    )


def _answers(model: Model, rows: Floats) -> NDArray[Any]:
    """Return one answer a row, or none if the model refuses the rows."""
    found = attempt(model.answers, rows)
    return np.empty(0, dtype=bool) if isinstance(found, Exception) else found.reshape(-1)


def _adds_up(model: Model, data: Data) -> bool:
    """Whether it is a sum of points for several columns, as a count or a scorecard is."""
    generator = np.random.default_rng(0)
    rows = filled(data.values[np.resize(spread_out(len(data), _MIXED_ROWS), _MIXED_ROWS)], data)
    others = generator.permutation(rows)
    kept = generator.random((_MIXED_ROWS, data.feature_count)) < 0.5
    mixed = data.mixed(rows, others, kept), data.mixed(others, rows, kept)
    answers = _answers(model, np.vstack([rows, others, *mixed])).astype(np.int64)
    if len(answers) != 4 * _MIXED_ROWS:
        return False
    one, other, first, second = answers.reshape(4, -1)
    return bool((one + other == first + second).all() and ((first != one) & (first != other)).any())
