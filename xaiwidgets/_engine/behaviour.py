"""What a model is and does, for cache keys and for noticing that it has changed."""

from __future__ import annotations

import sys
import warnings

import numpy as np

from .._inputs.data import Floats
from .._models.fidelity import differing_rows
from .._models.hooks import global_hooks
from .._models.model import Model
from .._runtime.fingerprint import digest, digest_state, library_version, read_state, unchanged_part
from ..explainers._task import Task

_WATCHED_POINTS = 16


class ModelChangedError(RuntimeError):
    pass


class ChangeDetector:
    """A few answers of the model, to hold it to later."""

    def __init__(self, model: Model, rows: Floats, probes: Floats) -> None:
        self._model = model
        half = _WATCHED_POINTS // 2
        self._points = np.vstack([rows[:: max(1, len(rows) // half)][:half], probes[:half]])
        self._answers = answers(model, self._points)
        if self._answers is None:
            self._points = self._points[: min(half, len(rows))]
            self._answers = answers(model, self._points)
        self.repeatable = self._holds()

    def confirm(self) -> None:
        if self.repeatable and not self._holds():
            raise ModelChangedError(
                "The model changed while it was being explained, so the work was stopped rather "
                "than mix two models. Run it again. A torch module or an estimator is copied at "
                "the start and is safe to retrain; this one reads something that is not."
            )

    def _holds(self) -> bool:
        now, then = answers(self._model, self._points, quiet=False), self._answers
        if now is None or then is None:
            return False
        # Threads may add in any order.
        same = not len(differing_rows(now, then, tolerance=0))
        return same and self._model.has_same_gradients()


def answers(model: Model, points: Floats, *, quiet: bool = True) -> Floats | None:
    """Return the outputs at points that the model may refuse, or None if it does."""
    try:
        with np.errstate(all="ignore"):
            if not quiet:  # warning filters are shared between threads
                return model.outputs(points)
            with warnings.catch_warnings(action="ignore"):
                return model.outputs(points)
    except Exception:  # noqa: BLE001  # users' code may raise anything
        return None


def task_key(task: Task, probes: Floats) -> str:
    """Digest the model and the data."""
    model, data = task.model, task.data
    before = read_state((model.user, model.readout, global_hooks()))
    off_data = answers(model, probes)
    state = unchanged_part(before, read_state((model.user, model.readout, global_hooks())))
    # Single precision hides the last bits, which differ from one run of a forest to the next.
    with np.errstate(over="ignore"):
        seen = task.outputs, off_data, model.probe_gradients
        behaviour = [None if part is None else part.astype(np.float32) for part in seen]
    return digest(
        sys.version_info[:2],
        [library_version(name) for name in ("numpy", "scipy", "scikit-learn", "shap")],
        digest_state(state),
        behaviour,
        model.conversion,
        (data.values, data.row_shape, data.column_names, data.levels, data.groups, data.kind),
        (data.reference, data.tamed, data.missing_codes, data.joint_groups),
    )
