"""The Study: attributions of some rows, and every question about their robustness."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

import pandas as pd
from numpy.typing import ArrayLike

from .._runtime.executors import UserExecutor
from .._runtime.files import require_destination
from .._runtime.resources import Resources
from . import exports
from .analysis import Analysis
from .given import record_from_arrays
from .publication import methods, tables
from .record import Record
from .reports import (
    agreement,
    bounds,
    breakdown,
    faithfulness,
    field_metrics,
    layers,
    sampling_noise,
    uncertainty,
    verdict,
)
from .scores import Scores
from .storage import archive


class Study(Scores):
    """How much explanations change between nearby rows, exactly, over all pairs.

    `evaluate` makes a study from a model. Make one yourself from attributions that you have.

    A pair of rows is *near* when its distance is above 0 and at most the radius ``r``, which
    defaults to `median_distance`. Its *ratio* is the distance between the two explanations over
    the distance between the two rows. Wherever a method takes a name, ``"model"`` scores the
    model's own output.

    Parameters
    ----------
    X : array, tensor or DataFrame
        One row an instance.
    attributions : mapping
        For each explainer's name, an array of X's shape, a DataFrame or a ``shap.Explanation``.
    y : array, optional
        Labels, used for colours and for scores by class.
    outputs : array, optional
        The model's outputs for X.
    p : float
        The norm of all distances: at least 1, or ``inf``.
    scale : {None, "standard"}
        ``"standard"`` divides each numeric feature by its standard deviation before taking
        distances. The attributions are used as they are.
    groups : mapping, optional
        For each categorical feature, its one-hot columns. Their attributions are summed.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        Where to compare the pairs.
    """

    def __init__(
        self,
        X: Any,
        attributions: Mapping[str, Any],
        *,
        y: Any = None,
        outputs: Any = None,
        p: float = 2,
        scale: str | None = None,
        groups: Mapping[str, Sequence[Any]] | None = None,
        executor: Any = None,
    ) -> None:
        resources = Resources(UserExecutor(executor))
        record = record_from_arrays(
            X, attributions, y, outputs, p, scale, groups, resources.executor
        )
        self._analysis = Analysis(record, resources)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self._analysis.record,)

    def verdict(self, r: float | None = None) -> verdict.Verdict:
        """Say which explainer to prefer, and why. It prints as sentences.

        ``.ranking`` holds tiers of names by locality, best first; explainers that the data cannot
        separate share a tier. ``.uninformative`` holds those that are constant, no better than
        noise, or no more faithful than chance, and ``.reasons`` says which.
        """
        return verdict.verdict(self._analysis, r)

    def intervals(
        self, lam: ArrayLike, r: float | None = None, *, names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return astuteness at `lam`, and the area up to it, with 95% intervals.

        Several values of `lam` give bands for a curve, indexed by explainer and lam.
        """
        return uncertainty.intervals(self._analysis, lam, r, names)

    def differences(self, r: float | None = None, *, lam: float | None = None) -> pd.DataFrame:
        """Return each score of one explainer less that of another, with paired 95% intervals.

        The scores are locality and mean ratio; with `lam`, astuteness and area too.
        """
        return uncertainty.differences(self._analysis, r, lam)

    def breakdown(self, by: Any = "class", r: float | None = None) -> pd.DataFrame:
        """Return scores for parts of the data, indexed by part and explainer.

        `by` is ``"class"`` (predicted), ``"label"`` (y), or row positions such as an explorer's
        selection; each part's rows are compared with all of their neighbours. ``"border"`` splits
        the pairs instead, into those within and those across predicted classes.
        """
        return breakdown.breakdown(self._analysis, by, r)

    def by_row(self, name: str, r: float | None = None) -> pd.DataFrame:
        """Return each row's instability beside its prediction and that prediction's margin."""
        return breakdown.by_row(self._analysis, name, r)

    def feature_changes(self, name: str, r: float | None = None, *, k: int = 20) -> pd.DataFrame:
        """Return the share of the change that each feature carries in the `k` worst pairs."""
        return breakdown.feature_changes(self._analysis, name, r, k)

    def agreement(self, *, k: int = 3) -> pd.DataFrame:
        """Return how far each two explainers agree on which features matter in a row."""
        return agreement.agreement(self._analysis, k)

    def faithfulness(self) -> pd.DataFrame:
        """Return how well each explainer predicts the effect of replacing some features."""
        return faithfulness.faithfulness(self._analysis)

    def sampling_noise(
        self, r: float | None = None, *, seeds: int = 3, rows: Any = None
    ) -> pd.DataFrame:
        """Return how much each random explainer's result for the same row changes with the seed.

        It explains the positions `rows`, by default all, once for each of `seeds` seeds.
        """
        return sampling_noise.sampling_noise(self._analysis, r, seeds, rows)

    def sample_sweep(self, *, tolerance: float = 0.05, rows: Any = None) -> pd.DataFrame:
        """Return the sampling noise with fewer and more samples, and how many are enough.

        Enough is where two seeds differ by at most `tolerance` of an explanation's size. `rows`
        are the positions to try it on; by default all.
        """
        return sampling_noise.sample_sweep(self._analysis, tolerance, rows)

    def field_metrics(
        self, *, samples: int = 20, noise: float = 0.2, per_row: bool = False
    ) -> pd.DataFrame:
        """Return max- and average sensitivity, and relative input, output and representation
        stability, as Quantus defines them, all from one set of perturbations.

        Each of `samples` perturbations adds noise from U(-noise, noise) to every numeric feature;
        captum's ``sensitivity_max`` is ``max_sensitivity`` at ``noise=0.02, samples=10``. The
        table holds means over rows, unless `per_row`.
        """
        return field_metrics.field_metrics(self._analysis, samples, noise, per_row)

    def bounds(self, r: float | None = None, *, alpha: float = 0.05) -> pd.DataFrame:
        """Return the λ that the paper's theorems promise for IG, SmoothGrad and LIME.

        ``published`` takes the model's measured constant at level 1 - `alpha`, and can fail;
        ``certified`` takes a true upper bound, where one is known, and cannot. LIME's theorem is
        about its surrogates' predictions, so its row measures those.
        """
        return bounds.bounds(self._analysis, r, alpha)

    def layers(self) -> pd.DataFrame:
        """Return the stable ranks and Lipschitz bounds of a torch model, a row for each layer.

        Bounds are in the 2-norm and run from the input to that layer, so the last row is the
        whole model's. Where no upper bound is known it is NaN, and ``note`` says why.
        """
        return layers.layers(self._analysis)

    def to_frame(self, name: str) -> pd.DataFrame:
        """Return one explainer's attributions, with X's index and a column for each feature."""
        self._analysis.require_explainer(name)
        return exports.attribution_frame(self._analysis.record, name)

    def to_shap(self, name: str) -> Any:
        """Return one explainer's attributions as a ``shap.Explanation``, for shap's plots."""
        self._analysis.require_explainer(name)
        return exports.shap_explanation(self._analysis.record, name)

    @overload
    def to_csv(
        self, path: None = None, *, r: float | None = None, lam: float | None = None
    ) -> str: ...
    @overload
    def to_csv(
        self, path: str | os.PathLike[str], *, r: float | None = None, lam: float | None = None
    ) -> None: ...
    def to_csv(
        self, path: tables.Destination = None, *, r: float | None = None, lam: float | None = None
    ) -> str | None:
        """Write the scores of `summary` as CSV, or with no `path` return the text.

        `lam` adds the columns of `intervals`. A label that a spreadsheet would run as a formula
        gets an apostrophe in front. A failure keeps the old file.
        """
        return tables.to_csv(self._analysis, path, r, lam)

    @overload
    def to_latex(
        self, path: None = None, *, r: float | None = None, lam: float | None = None
    ) -> str: ...
    @overload
    def to_latex(
        self, path: str | os.PathLike[str], *, r: float | None = None, lam: float | None = None
    ) -> None: ...
    def to_latex(
        self, path: tables.Destination = None, *, r: float | None = None, lam: float | None = None
    ) -> str | None:
        """Write the scores and their intervals as a LaTeX table, or with no `path` return the text.

        `lam` adds the astuteness there. The table needs booktabs. A failure keeps the old file.
        """
        return tables.to_latex(self._analysis, path, r, lam)

    def methods(self, r: float | None = None, *, lam: float | None = None) -> str:
        """Return a paragraph with the settings, seed and versions needed to repeat the study."""
        return methods.methods(self._analysis, r, lam)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `load` opens without the model. A failure keeps the old file.

        It holds the results of `faithfulness` and, unless they would take long and have not been
        asked for, of `layers`.
        """
        require_destination(path)
        faithfulness.keep(self._analysis)
        layers.keep(self._analysis)
        archive.write(self._analysis.record, path)


def study_of(analysis: Analysis) -> Study:
    study = Study.__new__(Study)
    study._analysis = analysis
    return study


def analysis_of(study: Study) -> Analysis:
    return study._analysis


def _reopened(record: Record) -> Study:
    return study_of(Analysis(record, Resources()))


def load(path: str | os.PathLike[str]) -> Study:
    """Open a file that `Study.save` wrote. It needs no model, and runs no code from the file."""
    return _reopened(archive.read(path))
