"""LightGBM's trees, from its text format."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from ...._inputs.data import Floats
from ...._models.boosters import native
from ..ensemble import Parsed, Tree, UnreadableError
from .numbers import category_columns, encoded, set_bits, set_numbers

_ZERO = float(np.float32(1e-35))  # it takes any smaller number for zero
_CATEGORICAL, _MISSING_LEFT = 1, 2  # bits of a split's type; the next two say what is missing
_NOTHING, _ZEROS = 0, 1


def read(model: Any, sample: Any) -> Parsed:
    booster = native(model)
    text = booster.model_to_string().partition("\nend of trees")[0]
    header, *saved = map(_fields, text.split("\nTree="))
    outputs = int(header["num_tree_per_iteration"])
    trees = [_tree(one, k % outputs) for k, one in enumerate(saved)]

    zero_is_missing = np.zeros(booster.num_feature(), bool)
    for one in saved:
        zeros = _numbers(one, "decision_type", int) >> 2 == _ZEROS
        zero_is_missing[_numbers(one, "split_feature", int)[zeros]] = True

    def finish(numbers: Floats) -> Floats:
        return np.where(np.abs(numbers) <= _ZERO, np.where(zero_is_missing, np.nan, 0), numbers)

    known = category_columns(sample)
    known |= dict(zip(known, booster.pandas_categorical or [], strict=False))
    return Parsed(trees, lambda rows: encoded(rows, known), finish)


def _fields(text: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in text.splitlines())


def _numbers(saved: dict[str, str], name: str, kind: type) -> Any:
    return np.array(saved.get(name, "").split(), kind)


def _tree(saved: dict[str, str], output: int) -> Tree:
    """It numbers splits and leaves apart. Here the leaves follow the splits."""
    if saved.get("is_linear") == "1":
        raise UnreadableError("its leaves are linear models")
    leaves, kinds = _numbers(saved, "leaf_value", float), _numbers(saved, "decision_type", int)
    thresholds, categorical = _numbers(saved, "threshold", float), kinds & _CATEGORICAL > 0
    missing_left = np.where(kinds >> 2 == _NOTHING, thresholds >= 0, kinds & _MISSING_LEFT > 0)

    def padded(by_split: Any, filler: int = 0) -> Any:
        return np.concatenate([by_split, np.full(len(leaves), filler, by_split.dtype)])

    def children(side: str) -> Any:
        own = _numbers(saved, f"{side}_child", int)
        return padded(np.where(own < 0, len(kinds) + ~own, own), -1)

    words, ends = (
        _numbers(saved, "cat_threshold", np.uint32),
        _numbers(saved, "cat_boundaries", int),
    )
    sets = [set_bits(words[start:stop]) for start, stop in pairwise(ends)]
    return Tree(
        padded(_numbers(saved, "split_feature", int)),
        padded(thresholds),
        children("left"),
        children("right"),
        padded(missing_left & ~categorical),
        np.concatenate([np.zeros(len(kinds)), leaves])[:, None],
        output,
        [sets[int(number)] for number in thresholds[categorical]],
        set_numbers(len(kinds) + len(leaves), np.flatnonzero(categorical)),
    )
