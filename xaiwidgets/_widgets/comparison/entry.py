"""The one call that opens a comparison."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, overload

from ..._study.study import Study
from ..watch.entry import overlay
from ..watch.widget import Replay, Watch
from .lineup import Lineup
from .widget import Comparison


@overload
def compare(
    studies: Mapping[str, Study], *, r: float | None = None, lam: float | None = None
) -> Comparison: ...


@overload
def compare(
    studies: Mapping[str, Watch], *, r: float | None = None, lam: float | None = None
) -> Replay: ...


def compare(
    studies: Mapping[str, Any], *, r: float | None = None, lam: float | None = None
) -> Comparison | Replay:
    """Open a widget that sets the studies of several models side by side, under one r and λ.

    It shows each model's astuteness curve and explanation vectors, a table of model by explainer,
    and stable rank against robustness. For autoencoders it adds PSNR and reconstructions.
    Given watches in place of studies, it overlays their training runs, in a `Replay`.

    Parameters
    ----------
    studies : mapping
        A `Study` for each model's name; at least two. They must share their features, norm
        and protocol. Their explainers may differ, and so may their rows, as the widget then says.
    r : float, optional
        The starting radius. The default is that of the first study.
    lam : float, optional
        The starting λ. The default is a round number that the first explainer keeps to on about
        nine pairs in ten, over all the models.

    Returns
    -------
    widget
        Its traits ``r``, ``lam``, ``explainer``, ``score`` and ``shown`` can be set, observed and
        linked. ``table()``, ``ranks()`` and ``correlations()`` give its numbers as DataFrames.

    Examples
    --------
    >>> import xaiwidgets as xw
    >>> studies = {}
    >>> for activation in ["relu", "tanh"]:
    ...     model, X, y = xw.examples.load("iris", activation=activation)
    ...     studies[activation] = xw.evaluate(model, X, ["ig", "shap"])
    >>> xw.compare(studies).table("mean_ratio").shape
    (2, 3)
    """
    if isinstance(studies, Mapping) and any(isinstance(one, Watch) for one in studies.values()):
        return overlay(studies, r, lam)
    return Comparison(Lineup(studies), r=r, lam=lam)
