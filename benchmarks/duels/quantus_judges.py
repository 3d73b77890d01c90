"""Quantus's metrics as judges, with settings that suit a table and the question asked.

Both sides get the same random draws. A duel is a tie unless Wilcoxon's signed-rank test over the
rows separates them at 1%, the level of the verdict's intervals.
"""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from scipy import stats

from tests.references import import_quantus

from .contest import Outcome
from .corruptions import corruptions

_LEVEL = 0.01
_SUBSETS = 50
_NEARBY_POINTS = 20
# How far those points lie, in the features' mean standard deviation.
_REACH = 0.1
# A smaller difference between two scores is rounding.
_DIGITS = 9
_AS_GIVEN = {"normalise": False, "abs": False, "return_aggregate": False, "disable_warnings": True}


def faithfulness_correlation(contest):
    half = contest.arena.X.shape[1] // 2
    return _by_removal(contest, "FaithfulnessCorrelation", nr_runs=_SUBSETS, subset_size=half)


def faithfulness_estimate(contest):
    return _by_removal(contest, "FaithfulnessEstimate")


def max_sensitivity(contest):
    reach = _REACH * contest.arena.X.std(axis=0).mean()
    return _by_robustness(contest, "MaxSensitivity", lower_bound=reach)


def local_lipschitz_estimate(contest):
    reach = _REACH * contest.arena.X.std(axis=0).mean()
    return _by_robustness(contest, "LocalLipschitzEstimate", perturb_std=reach)


def _by_removal(contest, metric, **settings):
    """Quantus's own baselines are for pixels: its "mean" is taken across one row's features."""
    X, baseline = contest.arena.X, _baseline(contest)
    # These metrics add attributions up, so a slope is first multiplied by the step taken.
    step = X - baseline if contest.claim == "saliency" else 1

    def removed(arr, indices, **_):
        changed = arr.copy()
        np.put_along_axis(changed, indices, baseline[indices], axis=1)
        return changed

    def merit(attributions):
        return _scores(contest, metric, attributions * step, perturb_func=removed, **settings)

    return _outcomes(merit, contest.exact, contest.wrong)


def _baseline(contest):
    """Return where the path starts, or else each column's mean or commonest category."""
    X, categories = contest.arena.X, list(contest.arena.categories)
    if contest.claim == "ig":
        return np.zeros(X.shape[1])
    baseline = X.mean(axis=0)
    baseline[categories] = [np.bincount(X[:, k].astype(int)).argmax() for k in categories]
    return baseline


def _by_robustness(contest, metric, **settings):
    """Shapley values sit this out: exact ones at so many new points cost too much."""
    if contest.claim == "shap":
        return []
    arena = replace(contest.arena, rough=True)
    wrong = corruptions(arena, contest.rival, contest.claim, contest.seed)

    def merit(explain):
        # At one overall size, so that neither wins by being small.
        size = np.linalg.norm(explain(arena.X))

        def sized(inputs, **_):
            return explain(inputs.reshape(arena.X.shape)).reshape(inputs.shape) / size

        own = sized(arena.X)
        return -_scores(contest, metric, own, sized, nr_samples=_NEARBY_POINTS, **settings)

    exact = partial(arena.exact, contest.claim)
    return _outcomes(merit, exact, {how: wrong[how] for how in contest.wrong})


def _outcomes(merit, exact, wrong):
    """Leave out the duels in which Quantus refuses a side, as it does one that is all negative."""
    with suppress(AssertionError):
        of_exact = merit(exact)
        for how, one in wrong.items():
            with suppress(AssertionError):
                yield Outcome(how, _winner(of_exact - merit(one)))


def _winner(leads):
    leads = leads[np.isfinite(leads)].round(_DIGITS)
    for name, side in (("exact", "greater"), ("wrong", "less")):
        if leads.any() and stats.wilcoxon(leads, alternative=side).pvalue < _LEVEL / 2:
            return name
    return "tie"


class _Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.call = partial(function)  # Quantus strips the softmax from a child module

    def forward(self, rows):
        return self.call(rows.flatten(1).double()).reshape(len(rows), -1)


def _scores(contest, metric, attributions, explain=None, **settings):
    """Return the metric's score for each row."""
    quantus, arena = import_quantus(), contest.arena
    np.random.seed(contest.seed)  # noqa: NPY002  # Quantus draws from the global generator
    # This check only warns, and takes most of the time.
    unchecked = patch("quantus.helpers.warn.warn_perturbation_caused_no_change", lambda **_: None)
    with unchecked, warnings.catch_warnings(action="ignore"):
        scores = getattr(quantus, metric)(**_AS_GIVEN, **settings)(
            _Module(arena.function).eval(),
            arena.X[:, None],
            arena.targets,
            a_batch=attributions[:, None],
            explain_func=explain,
            channel_first=True,
            softmax=False,
            batch_size=len(arena.X),
        )
    return np.array(scores)
