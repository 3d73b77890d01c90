"""Reading the `explainers` argument."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

import numpy as np

from .._basics import checks
from .._inputs.data import Data
from ._adapters.arrays import Given
from ._adapters.base import comes_from, unbound
from ._adapters.function import Function
from ._adapters.subclass import ByRow
from ._base import Explainer
from ._baseline import Fixed

# Each loads on first use, since captum and lime take seconds to import.
_BY_NAME = {
    "ig": ("_integrated_gradients", "IntegratedGradients"),
    "smoothgrad": ("_smoothgrad", "SmoothGrad"),
    "lime": ("_lime.tabular", "LIME"),
    "shap": ("_shap", "SHAP"),
    "saliency": ("_simple", "Saliency"),
    "input_x_gradient": ("_simple", "InputTimesGradient"),
    "deeplift": ("_adapters.captum", "DeepLift"),
    "gradientshap": ("_simple", "GradientShap"),
    "occlusion": ("_occlusion", "Occlusion"),
    "gradcam": ("_gradcam", "GradCAM"),
    "image_lime": ("_lime.images", "ImageLIME"),
    "lime_defaults": ("_adapters.lime", "LimeDefaults"),
}
# Words and nodes have no slopes. These modules hold what takes a method's place, under its name.
_FOR_RAGGED = {"ig": "_by_embeddings", "smoothgrad": "_by_embeddings", "lime": "_lime.players"}
_BY_PACKAGE = {
    "captum": ("_adapters.captum", "CaptumObject"),
    "shap.explainers": ("_adapters.shap", "ShapObject"),
    "lime": ("_adapters.lime", "LimeObject"),
    "torch_geometric.explain": ("_adapters.pyg", "PygObject"),
}
_OTHER_SPELLINGS = {"integratedgradients": "ig", "limedefault": "lime_defaults"}
_DEFAULTS = ("ig", "smoothgrad", "lime", "shap")


def known_name(text: str) -> str | None:
    """Match a built-in name, whatever its case and punctuation."""
    letters = re.sub(r"[\s_-]", "", text.lower().replace("×", "x"))
    return ({name.replace("_", ""): name for name in _BY_NAME} | _OTHER_SPELLINGS).get(letters)


def read_explainers(given: Any) -> dict[str, Explainer]:
    if isinstance(given, Mapping):
        return {label: _read(label, item) for label, item in given.items()}
    items = _DEFAULTS if given is None else given if isinstance(given, list | tuple) else [given]
    chosen = {}
    for item in items:
        if hasattr(item, "shape"):
            raise TypeError(
                "explainers must be a list of names or a dict, but it holds an array. Pass labels "
                'as y=y, and attributions that you have as {"name": array}.'
            )
        label = _label(item)
        if label in chosen:
            raise ValueError(
                f"Two explainers would be labelled {label!r}. Label each yourself, as in "
                '{"first": ..., "second": ...}.'
            )
        chosen[label] = _read(label, item)
    return chosen


def usual_explainers(
    data: Data, *, with_copies: bool
) -> tuple[dict[str, Explainer], dict[str, str]]:
    """Return the default explainers, and why any is left out although it would apply."""
    chosen, spared = read_explainers(None), {}
    if data.usual_explainers:
        usual = data.usual_explainers.items()
        chosen = {name: _load(*_BY_NAME[name])(**settings) for name, settings in usual}
    elif data.player_noun == "superpixel":
        chosen = read_explainers(["gradcam"]) | chosen
        for name in ("ig", "smoothgrad") if with_copies else ():
            del chosen[name]
            spared[name] = (
                f"The explainer {name!r} is left out by default, as it takes hundreds of passes "
                "for each copy of each image. Name it to run it."
            )
    return chosen, spared


def suited(explainer: Explainer, data: Data) -> Explainer:
    """Return the explainer with the defaults for these rows."""
    name = explainer.built_in[0] if explainer.built_in else ""
    if data.ragged and name in _FOR_RAGGED:
        kind = _load(_FOR_RAGGED[name], _BY_NAME[name][1])
        explainer = kind(**{key: getattr(explainer, key) for key in _arguments(kind)})
    return explainer.for_data(data)


def read_claims(given: Any, labels: Iterable[str]) -> dict[str, Explainer | None]:
    """Return, by label, the built-in method whose quantity it computes, or None for no claim."""
    if not isinstance(given, Mapping | None):
        raise TypeError(f'claims must be a dict, as in {{"mine": "shap"}}; got {given!r:.80}.')
    claims: dict[str, Explainer | None] = {}
    for label, item in (given or {}).items():
        checks.one_of("Each key of claims", label, list(labels))
        if not (isinstance(item, str | None) or getattr(item, "built_in", None)):
            raise TypeError(
                f"claims[{label!r}] must be a name such as 'shap', a built-in explainer such as "
                f"IntegratedGradients(baseline='mean'), or None; got {item!r:.60}."
            )
        if isinstance(item, str):
            checks.one_of(f"claims[{label!r}]", known_name(item) or item, list(_BY_NAME))
        claims[label] = None if item is None else _read(label, item)
    return claims


def recipe_of(given: Explainer, settled: Explainer) -> dict[str, Any] | None:
    """Return what a file needs to make a built-in explainer again, with any rows as read."""
    kind = type(given)
    if not (given.built_in and kind.__module__.startswith(f"{__package__}.")):
        return None
    recipe: dict[str, Any] = {"method": kind.__name__}
    for name in _arguments(kind):
        value = getattr(given, name)
        value = value if np.isscalar(value) or value is None else getattr(settled, name)
        recipe[name] = value.item() if isinstance(value, np.generic) else value
    if isinstance(baseline := getattr(settled, "baseline", None), Fixed):
        recipe |= {"baseline": baseline.setting, "baseline_row": baseline.row}
    return recipe


def from_recipe(recipe: Mapping[str, Any], data: Data) -> Explainer | None:
    """Return the built-in explainer that it names, if it names one."""
    for module, name in _BY_NAME.values():
        if recipe.get("method") == name:
            kind = _load(module, name)
            given = {key: recipe[key] for key in _arguments(kind) if key in recipe}
            if isinstance(rows := given.get("background"), np.ndarray):
                given["background"] = data.with_values(rows)
            if "baseline_row" in recipe:
                given["baseline"] = Fixed(recipe["baseline"], recipe["baseline_row"])
            elif "baseline" in _arguments(kind) and given.get("baseline") is None:
                # A file that names none is from when zero was the default, but in hiding a series.
                hid_a_series = name == "Occlusion" and data.hides_with_mean
                given["baseline"] = "mean" if hid_a_series else 0.0
            return kind(**given)
    return None


def _arguments(kind: Any) -> list[str]:
    return [one.name for one in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []


def _label(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, Explainer) and _is_ours(item) and item.built_in:
        return item.built_in[0]
    thing = unbound(item)[0]
    if comes_from(thing, "torch_geometric.explain"):
        thing = getattr(thing, "algorithm", thing)
    name = str(getattr(thing, "__name__", type(thing).__name__))
    return "function" if name == "<lambda>" else name


def _is_ours(item: Explainer) -> bool:
    """A subclass of a built-in method counts, unless it explains rows in its own way."""
    ours = any(
        kind is not Explainer and kind.__module__.startswith(f"{__package__}.")
        for kind in type(item).__mro__
    )
    return ours and type(item).explain_row is Explainer.explain_row


def _load(module: str, name: str) -> Callable[..., Explainer]:
    kind: Callable[..., Explainer] = getattr(import_module(f".{module}", __package__), name)
    return kind


def _read(label: str, item: Any) -> Explainer:
    if isinstance(item, Explainer):
        return item if _is_ours(item) else ByRow(item)
    if isinstance(item, str):
        name = known_name(item) or item
        checks.one_of("An explainer's name", name, list(_BY_NAME))
        return _load(*_BY_NAME[name])()
    if isinstance(item, type):
        raise TypeError(
            f"{item.__name__} is a class. Pass an instance, as in {item.__name__}(...)."
        )
    if hasattr(item, "shape") or isinstance(item, list):
        return Given(label, item)
    thing, options = unbound(item)
    for package, adapter in _BY_PACKAGE.items():
        if comes_from(thing, package):
            return _load(*adapter)(thing, options)
    if callable(item):
        return Function(item)
    raise TypeError(
        f"An explainer must be one of the names {checks.listed(_BY_NAME)}, an explainer from "
        "xaiwidgets.explainers, captum, shap or lime, a function (model, X) -> array, or an array "
        f"of attributions; got a {type(item).__name__}."
    )
