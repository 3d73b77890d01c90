"""Rows to give reasons for: the study's own, or new ones."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis.analysis import Analysis
from .._engine.live import LiveModel
from .._inputs.data import Data, row_digests
from .._inputs.datasets import unloaded
from .._inputs.more_rows import only_columns, read_more_rows
from .._metrics.tables import Floats, Integers
from .._models.graph_rows import graph_rows
from .._models.model import Model
from .outcomes import decisions


class ExplainedRows:
    """A row that the study holds gets its values from there, and needs no model."""

    def __init__(self, analysis: Analysis, name: str, rows: Any = None, what: str = "X") -> None:
        analysis.require_explainer(name)
        self._analysis, self._name = analysis, name
        own = analysis.record.data
        self._new = None
        if rows is not None:
            rows = unloaded(what, graph_rows(None, rows, None, None))[0]
            self._new = read_more_rows(what, only_columns(rows, own), own, like="the study")
        self.data: Data = own if self._new is None else self._new.data
        # Each row's position in the study, or -1.
        self.places = np.arange(len(own)) if self._new is None else self._found(own)

    def model(self, live: LiveModel) -> Model:
        """Return the adapter that knows these rows' categories."""
        return live.task.model if self._new is None else live.task.model.knowing(self._new)

    def _found(self, own: Data) -> Integers:
        places = np.array([own.position_of.get(one, -1) for one in row_digests(self.data.values)])
        # Twins may differ in their target or their draws, so a label that is theirs decides.
        if own.index is not None and self.data.index is not None and own.index.is_unique:
            for k in np.flatnonzero(places >= 0).tolist():
                label = self.data.index[k]
                at = own.index.get_loc(label) if label in own.index else None
                if at is not None and own.first_twin[at] == places[k]:
                    places[k] = at
        elif len(places) == len(own) and (places == own.first_twin).all():
            return np.arange(len(own))
        return places

    def outcome_signs(self, positions: Integers) -> Floats:
        """Return 1 where a row is predicted to be of the explained class, and else -1.

        All are 0 if the model has no classes.
        """
        record, places = self._analysis.record, self.places[positions]
        if (known := decisions(record)) is None:
            return np.zeros(len(places))
        signs, unseen = np.where(np.equal(*known), 1.0, -1.0)[places], places < 0
        if self._new is not None and unseen.any():
            live = self._analysis.live_model("Explaining new rows")
            with live.in_use():
                model = live.task.model.knowing(self._new)
                outputs = model.outputs(self.data.values[positions[unseen]])
            targets = np.full(len(outputs), live.task.targets[0])
            predicted = live.quantity.predict(outputs)
            new = decisions(replace(record, outputs=outputs, predicted=predicted, targets=targets))
            assert new is not None
            signs[unseen] = np.where(np.equal(*new) | live.quantity.follows_prediction, 1, -1)
        return signs

    def estimates(self, positions: Integers | None = None, seed: int | None = None) -> Floats:
        """Return (2, rows, features): attributions, then their standard errors or NaN.

        With a seed, the study's own rows are explained again too.
        """
        analysis, name, record = self._analysis, self._name, self._analysis.record
        positions = np.arange(len(self.data)) if positions is None else positions
        places = self.places[positions]
        found, held = np.full((2, len(places), self.data.feature_count), np.nan), places >= 0
        if held.any() and seed is None:
            found[0, held] = record.attributions[name][places[held]]
            if (errors := record.methods[name].errors) is not None:
                found[1, held] = errors[places[held]]
        elif held.any() and seed is not None:
            live = analysis.live_model("Another seed")
            found[0, held] = live.explain_again(name, live.wanted[name], seed, places[held])
        if self._new is not None and not held.all():
            if not analysis.live_model("Explaining new rows").explainers[name].reruns:
                raise ValueError(
                    f"{name!r} cannot explain new rows, since the study holds only its results. "
                    "Pass the explainer itself to xw.evaluate."
                )
            new = self._new._replace(data=replace(self.data, source=None))
            seed = record.seed if seed is None else seed
            found[:, ~held] = analysis.new_rows.explain(name, new, positions[~held], seed)
        return found
