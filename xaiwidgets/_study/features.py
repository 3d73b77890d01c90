"""The methods of `Study` on features: importance, dependence, interactions and what-if."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .._checks.features.importance import dependence, importance
from .._checks.features.interactions import interactions
from .._checks.features.what_if import what_if
from .scores import Scores


class Features(Scores):
    def importance(self, name: str, *, rows: Any = None) -> pd.DataFrame:
        """Return each feature's mean absolute attribution, and how sure its rank is.

        A slope counts for one standard deviation. Images go by ninths, and series by channel and
        window of time.

        Parameters
        ----------
        name : str
            An explainer's label.
        rows : positions or a mask, optional
            Take the mean over these rows alone.

        Returns
        -------
        DataFrame
            Indexed by ``feature``, largest first. ``attrs["groups"]`` has each group's columns.

            - ``importance``: the mean over rows.
            - ``low``, ``high``: its 95% interval. It covers the sample of rows, and the
              explainer's own error if it has `standard_errors`.
            - ``rank_low``, ``rank_high``: the 95% interval of its rank, where 1 is the largest.
        """
        self._analysis.require_explainer(name)
        chosen = slice(None) if rows is None else self._analysis.rows(rows)
        return importance(self._analysis.record, name, chosen)

    def dependence(self, feature: str | int, name: str) -> pd.DataFrame:
        """Return one feature's values beside its attributions.

        Parameters
        ----------
        feature : str or int
            A name or a position. A column of a group gets the group's attributions, and a group
            the values of its leftmost column.
        name : str
            An explainer's label.

        Returns
        -------
        DataFrame
            With X's index:

            - ``value``: a number or a category, or missing.
            - ``attribution``: as in `to_frame`.
            - ``error``: as in `standard_errors`, or NaN if the explainer has none.
        """
        self._analysis.require_explainer(name)
        return dependence(self._analysis.record, feature, name)

    def interactions(self, name: str, k: int = 10) -> pd.DataFrame:
        """Return the pairs of features that interact most. An additive model has none.

        They are Shapley interaction indices of the model against the reference: exact for a sum
        of trees, and otherwise sampled.

        Parameters
        ----------
        name : str
            An explainer's label. Its importances choose the features of a wide table that are
            tried, and SHAP's own background takes the place of the reference.
        k : int
            How many pairs to return, at most.

        Returns
        -------
        DataFrame
            A line for each pair, strongest first. ``attrs`` has "exact" and the number of "rows".

            - ``first``, ``second``: the two features.
            - ``strength``: the mean over rows of the index's size, in units of the output. The
              shap library gives half of the index to each of the two.
            - ``low``, ``high``: its 95% interval, which covers the rows and any sampling.
        """
        self._analysis.require_explainer(name)
        return interactions(self._analysis, name, k)

    def what_if(self, row: int, changes: Mapping[Any, Any], name: str) -> pd.DataFrame:
        """Change some values of one row, and explain it again with the same draws.

        Parameters
        ----------
        row : int
            A position.
        changes : mapping
            New values by column. None makes one missing. A column of free text takes any text.
        name : str
            An explainer's label.

        Returns
        -------
        DataFrame
            Indexed by ``feature``. ``attrs["outputs"]`` is the explained output before and after,
            for one and the same class. ``attrs["doubt"]`` says why the changed row is unlike the
            data, or is empty.

            - ``before``, ``after``: the attributions, as in `to_frame`.
        """
        self._analysis.require_explainer(name)
        return what_if(self._analysis, row, changes, name)
