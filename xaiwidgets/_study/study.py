"""The Study: how one is made, exported and saved. It inherits the scores and the checks."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._checks import agreement, registry, retraining, weak_spots
from .._checks.explained_rows import ExplainedRows
from .._checks.outcomes import explained_output
from .._checks.reason_codes import reason_codes
from .._checks.reasons import summable
from .._checks.regions import regions
from .._report import methods, page
from .._report import score_tables as tables
from .._runtime.executors import UserExecutor
from .._runtime.files import require_destination
from .._runtime.resources import Resources
from ..neighbours._base import Neighbourhood
from .checks import Checks
from .features import Features
from .from_arrays import record_from_arrays
from .options import Options
from .reloading import with_model, with_model_outputs
from .storage import archive
from .storage.reference import with_reference, without_reference


class Study(Checks, Features):
    """How much explanations change between nearby rows, exactly, over all pairs.

    `evaluate` makes a study from a model. Make one yourself from attributions that you have.

    A pair of rows is *near* when its distance is above 0 and at most the radius ``r``, which
    defaults to `median_distance`. Its *ratio* is the distance between the two explanations over
    the distance between the two rows. Wherever a method takes a name, ``"model"`` scores the
    model's own output.

    Parameters
    ----------
    X : array, tensor, DataFrame, texts, several inputs or a dataset
        One row an instance.
    attributions : mapping
        For each explainer's name, an array of X's shape, a DataFrame or a ``shap.Explanation``.
    outputs : array, optional
        The model's outputs for X.
    neighbours : object from `xaiwidgets.neighbours`, optional
        Compare only its pairs, such as each row with its `Nearest` rows. ``r=None`` keeps all.
    y, p, scale, groups, distance, embed, axes, executor : optional
        As for `evaluate`. `scale` changes only the distances between rows, and the attributions
        of a group's columns are summed.
    """

    def __init__(
        self,
        X: Any,
        attributions: Mapping[str, Any],
        *,
        y: Any = None,
        outputs: Any = None,
        p: float = 2,
        scale: str | None = "auto",
        groups: Mapping[str, Sequence[Any]] | str | None = None,
        neighbours: Neighbourhood | None = None,
        distance: str = "norm",
        embed: Any = None,
        axes: Sequence[str] | None = None,
        executor: Any = None,
    ) -> None:
        options, resources = Options.among(locals()), Resources(UserExecutor(executor))
        record = record_from_arrays(X, attributions, outputs, options, resources.executor)
        self._analysis = Analysis(record, resources)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self._analysis.record,)

    def explain(self, rows: Any, name: str) -> pd.DataFrame:
        """Explain new rows with the study's own reference, settings and draws.

        A row that the study holds gets the very values that it has there.

        Parameters
        ----------
        rows : DataFrame, Series, dict, array, tensor or torch Dataset
            One row or many, like those of X. A table's other columns are left out.
        name : str
            An explainer's label.

        Returns
        -------
        DataFrame
            As from `to_frame`, with the index of `rows`.
        """
        explained = ExplainedRows(self._analysis, name, rows, "rows")
        return explained.data.as_frame(explained.estimates()[0])

    def reason_codes(
        self, name: str, X: Any = None, k: int = 3, sign: int | str | None = None
    ) -> pd.DataFrame:
        """Return each row's top reasons, and whether to trust them.

        Each reason's lead is held against its standard error. A random explainer that has none is
        run with four more seeds. A slope counts for one standard deviation of its feature. A
        feature with no effect is no reason.

        Parameters
        ----------
        name : str
            An explainer's label.
        X : rows, optional
            New rows, as for `explain`. By default, the study's own.
        k : int
            How many reasons a row gets, at most.
        sign : {None, 1, -1, "positive", "negative", "both"}
            Give only positive attributions, only negative ones, or both. By default a classifier's
            row gets the reasons for its own predicted outcome, and any other row gets both.

        Returns
        -------
        DataFrame
            A numbered line for each reason:

            - ``row``: the row's label in the index, or else its position.
            - ``rank``: 1 for the strongest reason.
            - ``feature``, ``value``: its name, and its value as you gave it.
            - ``attribution``: as in `to_frame`.
            - ``trusted``: whether this reason, at this rank, can be relied on.
            - ``doubt``: if not, why: its lead is within its error, it nearly ties with another,
              the row is far from the reference, or the explainer is not right.
        """
        return reason_codes(self._analysis, name, X, k, sign)

    def agreement(
        self, *, k: int = 3, other: Study | str | os.PathLike[str] | None = None
    ) -> pd.DataFrame:
        """Return how far each two explainers, or two models, agree on which features matter.

        A feature's importance is the size of its attribution; a slope counts for one standard
        deviation. Rows in which either side finds all features alike are left out of the first
        three columns. A feature with no effect is never among the top `k`, and shares are of the
        longer of two lists.

        Parameters
        ----------
        k : int
            How many top features to compare.
        other : Study, str or path, optional
            A study of another model, or its file. Each explainer is then compared with its
            namesake there. Features are matched by name, and rows by X's index; where labels
            repeat, or rows are only numbered, their values decide.

        Returns
        -------
        DataFrame
            Indexed by the explainers ``first`` and ``second``, with means over rows:

            - ``same_top_feature``: the share of rows with the same most important feature.
            - ``top_k_overlap``: the share of the top `k` features that they have in common.
            - ``rank_correlation``: Spearman's, between their importances.

            With `other` it is indexed by ``explainer``, and has four more columns, which count a
            feature as the same reason only if its sign is the same too. ``same_reasons`` is the
            share of rows that keep all their top `k`, and ``shared_reasons`` the mean share of
            them that a row keeps. ``rows`` counts the rows that both studies have, and
            ``changed_most`` lists the labels of up to ten whose reasons changed, the worst first.
        """
        if other is None:
            return agreement.agreement(self._analysis, k)
        return retraining.agreement(self._analysis.record, record_of("other", other), k)

    def regions(
        self, name: str, other: Study | str | os.PathLike[str] | None = None
    ) -> pd.DataFrame:
        """Return the parts of the data where an explanation is unsteady, or has moved.

        Without `other`, they are where a nudge surely changes it 1.5 times as much as elsewhere.
        With it, they are where reasons or decisions differ from that earlier model's, by more than
        a refit on another sample brings. The whole table can then be a region too.

        A rule joins up to three conditions on a table's features. Images, texts and series go by
        their label, length, class, margin or kind of change. A region has at least ten rows.

        Parameters
        ----------
        name : str
            An explainer's label.
        other : Study, str or path, optional
            The earlier model's study of the same rows, or its file. They are matched as in
            `agreement`.

        Returns
        -------
        DataFrame
            A line for each region, the worst first. It is empty if there is none.

            - ``rule``, ``rows``: the region in words, and how many rows it has.
            - ``change``: the mean over them of the change of `steadiness`. With `other`, of how far
              an explanation moved over the typical size of one; at least 1 if a decision flipped.
            - ``low``, ``high``: its 95% interval, which allows for the search.
            - ``elsewhere``: the same mean over the other rows.
            - ``feature``: the one whose attributions moved the most, if any did.
            - ``mask``: a boolean array over this study's rows.
        """
        self._analysis.require_explainer(name)
        if other is None:
            return weak_spots.regions(self._analysis, name)
        return regions(self._analysis.record, name, record_of("other", other))

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        rows: bool = False,
        other: Study | str | os.PathLike[str] | None = None,
        r: float | None = None,
    ) -> None:
        """Write one offline page for a reviewer, which also prints well.

        It gives what was explained, the verdict, the evidence, segments, limits, and how to
        reproduce it. A loaded study gives the same page.

        Parameters
        ----------
        path : str or path
            The HTML file to write. A failure keeps the old one.
        rows : bool
            List the rows to review, with their labels, values and attributions. Without this the
            page holds none of those, and no segment of fewer than ten rows.
        other : Study, str or path, optional
            An earlier model's study, or its file, to say how far the reasons survive retraining.
        r : float, optional
            The radius of near pairs.
        """
        earlier = None if other is None else record_of("other", other)
        page.write(self._analysis, path, r, earlier, rows=rows)

    def to_frame(self, name: str, *, by: str | None = None) -> pd.DataFrame:
        """Return one explainer's attributions as a table.

        Parameters
        ----------
        name : str
            An explainer's label.
        by : {None, "channel", "window", "input"}
            Sum a series' attributions by channel or by window of time, or several inputs' by input.
            Slopes are summed by size, since those of opposite signs would cancel.

        Returns
        -------
        DataFrame
            With X's index, and a column for each feature. For text it has a line for each word,
            with its ``row``, ``position``, ``word`` and ``attribution``.
        """
        self._analysis.require_explainer(name)
        record = self._analysis.record
        values, unit = record.attributions[name], record.methods[name].unit
        return record.data.as_frame(summable(values, unit) if by else values, by)

    def standard_errors(self, name: str) -> pd.DataFrame:
        """Return the standard error of each attribution, which is 0 where it is exact.

        A value ± 1.96 errors is a 95% interval for what endless samples would give. Rows share
        their draws, so their errors move together, and do not cancel in a mean over rows.

        Parameters
        ----------
        name : str
            The label of SHAP, LIME or SmoothGrad, or of an explainer that draws nothing.

        Returns
        -------
        DataFrame
            As from `to_frame`.
        """
        self._analysis.require_explainer(name)
        record = self._analysis.record
        if (errors := record.errors_of(name)) is None:
            raise ValueError(
                f"{name!r} has no standard errors. SHAP, LIME and SmoothGrad give them with their "
                "default backend, unless the study was saved before they did. For any other "
                "explainer, sampling_noise() measures what the seed changes."
            )
        return record.data.as_frame(errors)

    def to_shap(self, name: str) -> Any:
        """Return one explainer's attributions for shap's plots.

        Parameters
        ----------
        name : str
            An explainer's label.

        Returns
        -------
        shap.Explanation
            The attributions beside the rows. For contributions, the base values add up with them
            to the model's outputs.
        """
        import shap

        self._analysis.require_explainer(name)
        record = self._analysis.record
        values, bases = record.attributions[name].copy(), np.zeros(len(record.data))
        if record.targets is not None and record.methods[name].unit == "contribution":
            bases = explained_output(record) - values.sum(axis=1)
        return shap.Explanation(base_values=bases, **record.data.for_shap(values))

    @overload
    def to_csv(
        self,
        path: None = None,
        *,
        r: float | None = None,
        lam: float | None = None,
        controls: bool = False,
    ) -> str: ...
    @overload
    def to_csv(
        self,
        path: str | os.PathLike[str],
        *,
        r: float | None = None,
        lam: float | None = None,
        controls: bool = False,
    ) -> None: ...
    def to_csv(
        self,
        path: tables.Destination = None,
        *,
        r: float | None = None,
        lam: float | None = None,
        controls: bool = False,
    ) -> str | None:
        """Write the scores of `summary` as CSV, with the norm and what is explained.

        A label that a spreadsheet would run as a formula gets an apostrophe in front.

        Parameters
        ----------
        path : str or path, optional
            The file to write. A failure keeps the old one.
        r : float, optional
            The radius of near pairs.
        lam : float, optional
            Add the columns of `intervals` at this λ.
        controls : bool
            Add lines for the model's own output, pure noise, and the rows themselves.

        Returns
        -------
        str or None
            The text, if there is no `path`.
        """
        return tables.to_csv(self._analysis, path, r, lam, controls)

    @overload
    def to_latex(
        self,
        path: None = None,
        *,
        r: float | None = None,
        lam: float | None = None,
        controls: bool = False,
    ) -> str: ...
    @overload
    def to_latex(
        self,
        path: str | os.PathLike[str],
        *,
        r: float | None = None,
        lam: float | None = None,
        controls: bool = False,
    ) -> None: ...
    def to_latex(
        self,
        path: tables.Destination = None,
        *,
        r: float | None = None,
        lam: float | None = None,
        controls: bool = False,
    ) -> str | None:
        """Write the scores and their intervals as a LaTeX table, which needs booktabs.

        Parameters
        ----------
        path : str or path, optional
            The file to write. A failure keeps the old one.
        r : float, optional
            The radius of near pairs.
        lam : float, optional
            Add the astuteness at this λ.
        controls : bool
            Add lines for the model's own output, pure noise, and the rows themselves.

        Returns
        -------
        str or None
            The text, if there is no `path`.
        """
        return tables.to_latex(self._analysis, path, r, lam, controls)

    def methods(self, r: float | None = None, *, lam: float | None = None) -> str:
        """Describe the study for a paper's methods section.

        Parameters
        ----------
        r : float, optional
            The radius of near pairs.
        lam : float, optional
            The λ at which astuteness is reported.

        Returns
        -------
        str
            A paragraph with the settings, seed and versions needed to repeat the study.
        """
        return methods.methods(self._analysis, r, lam)

    def save(self, path: str | os.PathLike[str], *, reference: bool = False) -> None:
        """Write one file that `load` opens without the model.

        It holds the results of `correctness` and `faithfulness` and, unless they would take long
        and have not been asked for, of `layers`.

        Parameters
        ----------
        path : str or path
            The file to write. A failure keeps the old one.
        reference : bool
            Keep the rows of the reference, and of any background, in the file too. By default it
            holds no row but the study's own.
        """
        require_destination(path)
        if reference and self._analysis.record.data.withheld:
            raise ValueError(
                "This study was loaded without its reference. Load it with reference=rows first."
            )
        registry.keep_all(self._analysis)
        record = with_model_outputs(self._analysis)
        archive.write(record if reference else without_reference(record), path)


def study_of(analysis: Analysis) -> Study:
    study = Study.__new__(Study)
    study._analysis = analysis  # noqa: SLF001  # the one way in
    return study


def analysis_of(study: Study) -> Analysis:
    return study._analysis  # noqa: SLF001  # the one way out


def record_of(what: str, study: Study | str | os.PathLike[str]) -> Record:
    if isinstance(study, Study):
        return analysis_of(study).record
    if not isinstance(study, str | os.PathLike):
        raise TypeError(
            f"{what} must be a Study, or the path of a saved one; got a {type(study).__name__}."
        )
    return archive.read(study)


def _reopened(record: Record) -> Study:
    return study_of(Analysis(record, Resources()))


def load(
    path: str | os.PathLike[str], *, model: Any = None, reference: Any = None, target: Any = None
) -> Study:
    """Open a file that `Study.save` wrote. It needs no model, and runs no code from the file.

    Parameters
    ----------
    path : str or path
    model : optional
        The model that was studied, so that the built-in explainers can explain new rows. It is
        refused unless it gives the outputs that the file holds, on the rows and near them.
    reference : array, tensor or DataFrame, optional
        The reference that the study was made with, which the file holds only if asked to. The
        model needs it. Other rows, or the same in another order, are refused.
    target : function, optional
        The function that was given as ``target``, which no file can hold. The model needs it.

    Returns
    -------
    Study
    """
    record = archive.read(path)
    record = record if reference is None else with_reference(record, reference)
    return _reopened(record) if model is None else study_of(with_model(record, model, target))
