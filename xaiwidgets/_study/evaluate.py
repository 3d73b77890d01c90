"""From a model and data to a Study."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..neighbours._base import Neighbourhood
from .options import Options
from .plan import Plan
from .study import Study, study_of


def evaluate(
    model: Any,
    X: Any,
    explainers: Any = None,
    *,
    y: Any = None,
    reference: Any = None,
    target: Any = None,
    output: str | None = None,
    p: float = 2,
    scale: str | None = "auto",
    groups: Mapping[str, Sequence[Any]] | str | None = None,
    neighbours: int | Neighbourhood | None = None,
    distance: str = "norm",
    embed: Any = None,
    axes: Sequence[str] | None = None,
    nodes: Any = None,
    r: float | None = None,
    seed: int = 0,
    cache: bool | str | os.PathLike[str] = True,
    executor: Any = None,
    progress: bool = True,
    claims: Mapping[str, Any] | None = None,
) -> Study:
    """Explain every row of X with each explainer, and return the `Study` that scores them.

    The work runs on a copy of the model, in evaluation mode. An explainer that fails gives a
    warning and is listed in ``study.skipped``; the others' results are kept.

    Parameters
    ----------
    model : torch module, fitted estimator, transformers pipeline or function
        A function gets rows in the form of X, and returns a row of outputs for each.
    X : array, tensor, DataFrame, list of strings, tuple or dict of arrays, or torch Dataset
        One row an instance. A table may have missing values, if the model takes them. Texts are
        explained by word, and by default compared with small edits of themselves.
    explainers : list or dict, optional
        Names; objects from `xaiwidgets.explainers`, captum, shap or lime; or functions
        ``(model, X) -> array``. A dict gives their labels, and may hold attributions too. By
        default, those of ``"ig"``, ``"smoothgrad"``, ``"lime"`` and ``"shap"`` that apply, and
        for photographs ``"gradcam"`` too. A function is cached only if it has a ``cache_key``
        attribute, and is taken to be random unless its attribute ``random`` is False.
    y : array, optional
        Labels, used for colours and for scores by class.
    reference : array, tensor or DataFrame, optional
        The training rows. Backgrounds, mean baselines, spreads, scales and categories come from
        them, so that a row's explanation is the same alone or in any batch. By default, X.
    target : class, name, function, "predicted" or one class for each row, optional
        What to explain: a class, an output's name or number, or a function from the model's raw
        output to one number a row. By default the only output, or the second of two classes, or
        each row's predicted one of more. Several outputs that are no rival classes need it.
    output : {None, "probability", "logit"}
        Converts the model's output. By default it is explained as the model returns it. A torch
        model's last operation tells which of the two it returns; failing that, outputs that all
        lie within 0 and 1 are taken for probabilities.
    p : float
        The norm of distances: at least 1, or ``inf``.
    scale : {"auto", "standard", None}
        ``"standard"`` measures distances and slopes in standard deviations of each feature. The
        model still gets raw values. ``"auto"`` does so for a table with categories or gaps, or with
        spreads over ten times apart, and for a series whose channels are. None keeps raw units.
    groups : mapping or "correlated", optional
        By name, columns to explain as one feature. One-hot columns become a category. Any others
        are present or absent together, and still count one by one in distances.
        ``"correlated"`` groups the columns that depend on each other.
    neighbours : int or object from `xaiwidgets.neighbours`, optional
        Which pairs to compare, in place of all. A number compares each row with that many points
        drawn uniformly within r of it, and scores its largest ratio. This reaches radii smaller
        than any real pair, and works on a single row. Each new radius calls the explainers again.
    distance : {"norm", "cosine", "rank", "top-k"}
        How explanations are compared: by the norm `p` of their difference, by their directions,
        by the order of their features, or by their k largest, as in ``"top-3"``. The last three
        have no unit, so their ratios compare between all explainers.
    embed : function, torch module or fitted transformer, optional
        Maps rows in the form of X to one vector each, such as a network's last hidden layer.
        Distances between rows, and so r, are measured between those. It runs on a copy.
    axes : ("time", "channel") or ("channel", "time"), optional
        Read each row as a series. Each channel then has its own scale and noise.
        ``("height", "width")``, with ``"channel"`` first or last, marks images.
    nodes : list of int or mask, optional
        With one torch_geometric graph as X, the nodes whose predictions to explain. Each is a row.
    r : float, optional
        With `neighbours`, the radius that ``r=None`` means; by default the median distance.
    seed : int
        Decides every random draw.
    cache : bool or folder
        Keep results in memory and on disk, in this folder or the default one.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        Where to run the built-in explainers and to compare the pairs.
    progress : bool
        Show a progress bar during long work.
    claims : dict, optional
        By label, what an array, a function or another library's explainer computes: a name such
        as ``"shap"``, or a built-in object such as ``IntegratedGradients(baseline="mean")``.
        `Study.correctness` then judges it on that alone. None leaves it unjudged.

    Returns
    -------
    Study
        The attributions, with their scores and checks.
    """
    *_, analysis = Plan(model, X, explainers, Options.among(locals())).analyses()
    if executor is not None:
        # The executor may be closed before the first score is asked for.
        analysis.pairs.at_radius(analysis.space.names, analysis.pairs.default_radius)
    return study_of(analysis)
