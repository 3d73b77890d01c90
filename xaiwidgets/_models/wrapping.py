"""Choosing the adapter for whatever the user passed as a model."""

from __future__ import annotations

import functools
import sys
from dataclasses import replace
from importlib import import_module
from numbers import Real
from typing import Any

import pandas as pd

from .._basics import checks
from .._basics.code import is_library
from .._inputs.data import Data, OwnForm
from .._inputs.frames import FrameForm, is_frame
from .._inputs.inputs import InputsForm
from .._inputs.rows import ArrayForm, Form, PlainForm
from .._inputs.text import TextForm
from . import estimators, several, stats_results
from .declared import fitted_as_numbers
from .exported import OnnxCall, for_any_batch, is_onnx_session
from .fidelity import KnownOutputs
from .hooks import StillTrainingError, training_refused
from .meta_estimators import owner
from .model import Model
from .object_graph import is_estimator, is_module
from .original import Original, OtherAnswersError, OwnAnswers
from .readout import Readout, TargetError
from .snapshot import snapshot
from .texts import RaggedModel, TextModel
from .trials.attempts import attempt
from .trials.gaps import filled
from .trials.ids import returned_ids


class FormError(ValueError):
    """No form of the rebuilt rows suits the model."""


def require_model(model: Any) -> None:
    if isinstance(model, type):
        raise TypeError(f"model is the class {model.__name__}. Pass a trained instance of it.")
    has_tokenizer = isinstance(model, tuple) and len(model) == 2 and is_module(model[0])
    if not (callable(model) or _predicts(model) or is_onnx_session(model) or has_tokenizer):
        raise TypeError(
            "model must be a torch module, a fitted estimator or a function of rows; got a "
            f"{type(model).__name__}. The model comes first, then X."
        )


def _predicts(model: Any) -> bool:
    return is_estimator(model) or stats_results.is_results(model)


def _is_estimators_call(model: Any) -> bool:
    """A method of the user's own class may be written in torch, so it counts as a function."""
    holder = owner(model)
    return (
        _predicts(holder)
        and not is_module(holder)
        and (holder is model or is_library(type(holder)))
    )


def wrap_model(model: Any, X: Any, data: Data, form: Form, target: Any = None) -> Model:
    """Return an adapter around a private copy, for rows that need no second reading."""
    with training_refused():
        adapter = AdapterFinder(model, X, data, form, target)
        return adapter.confirmed(adapter.fitting(data, form), data, form)


class AdapterFinder:
    """Finds the way to run a private copy that answers as the user's own object does."""

    def __init__(self, model: Any, X: Any, data: Data, form: Form, target: Any) -> None:
        self._original = Original(model)
        self._user, self._X = self._original.copy, X
        self._target = snapshot(target) if callable(target) else target
        self.own = self._own_answers(data, form)
        self._chosen = 0  # the position of the latest candidate that worked

    def _own_answers(self, data: Data, form: Form) -> OwnAnswers | None:
        """Call the model as its user would."""
        call = self._user
        if data.form is not None or (is_module(call) and not checks.is_tensor(self._X)):
            return None
        if _is_estimators_call(call):
            call = replace(_estimator_call(call, self._X, data, form, self._target), bare=False)
        return OwnAnswers.of(call, self._X, data, self._target)

    def _candidates(self, user: Any, data: Data, form: Form) -> list[Model]:
        found = _candidates(user, self._X, data, form, self._target)
        if self.own is not None and is_frame(self._X):  # it takes a table, and so no tensors
            return [one for one in found if type(one) is Model]
        return found

    def fitting(self, data: Data, form: Form) -> Model:
        """Return the first candidate that answers for the first rows as the model does for X."""
        errors = []
        for place, wrapped in enumerate(self._candidates(self._user, data, form)):
            try:
                self._try(wrapped, data)
            except StillTrainingError:
                raise
            except Exception as error:  # noqa: BLE001  # users' code may raise anything
                errors.append(error)
            else:
                self._chosen = place
                return wrapped
        if about_target := [error for error in errors if isinstance(error, TargetError)]:
            raise about_target[0]
        if isinstance(errors[0], OtherAnswersError):
            raise FormError(*errors[0].args)
        hint = (
            "" if data.row_shape else " If X is one row, pass it as a table of one, such as X[:1]."
        )
        if dates := checks.listed(map(data.column_name, data.times)):
            hint = f" The dates in {dates} reach it as dates; convert any that it takes as numbers."
        shape = f"were read as {data.kind!r}" if data.form else f"have shape {data.row_shape}"
        raise FormError(
            f"model failed on the first rows of X, which {shape}: "
            f"{type(errors[0]).__name__}: {errors[0]}{hint}"
        ) from errors[0]

    def _try(self, wrapped: Model, data: Data) -> None:
        rows = filled(data.values[:3], data)
        result = wrapped.within_memory(lambda: wrapped.result(rows[: wrapped.batch_rows]))
        wrapped.readout = Readout.of(self._target, result)
        first = wrapped.answers(rows)
        if self.own is not None:
            self.own.require_same(wrapped, data)
        may_be_ids = first.size == len(rows) and not wrapped.readout.computes
        if may_be_ids and (ids := returned_ids(wrapped, data, first)):
            wrapped.readout = replace(wrapped.readout, ids=ids)
        wrapped.outputs(rows)

    def confirmed(self, wrapped: Model, data: Data, form: Form) -> Model:
        """Return `wrapped`, or an adapter of the user's own object if the copy differs."""
        original = self._original
        wrapped.is_private = self._user is not original.model
        if not wrapped.is_private:
            return wrapped
        known = attempt(lambda rows: KnownOutputs.of(wrapped.outputs, rows, wrapped.epsilon), data)
        if isinstance(known, Exception) or not original.can_be_called:
            return wrapped
        with original.in_evaluation_mode():
            own = self._candidates(original.model, data, form)[self._chosen]
            own.readout, own.is_private = wrapped.readout, False
            # A model that is random gets a warning of its own.
            if known.confirms(own.outputs) or not known.confirms(wrapped.outputs):
                return wrapped
        if original.training:
            raise ValueError(
                "A copy of the model answers differently from the model itself, which is in "
                "training mode. Call .eval() on it; then it is run without a copy."
            )
        own.output_count = wrapped.output_count
        return own


