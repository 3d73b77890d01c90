"""Choosing the adapter for whatever the user passed as a model."""

from __future__ import annotations

import sys
from typing import Any

from .._basics import checks
from .._data.data import Data
from .._data.frames import FrameForm
from .._data.rows import ArrayForm, Form
from . import estimators
from .hooks import StillTrainingError, training_refused
from .model import Model
from .reach import is_estimator, is_module
from .snapshot import snapshot


def require_model(model: Any) -> None:
    if isinstance(model, type):
        raise TypeError(f"model is the class {model.__name__}. Pass a trained instance of it.")
    if not (callable(model) or is_estimator(model)):
        raise TypeError(
            "model must be a torch module, a fitted estimator or a function of rows; got a "
            f"{type(model).__name__}. The model comes first, then X."
        )


def wrap_model(model: Any, X: Any, data: Data, form: Form) -> Model:
    """Return an adapter around a private copy, having seen it answer for the first rows."""
    user = snapshot(model)
    first_error = None
    for wrapped in _candidates(user, X, data, form):
        try:
            with training_refused():
                wrapped.outputs(data.values[:3])
        except StillTrainingError:
            raise
        except Exception as error:  # noqa: BLE001  # users' code may raise anything
            first_error = first_error or error
        else:
            return wrapped
    hint = "" if data.row_shape else " If X is one row, pass it as a table of one: X[None]."
    raise ValueError(
        f"model failed on the first rows of X, which have shape {data.row_shape}: "
        f"{type(first_error).__name__}: {first_error}{hint}"
    ) from first_error


def _candidates(user: Any, X: Any, data: Data, form: Form) -> list[Model]:
    width = data.values.shape[1]
    if is_module(user):
        if data.levels:
            names = checks.listed(data.column_name(column) for column in data.levels)
            raise TypeError(
                f"A torch module takes numbers, but X has categories in {names}. One-hot encode "
                "them and pass groups=, or wrap the model in a function of the DataFrame."
            )
        _require_fitted_order(user, form)
        return [_with_tensors(user, X, data, form)]
    if is_estimator(user):
        if isinstance(form, ArrayForm):
            form = ArrayForm(form.row_shape or (1,), form.dtype)
        columns = estimators.fitted_names(user)
        if columns is not None and isinstance(form, FrameForm):
            columns = estimators.matching_columns(columns, form.columns)
        elif columns is not None and len(columns) != width:
            columns = None  # the estimator's own error says it best
        return [Model(user, estimators.default_call(user, columns), form, width)]

    as_given = Model(user, user, form, width)
    if "torch" not in sys.modules or data.levels:
        return [as_given]
    # A function of tensors has gradients, whatever X is.
    with_tensors = _with_tensors(user, X, data, form)
    if checks.is_tensor(X):
        return [with_tensors, as_given]
    in_double = _with_tensors(user, sys.modules["torch"].zeros(0).double(), data, form)
    return [as_given, with_tensors, in_double]


def _with_tensors(user: Any, X: Any, data: Data, form: Form) -> Model:
    from .networks.shortcuts import TunedModel
    from .networks.torch_model import example_tensor

    return TunedModel(user, user, form, data.row_shape, example_tensor(user, X))


def _require_fitted_order(module: Any, form: Form) -> None:
    fitted = estimators.fitted_names(module)
    if fitted is not None and isinstance(form, FrameForm):
        given = [str(name) for name in form.columns]
        if given != fitted and set(given) == set(fitted):
            raise ValueError(
                "X has the model's columns in another order. Put them in this one: "
                f"{checks.listed(fitted)}."
            )
