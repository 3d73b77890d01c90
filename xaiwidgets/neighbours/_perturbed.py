"""Each row with changed copies of itself. Arrays here run over changes first, and then rows."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._basics import checks
from .._basics.names import IDENTITY, MODEL, NOISE
from .._basics.wording import counted
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._inputs.own_form import changed_by
from .._metrics.edges import Edges
from .._metrics.scan import Request
from .._metrics.tables import DistanceTable, Floats, Integers, RatioTable, quotient, widened
from .._runtime.randomness import generators_seeded
from ..explainers import Explainer
from ._base import SIDES, NewPoints, Pair, Part, Words, keeps_class
from ._stops import radius_stops

Mask = NDArray[np.bool_]
GivenChange = str | Callable[[Any], Any]


@dataclass(init=False, eq=False, repr=False)
class Perturbed(NewPoints):
    """Compare each row with changed copies of itself, one for each change.

    A copy whose predicted class differs is counted apart, since its explanation should change.
    ``r=None`` keeps every other copy, and a smaller ``r`` drops those that moved farther.
    ``study.breakdown("change")`` gives the scores and counts of each change.

    Parameters
    ----------
    *changes : str or callable
        A function gets a copy of all of X, in X's own form, and returns the changed rows in the
        same shape and order. Built in are ``"noise"`` and ``"rounding"`` for tables; those and
        ``"shift"`` for series; ``"shift"``, ``"flip"``, ``"brightness"`` and ``"blur"`` for images;
        and ``"typo"``, ``"case"`` and ``"punctuation"`` for text. After a shift or a flip the
        explanation is moved back. With none, all that are built in for X are used.

    Examples
    --------
    >>> import numpy as np
    >>> import xaiwidgets as xw
    >>> def doubled(rows):
    ...     return 2 * rows
    >>> study = xw.evaluate(
    ...     lambda X: X.sum(axis=1),
    ...     np.array([[1.0], [2.0]]),
    ...     {"squares": lambda model, X: X**2},
    ...     neighbours=xw.neighbours.Perturbed(doubled),
    ...     progress=False,
    ... )
    >>> study.local_lipschitz("squares").tolist()
    [3.0, 6.0]
    """

    kind = "perturbed"
    quadratic = False
    makes_copies = True
    splits = ("change",)

    labels: list[str]
    built_in: list[str]  # those of the labels that name the data's own changes
    # The "copies", their "distances" from the rows, and whether each "kept" the predicted class.
    made: dict[str, NDArray[Any]]
    # By name: (1 + changes, rows, width), the rows' own first. None is moved back.
    explained: dict[str, Floats]

    def __init__(self, *changes: GivenChange) -> None:
        self._given = _labelled(changes)
        self._among: Mask | None = None  # for a part: the copies that count
        self.labels, self.built_in, self.made, self.explained = list(self._given), [], {}, {}

    @classmethod
    def from_fields(cls, **fields: Any) -> Self:
        saved = cls()
        vars(saved).update(fields)
        return saved

    def __deepcopy__(self, memo: Any) -> Perturbed:
        """A copy is for another study: it has the same functions, and nothing that they made."""
        return Perturbed(*self._given.values())

    def __repr__(self) -> str:
        return f"Perturbed({', '.join(map(repr, self.labels))})"

    @property
    def phrase(self) -> str:
        return f"changed copies ({', '.join(self.labels)})"

    @property
    def words(self) -> Words:
        return Words(
            protocol=f"each row with its {self.phrase}",
            heading="changed copies",
            introduction=f"each row with its {self.phrase} that keep the prediction, within r.",
            extent=": a row and a changed copy, at most r apart, predicted alike.",
            dot="a row and a changed copy",
            breaks="Red rings mark rows with a copy that breaks λ.",
            chosen="The most sensitive selected row",
            partner="worst copy",
            unknown=". Its worst copy needs Python",
        )

    def scope(self, radius: float) -> str:
        keeps_all = widened(radius) >= self.default_radius
        return "among changed copies" if keeps_all else super().scope(radius)

    def basis(self, pairs: int) -> str:
        return f"{counted(pairs, 'pair')} of a row and a changed copy"

    def sentence(self, within: str, distances: DistanceTable) -> str:
        known = {label: self.space.data.changes[label] for label in self.built_in}
        told = [f"{k} ({known[k].phrase})" if k in known else k for k in self.labels]
        moved = " or ".join(label for label, change in known.items() if change.back)
        short = bool(widened(distances.radii[0]) < self.default_radius)
        parts = [
            f"Each row was compared with one copy for each change: {'; '.join(told)}.",
            moved and f"After a {moved}, the explanation was moved back.",
            self.doubt(self.default_radius),
            f"That left {counted(int(distances.pairs[0]), 'pair')}{f' within {within}' * short}.",
        ]
        return " ".join(filter(None, parts))

    def doubt(self, radius: float) -> str | None:
        flipped, same = (int(mask.sum()) for mask in (self._flipped, self.made["distances"] == 0))
        lone = np.count_nonzero(~self.made["shared"] & (self.made["distances"] > 0))
        apart = [
            flipped and f"{flipped:,} changed the prediction, and so should change the explanation",
            same and f"{same:,} came out the same as the row",
            lone and f"{lone:,} had no {self.space.data.player_noun} in common with the row",
        ]
        if not any(apart):
            return None
        return (
            f"Of {self._flipped.size:,} copies, {'; '.join(str(one) for one in apart if one)}. "
            "The scores leave those out."
        )

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        super().require_usable(data, explainers)
        _require_built_in(self.built_in, data)
        if self.made:
            size = len(self.labels), len(data)
            fits = [array.shape[:2] == size for array in self.made.values()]
            fits += [self.made["copies"].shape[2:] == data.values.shape[1:]]
            fits += [one.shape[:2] == (1 + size[0], size[1]) for one in self.explained.values()]
            finite = (
                np.isfinite(one) for one in [self.made["distances"], *self.explained.values()]
            )
            if not (all(fits) and all(map(np.all, finite))):
                raise ValueError("the changed copies do not fit the rows")

    def begin(self) -> None:
        data, live = self.space.data, self.space.live
        assert live is not None
        given = self._given or {name: name for name in data.changes}
        self.labels[:] = given
        self.built_in[:] = [change for change in given.values() if isinstance(change, str)]
        _require_built_in(self.built_in, data)
        copies, outputs = zip(*(_make_copies(*one, live) for one in given.items()), strict=True)
        distances = [self.space.distances_to(one) for one in copies]
        if not np.any(distances):
            raise ValueError(
                f"{self!r}{'' if self._given else ', the default for this X,'} leaves every row as "
                "it is, so there is nothing to compare. Give a change that alters the rows."
            )
        self.explained[MODEL] = np.array([live.task.outputs, *outputs])
        self.made.update(copies=np.array(copies), distances=np.array(distances))
        shared = [self.space.share_anything(data.values, one) for one in copies]
        self.made["shared"] = np.array(shared)
        self.made["kept"] = np.array([keeps_class(live, live.task.outputs, one) for one in outputs])

    def prepare(self, name: str, radius: float | None = None) -> None:
        if name not in self.explained and self.space.live:
            self.explained[name] = _explain_copies(name, self.made["copies"], self.space.live)

    @property
    def default_radius(self) -> float:
        return float(self.made["distances"].max())

    def slider_radii(self, load: int) -> Floats:
        longest = self.default_radius
        return radius_stops(self.made["distances"].ravel(), longest, longest, load)

    def edges(self, name: str, radius: float) -> Edges:
        counts = self._counted
        rows = np.nonzero(counts)[1]
        changes = np.array([self._changes(name, k) for k in range(len(self.labels))])
        return Edges(rows, rows, self.made["distances"][counts], changes[counts])

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        own: dict[str, Any] = {
            "smallest": float(self.made["distances"].min(where=self._counted, initial=np.inf)),
            "largest": self.default_radius,
            "listed_duplicates": int(np.count_nonzero(self.made["distances"] == 0)),
        }
        return {
            name: replace(one, distances=replace(one.distances, **own), differing_duplicates=0)
            for name, one in super().scan(names, request).items()
        }

    def split(
        self, by: str, names: Sequence[str], radius: float, classes: Integers | None
    ) -> dict[str, Part]:
        def tables(among: Mask) -> dict[str, RatioTable]:
            part = copy.copy(self)
            vars(part)["_among"] = among
            return part.scan(names, Request(np.array([radius]), np.empty(0)))

        distances, kept = self.made["distances"], self.made["kept"]
        if by == "border":
            return {part: Part(tables(kept == same), {}) for part, same in SIDES.items()}
        flipped, parts = self._flipped & (distances <= widened(radius)), {}
        for k, label in enumerate(self.labels):
            counts = {
                "changed_prediction": int(flipped[k].sum()),
                "unchanged": int(np.count_nonzero(distances[k] == 0)),
            }
            parts[label] = Part(tables(kept & (np.arange(len(kept)) == k)[:, None]), counts)
        return parts

    def worst_pair(self, name: str, row: int, radius: float) -> Pair | None:
        near = self._counted[:, row] & (self.made["distances"][:, row] <= widened(radius))
        pairs = [self._pair(name, row, k) for k in np.flatnonzero(near).tolist()]
        return max(pairs, key=lambda pair: pair.ratio, default=None)

    def pair(self, name: str, row: int, other: int, radius: float) -> Pair:
        return self.worst_pair(name, row, radius) or self._pair(name, row, 0)

    def listed_pairs(self, name: str, worst: NDArray[np.void], radius: float) -> list[Pair]:
        places = zip(worst["i"].tolist(), self._changes_of(name, worst), strict=True)
        return [self._pair(name, row, k) for row, k in places]

    def partners(self, name: str, worst: NDArray[np.void]) -> list[str]:
        return [self.labels[k] for k in self._changes_of(name, worst)]

    def side_by_side(self, name: str) -> tuple[Floats, Mask, Floats, Floats]:
        """Return the copies, which of them count, the rows' explanations, and the copies'."""
        both = [self._compared(name, k, slice(None)) for k in range(len(self.labels))]
        return self.made["copies"], self._counted, both[0][0], np.array([one[1] for one in both])

    @property
    def _flipped(self) -> Mask:
        return np.asarray(~self.made["kept"] & (self.made["distances"] > 0))

    @property
    def _counted(self) -> Mask:
        among = self.made["kept"] if self._among is None else self._among
        return np.asarray(among & self.made["shared"] & (self.made["distances"] > 0))

    def _changes_of(self, name: str, worst: NDArray[np.void]) -> list[int]:
        """Tell which change made each pair, by its distance and ratio."""
        rows, distances = worst["i"], self.made["distances"][:, worst["i"]]
        changes = np.array([self._changes(name, k, rows) for k in range(len(self.labels))])
        gaps = np.abs(quotient(changes, distances) - worst["ratio"])
        fits = self._counted[:, rows] & (distances == worst["distance"])
        return list(np.where(fits, gaps, np.inf).argmin(axis=0).tolist())

    def _pair(self, name: str, row: int, k: int) -> Pair:
        data, rows = self.space.data, np.array([row])
        both = data.with_values(np.vstack([data.values[row], self.made["copies"][k, row]]))
        distance, label = float(self.made["distances"][k, row]), self.labels[k]
        back = ", explanation moved back" * bool(name != MODEL and self._back(k))
        return Pair(
            row,
            None,
            both.features,
            np.vstack(self._compared(name, k, rows)),
            self.explained[MODEL][[0, 1 + k], row],
            distance,
            float(quotient(self._changes(name, k, rows)[0], distance)),
            f"After {label}{back}",
        )

    def _changes(self, name: str, k: int, rows: Any = slice(None)) -> Floats:
        """Return how far the explanation of each row's copy is from its own."""
        space = self.space
        if name == IDENTITY:
            return np.asarray(space.identity_changes(self.made["copies"][k])[rows])
        own, theirs = self._compared(name, k, rows)
        return space.changes_on_shared(
            name, space.data.values[rows], self.made["copies"][k, rows], own, theirs
        )

    def _compared(self, name: str, k: int, rows: Any) -> tuple[Floats, Floats]:
        """Return explanations of rows and of their copies, with the latter moved back."""
        if name == NOISE:
            own = self.space.channel(NOISE)
            return own[rows], np.random.default_rng([1, k]).standard_normal(own.shape)[rows]
        self.prepare(name)
        own, theirs = self.explained[name][0, rows], self.explained[name][1 + k, rows]
        if name == MODEL:
            return own, theirs
        back = self._back(k)
        return own, back(theirs) if back else theirs

    def _back(self, k: int) -> Any:
        label = self.labels[k]
        return self.space.data.changes[label].back if label in self.built_in else None


def _labelled(changes: Sequence[Any]) -> dict[str, GivenChange]:
    """Name each change. A built-in one keeps its name, whatever a function is called."""
    found: dict[str, GivenChange] = {}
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


def _require_built_in(names: Sequence[str], data: Data) -> None:
    if unknown := [name for name in names if name not in data.changes]:
        offered = f"{checks.listed(data.changes)}, or " if data.changes else ""
        raise ValueError(
            f"Perturbed has no change named {unknown[0]!r} for X, which was read as {data.kind!r}. "
            f"Use {offered}a function from rows to changed rows."
        )


def _make_copies(label: str, change: GivenChange, live: LiveModel) -> tuple[Floats, Floats]:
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


def _explain_copies(name: str, copies: Floats, live: LiveModel) -> Floats:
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
