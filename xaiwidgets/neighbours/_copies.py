"""Changed copies of a study's rows: how they are asked for, made and explained."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._basics import checks
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._inputs.own_form import changed_by
from .._metrics.tables import Floats
from .._runtime.randomness import generators_seeded

Given = str | Callable[[Any], Any]


def labelled(changes: Sequence[Any]) -> dict[str, Given]:
    """Name each change. A built-in one keeps its name, whatever a function is called."""
    found: dict[str, Given] = {}
    taken = {change for change in changes if isinstance(change, str)}
    for place, change in enumerate(changes, 1):
        if isinstance(change, str):
            found[change] = change
            continue
        if not callable(change):
            hint = " Unpack it: Perturbed(*changes)." if isinstance(change, list | tuple) else ""
            raise TypeError(
                "Each change must be a function from rows to changed rows, or a built-in name "
                f'such as "noise"; got {change!r:.60}.{hint}'
            )
        named = change.func if isinstance(change, partial) else change
        name = str(getattr(named, "__name__", type(named).__name__))
        label = f"change {place}" if name == "<lambda>" else name
        while label in taken:
            label = f"{label} {place}"
        taken.add(label)
        found[label] = change
    return found


def require_built_in(names: Sequence[str], data: Data) -> None:
    if unknown := [name for name in names if name not in data.changes]:
        offered = f"{checks.listed(data.changes)}, or " if data.changes else ""
        raise ValueError(
            f"Perturbed has no change named {unknown[0]!r} for X, which was read as {data.kind!r}. "
            f"Use {offered}a function from rows to changed rows."
        )


def copied(label: str, change: Given, live: LiveModel) -> tuple[Floats, Floats]:
    """Return a copy of each row, and the model's outputs there."""
    data, what = live.task.data, f"The change {label!r}"
    # By name, so that a change makes the same copies whichever others there are.
    stream = np.random.SeedSequence([live.task.seed, *label.encode()])
    if isinstance(change, str):
        copies = data.changes[change].make(data.values, np.random.default_rng(stream))
    else:
        with generators_seeded(int(stream.generate_state(1)[0])):
            copies = changed_by(change, what, data)
    try:
        outputs = live.outputs(copies)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{what} makes rows that the model refuses: {error}") from error
    checks.require_finite(
        f"After the change {label!r}, the model returns", outputs, "Make a smaller change."
    )
    return copies, outputs


def explained(name: str, copies: Floats, live: LiveModel) -> Floats:
    """Return (1 + changes, rows, features): the rows' explanations, then those of their copies."""
    follow = live.quantity.labels is not None  # an output that is no class stays the row's
    if live.task.data.player_noun and live.explainers[name].independent_rows:
        # Its rows are dear, and each is explained by itself, so their results will do as they are.
        rows, own = np.arange(copies.shape[1]), live.in_study_units(name, live.explained(name))
        theirs = live.explain_points(name, rows, copies, follow_from=0 if follow else None)
        return np.concatenate([own[None], theirs])
    parts = []
    for rows in live.row_groups(len(copies)):
        own, theirs = live.explain_around(name, rows, copies[:, rows], follow=follow)
        parts.append(np.concatenate([own[None], theirs]))
    return np.concatenate(parts, axis=1)
