"""What a neighbourhood must provide, and the scores' tables that follow from it."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.live import LiveModel
from .._inputs.data import Data
from .._inputs.rows import require_two_rows
from .._metrics.edges import Edges, scan_edges
from .._metrics.outliers import Outliers, find_outliers
from .._metrics.overall import PairSample
from .._metrics.scan import Request
from .._metrics.tables import DistanceTable, Floats, Integers, RatioTable, widened
from ..explainers import Explainer
from ._space import Space
from ._stops import just_above, radius_stops

# Worst pairs kept by a pass at one radius, so that the usual request needs no second pass.
DEFAULT_TOP = 100
_LINE_RADII = 30
# The two parts of a split at class borders, and whether a pair in each has one class.
SIDES = {"within a class": True, "across classes": False}


class Pair(NamedTuple):
    """A row and what it is compared with. Each array has a row for either."""

    row: int
    other: int | None  # None for a point that is no row
    features: Floats
    attributions: Floats
    outputs: Floats | None
    distance: float
    ratio: float
    point: str = "Sampled point"  # what to call the other end, if it is no row


class Part(NamedTuple):
    """Some of a study's pairs."""

    tables: dict[str, RatioTable]
    counts: dict[str, int]  # of what its scores leave out


class Words(NamedTuple):
    """What panels and plots say of the pairs. They fill in what stands in braces."""

    protocol: str  # in the explorer's header
    heading: str  # in a plot's title
    introduction: str = ""  # a fuller account of the protocol, above a comparison of models
    near: str = "near pair"
    extent: str = ", {share} of all: rows at most r apart."  # after the number of those
    basis: str = "Exact over {pairs}. {coverage}"
    share: str = "those pairs whose"  # "Astuteness is the share of ... ratio is at most λ"
    dot: str = "a pair of rows"
    breaks: str = "Red lines join pairs that break λ."
    rows: str = "rows"  # "No two ... are within r"
    # The inspector's: of several selected rows, of a row's partner, and while that is not known.
    chosen: str = "One of the most sensitive selected rows"
    partner: str = "worst neighbour"
    unknown: str = " (its worst neighbour needs Python)"
    awaited: str = ""  # if it takes long, this stands in place of the row


