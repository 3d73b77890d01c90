"""The form in which the model takes its rows, as a saved study holds it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from ..._basics import checks
from ..._inputs.data import Data
from ..._inputs.frames import FrameForm
from ..._inputs.rows import ArrayForm, PlainForm
from ..._inputs.sparse import Sparsity
from .labels import pack_index, unpack_index

_SPARSE = [f"{layout}_{kind}" for layout in ("csr", "csc", "coo") for kind in ("array", "matrix")]
_POLARS = ["String", "Categorical", "Enum", "Boolean", "Float32", "Float64", "Date", "Time"]
_POLARS += [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]


def packed(form: PlainForm) -> dict[str, Any]:
    levels = [[k, _packed_levels(own)] for k, own in form.levels.items()]
    if isinstance(form, FrameForm):
        polars = form.polars and [[k, str(one.base_type())] for k, one in form.polars.items()]
        return {
            "levels": levels,
            "columns": pack_index(pd.Index(form.columns, dtype=object, tupleize_cols=False)),
            "single": sorted(form.single),
            "nullable": sorted(form.nullable),
            "polars": None if form.polars is None else polars or [],
        }
    container = form.sparsity.container
    return {
        "levels": levels,
        "dtype": form.dtype.name,
        "tensor": form.tensor,
        "sparse": container
        and (container.__name__ if container.__name__ in _SPARSE else "csr_array"),
        "absent": repr(float(form.sparsity.absent)),
    }


def unpacked(fields: dict[str, Any], data: Data) -> PlainForm:
    levels = {k: _unpacked_levels(own) for k, own in fields["levels"]}
    if "columns" in fields:
        polars = fields["polars"]
        return FrameForm(
            unpack_index(fields["columns"]).tolist(),
            levels,
            frozenset(fields["single"]),
            frozenset(fields["nullable"]),
            None if polars is None else {k: _polars_dtype(name) for k, name in polars},
            data.times,
        )
    checks.one_of("The saved kind of sparse matrix", fields["sparse"], [None, *_SPARSE])
    container = fields["sparse"] and getattr(scipy.sparse, fields["sparse"])
    sparsity = Sparsity(container, float(fields["absent"]))
    return ArrayForm(data.row_shape, np.dtype(fields["dtype"]), fields["tensor"], levels, sparsity)


def _packed_levels(own: pd.Series[Any]) -> dict[str, Any]:
    if not isinstance(own.dtype, pd.CategoricalDtype):
        return {"values": pack_index(pd.Index(own, dtype=own.dtype))}
    codes, ordered = own.cat.codes.tolist(), bool(own.cat.ordered)
    return {"values": pack_index(own.cat.categories), "codes": codes, "ordered": ordered}


def _unpacked_levels(fields: dict[str, Any]) -> pd.Series[Any]:
    values = unpack_index(fields["values"])
    if "codes" not in fields:
        return pd.Series(values, dtype=values.dtype)
    return pd.Series(pd.Categorical.from_codes(fields["codes"], values, fields["ordered"]))


def _polars_dtype(name: str) -> Any:
    import polars as pl

    checks.one_of("A saved column's type", name, _POLARS)
    return getattr(pl, name)
