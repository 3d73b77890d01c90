"""scikit-learn's trees, forests and boosting."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..ensemble import Parsed, Tree
from .numbers import encoded, in_single, set_bits, set_numbers

_as_numbers = partial(encoded, known={})


def reader_for(model: Any) -> Callable[[Any, Any], Parsed] | None:
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if "BaseBagging" in kinds and not hasattr(model.estimators_[0], "tree_"):
        return None
    if "IsolationForest" in kinds:  # its score is no sum of the leaves' values
        return None
    return next((reader for kind, reader in _READERS.items() if kind in kinds), None)


def _tree(estimator: Any, weight: float, output: int = 0, columns: Any = None) -> Tree:
    own = estimator.tree_
    values = own.value
    if hasattr(estimator, "classes_"):
        values = values / values.sum(axis=2, keepdims=True)
        # Of several labels, each one's probability is an output.
        values = values[:, 0] if own.n_outputs == 1 else values[:, :, -1]
    kinds = getattr(own, "split_kind", np.zeros(1))  # from version 1.10
    categorical = np.flatnonzero(kinds > 0)
    return Tree(
        own.feature if columns is None else columns[np.maximum(own.feature, 0)],
        own.threshold,
        own.children_left,
        own.children_right,
        own.missing_go_to_left,
        weight * values.reshape(own.node_count, -1),
        output,
        [_codes_going_left(own, node) for node in categorical.tolist()],
        set_numbers(own.node_count, categorical),
    )


def _codes_going_left(tree: Any, node: int) -> Any:
    words = tree._left_cat_bitset[node]  # noqa: SLF001
    if tree.split_kind[node] == 1:
        return set_bits(words)
    # A random split goes by the last bit of a seeded hash, lowbias32.
    bits = words[0] ^ np.arange(tree._n_categories[tree.feature[node]], dtype=np.uint32)  # noqa: SLF001
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
        bits = (bits ^ bits >> shift) * np.uint32(factor)
    return np.flatnonzero(bits & 1)


def _mean_of_trees(model: Any, sample: Any) -> Parsed:
    members = getattr(model, "estimators_", [model])
    columns = getattr(model, "estimators_features_", [None] * len(members))
    trees = [
        _tree(one, 1 / len(members), 0, own) for one, own in zip(members, columns, strict=True)
    ]
    if getattr(model, "is_categorical_", None) is None:
        return Parsed(trees, _as_numbers, in_single)
    return Parsed(trees, lambda rows: in_single(model._preprocess_X(rows, reset=False)), in_single)  # noqa: SLF001


def _boosting(model: Any, sample: Any) -> Parsed:
    members = np.ndenumerate(model.estimators_)
    trees = [_tree(one, model.learning_rate, output) for (_, output), one in members]
    return Parsed(trees, _as_numbers, in_single)


def _histogram_boosting(model: Any, sample: Any) -> Parsed:
    """It has no public way to its trees, nor to the encoder that moves categories to the front."""
    rounds, encoder = model._predictors, model._preprocessor  # noqa: SLF001
    trees = [_histogram_tree(one, k) for each in rounds for k, one in enumerate(each)]
    if encoder is None:
        return Parsed(trees, _as_numbers)
    return Parsed(trees, lambda rows: _as_numbers(encoder.transform(rows)), keeps_columns=False)


def _histogram_tree(predictor: Any, output: int) -> Tree:
    nodes = predictor.nodes
    leaf = nodes["is_leaf"] > 0
    categorical = np.flatnonzero((nodes["is_categorical"] > 0) & ~leaf)
    words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][categorical]]
    return Tree(
        nodes["feature_idx"],
        nodes["num_threshold"],
        np.where(leaf, -1, nodes["left"].astype(np.intp)),
        nodes["right"].astype(np.intp),
        nodes["missing_go_to_left"],
        nodes["value"][:, None],
        output,
        list(map(set_bits, words)),
        set_numbers(len(nodes), categorical),
    )


_READERS = {
    "BaseDecisionTree": _mean_of_trees,
    "BaseForest": _mean_of_trees,
    "BaseBagging": _mean_of_trees,
    "BaseGradientBoosting": _boosting,
    "BaseHistGradientBoosting": _histogram_boosting,
}