class Neighbourhood(ABC):
    """Which pairs there are. A kind needs only `edges` and its words; the rest has defaults.

    Settings go in dataclass fields, which a saved study holds. `over` gives the copy that knows
    a study's rows.
    """

    kind: ClassVar[str]
    # What astuteness is a share of.
    counted: ClassVar[str] = "pair"
    # Whether both ends of each pair are rows of X, as the theorems and class borders need.
    joins_rows: ClassVar[bool] = True
    # Whether a radius that is large enough takes in all pairs of rows.
    reaches_all: ClassVar[bool] = False
    # Whether all pairs of rows are compared too, which limits the rows. If not, a sample will do.
    quadratic: ClassVar[bool] = True
    # Whether its points are drawn within a radius, which `within` then sets.
    takes_radius: ClassVar[bool] = False
    # Whether each row is explained again for each of a few changes.
    makes_copies: ClassVar[bool] = False
    # What else `breakdown` can split its pairs by.
    splits: ClassVar[tuple[str, ...]] = ()

    space: Space

    @property
    @abstractmethod
    def phrase(self) -> str:
        """A few words for a heading, such as "all pairs"."""

    @property
    def words(self) -> Words:
        return Words(self.phrase, self.phrase)

    def scope(self, radius: float) -> str:
        """Say in a verdict where its finding holds."""
        return f"at r = {radius:.5g}"

    def doubt(self, radius: float) -> str | None:
        """Say in a sentence if the pairs within this radius are not what a reader takes as near."""
        return None

    @property
    def estimated(self) -> str | None:
        """A sentence on what comes from a sample, if anything does."""
        if not self.space.estimates:
            return None
        rows = len(self.space.data)
        return (
            f"The median distance and locality's denominator are estimated from a seeded sample of "
            f"{PairSample.size(rows):,} of all {rows * (rows - 1) // 2:,} pairs. The rest is exact."
        )

    def basis(self, pairs: int) -> str:
        """Say under a table what its scores rest on."""
        return f"{pairs:,} pairs"

    @abstractmethod
    def sentence(self, within: str, distances: DistanceTable) -> str:
        """Say in a methods paragraph what was compared. `within` names the radius."""

    @abstractmethod
    def edges(self, name: str, radius: float) -> Edges:
        """Return at least the pairs that are near, or if they are too many to list, a sample."""

    def drawn_edges(self, name: str, radius: float, most_rows: int) -> Edges:
        """Return pairs to draw as dots. If all would be too many, those among `most_rows` rows."""
        return self.edges(name, radius)

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        """Reduce every pair, for several explainers, radii and lambdas at once."""
        return {
            name: scan_edges(self.edges(name, request.radii[-1]), request, overall)
            for name, overall in self.space.overall(names).items()
        }

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:  # noqa: B027
        """Refuse, before any long work, what this neighbourhood cannot compare."""

    def within(self, radius: float | None) -> Self:
        """Return the copy for which ``r=None`` means this radius, or else the usual one."""
        raise ValueError(
            "r here sets the radius of sampled neighbourhoods, so it needs neighbours= to draw "
            "points. For other pairs, give r to the scores instead, as in study.summary(r=...)."
        )

    def require_radius(self, radius: float) -> None:  # noqa: B027
        """Refuse a radius that cannot be had."""

    def begin(self) -> None:  # noqa: B027
        """Do what needs the model and may yet be refused, once, before anything is explained."""

    def prepare(self, name: str, radius: float | None = None) -> None:  # noqa: B027
        """Explain any extra points now, and on this thread."""

    def require_rows(self, purpose: str) -> None:
        if not self.joins_rows:
            raise ValueError(f"{purpose} pairs of real rows. Make the study without neighbours=.")

    @property
    def default_radius(self) -> float:
        return self.space.median_distance

    @property
    def held_radii(self) -> list[float] | None:
        """The only radii to be had, or None if any can be."""
        return None

    @property
    def costly_radii(self) -> list[float]:
        """Those of the slider's stops that each need `prepare`."""
        return []

    def slider_radii(self, load: int) -> Floats:
        """Return the slider's stops: the fewer, the larger `load`, which counts rows."""
        space = self.space
        # By the triangle inequality, no two rows are farther apart than this.
        beyond_all = just_above(space.points.diameter_bound())
        return radius_stops(space.sample_distances, space.median_distance, beyond_all, load)

    def line_radii(self, marked: float) -> Floats:
        """Return the radii of a plot against r."""
        if self.quadratic:  # denser where small, as scores change most there
            distances = self.space.sample_distances
            positive = distances[distances > 0] if distances.any() else np.ones(1)
            stops = np.quantile(positive, np.linspace(0.07, 1, _LINE_RADII) ** 2)
        else:
            stops = self.slider_radii(len(self.space.data))
        return np.union1d(stops, [marked] if 0 < marked < stops[-1] else [])

    def sample_ratios(self, name: str) -> Floats:
        """Return some ratios, for choosing stops. No score comes from these."""
        edges = self.edges(name, self.default_radius)
        return edges.changes[edges.distances > 0] / edges.distances[edges.distances > 0]

    def near(self, row: int, radius: float) -> Integers:
        """Return the rows that make a near pair with this one."""
        first, second, distances, _ = self.edges(self.space.names[0], radius)
        near = (distances > 0) & (distances <= widened(radius)) & (first != second)
        return np.union1d(second[near & (first == row)], first[near & (second == row)])

    def neighbour_counts(self, table: RatioTable) -> Integers:
        """Return how many rows or points each row is compared with, at the first radius."""
        return table.distances.row_pairs[:, 0]

    def pair(self, name: str, row: int, other: int, radius: float) -> Pair:
        """Return one of a table's worst pairs in full."""
        space, ends = self.space, (np.array([row]), np.array([other]))
        distance, change = space.points.between(*ends)[0], space.between(name, *ends)[0]
        both = space.channel(name)[[row, other]]
        outputs = None if space.outputs is None else space.outputs[[row, other]]
        features = space.data.features[[row, other]]
        return Pair(row, other, features, both, outputs, distance, change / (distance or np.nan))

    def listed_pairs(self, name: str, worst: NDArray[np.void], radius: float) -> list[Pair]:
        """Return some of a table's worst pairs in full."""
        return [self.pair(name, row, other, radius) for row, other in worst[["i", "j"]].tolist()]

    def partners(self, name: str, worst: NDArray[np.void]) -> list[str] | None:
        """Name the other end of each of a table's worst pairs, if its rows do not tell."""
        return None

    def split(
        self, by: str, names: Sequence[str], radius: float, classes: Integers | None
    ) -> dict[str, Part]:
        """Split the near pairs at the "border" of the rows' `classes`, or by one of `splits`."""
        self.require_rows('by="border" splits')
        near = Request(np.array([radius]), np.empty(0), labels=classes)
        return {
            part: Part(self.scan(names, replace(near, same_label=same)), {})
            for part, same in SIDES.items()
        }

    def worst_pair(self, name: str, row: int, radius: float) -> Pair | None:
        """Return the row with its neighbour of the largest ratio, if that can be shown."""
        near, space = self.near(row, radius), self.space
        if not len(near):
            return None
        ends = np.full(len(near), row), near
        ratios = space.between(name, *ends) / space.points.between(*ends)
        return self.pair(name, row, int(near[ratios.argmax()]), radius)

    def over(self, space: Space) -> Self:
        bound = copy.copy(self)
        bound.space = space
        return bound

    def tables(
        self,
        names: Sequence[str],
        radii: ArrayLike,
        lams: ArrayLike = (),
        *,
        top: int = DEFAULT_TOP,
    ) -> dict[str, RatioTable]:
        """Compare the pairs once. `radii` and `lams` ascend."""
        if self.joins_rows:
            require_two_rows(self.space.data)
        radii, memory = np.array(radii, dtype=np.float64), self.space.memory
        found = self.scan(names, Request(radii, np.array(lams, dtype=np.float64), top))
        # The scores at the default radius then cost nothing more.
        for stop in np.flatnonzero((radii == memory.median) | (len(radii) == 1)):
            for name, table in found.items() if top >= DEFAULT_TOP else ():
                memory.remember((name, float(radii[stop])), table.at(int(stop)))
        return found

    def at_radius(self, names: Sequence[str], radius: float) -> dict[str, RatioTable]:
        """Return tables with this one radius, from memory where possible."""
        known = {name: self.space.memory.recall((name, radius)) for name in names}
        fresh = self.tables([name for name, table in known.items() if table is None], [radius])
        return {name: table or fresh[name] for name, table in known.items()}

    def outliers(self, name: str, table: RatioTable) -> Outliers:
        """Find, for each radius of the table, the few pairs that its score hangs on."""

        def without(row: int) -> RatioTable:
            labels = np.where(np.arange(len(self.space.data)) == row, -1, 0)
            request = Request(table.distances.radii, np.empty(0), labels=labels)
            return self.scan([name], request)[name]

        return find_outliers(table, without)


class NewPoints(Neighbourhood):
    """A neighbourhood that pairs each row with points of its own making."""

    joins_rows = False

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        for label, explainer in explainers.items():
            if not explainer.reruns:
                raise ValueError(
                    f"neighbours= must explain new points, but {label!r} is a fixed array. "
                    "Pass the function that made it."
                )

    def near(self, row: int, radius: float) -> Integers:
        return np.empty(0, np.int64)


def keeps_class(live: LiveModel, before: Floats, after: Floats) -> NDArray[np.bool_]:
    """Return whether each row of outputs predicts what it did. With no classes, all do."""
    old, new = live.quantity.predict(before), live.quantity.predict(after)
    return np.ones(len(after), bool) if old is None else np.asarray(old == new)
