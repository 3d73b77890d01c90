"""Asking a model what it makes of a sparse matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import issparse

from .._basics import checks
from .._inputs.sparse import Sparsity, with_entries
from . import estimators
from .hooks import training_refused
from .object_graph import is_estimator, is_module
from .readout import Readout
from .snapshot import snapshot
from .trials.attempts import attempt

_MOST_VALUES = 2**20


def sparsity_for(model: Any, X: Any, reference: Any, target: Any) -> Sparsity:
    """Return whether the model takes X's class, and whether an absent entry is a zero to it."""
    is_sparse: bool = issparse(X)  # narrowing would hide the methods that X has
    if not is_sparse or X.ndim != 2 or is_module(model):
        return Sparsity()
    user, kind = snapshot(model), type(X)
    call = estimators.default_call(user, None, raw=callable(target)) if is_estimator(user) else user
    # The reference decides, so that the answer is the same for any batch.
    is_sparse = issparse(reference)
    lead = reference if is_sparse and reference.shape[1:] == X.shape[1:] else X
    rows = lead.tocsr()[: max(1, _MOST_VALUES // max(1, X.shape[1]))].astype(np.float64)
    with_zeros = with_entries(rows.toarray(), np.ones(rows.shape, dtype=bool))

    def answers(some: Any) -> Any:
        result = call(kind(some.copy()))
        outputs = checks.as_floats("The model's output", Readout.of(target, result)(result))
        return outputs.reshape(some.shape[0], -1)

    with training_refused():
        found: list[Any] = [attempt(answers, one) for one in (rows, rows, with_zeros)]
    if any(isinstance(one, Exception) for one in found):  # it gets dense rows
        return Sparsity()
    first, again, filled = found
    told_apart = np.allclose(first, again, 1e-5, 1e-7) and not np.allclose(
        first, filled, 1e-5, 1e-7
    )
    # Only a dense table has a place for the names that an estimator was fitted on.
    container = None if estimators.fitted_names(user) else kind
    return Sparsity(container, np.nan if told_apart else 0.0)
