"""Reading format version 1, which held its kinds as optional fields and its findings by key."""

from __future__ import annotations

from typing import Any

from ..._basics.names import IDENTITY

_THEOREMS = {"IntegratedGradients": "4.2", "LIME": "4.4", "SmoothGrad": "4.6", "Saliency": "4.6"}


def upgraded(tree: dict[str, Any], arrays: dict[str, Any], _places: Any) -> dict[str, Any]:
    """Return the tree of version 2. What is not taken out of `tree` has kept its name."""
    methods, points, radius = tree.pop("explainers"), tree.pop("neighbours"), tree.pop("radius")
    found: dict[str, Any] = {"faithfulness": {}, "trials": {}, "layers": {}, "upper": {}}
    changes: dict[str, dict[str, Any]] = {}
    for k, key in enumerate(tree.pop("extras")):
        (kind, _, name), array = key.partition("/"), arrays.pop(f"extra_{k}")
        if kind in ("baseline", "surrogate"):
            methods.get(name, {})[kind] = array
        elif kind in ("sampled", "lengths"):
            at, name = name.split("/", 1) if name else ("1.0", IDENTITY)
            changes.setdefault(name, {})[at] = array
        else:
            found[kind][name] = array
    for method in methods.values():
        method["theorem"] = _THEOREMS.get(method["settings"].get("method"))
    upper, found["drops"] = found.pop("upper"), found.pop("trials")
    ball = {"kind": "ball", "points": points, "radius": radius, "changes": changes}
    grid = {
        name: arrays.pop(f"surface_{name}", None) for name in ("x", "y", "outputs", "predicted")
    }
    parts = {
        "data": _data(tree, arrays),
        "attributions": {name: arrays.pop(f"attributions_{k}") for k, name in enumerate(methods)},
        "methods": methods,
        "neighbourhood": {"kind": "all pairs"} if points is None else ball,
        "distance": {"kind": "norm"},
        "surface": None if grid["x"] is None else grid,
        "findings": found
        | {"upper_bound": (float(upper["bound"]), str(upper["note"])) if upper else None},
    }
    return tree | arrays | parts


def _data(tree: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Any]:
    data = {name: tree.pop(name) for name in ("row_shape", "column_names", "groups", "scale")}
    index, picture = tree.pop("index"), tree.pop("picture")
    for k, level in enumerate(index or ()):
        level["labels"] = arrays.pop(f"index_{k}")
    kind = {"kind": "images", "picture": picture.values()} if picture else {"kind": "table"}
    rest = {"values": arrays.pop("values"), "levels": dict(tree.pop("levels")), "index": index}
    return data | kind | rest