def _with_own_form(user: Any, data: Data, form: OwnForm, target: Any) -> list[Model]:
    """Return the ways to run a model on rows that are not one array, such as texts or graphs."""
    if isinstance(form, InputsForm):
        return several.adapters(user, form, data)
    if isinstance(form, TextForm):
        return [_text_model(user, data, form, target)]
    if data.adapter:
        return list(import_module(f".{data.adapter}", __package__).adapters(user, form, data))
    return [RaggedModel(user, user, form, data.values.shape[1])]


def _text_model(user: Any, data: Data, form: TextForm, target: Any) -> Model:
    pipelines = sys.modules.get("transformers.pipelines")
    inner = user.func if isinstance(user, functools.partial) and not user.args else user
    is_pipeline = pipelines and isinstance(inner, pipelines.Pipeline)
    if is_pipeline and not callable(target):
        from .networks.transformer import pipeline_adapter

        return pipeline_adapter(user, form, data)
    if is_module(user) and hasattr(user, "get_input_embeddings"):
        raise TypeError(
            "A transformers model takes tokens, and X holds text. Pass it with its tokenizer, as "
            'transformers.pipeline("text-classification", model=model, tokenizer=tokenizer).'
        )
    predicts = is_estimator(owner(user)) and not is_pipeline
    call = estimators.default_call(user, None, raw=callable(target)) if predicts else user
    return TextModel(user, call, form, data.values.shape[1])


def _candidates(user: Any, X: Any, data: Data, form: Form, target: Any) -> list[Model]:
    width = data.values.shape[1]
    if is_onnx_session(user):
        return [Model(user, OnnxCall(user, callable(target)), form, width)]
    if isinstance(form, OwnForm):
        return _with_own_form(user, data, form, target)
    if is_module(user):
        if text := _text_columns(data, form):
            raise TypeError(
                f"A torch module takes numbers, but X has categories or dates in "
                f"{checks.listed(text)}. Encode them as numbers, with groups= for one-hot columns, "
                "or wrap the model in a function of the DataFrame."
            )
        _require_fitted_order(user, form)
        return _torch_models(user, X, data, form)
    if _is_estimators_call(user):
        call = _estimator_call(user, X, data, form, target)
        calls = [call, replace(call, bare=False)] if call.bare else [call]
        if isinstance(form, ArrayForm):
            form = replace(form, row_shape=form.row_shape or (1,), tensor=False)
            calls = [call, replace(call, integers=(*data.levels,))] if data.levels else [call]
        elif coded := _numbered_categories(X):
            calls.append(replace(call, numbers=coded))
        return [Model(user, one, form, width) for one in calls]

    as_given = Model(user, user, form, width)
    if "torch" not in sys.modules or _text_columns(data, form):
        return [as_given]
    # A function of tensors has gradients, whatever X is.
    with_tensors = _torch_models(user, X, data, form)
    return [*with_tensors, as_given] if checks.is_tensor(X) else [as_given, *with_tensors]


def _estimator_call(
    model: Any, X: Any, data: Data, form: Form, target: Any
) -> estimators.EstimatorCall:
    columns = estimators.fitted_names(model)
    if columns is not None and isinstance(form, FrameForm):
        columns = estimators.matching_columns(columns, form.columns)
    elif columns is not None and len(columns) != data.values.shape[1]:
        columns = None  # the estimator's own error says it best
    call = estimators.default_call(model, columns, raw=callable(target))
    return replace(call, numbers=fitted_as_numbers(model, X))


def _numbered_categories(X: Any) -> tuple[Any, ...]:
    dtypes = X.dtypes.items() if isinstance(X, pd.DataFrame) else ()
    declared = ((name, one) for name, one in dtypes if isinstance(one, pd.CategoricalDtype))
    return tuple(name for name, one in declared if one.categories.dtype.kind in "iufb")


def _text_columns(data: Data, form: PlainForm) -> list[str]:
    """Return the columns of dates, and of categories that are no numbers."""
    levels = {k: own.dropna().tolist() for k, own in form.levels.items()}
    text = (k for k, own in levels.items() if not all(isinstance(one, Real) for one in own))
    return [data.column_name(k) for k in (*text, *data.times)]


def _torch_models(user: Any, X: Any, data: Data, form: PlainForm) -> list[Model]:
    from .networks.shortcuts import TunedModel
    from .networks.torch_model import example_tensors
    from .networks.with_ids import CodedNetwork

    likes = example_tensors(user, X)
    if not data.levels:
        return [TunedModel(user, for_any_batch(user), form, data.row_shape, like) for like in likes]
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
