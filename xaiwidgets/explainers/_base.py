"""What an explanation method provides: one method from a user, and all that the engine needs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._basics import checks
from .._inputs.data import Data, Floats
from ._estimands.base import Estimand
from ._estimands.occlusion import OcclusionEffect
from ._estimands.path import Path
from ._estimands.shapley import Shapley
from ._estimands.slope import Slope
from ._row_model import RowModel
from ._task import Explain, Task

# Tuning raises a setting up to this many times its default.
MOST_MULTIPLE = 64


class Explainer:
    """The base of every explanation method. Subclass it, and write `explain_row`.

    A subclass runs in chunks, on an executor if there is one, and is cached by its code and
    attributes. Members other than `explain_row` and the two below belong to the package.

    Attributes
    ----------
    random : bool, default True
        Whether the seed can change the result.
    unit : {None, "slope", "contribution"}
        Whether an attribution is the change in output for one unit of a feature, or a part of
        the output. Only explainers of one unit are compared by their ratios.

    Examples
    --------
    >>> import xaiwidgets as xw
    >>> class NoisySlopes(xw.explainers.Explainer):
    ...     unit = "slope"
    ...
    ...     def explain_row(self, model, row, rng):
    ...         noise = 0.1 * model.spread * rng.standard_normal((50, *row.shape))
    ...         return model.gradients(row + noise).mean(axis=0)
    >>> model, X, y = xw.examples.load("iris")
    >>> xw.evaluate(model, X, [NoisySlopes()]).attributions["NoisySlopes"].shape
    (150, 4)
    """

    random: bool = True
    unit: str | None = None

    # A built-in method's label in a list, and its title.
    built_in: ClassVar[tuple[str, str] | None] = None
    # The paper's theorem that covers it.
    theorem: ClassVar[str | None] = None
    # Whether it can be run again, on other points or with another seed.
    reruns: ClassVar[bool] = True
    # Whether its result has a standard error for each attribution, in as many columns again.
    has_errors: ClassVar[bool] = False
    # Whether its result has one last column: the surrogate's prediction at the row.
    predicts: ClassVar[bool] = False
    # Whether it explains each row by itself, with nothing taken from the others.
    independent_rows: ClassVar[bool] = False
    # Whether it serves rows that are neither a table nor one array, such as texts.
    takes_own_form: ClassVar[bool] = True

    def explain_row(
        self, model: RowModel, row: NDArray[np.float64], rng: np.random.Generator
    ) -> ArrayLike:
        """Explain one row.

        Parameters
        ----------
        model : RowModel
            Gives the explained output, or its gradient, at many points in one call.
        row : ndarray
            In the shape of a row of X.
        rng : numpy.random.Generator
            The source of every draw. It starts in the same state for each row, so that close
            rows do not differ by the sampler's noise.

        Returns
        -------
        array
            One attribution for each number in `row`.
        """
        raise NotImplementedError(f"{type(self).__name__} has no explain_row.")

    def for_model(self, model: Any) -> Self:
        """Return a copy that holds no part of the user's model, which is not the one run."""
        return self

    def for_data(self, data: Data) -> Self:
        """Return a copy with the defaults that depend on the rows alone filled in."""
        return self

    def settled(self, task: Task) -> Self:
        """Check the settings against the task, and return a copy with no default left open."""
        return self

    def prepare(self, task: Task, seed: int) -> Explain:
        """Make the random draws, and do the work that all rows share."""
        raise NotImplementedError

    def calls_per_row(self, task: Task) -> int | None:
        """Return the model evaluations for one row, or None if all rows must go in one call."""
        return 1000  # a guess, which only sets the size of chunks

    def start(self, task: Task) -> Floats | None:
        """Return the one row that its contributions are measured from, if there is one."""
        return None

    def estimands(self, task: Task) -> list[Estimand]:
        """Return what it claims to compute, or several guesses, or none if it claims no quantity.

        This must work on settings that are not settled, and for a model that it does not suit.
        """
        data = task.data
        if data.ragged:
            return [Shapley(noun=data.player_noun), OcclusionEffect.of_own_players(data, 1.0)]
        starts = [] if data.levels else [data.mean_row, np.zeros(data.values.shape[1])]
        guesses: list[Estimand] = [] if self.unit == "contribution" else [Slope(0), Slope(0.25)]
        if self.unit != "slope":
            guesses += [Shapley(), *(Path.from_row(start[None], data) for start in starts)]
        return guesses

    def caveat(self, task: Task, attributions: Floats) -> str | None:
        """Return a clause that says why it could be right and yet miss those estimands."""
        return None

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        """For each setting that buys accuracy with time, return its least and its most."""
        return {}

    def with_counts(self, **counts: int) -> Self:
        """Return a copy with those settings fixed."""
        return replace(self, **counts) if counts else self  # type: ignore[type-var]

    @property
    def follows(self) -> set[str]:
        """Which of the options `target` and `output` reach it."""
        return {"target", "output"}

    @property
    def shares_draws(self) -> bool:
        return bool(getattr(self, "shared_draws", True))

    @property
    def own_background(self) -> Any:
        """The rows that it was given as a background, as the user gave them."""
        background = getattr(self, "background", None) if self.built_in else None
        return None if checks.is_integer(background) else background

    def uses_population(self, data: Data) -> bool:
        """Whether it draws on the reference, or failing that on X, as a whole."""
        return self.random and self.own_background is None

    @property
    def uses_global_generators(self) -> bool:
        return False

    def identity(self) -> Any:
        """Return all that decides the results besides the task, or None if that is unknown."""
        return self

    def sweeps(self, task: Task) -> dict[str, dict[int, Explainer]]:
        """For each setting that counts draws, return this explainer with fewer and with more."""
        return {}

    def detail(self, task: Task) -> str:
        return ""

    def settings(self) -> dict[str, Any]:
        """Return the settings that can be written as JSON."""
        given = {k: v.item() if isinstance(v, np.generic) else v for k, v in vars(self).items()}
        return {k: v for k, v in given.items() if isinstance(v, int | float | str | None)}

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        """Return measurements of the finished attributions, and a warning if one is due."""
        return {}, None


def sweep_counts(count: int, least: int) -> list[int]:
    """Return the counts of a sweep: a sixteenth, a quarter, the count itself and four times it."""
    return sorted(
        {value for value in (count // 16, count // 4, count, 4 * count) if value >= least}
    )
