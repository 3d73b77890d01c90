"""The calls that open a watch, and an overlay of several."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._study.study import analysis_of, study_of
from ..._study.training.run import Run
from ..comparison.lineup import Lineup
from .widget import Replay, Watch, run_of


def watch(
    model: Any,
    X: Any,
    explainers: Any = None,
    y: Any = None,
    *,
    r: float | None = None,
    lam: float | None = None,
    **options: Any,
) -> Watch:
    """Open a widget that follows a model's explanations through your own training loop.

    Display it, then call its `step` whenever the model has learnt something. Each step works on a
    copy, so training goes exactly as it would unwatched.

    Parameters
    ----------
    model : torch module, estimator or function
        Anything that is trained in place. An estimator may be unfitted until the first step.
    X : array, tensor, DataFrame or torch Dataset
        A table, series or images, best held out from training. At most 500 rows are measured, and
        fewer of wide ones.
    explainers : list or dict, optional
        As in `evaluate`. By default cheap ones: IG in 32 steps and the gradient, or for a model
        with no gradients, LIME with 128 samples and occlusion.
    y : array, optional
        Labels, used for colours.
    r, lam : float, optional
        The starting radius and λ. By default the median distance, and a λ that suits it.
    **options
        `target`, `output`, `scale`, `groups`, `axes`, `reference` and `seed`, as in `evaluate`.

    Returns
    -------
    Watch
        ``step(loss=...)`` takes a snapshot, ``history()`` is a table of them, and ``study(step)``
        opens one in `explore`.

    Examples
    --------
    >>> import xaiwidgets as xw
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.linear_model import SGDClassifier
    >>> X, y = make_moons(60, random_state=0)
    >>> model = SGDClassifier(loss="log_loss", random_state=0)
    >>> watch = xw.watch(model, X, y=y)
    >>> for epoch in range(3):
    ...     watch.step(accuracy=model.partial_fit(X, y, classes=[0, 1]).score(X, y))
    >>> watch.history()[["accuracy", "lime_change"]].shape
    (3, 2)
    """
    return Watch(Run(model, X, explainers, y, options), r, lam)


def overlay(watches: Mapping[str, Any], r: float | None, lam: float | None) -> Replay:
    """Refuse runs that one r and λ cannot serve, as a comparison of studies does."""
    runs, studies = {}, {}
    for label, one in watches.items():
        if not isinstance(one, Watch):
            raise TypeError(
                f"compare takes watches or studies, not both, and {label!r} is no watch. "
                "watch.study() gives a watch's latest study."
            )
        run = runs[label] = run_of(one)
        if run.gauge is None:
            raise ValueError(f"The watch {label!r} has measured no step yet. Call its step first.")
        studies[label] = study_of(run.gauge.first)
    if len({analysis_of(one).record.data.scale for one in studies.values()}) > 1:
        raise ValueError("The watches have different scales. Make them with the same scale=.")
    notes, first = Lineup(studies).notes(), next(iter(watches.values()))
    return Replay(runs, first.r if r is None else r, first.lam if lam is None else lam, notes)
