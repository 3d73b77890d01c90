"""Choosing the adapter for whatever the user passed as a model."""

from __future__ import annotations

import sys
from dataclasses import replace
from numbers import Real
from typing import Any

import pandas as pd

from .._basics import checks
from .._data.data import Data, OwnForm
from .._data.frames import FrameForm, is_frame
from .._data.inputs import InputsForm
from .._data.rows import ArrayForm, Form, PlainForm
from .._data.text import TextForm
from . import estimators, several, stats_results
from .hooks import StillTrainingError, training_refused
from .model import Model
from .reach import is_estimator, is_module
from .snapshot import snapshot
from .texts import TextModel
from .trials.gaps import filled
from .trials.ids import IdColumns, returned_ids
from .trials.own_answers import OtherAnswersError, OwnAnswers
from .wrappers import owner


class FormError(ValueError):
    """No form of the rebuilt rows suits the model."""


def require_model(model: Any) -> None:
    if isinstance(model, type):
        raise TypeError(f"model is the class {model.__name__}. Pass a trained instance of it.")
    if not (callable(model) or _predicts(model)):
        raise TypeError(
            "model must be a torch module, a fitted estimator or a function of rows; got a "
            f"{type(model).__name__}. The model comes first, then X."
        )


def _predicts(model: Any) -> bool:
    return is_estimator(model) or stats_results.is_results(model)


def wrap_model(model: Any, X: Any, data: Data, form: Form) -> Model:
    """Return an adapter around a private copy, for rows that need no second reading."""
    user = snapshot(model)
    with training_refused():
        return adapt(user, X, data, form, own_answers(user, X, data, form))


def own_answers(user: Any, X: Any, data: Data, form: Form) -> OwnAnswers | None:
    """Call the model as its user would."""
    if data.form is not None or (is_module(user) and not checks.is_tensor(X)):
        return None
    by_method = _predicts(user) and not is_module(user)
    return OwnAnswers.of(
        replace(_call(user, data, form), bare=False) if by_method else user, X, data
    )


def adapt(user: Any, X: Any, data: Data, form: Form, own: OwnAnswers | None) -> Model:
    """Return the first adapter that answers for the first rows, and as the model does for X."""
    rows, errors = filled(data.values[:3], data), []
    candidates = _candidates(user, X, data, form)
    if own is not None and is_frame(X):  # it takes a table, so tensors are no alternative
        candidates = [one for one in candidates if type(one) is Model]
    for wrapped in candidates:
        try:
            first = wrapped.answers(rows)
            if own is not None:
                own.require_same(wrapped, data)
            if first.size == len(rows) and (ids := returned_ids(wrapped, data, first)):
                wrapped.call = IdColumns(wrapped.call, ids)
            wrapped.outputs(rows)
        except StillTrainingError:
            raise
        except Exception as error:  # noqa: BLE001  # users' code may raise anything
            errors.append(error)
        else:
            return wrapped
    if isinstance(errors[0], OtherAnswersError):
        raise FormError(*errors[0].args)
    hint = "" if data.row_shape else " If X is one row, pass it as a table of one, such as X[:1]."
    shape = f"were read as {data.kind!r}" if data.form else f"have shape {data.row_shape}"
    raise FormError(
        f"model failed on the first rows of X, which {shape}: "
        f"{type(errors[0]).__name__}: {errors[0]}{hint}"
    ) from errors[0]


def _text_adapters(user: Any, form: TextForm, data: Data) -> list[Model]:
    pipelines = sys.modules.get("transformers.pipelines")
    if pipelines and isinstance(user, pipelines.Pipeline):
        from .networks.transformer import Transformer

        return [Transformer(user, form, data.values)]
    if is_module(user) and hasattr(user, "get_input_embeddings"):
        raise TypeError(
            "A transformers model takes tokens, and X holds text. Pass it with its tokenizer, as "
            'transformers.pipeline("text-classification", model=model, tokenizer=tokenizer).'
        )
    call = estimators.default_call(user, None) if is_estimator(user) else user
    return [TextModel(user, call, form, data.values.shape[1])]


