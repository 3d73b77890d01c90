"""Reading `groups=`: columns that count as one feature."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._basics import checks
from .correlated import correlated_groups
from .data import Data


def with_groups(groups: Any, data: Data) -> Data:
    is_found = isinstance(groups, str) and groups == "correlated"
    if not (is_found or isinstance(groups, Mapping)):
        got = repr(groups) if isinstance(groups, str) else f"a {type(groups).__name__}"
        raise TypeError(
            "groups must map a feature's name to its columns, as in "
            f'{{"colour": ["is_red", "is_blue"]}}, or be "correlated"; got {got}.'
        )
    if len(data.row_shape) != 1:
        raise ValueError(f"groups needs a table, but the rows of X have shape {data.row_shape}.")
    found = correlated_groups(data) if is_found else _named_groups(groups, data)
    joint = [name for name, columns in found.items() if not _is_one_hot(columns, data)]
    return replace(data, groups=found, joint_groups=joint)


def _named_groups(groups: Mapping[Any, Any], data: Data) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    taken: set[int] = set()
    for name, members in groups.items():
        listable = isinstance(members, Iterable) and not isinstance(members, str)
        columns = [_position(name, member, data) for member in members] if listable else []
        if not columns:
            raise ValueError(f"groups[{name!r}] must be a list of columns; got {members!r}.")
        for column in columns:
            if column in taken:
                raise ValueError(
                    f"groups names column {data.column_name(column)!r} twice. List each once."
                )
            taken.add(column)
        found[str(name)] = columns
    others = {data.column_name(k) for k in range(data.values.shape[1]) if k not in taken}
    if clashes := others & set(found):
        raise ValueError(
            f"groups: {checks.listed(clashes)} names another column. Rename the group."
        )
    return found


def _position(group: str, member: Any, data: Data) -> int:
    names = [data.column_name(k) for k in range(data.values.shape[1])]
    if str(member) in names:
        return names.index(str(member))
    if checks.is_integer(member) and 0 <= member < len(names):
        return int(member)
    raise ValueError(
        f"groups[{group!r}] names {member!r}, which is not a column of X. "
        f"Use a position, or one of {checks.listed(names)}."
    )


def _is_one_hot(columns: list[int], data: Data) -> bool:
    hot = np.vstack([data.values[:, columns], data.population.values[:, columns]])
    is_flags = np.isin(hot, (0, 1)).all() and not data.levels.keys() & set(columns)
    return bool(is_flags and hot.sum(axis=1).max() <= 1)
