"""The differences between XGBoost's, LightGBM's and CatBoost's interfaces."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

_LIBRARIES = ("xgboost", "lightgbm", "catboost")
# The options with which `predict` gives the raw margin.
_MARGINS: dict[str, dict[str, Any]] = {
    "xgboost": {"output_margin": True},
    "lightgbm": {"raw_score": True},
    "catboost": {"prediction_type": "RawFormulaVal"},
}
# How the names of the objectives that fit probabilities start.
_CLASSIFYING = (
    *("binary", "multi:", "reg:logistic"),  # XGBoost
    *("multiclass", "cross_entropy "),  # LightGBM, with "binary" too
    *("Logloss", "CrossEntropy", "MultiClass", "MultiLogloss", "MultiCrossEntropy", "Focal"),
)


def library_of(model: Any) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((package for package in packages if package in _LIBRARIES), None)


def _is_native(model: Any, library: str) -> bool:
    return isinstance(model, getattr(sys.modules.get(library), "Booster", ()))


def native(model: Any) -> Any:
    return (
        model.get_booster() if hasattr(model, "get_booster") else getattr(model, "booster_", model)
    )


def _xgboost_settings(booster: Any) -> Any:
    return json.loads(booster.save_config())["learner"]


def _lightgbm_header(model: Any, field: str) -> str | None:
    found = re.search(rf"^{field}=(.*)$", native(model).model_to_string(1), re.MULTILINE)
    return found and found[1]


def classifies(booster: Any) -> bool | None:
    """Tell by the objective, or return None if that is the user's own."""
    library = library_of(booster)
    if library == "xgboost":
        objective = _xgboost_settings(native(booster))["objective"]["name"]
    elif library == "lightgbm":
        objective = _lightgbm_header(booster, "objective")
    else:
        objective = booster.get_all_params().get("loss_function")
    if objective is None or objective.startswith(("custom", "Python")):
        return None
    return f"{objective} ".startswith(_CLASSIFYING)


def category_positions(booster: Any) -> set[int]:
    library = library_of(booster)
    if library == "xgboost":
        return {k for k, kind in enumerate(native(booster).feature_types or ()) if kind == "c"}
    if library == "lightgbm":
        # A number's entry is its range, as in [0:39]; a category's lists its codes.
        entries = (_lightgbm_header(booster, "feature_infos") or "").split()
        return {k for k, entry in enumerate(entries) if entry[0] != "[" and entry != "none"}
    return set(booster.get_cat_feature_indices())


def id_count(model: Any) -> int:
    """Return the number of classes of an XGBoost Booster that gives only their ids, or else 0."""
    if not _is_native(model, "xgboost"):
        return 0
    settings = _xgboost_settings(model)
    gives_ids = settings["objective"]["name"] == "multi:softmax"
    return int(settings["learner_model_param"]["num_class"]) if gives_ids else 0


def is_linear(xgboost_model: Any) -> bool:
    return bool(_xgboost_settings(native(xgboost_model))["gradient_booster"]["name"] == "gblinear")


def predicting_method(model: Any) -> str | None:
    """Return the method for XGBoost's own Booster, whose `predict` needs a slow DMatrix."""
    if not _is_native(model, "xgboost"):
        return None
    return "predict" if is_linear(model) else "inplace_predict"


def margin_call(booster: Any, method: str) -> tuple[str, dict[str, Any]]:
    """Return the method and the options that give the raw margin, in place of `method`."""
    if method == "inplace_predict":
        return method, {"predict_type": "margin"}
    return "predict", _MARGINS[library_of(booster) or ""]


def as_input(model: Any, method: str, rows: Any) -> Any:
    if method == "predict" and _is_native(model, "xgboost"):
        return sys.modules["xgboost"].DMatrix(rows, enable_categorical=True)
    return rows