def _candidates(user: Any, X: Any, data: Data, form: Form) -> list[Model]:
    if isinstance(form, TextForm):
        return _text_adapters(user, form, data)
    if isinstance(form, InputsForm):
        return several.adapters(user, form, data)
    assert not isinstance(form, OwnForm)
    width = data.values.shape[1]
    if is_module(user):
        if text := _text_columns(data, form):
            raise TypeError(
                f"A torch module takes numbers, but X has categories in {checks.listed(text)}. "
                "One-hot encode them and pass groups=, or wrap the model in a function of the "
                "DataFrame."
            )
        _require_fitted_order(user, form)
        return _with_tensors(user, X, data, form)
    if _predicts(user):
        call = _call(user, data, form)
        calls = [call, replace(call, bare=False)] if call.bare else [call]
        if isinstance(form, ArrayForm):
            form = replace(form, row_shape=form.row_shape or (1,), tensor=False)
            calls = [call, replace(call, integers=(*data.levels,))] if data.levels else [call]
        elif coded := _numbered_categories(X):
            calls.append(replace(call, numbers=coded))
        return [Model(user, one, form, width) for one in calls]

    as_given = Model(user, user, form, width)
    if is_estimator(owner(user)) and user.__name__ == "predict_proba":
        # That of several labels returns a list, which the estimator's call puts together.
        by_label = estimators.EstimatorCall(owner(user), "predict_proba", None)
        as_given = Model(user, by_label, form, width)
    if "torch" not in sys.modules or _text_columns(data, form):
        return [as_given]
    # A function of tensors has gradients, whatever X is.
    with_tensors = _with_tensors(user, X, data, form)
    return [*with_tensors, as_given] if checks.is_tensor(X) else [as_given, *with_tensors]


def _call(estimator: Any, data: Data, form: Form) -> estimators.EstimatorCall:
    columns = estimators.fitted_names(estimator)
    if columns is not None and isinstance(form, FrameForm):
        columns = estimators.matching_columns(columns, form.columns)
    elif columns is not None and len(columns) != data.values.shape[1]:
        columns = None  # the estimator's own error says it best
    return estimators.default_call(estimator, columns)


def _numbered_categories(X: Any) -> tuple[Any, ...]:
    dtypes = X.dtypes.items() if isinstance(X, pd.DataFrame) else ()
    declared = ((name, one) for name, one in dtypes if isinstance(one, pd.CategoricalDtype))
    return tuple(name for name, one in declared if one.categories.dtype.kind in "iufb")


def _text_columns(data: Data, form: PlainForm) -> list[str]:
    """Return the columns of categories that are no numbers."""
    levels = {k: own.dropna().tolist() for k, own in form.levels.items()}
    text = (k for k, own in levels.items() if not all(isinstance(one, Real) for one in own))
    return [data.column_name(k) for k in text]


def _with_tensors(user: Any, X: Any, data: Data, form: PlainForm) -> list[Model]:
    from .networks.coded import CodedNetwork
    from .networks.shortcuts import TunedModel
    from .networks.torch_model import example_tensors

    likes = example_tensors(user, X)
    if not data.levels:
        return [TunedModel(user, user, form, data.row_shape, like) for like in likes]
    if len(data.levels) == data.values.shape[1]:
        likes += {like.device: like.long() for like in likes}.values()
    return [CodedNetwork(user, form, data, one) for one in likes]


def _require_fitted_order(module: Any, form: Form) -> None:
    fitted = estimators.fitted_names(module)
    if fitted is not None and isinstance(form, FrameForm):
        given = [str(name) for name in form.columns]
        if given != fitted and set(given) == set(fitted):
            raise ValueError(
                "X has the model's columns in another order. Put them in this one: "
                f"{checks.listed(fitted)}."
            )
