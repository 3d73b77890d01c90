"""Leaving the reference out of a saved study, and taking it back.

Its rare categories are left out with it, and so are the rows of any background.
"""

from __future__ import annotations

import copy
import hashlib
import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._analysis.far_rows import FarRows
from ..._analysis.record import Method, Record
from ..._inputs.data import Data, Floats, row_digests
from ..._inputs.datasets import unloaded
from ..._inputs.more_rows import only_columns, plain_rows, read_more_rows
from ..._inputs.sparse import Sparsity
from ..._inputs.withheld import Withheld, digest_of
from .labels import pack_index, unpack_index

STATISTICS = ("spread", "mean_row", "incomplete")
WAY_OUT = (
    "Pass it again, as xw.load(path, model=model, reference=rows), or keep it in the file with "
    "save(path, reference=True)."
)


def without_reference(record: Record) -> Record:
    record = _without_background_levels(record)
    data = record.data
    methods = {name: _by_position(one, data) for name, one in record.methods.items()}
    if data.reference is None or set(row_digests(data.reference)) <= data.position_of.keys():
        return replace(record, methods=methods)
    codes = {k: _foreign_codes(data, k) for k in data.levels}
    far = FarRows(data).doubts(data, np.arange(len(data)))
    withheld = Withheld(
        len(data.reference),
        digest_of(data.reference),
        _checksum(data.reference, data.levels),
        {name: getattr(data.ungrouped, name) for name in STATISTICS},
        {str(k): own for k, own in codes.items()},
        {str(row): doubt for row, doubt in enumerate(far) if doubt},
    )
    levels = {k: list(names) for k, names in data.levels.items()}
    for k, code in ((k, code) for k, own in codes.items() for code in own):
        levels[k][code] = f"withheld {code}"
    form = copy.deepcopy(record.form)
    for k, packed in (form or {}).get("levels", ()):
        places = _places(packed, codes[k])
        packed["values"] = pack_index(unpack_index(packed["values"]).delete(places))
    data = replace(data, reference=None, withheld=withheld, levels=levels)
    return replace(record, data=data, methods=methods, form=form)


def _without_background_levels(record: Record) -> Record:
    """The categories that only a background has are the last of their columns."""
    data, form = record.data, copy.deepcopy(record.form)
    if data.withheld or not data.levels:
        return record
    last = np.maximum(data.values.max(axis=0), data.population.values.max(axis=0))
    counts = {k: 1 + int(last[k]) for k in data.levels}
    for k, packed in (form or {}).get("levels", ()):
        gone = [at for at in _places(packed, [*range(counts[k], len(data.levels[k]))]) if at >= 0]
        if gone:
            packed["values"] = pack_index(unpack_index(packed["values"]).delete(gone))
        if "codes" in packed:
            kept = packed["codes"][: counts[k]]
            packed["codes"] = (kept - np.searchsorted(sorted(gone), kept)).tolist()
    levels = {k: names[: counts[k]] for k, names in data.levels.items()}
    missing = {k: code for k, code in data.missing_codes.items() if code < counts[k]}
    return replace(record, data=replace(data, levels=levels, missing_codes=missing), form=form)


def with_reference(record: Record, reference: Any) -> Record:
    """Return the record as it was before it was saved, if this is the same reference."""
    data, withheld = record.data, record.data.withheld
    if withheld is None and data.reference is None:
        raise ValueError("This study was made with no reference. Leave reference out.")
    values, found = _read(reference, record)
    names = {k: list(own) for k, own in data.levels.items()}
    for k, by_code in found.items():
        for code, level in by_code.items():
            names[k][code] = _name(level)
    count = data.reference_size
    checksum = withheld.checksum if withheld else _checksum(data.population.values, data.levels)
    if _checksum(values, names) != checksum:
        how = "other values" if len(values) == count else f"{len(values):,} rows, not {count:,}"
        raise ValueError(
            f"reference is not the one that the study was made with: it has {how}. Pass the same "
            "rows, in the same order."
        )
    if withheld is None:
        return record
    form = copy.deepcopy(record.form)
    for k, packed in (form or {}).get("levels", ()):
        codes, index = withheld.codes[str(k)], unpack_index(packed["values"])
        back = dict(zip(_places(packed, codes), (found[k][code] for code in codes), strict=True))
        kept = iter(index)
        whole = [back[at] if at in back else next(kept) for at in range(len(index) + len(back))]
        packed["values"] = pack_index(pd.Index(whole, dtype=index.dtype, tupleize_cols=False))
    data = replace(data, reference=values, withheld=None, levels=names)
    return replace(record, data=data, form=form)


def whole_recipe(method: Method, data: Data) -> dict[str, Any] | None:
    """Return how to make an explainer again, or None if the file lacks its background."""
    recipe = dict(method.recipe or method.settings)
    if "background_positions" in recipe:
        if (positions := recipe.pop("background_positions")) is None:
            return None
        recipe["background"] = _known_rows(data)[positions]
    return recipe


def _known_rows(data: Data) -> Floats:
    return data.values if data.reference is None else np.vstack([data.values, data.reference])


def _by_position(method: Method, data: Data) -> Method:
    """Name a given background by its places among the study's rows and the reference."""
    recipe = dict(method.recipe or {})
    if not isinstance(rows := recipe.pop("background", None), np.ndarray):
        return method
    known = {digest: k for k, digest in enumerate(row_digests(_known_rows(data)))}
    positions = np.array([known.get(digest, -1) for digest in row_digests(rows)])
    recipe["background_positions"] = positions if positions.min() >= 0 else None
    return replace(method, recipe=recipe)


def _foreign_codes(data: Data, column: int) -> list[int]:
    codes = np.setdiff1d(data.population.values[:, column], data.values[:, column])
    return [code for code in map(int, codes) if code != data.missing_codes.get(column)]


def _places(packed: dict[str, Any], codes: list[int]) -> list[int]:
    """A column of the dtype `category` lists its values in an order of its own."""
    return [packed["codes"][code] for code in codes] if "codes" in packed else codes


def _read(reference: Any, record: Record) -> tuple[Floats, dict[int, dict[int, Any]]]:
    """Return the rows in the study's codes, and by column the category of each withheld code."""
    data = record.data
    rows = only_columns(unloaded("reference", reference)[0], data)
    if data.form is None:
        sparsity = Sparsity(absent=float((record.form or {}).get("absent", 0)))
        rows = plain_rows("reference", rows, data.column_names, sparsity)
    read, unseen = read_more_rows("reference", rows, data, like="the study", any_spelling=True)
    values, found = read.values.copy(), {}
    for k, levels in unseen.items():
        # The reference gave out the codes, in the order in which its categories first come.
        column, first_new = read.values[:, k], len(data.levels[k])
        new = pd.unique(column[column >= first_new]).astype(int)
        old = dict(zip(new, data.withheld.codes[str(k)] if data.withheld else (), strict=False))
        values[:, k] = pd.Series(column).map(old).fillna(pd.Series(column))
        found[k] = {code: levels.iloc[one - first_new] for one, code in old.items()}
    return values, found


def _name(level: Any) -> str:
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _checksum(values: Floats, levels: dict[int, list[str]]) -> str:
    names = [[name.removesuffix(".0") for name in levels[k]] for k in sorted(levels)]
    numbers = np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8")
    return hashlib.sha256(numbers.tobytes() + json.dumps(names).encode()).hexdigest()
