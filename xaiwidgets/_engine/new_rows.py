"""Explaining rows that a study has not seen, with its own reference, settings and draws."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._basics import checks
from .._inputs.data import Data, Floats
from .._inputs.missing import differs
from .._inputs.more_rows import MoreRows
from .._models.classes import Integers
from .._models.model import Model, NoShortcutError
from .._models.object_graph import is_estimator, is_module
from ..explainers._task import Task
from .chunks import ChunkInputs
from .live import LiveModel

# Up to this many rows go straight to a prepared explainer, past the chunks.
_FEW_ROWS = 16
_MOST_NAMED = 8


class NewRows:
    def __init__(self, live: LiveModel) -> None:
        self._live = live
        self._ready: dict[tuple[str, int], ChunkInputs] = {}

    def explain(self, label: str, new: MoreRows, positions: Integers, seed: int) -> Floats:
        """Return some of the new rows' attributions and errors, as `LiveModel.estimates` does."""
        live, values = self._live, new.data.values[positions]
        found = np.empty((2, len(values), new.data.feature_count))
        familiar = self._familiar(new.data)[positions]
        if familiar.any():
            found[:, familiar] = self._as_the_study(label, values[familiar], seed)
        if not familiar.all():
            rows = new.data.with_values(values[~familiar])
            model = live.task.model.knowing(new)
            task = self._task(replace(live.task, model=model, data=rows, seed=seed), rows)
            found[:, ~familiar] = live.run(
                ChunkInputs(task, {label: live.wanted[label].settled(task)}), label
            )
        return found

    def _familiar(self, rows: Data) -> np.typing.NDArray[np.bool_]:
        """Tell which rows the study's prepared explainers can take."""
        data, values = self._live.task.data, rows.values
        if data.ragged:
            return np.zeros(len(rows), bool)
        counts, constant = self._known
        strange = (values >= counts) | (np.isnan(values) & ~data.incomplete[data.feature_of])
        return np.asarray(~(strange | (constant & differs(values, data.values[0]))).any(axis=1))

    @cached_property
    def _known(self) -> tuple[Floats, np.typing.NDArray[np.bool_]]:
        """By column: how many codes it has, and whether SHAP has left it out for never varying."""
        data = self._live.task.data
        counts = np.full(data.values.shape[1], np.inf)
        counts[list(data.levels)] = [len(names) for names in data.levels.values()]
        constant = ~differs(data.values, data.values[0]).any(axis=0)
        return counts, np.asarray(constant & (data.reference is None))

    def _as_the_study(self, label: str, values: Floats, seed: int) -> Floats:
        live = self._live
        if (label, seed) not in self._ready:
            task = replace(live.task, seed=seed)
            same = seed == live.task.seed
            explainer = live.explainers[label] if same else live.wanted[label].settled(task)
            self._ready[label, seed] = ChunkInputs(task, {label: explainer})
        ready = self._ready[label, seed]
        task, explainer = ready.task, ready.explainers[label]
        by_row = explainer.calls_per_row(task) is not None
        if len(values) <= _FEW_ROWS and by_row and explainer.shares_draws:
            # Asking whether the model has changed costs as much as a row, and a copy cannot.
            user = task.model.user
            private = task.model.is_private and (is_estimator(user) or is_module(user))
            with live.held() if private else live.in_use(), suppress(NoShortcutError):
                results = ready.prepared(label)(values, self._targets(task.model, values))
                checks.require_finite("The explanation holds", results, _CHECK_THE_MODEL)
                return live.estimates(label, ready, results)
        rows = task.data.with_points(values)
        # Draws that are not shared go by a row's values only where there is a reference.
        data = task.data if explainer.shares_draws else rows
        moved = self._task(replace(task, data=data, elsewhere=rows), rows)
        return live.run(ChunkInputs(moved, ready.explainers), label)

    def _task(self, task: Task, rows: Data) -> Task:
        try:
            with self._live.in_use():
                outputs = task.model.outputs(rows.values)
        except Exception as error:  # CatBoost, for one, has a class of its own
            raise ValueError(
                f"The model fails on the new rows{self._oddity(rows)}: {error}"
            ) from error
        checks.require_finite("For the new rows, the model returns", outputs, _CHECK_THE_MODEL)
        return replace(
            task, outputs=outputs, targets=self._targets(task.model, rows.values, outputs)
        )

    def _targets(self, model: Model, values: Floats, outputs: Floats | None = None) -> Integers:
        if self._live.quantity.follows_prediction:
            return np.asarray(
                (model.outputs(values) if outputs is None else outputs).argmax(axis=1)
            )
        if self._target is None:
            raise ValueError(
                "The study explains a class that was given for each of its rows, and new rows have "
                'none. Make the study with one target, or with target="predicted".'
            )
        return np.full(len(values), self._target)

    @cached_property
    def _target(self) -> int | None:
        targets = self._live.task.targets
        return None if np.ptp(targets) else int(targets[0])

    def _oddity(self, rows: Data) -> str:
        """Name what the rows have that the study's lack, as the likeliest cause."""
        data = self._live.task.data
        brought = [
            f"{checks.listed(unseen, 3)} to column {data.column_name(column)!r}"
            for column, names in rows.levels.items()
            if (unseen := names[len(data.levels[column]) :])
        ]
        if brought:
            return f", which bring {' and '.join(brought[:_MOST_NAMED])}"
        if rows.feature_count == data.feature_count:
            for feature in np.flatnonzero(rows.incomplete & ~data.incomplete).tolist():
                return f", which lack a value in column {data.feature_names[feature]!r}"
        return ""


_CHECK_THE_MODEL = "Check those rows, and the model around them."
