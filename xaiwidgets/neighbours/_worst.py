"""Each row with the nearby point whose explanation differs most, as far as a search can find."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._basics import checks
from .._basics.names import IDENTITY, MODEL, NOISE
from .._basics.wording import counted
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._metrics.edges import Edges
from .._metrics.search import REMEMBERED, ROUNDS, Candidates, Search
from .._metrics.tables import DistanceTable, Floats, Integers, quotient
from ..explainers import Explainer
from ._around import Around
from ._base import Pair, Words, keeps_class

# By row: the "points", their "distances" and "outputs", the row's explanation, "own", and the
# point's, "theirs", and the "changes" between those. A row with no point is at distance 0.
Found = dict[str, Floats]


@dataclass(eq=False)
class Worst(Around):
    """Search around each row for the point with the most different explanation.

    The point lies between r/2 and r from the row, and keeps its predicted class, categories and
    missing values. Each explainer has a search of its own. What is found is a lower bound on the
    true worst case. ``r=`` sets the radius, which by default is the median distance between rows.

    Parameters
    ----------
    budget : int
        Explanations for each row, explainer and radius.

    Examples
    --------
    >>> import numpy as np
    >>> import xaiwidgets as xw
    >>> study = xw.evaluate(
    ...     lambda X: X.sum(axis=1),
    ...     np.eye(2),
    ...     {"stretched": lambda model, X: X * [1, 3]},
    ...     neighbours=xw.neighbours.Worst(budget=50),
    ...     progress=False,
    ... )
    >>> study.local_lipschitz("stretched").round(2).tolist()
    [3.0, 3.0]
    """

    kind = "worst"
    quadratic = False

    budget: int = 100
    radius: float | None = field(default=None, init=False, repr=False)
    found: dict[str, dict[str, Found]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.budget = checks.whole_number("budget", self.budget, 2)

    @classmethod
    def from_fields(
        cls, budget: int, radius: float | None, found: dict[str, dict[str, Found]]
    ) -> Self:
        saved = cls(budget)
        saved.radius, saved.found = radius, found
        return saved

    def within(self, radius: float | None) -> Self:
        return self.from_fields(self.budget, radius, {})

    def measured_radii(self, name: str) -> Iterable[str]:
        return list(self.found.get(name, ()))

    @property
    def phrase(self) -> str:
        return f"the worst points found in {self.budget:,} tries a row"

    @property
    def words(self) -> Words:
        return Words(
            protocol="each row with the worst point found near it",
            heading="worst points found",
            introduction="a search for the worst case. Each row makes one pair, with the point "
            f"between r/2 and r from it that had the largest ratio in {self.budget:,} tries.",
            near="row",
            extent=" against the worst point that a search found between r/2 and r.",
            basis="Each row counts as one pair, with the worst point found. Worse ones may exist.",
            share="rows whose largest",
            dot="a row and the worst point found near it",
            breaks="Red rings mark rows that break λ.",
            chosen="The most sensitive selected row",
            partner="worst point found",
            unknown=". Its worst point needs Python",
        )

    def basis(self, pairs: int) -> str:
        return f"the worst point found near each of {counted(pairs, 'row')}"

    def sentence(self, within: str, distances: DistanceTable) -> str:
        searched = (
            f"Each row was compared with the point of largest ratio that a search with "
            f"{self.budget:,} explanations found between r/2 and {within} from it, among points "
            "with the same prediction and categories. The ratios are therefore lower bounds."
        )
        return " ".join(filter(None, [searched, self.doubt(float(distances.radii[0]))]))

    def doubt(self, radius: float) -> str | None:
        known = self.found.get(MODEL, {}).get(self.key(radius))
        if known is None or not (lacking := int(np.count_nonzero(known["distances"] == 0))):
            return None
        return (
            f"For {counted(lacking, 'row')}, no point was found between r/2 and r that keeps the "
            "prediction. The scores leave those out; a smaller r may bring them in."
        )

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        super().require_usable(data, explainers)
        for one in (one for by_radius in self.found.values() for one in by_radius.values()):
            fits = (
                one["points"].shape == data.values.shape and one["own"].shape == one["theirs"].shape
            )
            rest = [one[part] for part in ("distances", "outputs", "own", "theirs", "changes")]
            if not (fits and all(len(a) == len(data) and np.isfinite(a).all() for a in rest)):
                raise ValueError("the points that were found do not fit the rows")

    def prepare(self, name: str, radius: float | None = None) -> None:
        self._found(name, radius or self.default_radius)

    def edges(self, name: str, radius: float) -> Edges:
        found, rows = self._found(name, radius), np.arange(len(self.space.data))
        return Edges(rows, rows, found["distances"], found["changes"])

    def pair(self, name: str, row: int, other: int, radius: float) -> Pair:
        space, found = self.space, {k: v[row] for k, v in self._found(name, radius).items()}
        assert space.outputs is not None
        return Pair(
            row,
            None,
            space.data.with_values(np.vstack([space.data.values[row], found["points"]])).features,
            np.vstack([found["own"], found["theirs"]]),
            np.vstack([space.outputs[row], found["outputs"]]),
            float(found["distances"]),
            float(quotient(found["changes"], found["distances"])),
            "Worst point found",
        )

    def worst_pair(self, name: str, row: int, radius: float) -> Pair | None:
        pair = self.pair(name, row, row, radius)
        return pair if pair.distance else None

    def _found(self, name: str, radius: float) -> Found:
        held, key = self.found.setdefault(name, {}), self.key(radius)
        if key not in held:
            live = self._model_for(radius)
            # A saved study then has the model and the controls at every radius that it holds.
            for first in () if name in (MODEL, IDENTITY, NOISE) else (MODEL, IDENTITY, NOISE):
                self._found(first, radius)
            groups = live.row_groups(3 * REMEMBERED)
            with live.as_one_stretch(f"Searching with {name}", len(groups) * ROUNDS):
                parts = [self._searched(name, rows, radius) for rows in groups]
            held[key] = {part: np.concatenate([one[part] for one in parts]) for part in parts[0]}
        return held[key]

    def _searched(self, name: str, rows: Integers, radius: float) -> Found:
        space, live = self.space, self._model_for(radius)
        around = ModelSearchSpace(live, rows, radius, space.points.p)
        # The same draws for every explainer, so that the same rows have a point.
        generator = np.random.default_rng([space.seed, int(rows[0])])
        search = Search(around, generator)
        anchors = search.anchors()
        has_point = np.asarray(anchors.any(axis=1))

        def explained(points: Floats) -> Floats:
            if name == MODEL:
                return around.outputs(points)
            if name == NOISE:
                return generator.standard_normal((*points.shape[:2], space.data.feature_count))
            if name == IDENTITY:
                there = space.data.ungrouped.with_points(np.vstack(list(points)))
                return np.nan_to_num(there.scaled_features).reshape(*points.shape[:2], -1)
            return live.explain_points(name, rows, points)

        own = explained(space.data.values[None, rows])[0]
        compared = partial(space.vectors, NOISE if name == IDENTITY else name)
        start = compared(own)

        def measure(steps: Floats) -> Candidates:
            points, distances = around.reached(steps * has_point[:, None])
            theirs = explained(points)
            moves = np.array([compared(one).values - start.values for one in theirs])
            changes = np.array([start.lengths(move.copy()) for move in moves])
            ratios = np.nan_to_num(quotient(changes, distances))
            return Candidates(steps, ratios, moves, np.dstack([theirs, changes]))

        is_even = name == IDENTITY and space.distance.has_unit and space.data.embedding is None
        best = search.run(anchors, 1 if is_even else self.budget - 1, measure)
        points, distances = around.reached(best.steps[:1] * has_point[:, None])
        return {
            "points": points[0],
            "distances": distances[0],
            "outputs": around.outputs(points)[0],
            "own": own,
            "theirs": best.results[0, :, :-1],
            "changes": best.results[0, :, -1],
        }


@dataclass(frozen=True, eq=False)
class ModelSearchSpace:
    """Where a search may step from some rows. Steps are (steps, rows, features), in radii."""

    live: LiveModel
    rows: Integers
    radius: float
    p: float

    @cached_property
    def movable(self) -> NDArray[np.bool_]:
        data = self.live.task.data.ungrouped
        return np.asarray(~data.categorical & ~np.isnan(data.features[self.rows]))

    @cached_property
    def positions(self) -> Floats:
        scaled = self.live.task.data.ungrouped.scaled_features[self.rows]
        return np.where(self.movable, scaled / self.radius, 0)

    def reached(self, steps: Floats) -> tuple[Floats, Floats]:
        """Return the points, and their distances from the rows."""
        data, steps = self.live.task.data.ungrouped, steps * self.radius
        factors, distances = self.live.stretches(self.rows, steps, self.p)
        return data.moved(data.values[self.rows], steps * factors[..., None]), distances

    def outputs(self, points: Floats) -> Floats:
        flat = self.live.outputs(points.reshape(-1, points.shape[-1]))
        return flat.reshape(*points.shape[:2], -1)

    def allows(self, steps: Floats) -> NDArray[np.bool_]:
        points, distances = self.reached(steps)
        after = self.outputs(points).reshape(distances.size, -1)
        before = np.tile(self.live.task.outputs[self.rows], (len(steps), 1))
        usable = np.asarray(np.isfinite(after).all(axis=1))
        kept = keeps_class(self.live, before, np.where(usable[:, None], after, before))
        return np.asarray((usable & kept).reshape(distances.shape) & (distances >= self.radius / 2))

    def slopes(self, steps: Floats) -> Floats | None:
        task = self.live.task
        if task.model.no_gradients:
            return None
        data = task.data.ungrouped
        points = data.moved(data.values[self.rows], steps * self.radius)
        with self.live.in_use():
            found = task.gradients(points, task.targets[self.rows])
        return np.asarray(np.nan_to_num(data.fold(found), posinf=0, neginf=0) * data.divisors)
