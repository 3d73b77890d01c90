"""The studies to compare: refused where one r cannot serve them all, and labelled where it can."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..._analysis.analysis import Analysis
from ..._analysis.record import Record, explain_alike
from ..._basics import checks
from ..._basics.names import MODEL
from ..._basics.wording import counted
from ..._inputs.data import Data
from ..._runtime.fingerprint import digest
from ..._study.rescaling import can_rescale, rescaled
from ..._study.study import Study, analysis_of

_EXAMPLE = 'compare({"relu": study_a, "tanh": study_b})'


def _space(record: Record) -> str:
    return "the features" if record.data.embedding is None else "an embedding"


# What gives a distance its meaning, and how to make it agree.
_MUST_AGREE: list[tuple[str, Callable[[Record], str], str]] = [
    ("row shapes", lambda record: str(record.data.feature_shape), "the same X"),
    ("norms", lambda record: f"p={record.p!r}", "the same p"),
    ("scales", lambda record: f"scale={record.data.scale!r}", "the same scale"),
    ("spaces", _space, "embed= in all or none"),
    ("protocols", lambda record: record.neighbourhood.phrase, "the same neighbours"),
    ("distances", lambda record: record.distance.phrase or "the norm", "the same distance"),
]


class Lineup:
    def __init__(self, studies: Any) -> None:
        self.analyses = _on_one_scale(_read(studies))
        self.records = {label: one.record for label, one in self.analyses.items()}
        self.first = next(iter(self.analyses.values()))
        self._require_agreement()
        self._require_same_features()
        found = dict.fromkeys(name for record in self.records.values() for name in record.channels)
        # Every explainer that any study has, then the models' own output.
        self.names = sorted(found, key=lambda name: name == MODEL)
        self.row_sets: list[Data] = []
        self.row_set_of = {label: self._place(one.data) for label, one in self.records.items()}

    @property
    def held_radii(self) -> list[float] | None:
        """The only radii to be had, where sampled studies came without their models."""
        each = (one.pairs.held_radii for one in self.analyses.values())
        held = [set(own) for own in each if own is not None]
        return sorted(set.intersection(*held)) if held else None

    def checked_radius(self, value: Any) -> float:
        r = checks.real_number("r", value, 0)
        held = self.held_radii
        if held is not None and r not in held:
            have = f"They share r = {checks.listed(held)}" if held else "They share no radius"
            raise ValueError(
                f"Sampling at r = {r:g} needs the models, which saved studies do not hold. {have}. "
                "For another, call summary(r) on each study before saving it."
            )
        self.first.pairs.require_radius(r)
        return r

    def notes(self) -> list[str]:
        """Return a sentence on each difference between the studies that could mislead."""
        found = []
        if len(self.row_sets) > 1:
            sets = {
                label: f"set {k + 1}, of {len(self.row_sets[k]):,} rows"
                for label, k in self.row_set_of.items()
            }
            found.append(
                f"The studies are on different rows: {_grouped(sets)}. Scores differ with the rows "
                "as well as with the model, and each set has its own axes."
            )
        spaces = [e for one in self.records.values() if (e := one.data.embedding) is not None]
        if not all(np.array_equal(spaces[0], one) for one in spaces):
            found.append(
                "The studies have different embeddings. Unless one embed= made them all, r and "
                "the ratios are in other units in each."
            )
        explained = {label: one.explained for label, one in self.records.items() if one.explained}
        if not explain_alike(self.records.values()):
            found.append(f"The studies explain different outputs: {_grouped(explained)}.")
        references = {label: _reference(record.data) for label, record in self.records.items()}
        if len(set(references.values())) > 1:
            found.append(f"The studies have different references: {_grouped(references)}.")
        for name in self.names:
            methods = {
                label: f"{method.title} with {method.detail}" if method.detail else method.title
                for label, record in self.records.items()
                if (method := record.methods.get(name))
            }
            # Equal settings may come to different counts of samples, for one tolerance.
            recipes = [self.records[label].methods[name].recipe for label in methods]
            is_alike = all(recipes) and len(set(map(digest, recipes))) == 1
            if not is_alike and len(set(methods.values())) > 1:
                found.append(f"“{name}” was not run alike for all models: {_grouped(methods)}.")
        return found

    def _place(self, data: Data) -> int:
        for position, other in enumerate(self.row_sets):
            if np.array_equal(data.values, other.values, equal_nan=True):
                return position
        self.row_sets.append(data)
        return len(self.row_sets) - 1

    def _require_agreement(self) -> None:
        for what, describe, remedy in _MUST_AGREE:
            settings = {label: describe(record) for label, record in self.records.items()}
            if len(set(settings.values())) > 1:
                raise ValueError(
                    f"The studies have different {what}, so one r and λ would not mean the same "
                    f"for all: {_grouped(settings)}. Make them with {remedy}."
                )

    def _require_same_features(self) -> None:
        named = [(label, one.data) for label, one in self.records.items() if one.data.column_names]
        for label, data in named[1:]:
            first_label, first = named[0]
            for ours, theirs in zip(first.feature_names, data.feature_names, strict=True):
                if ours != theirs:
                    raise ValueError(
                        f"The studies have different features: {first_label!r} has {ours!r} where "
                        f"{label!r} has {theirs!r}. Make them with the same columns, in one order."
                    )


def _on_one_scale(analyses: dict[str, Analysis]) -> dict[str, Analysis]:
    """If any is standardised, all go by the standard deviations of the first that is."""
    rows = [one.record.data for one in analyses.values()]
    lead = next((data for data in rows if data.scale), None)
    if lead is None or any(data.feature_names != lead.feature_names for data in rows):
        return analyses
    return {
        label: rescaled(one, lead.scale, lead.divisors) if can_rescale(one) else one
        for label, one in analyses.items()
    }


def _read(studies: Any) -> dict[str, Analysis]:
    if not isinstance(studies, Mapping):
        raise TypeError(
            f"studies must map each model's name to its Study, as in {_EXAMPLE}; "
            f"got a {type(studies).__name__}."
        )
    found = {}
    for label, study in studies.items():
        if not isinstance(label, str):
            raise TypeError(f"Each model's name must be a string; got {label!r}. Use str() on it.")
        if not isinstance(study, Study):
            raise TypeError(
                f"studies[{label!r}] must be a Study; got a {type(study).__name__}. "
                "Make one with xw.evaluate(model, X), or take an explorer's .study."
            )
        found[label] = analysis_of(study)
        if not found[label].record.channels:
            raise ValueError(f"studies[{label!r}] has no explainer and no model output to score.")
    if len(studies) < 2:
        raise ValueError(
            f"compare needs at least two studies, as in {_EXAMPLE}; got {len(studies)}. "
            "xw.explore shows a single one."
        )
    return found


def _reference(data: Data) -> str:
    return counted(data.reference_size, data.noun) if data.reference_size else "none"


def _grouped(values: Mapping[str, str]) -> str:
    """Write each distinct value once, with the models that have it."""
    owners: dict[str, list[str]] = {}
    for label, value in values.items():
        owners.setdefault(value, []).append(label)
    parts = [f"{value} for {checks.listed(labels, 3)}" for value, labels in owners.items()]
    return "; ".join(parts[:4]) + (f"; and {len(parts) - 4} more" if len(parts) > 4 else "")
