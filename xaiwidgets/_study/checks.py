"""The methods of `Study` that check explanations: the verdict, correctness and the rest."""

from typing import Any

import pandas as pd

from .._analysis.record import RIGHT_WITHIN
from .._basics import checks
from .._checks import (
    bounds,
    correctness,
    faithfulness,
    field_metrics,
    layers,
    sanity_checks,
    seed_noise,
    steadiness,
    tuning,
    verdict,
)
from ..explainers import Explainer
from .scores import Scores


class Checks(Scores):
    def verdict(self, r: float | None = None) -> verdict.Verdict:
        """Say which explainer to prefer, and why. It prints as a few sentences.

        Explainers are ranked by `correctness`. Steadiness then chooses among those that are right,
        and never sets one aside or breaks a tie. Without a model the ranking is by locality, and
        the first sentence says so.

        Parameters
        ----------
        r : float, optional
            The radius of near pairs.

        Returns
        -------
        Verdict
            With ``.ranking``, ``.best``, ``.steadiest``, ``.uninformative`` and ``.reasons``.
        """
        return verdict.verdict(self._analysis, r)

    def steadiness(self) -> pd.DataFrame:
        """Return what a small nudge to a row does to each explanation.

        A nudge is noise of 5% of each number's standard deviation, within its column's range.
        Whole numbers stay whole, and categories and gaps stay as they are.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``:

            - ``change``: the mean change under a nudge, over that between any two rows.
            - ``low``, ``high``: its 95% interval.
            - ``reasons_kept``: the mean share of a row's top three reasons that stay.
            - ``basis``: "nudges"; "changed copies" for texts and photographs; or "nearest rows"
              where there is no model, or nothing to move. Compare only those of one basis.
            - ``rows``: how many rows were tried.
        """
        return steadiness.steadiness(self._analysis)

    def correctness(self) -> pd.DataFrame:
        """Return how far each explainer is from what it claims to compute.

        The claim is measured by calling the model, on a sample of a few hundred rows. An
        explainer with no known claim is read as whichever of five common ones it fits best.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``:

            - ``question``: what it was judged against, such as "Shapley values".
            - ``right``: "yes" if its error is surely 10% or less, "no" if it is surely more, and
              otherwise "unsure" or "not judged".
            - ``error``: ‖attributions - truth‖ ÷ ‖truth‖. NaN if it was not judged, or was saved
              before errors were measured.
            - ``error_low``, ``error_high``: its 99% interval.
            - ``reasons``: the share of rows whose top three features, with their signs, are right.
            - ``noise``: the relative error that the seed causes. NaN for a fixed array.
            - ``score``: its squared cosine with the truth. 0.96 is an error of 20% or more.
            - ``low``, ``high``: the score's 99% interval.
            - ``note``: why it was not judged, or what its score hides, such as a guessed question.
        """
        return correctness.correctness(self._analysis)

    def tune(self, name: str, *, error: float = 0.05, tolerance: float | None = None) -> Explainer:
        """Return the explainer with the fewest samples, steps and background rows that will do.

        The question stays the same: σ, the baseline and a given background are kept. Counts are
        tried in factors of two, each with three seeds.

        Parameters
        ----------
        name : str
            The label of a built-in explainer.
        error : float
            The largest relative error, and the largest seed noise.
        tolerance : float, optional
            In place of `error`, its square: the largest 1 - ``score``.

        Returns
        -------
        Explainer
            To pass to `evaluate` or `explore`. The study itself is unchanged.

        Raises
        ------
        ValueError
            If nothing within the budget will do: 16 times its present calls of the model, or
            131,072 for each row if that is more.
        """
        error = (
            _share("error", error) if tolerance is None else _share("tolerance", tolerance) ** 0.5
        )
        return tuning.tune(self._analysis, name, error)

    def faithfulness(self, *, curves: bool = False) -> pd.DataFrame:
        """Return the field's checks of whether each explainer follows the model better than chance.

        Parameters
        ----------
        curves : bool
            Return the deletion and insertion curves instead, by ``explainer`` and ``share`` of
            the features.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``:

            - ``faithfulness``: the correlation between predicted and real drops in the output.
            - ``faithfulness_low``, ``faithfulness_high``: its 95% interval.
            - ``chance``: what an explanation that ignores the model can score.
            - ``faithful``: whether it beats chance.
            - ``deletion``, ``insertion``: the mean output as features are taken away, or added,
              from the strongest down. Low and high are good.
            - ``randomised_similarity``: its rank correlation with itself once a torch model's
              weights are shuffled. Near 0 is good.
            - ``deletion_random``, ``insertion_random``, ``randomised_similarity_random``: the
              same for its own numbers in random places.
        """
        if curves:
            return sanity_checks.curve_table(self._analysis)
        return faithfulness.faithfulness(self._analysis)

    def sampling_noise(
        self, r: float | None = None, *, seeds: int = 3, rows: Any = None
    ) -> pd.DataFrame:
        """Return how much each random explainer's result for the same row changes with the seed.

        Parameters
        ----------
        r : float, optional
            The radius of near pairs.
        seeds : int
            How many times to explain each row: at least 2.
        rows : positions or mask, optional
            The rows to explain again; by default all.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``, for the random ones alone:

            - ``seed_change``: the mean distance between two seeds' explanations of a row.
            - ``relative_to_size``: the relative error that the seed causes, as ``noise`` in
              `correctness`.
            - ``relative_to_neighbours``: ``seed_change``, over the mean change between near rows.
            - ``top_feature_changes``: how often two seeds differ on a row's top feature.
            - ``rows``: how many were explained.
        """
        return seed_noise.sampling_noise(self._analysis, r, seeds, rows)

    def sample_sweep(
        self, *, error: float = RIGHT_WITHIN, tolerance: float | None = None, rows: Any = None
    ) -> pd.DataFrame:
        """Return the sampling noise with fewer and more samples, and how many are enough.

        Parameters
        ----------
        error : float
            Enough is where the seed causes at most this relative error.
        tolerance : float, optional
            In place of `error`, how far two seeds may differ, which is √2 times that.
        rows : positions or mask, optional
            The rows to try it on; by default all.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``, the ``setting`` that is varied, and its ``count``:

            - ``relative_to_size``: the relative error that the seed causes.
            - ``in_use``: whether the study used this count.
            - ``enough``: the least count within `error`, extrapolated if none tried was.
            - ``rows``: how many were explained.
        """
        if tolerance is not None:
            error = checks.positive_number("tolerance", tolerance) / 2**0.5
        return seed_noise.sample_sweep(self._analysis, rows, checks.positive_number("error", error))

    def field_metrics(
        self, *, samples: int = 20, noise: float = 0.2, per_row: bool = False, masks: Any = None
    ) -> pd.DataFrame:
        """Return the robustness metrics that Quantus defines, all from one set of perturbations.

        captum's ``sensitivity_max`` is ``max_sensitivity`` at ``noise=0.02, samples=10``.

        Parameters
        ----------
        samples : int
            How many perturbed copies of each row to explain.
        noise : float
            Each copy adds noise from U(-noise, noise) to every numeric feature.
        per_row : bool
            Return each row's values, in place of their means.
        masks : array, optional
            True where each row's object is, in the shape of the attributions; for images,
            (n, height, width) or one (height, width).

        Returns
        -------
        DataFrame
            Indexed by ``explainer``, and with `per_row` by X's index too, or else by ``row``:

            - ``max_sensitivity``, ``avg_sensitivity``: the largest and the mean change in the
              explanation, as a share of its size.
            - ``relative_input_stability``: the largest relative change in the explanation, over
              that in the row.
            - ``relative_output_stability``: the same, over the change in the output.
            - ``relative_representation_stability``: the same, over the relative change in the
              hidden layers; NaN without a torch model.
            - ``prediction_changes``: the share of copies whose predicted class changed, which the
              three stabilities skip.
            - ``sparseness``, ``sparseness_random``: the Gini index of its sizes, and of noise's.

            `masks` adds the share of its sizes that lies within them, localisation, and that of
            an even spread, localisation_random. Text has only these and sparseness.
        """
        return field_metrics.field_metrics(self._analysis, samples, noise, per_row, masks)

    def bounds(self, r: float | None = None, *, alpha: float = 0.05) -> pd.DataFrame:
        """Return the λ that the paper's theorems promise for IG, SmoothGrad and LIME.

        Parameters
        ----------
        r : float, optional
            The radius of near pairs.
        alpha : float
            The share of near pairs that may exceed λ: at least 0, and below 1.

        Returns
        -------
        DataFrame
            Indexed by ``explainer``, for those that have a theorem:

            - ``theorem``: its number in the paper.
            - ``bounded``: what it is about: attributions, or for LIME the surrogates' predictions.
            - ``lipschitz``: the 1 - `alpha` quantile of the model's own ratios.
            - ``published``: the λ promised with that constant. It can fail.
            - ``needed``, ``slack``: the smallest λ that would do, and ``published`` over that.
            - ``astuteness``, ``held``: the share of pairs within ``published``, and whether it
              reaches 1 - `alpha`.
            - ``lipschitz_upper``: a true upper bound on the model's constant, or NaN.
            - ``certified``: the λ promised with that bound. It cannot fail. For LIME it is NaN,
              and ``certified_for_predictions`` holds it.
            - ``note``: why nothing is certified, or what the bound leaves out.
        """
        return bounds.bounds(self._analysis, r, alpha)

    def layers(self) -> pd.DataFrame:
        """Return the stable ranks and Lipschitz bounds of a torch model, a row for each layer.

        Bounds are in the 2-norm and run from the input to that layer, so the last row is the
        whole model's.

        Returns
        -------
        DataFrame
            Indexed by ``layer``:

            - ``kind``, ``width``: the layer's type, and its number of outputs.
            - ``stable_rank``, ``stable_rank_centred``, ``singular_values``: of its embedding of X.
            - ``weight_stable_rank``, ``weight_norm``, ``weight_singular_values``: of its weights,
              if it has any. The norm is the spectral one.
            - ``lipschitz_lower``, ``lipschitz_lower_by_rank``: lower bounds, from distances and
              from stable ranks.
            - ``max_ratio``: the embedding's largest ratio over all pairs.
            - ``lipschitz_upper``, ``note``: an upper bound, or NaN and why none is known.
            - ``generalisation``: the product of the weights' norms so far, times the root of the
              sum of their stable ranks. ``generalisation_squared_ranks`` squares the ranks.
            - ``headline``: marks a classifier's last hidden layer, or an autoencoder's output.
        """
        return layers.layers(self._analysis)


def _share(name: str, value: float) -> float:
    if not checks.positive_number(name, value) < 1:
        raise ValueError(f"{name} must be a share below 1, such as 0.05; got {value!r}.")
    return float(value)
