"""XGBoost's trees, from its JSON."""

from __future__ import annotations

import json
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ...._inputs.data import Floats
from ...._models.boosters import native
from ..ensemble import Parsed, Tree
from .numbers import category_columns, encoded, in_single, set_numbers


def read(model: Any, sample: Any) -> Parsed:
    booster = native(model)
    saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    forest = saved.get("gbtree", saved)["model"]
    count = len(forest["trees"])
    # The estimators stop at the best round; a Booster goes on.
    if model is not booster and (best := booster.attr("best_iteration")) is not None:
        count = forest["iteration_indptr"][int(best) + 1]
    weights = saved.get("weight_drop") or forest.get("weight_drop") or [1.0] * count
    trees = list(map(_tree, forest["trees"][:count], forest["tree_info"], weights))

    known, fitted = category_columns(sample), forest.get("cats", {}).get("enc", [])
    known = {k: (fitted and _categories(fitted[k], own)) or own for k, own in known.items()}
    missing = in_single(getattr(model, "missing", np.nan))

    def finish(numbers: Floats) -> Floats:
        single = in_single(numbers)
        return np.where(single == missing, np.nan, single)

    return Parsed(trees, lambda rows: encoded(rows, known, absent=np.nan), finish)


def _tree(saved: dict[str, Any], output: int, weight: float) -> Tree:
    left, right = np.array(saved["left_children"]), np.array(saved["right_children"])
    conditions = np.array(saved["split_conditions"], np.float32)
    values = conditions[:, None]
    if (width := int(saved["tree_param"]["size_leaf_vector"])) > 1:
        values = np.array(saved["base_weights"], np.float32).reshape(-1, width)
        if "leaf_weights" in saved:
            values[left < 0] = np.reshape(saved["leaf_weights"], (-1, width))[right[left < 0]]
    set_of = set_numbers(len(left), saved["categories_nodes"])
    spans = zip(saved["categories_segments"], saved["categories_sizes"], strict=True)
    turned = set_of >= 0  # it lists the categories that go right
    return Tree(
        saved["split_indices"],
        np.nextafter(conditions, np.float32(-np.inf)),  # its test is "less than"
        np.where(turned, right, left),
        np.where(turned, left, right),
        np.array(saved["default_left"], bool) ^ turned,
        weight * values.astype(np.float64),
        output,
        [saved["categories"][start : start + size] for start, size in spans],
        set_of,
    )


def _categories(saved: dict[str, Any], given: list[Any]) -> list[Any]:
    """Return a column's categories in fitting, to which it recodes those that it is given."""
    if "offsets" not in saved:
        return list(saved["values"])
    text = bytes(value % 256 for value in saved["values"])
    fitted = [text[start:stop] for start, stop in pairwise(saved["offsets"])]
    names = [str(name).encode() for name in given]
    if not {*names} <= {*fitted}:
        # Some versions cut the names' bytes at offsets that count characters.
        whole, ends = b"".join(names), accumulate((len(str(name)) for name in given), initial=0)
        names = [whole[start:stop] for start, stop in pairwise(ends)]
    by_name = dict(zip(names, given, strict=True))
    return [by_name.get(name, object()) for name in fitted]
