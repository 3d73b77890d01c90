"""The methods of `Study` that score pairs: the paper's scores, their intervals and breakdowns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, overload

import pandas as pd
from numpy.typing import ArrayLike

from .._analysis.analysis import Analysis
from .._basics.wording import counted
from .._checks import breakdown, scores, uncertainty
from .._checks.feature_changes import feature_changes
from .._metrics.tables import Floats


class Scores:
    _analysis: Analysis

    def __repr__(self) -> str:
        record = self._analysis.record
        parts = [
            *record.data.sizes(counted(len(record.data), record.data.noun)),
            ", ".join(record.attributions) or "no explainers",
            *([record.explained] if record.explained else []),
            f"p = {record.p:g}",
            *([f"{record.distance.name} distance"] if record.distance.phrase else []),
            *([] if record.neighbourhood.reaches_all else [record.neighbourhood.phrase]),
        ]
        return f"<Study: {' · '.join(parts)}>"

    @property
    def attributions(self) -> Mapping[str, Any]:
        """Each explainer's attributions.

        Returns
        -------
        mapping
            From each label to a read-only array of X's shape. Several inputs get a tuple or dict
            of those, and texts a list with an array of each one's words.
        """
        data, flat = self._analysis.record.data, self._analysis.record.attributions
        return MappingProxyType({name: data.in_own_form(array) for name, array in flat.items()})

    @property
    def skipped(self) -> Mapping[str, str]:
        """The explainers that did not apply, failed or were cancelled.

        Returns
        -------
        mapping
            From each label to the reason.
        """
        return MappingProxyType(self._analysis.record.skipped)

    @property
    def median_distance(self) -> float:
        """The median distance over all pairs of rows.

        Returns
        -------
        float
            What ``r=None`` means, unless ``neighbours=`` says otherwise. With `Nearest` or `Pairs`
            on over 20,000 rows, it is estimated from a seeded sample of the pairs.
        """
        return self._analysis.space.median_distance

    @overload
    def astuteness(self, name: str, lam: float, r: float | None = None) -> float: ...
    @overload
    def astuteness(self, name: str, lam: ArrayLike, r: float | None = None) -> Any: ...
    def astuteness(self, name: str, lam: ArrayLike, r: float | None = None) -> Any:
        """Return the share of near pairs whose ratio is at most `lam`.

        For ``"model"`` this is its probabilistic Lipschitzness.

        Parameters
        ----------
        name : str
            An explainer's label, or ``"model"``.
        lam : float or array
            The largest ratio allowed.
        r : float, optional
            The radius of near pairs.

        Returns
        -------
        float or array
            A share for each `lam`; NaN if there is no near pair.
        """
        return scores.astuteness(self._analysis, name, lam, r)

    def curve(self, name: str, r: float | None = None, *, normalised: bool = False) -> pd.DataFrame:
        """Return exact points of the astuteness curve.

        Parameters
        ----------
        name : str
            An explainer's label, or ``"model"``.
        r : float, optional
            The radius of near pairs.
        normalised : bool
            Divide λ by the largest ratio, so that it ends at 1.

        Returns
        -------
        DataFrame
            A numbered row for each point:

            - ``lam``: from 0 to the largest ratio.
            - ``astuteness``: the share of near pairs whose ratio is at most that.
        """
        return scores.curve(self._analysis, name, r, normalised)

    def normalised_astuteness(self, name: str, r: float | None = None) -> float:
        """Return the area under the normalised curve.

        One outlying pair raises it, so read it beside the other columns of `summary`.

        Parameters
        ----------
        name : str
            An explainer's label, or ``"model"``.
        r : float, optional
            The radius of near pairs.

        Returns
        -------
        float
            1 - mean ratio / largest ratio.
        """
        return float(self._analysis.table(name, r).normalised_astuteness[0])

    def local_lipschitz(self, name: str, r: float | None = None) -> Floats:
        """Return each row's largest ratio over its near pairs.

        Parameters
        ----------
        name : str
            An explainer's label, or ``"model"``.
        r : float, optional
            The radius of near pairs.

        Returns
        -------
        array
            One number a row; NaN for a row with no neighbour.
        """
        return self._analysis.table(name, r).local_lipschitz[:, 0]

    def average_sensitivity(self, name: str, r: float | None = None) -> Floats:
        """Return each row's mean ratio over its near pairs.

        Parameters
        ----------
        name : str
            An explainer's label, or ``"model"``.
        r : float, optional
            The radius of near pairs.

        Returns
        -------
        array
            One number a row; NaN for a row with no neighbour.
        """
        return self._analysis.table(name, r).average_sensitivity[:, 0]

    def worst_pairs(self, name: str, r: float | None = None, *, k: int = 10) -> pd.DataFrame:
        """Return the near pairs with the largest ratios.

        Parameters
        ----------
        name : str
            An explainer's label, or ``"model"``.
        r : float, optional
            The radius of near pairs.
        k : int
            How many, at most.

        Returns
        -------
        DataFrame
            A numbered row for each pair, the worst first:

            - ``i``, ``j``: the rows' positions. With ``neighbours=`` both are the row's own.
            - ``distance``, ``change``: between the rows, and between their explanations.
            - ``ratio``: the change over the distance.
            - ``index_i``, ``index_j``: the rows' labels, if X has an index.
            - ``predicted_i``, ``predicted_j``: their predicted classes, for a classifier.
        """
        return scores.worst_pairs(self._analysis, name, r, k)

    def summary(
        self,
        r: float | Sequence[float] | None = None,
        *,
        names: Sequence[str] | None = None,
        controls: bool = False,
    ) -> pd.DataFrame:
        """Return every score of each explainer.

        Parameters
        ----------
        r : float or list of float, optional
            The radius of near pairs. Several radii take one pass.
        names : list of str, optional
            Which to score; by default every explainer.
        controls : bool
            Add rows for pure noise, and for the rows themselves as explanations.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``, or for a list of radii by ``r`` and ``explainer``:

            - ``normalised_astuteness``: 1 - mean ratio / largest ratio.
            - ``mean_ratio``, ``max_ratio``: over the near pairs.
            - ``locality``: the mean change in the explanation between near rows, over that between
              all rows. Lower is steadier, and noise scores 1.
            - ``mean_ratio_low``, ``mean_ratio_high``, ``locality_low``, ``locality_high``: the ends
              of 95% intervals.
            - ``mean_lle``, ``mean_as``: the means of `local_lipschitz` and `average_sensitivity`.
            - ``bommer_lle``, ``bommer_as``: the least of those means among the table's explainers,
              over this one's (Bommer and others). NaN for the model and the controls.
            - ``pairs``, ``rows_with_neighbours``: the near pairs, and the rows that are in one.
            - ``outlying_pairs``: how many pairs normalised astuteness hangs on; 0 if it is sound.
            - ``normalised_astuteness_without``: the score without those pairs.
            - ``duplicate_pairs``: pairs of identical rows, which have no ratio.
            - ``duplicates_explained_differently``: how many of those differ in explanation.

            A `distance` other than ``"norm"`` adds ``note``: the mean change in plain words, such
            as "neighbours share 2.1 of their top 3 reasons", and anything that may mislead.
        """
        return scores.summary(self._analysis, r, names, controls)

    def intervals(
        self, lam: ArrayLike, r: float | None = None, *, names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return astuteness at `lam`, and the area up to it, with 95% intervals.

        Parameters
        ----------
        lam : float or array
            The largest ratio allowed. Several values give bands for a curve.
        r : float, optional
            The radius of near pairs.
        names : list of str, optional
            Which to score; by default every explainer.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``, and for an array by ``lam`` too:

            - ``astuteness``: the share of near pairs whose ratio is at most `lam`.
            - ``area``: 1 - mean(min(ratio, lam)) / lam, which no outlier raises.
            - ``astuteness_low``, ``astuteness_high``, ``area_low``, ``area_high``: the intervals'
              ends; NaN where the score is 0 or 1.
        """
        return uncertainty.intervals(self._analysis, lam, r, names)

    def differences(self, r: float | None = None, *, lam: float | None = None) -> pd.DataFrame:
        """Return each score of one explainer less that of another, with paired 95% intervals.

        Parameters
        ----------
        r : float, optional
            The radius of near pairs.
        lam : float, optional
            Compare astuteness and area at this λ, as well as locality and mean ratio.

        Returns
        -------
        DataFrame
            Indexed by ``score``, and the explainers ``first`` and ``second``:

            - ``difference``: the first's score less the second's.
            - ``low``, ``high``: the interval's ends.
            - ``separated``: whether the interval leaves out 0, by more than rounding.
        """
        return uncertainty.differences(self._analysis, r, lam)

    def breakdown(self, by: Any = "class", r: float | None = None) -> pd.DataFrame:
        """Return scores for parts of the data.

        Parameters
        ----------
        by : {"class", "label", "border"}, positions or mask
            Split the rows by predicted class, by y, or into these and the rest; each part's rows
            are compared with all of their neighbours. ``"border"`` splits the pairs instead, into
            those within and those across predicted classes.
        r : float, optional
            The radius of near pairs.

        Returns
        -------
        DataFrame
            Indexed by ``part`` and ``explainer``:

            - ``rows``: how many of the part's rows have a neighbour.
            - ``neighbours``: their near pairs, counted once for each of a pair's rows in the part.
            - ``mean_ratio``, ``max_ratio``, ``locality``, ``mean_lle``: as in `summary`.
        """
        return breakdown.breakdown(self._analysis, by, r)

    def by_row(self, name: str, r: float | None = None) -> pd.DataFrame:
        """Return each row's instability beside its prediction and that prediction's margin.

        Parameters
        ----------
        name : str
            An explainer's label, or ``"model"``.
        r : float, optional
            The radius of near pairs.

        Returns
        -------
        DataFrame
            With X's index:

            - ``local_lipschitz``, ``average_sensitivity``: the row's largest and mean ratio.
            - ``neighbours``: how many rows or points it is compared with.
            - ``predicted``, ``margin``: a classifier's class, and its lead over the next.
            - ``y``: the label, if labels were given.
        """
        return breakdown.by_row(self._analysis, name, r)

    def feature_changes(self, name: str, r: float | None = None, *, k: int = 20) -> pd.DataFrame:
        """Return the share of the change that each feature carries in the worst pairs.

        Parameters
        ----------
        name : str
            An explainer's label.
        r : float, optional
            The radius of near pairs.
        k : int
            How many of the worst pairs to average over.

        Returns
        -------
        DataFrame
            Indexed by ``feature``, the largest change first:

            - ``share_of_change``: its mean share of a pair's squared change in explanation.
            - ``share_of_distance``: its mean share of a pair's squared distance in the features.
        """
        return feature_changes(self._analysis, name, r, k)
