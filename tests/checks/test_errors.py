"""Errors, top reasons and seed noise, against closed forms; and what the gate makes of them."""

from pathlib import Path

import numpy as np
import pytest
import torch
from references import linear_module, network, normal_rows

import xaiwidgets as xw
from xaiwidgets._checks import correctness
from xaiwidgets._models.model import Model
from xaiwidgets.explainers import LIME, SHAP, SmoothGrad
from xaiwidgets.testing import assert_trustworthy

X = normal_rows(120, 6)
WEIGHTS = np.array([1.0, -2, 0.5, 1.5, -1, 0.8])
# Of an additive model, each feature's Shapley value is its own term less that term's mean.
EXACT = (np.sin(X) - np.sin(X).mean(axis=0)) * WEIGHTS
SAVED = Path(__file__).parents[1] / "study" / "saved"


def wavy(rows):
    return np.sin(rows) @ WEIGHTS


def off_by(error):
    noise = normal_rows(*X.shape, seed=1)
    return EXACT + noise * error * np.linalg.norm(EXACT) / np.linalg.norm(noise)


def studied(**arrays):
    return xw.evaluate(wavy, X, arrays, claims=dict.fromkeys(arrays, "shap"), progress=False)


def signed_top(values):
    return [{(k, row[k] > 0) for k in np.argsort(-np.abs(row))[:3]} for row in values]


@pytest.mark.parametrize(
    ("values", "right"),
    [
        (EXACT, "yes"),
        (off_by(0.05), "yes"),
        (off_by(0.14), "no"),
        (off_by(0.2), "no"),
        (off_by(0.7), "no"),
        (1.04 * EXACT, "yes"),
        (2 * EXACT, "no"),
        (0.8 * EXACT, "no"),
        (-EXACT, "no"),
        (1e30 * EXACT[::-1], "no"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_the_error_is_the_relative_distance_and_the_gate_follows_it(values, right):
    study = studied(it=values)
    found = study.correctness().loc["it"]
    error = np.linalg.norm(study.attributions["it"] - EXACT) / np.linalg.norm(EXACT)
    assert found.error_low <= error <= found.error_high
    assert found.error == pytest.approx(error, abs=0.04, rel=0.1)
    assert found.right == right
    assert str(study.verdict()).startswith("Prefer it") == (right == "yes")
    if right == "yes":
        assert_trustworthy(study, "it", repeatable=None)
    else:
        with pytest.raises(AssertionError, match="Right: an error of"):
            assert_trustworthy(study, "it", repeatable=None)


def test_twice_the_truth_ranks_below_a_small_error():
    verdict = studied(twice=2 * EXACT, near=off_by(0.2), exact=EXACT).verdict()
    assert verdict.ranking == [["exact"], ["near"], ["twice"]]


def test_an_undeclared_map_of_slopes_may_have_any_scale():
    slopes = 255 * np.cos(X) * WEIGHTS
    study = xw.evaluate(wavy, X, {"a": slopes, "b": slopes}, claims={"b": "saliency"})
    assert study.correctness().right.tolist() == ["yes", "no"]


@pytest.mark.parametrize("error", [0, 0.2, 0.6])
def test_reasons_is_the_share_of_rows_with_the_right_top_three(error):
    gradient = np.cos(X) * WEIGHTS
    values = gradient + error * normal_rows(*X.shape, seed=2)
    found = xw.evaluate(wavy, X, {"it": values}, claims={"it": "saliency"}).correctness()
    tops = (signed_top(one * X.std(axis=0)) for one in (values, gradient))
    share = np.mean([a == b for a, b in zip(*tops, strict=True)])
    assert found.reasons["it"] == pytest.approx(share, abs=0.04)


def test_a_number_for_right_is_still_the_least_score():
    study = studied(it=off_by(0.2))
    assert_trustworthy(study, "it", right=0.9, repeatable=None)
    assert_trustworthy(study, "it", error=0.3, repeatable=None)
    with pytest.raises(AssertionError, match="a score of 9"):
        assert_trustworthy(study, "it", right=0.99, repeatable=None)


def test_the_gate_probes_on_where_the_verdict_is_unsure(monkeypatch):
    monkeypatch.setattr(correctness, "_SECONDS", 0.02)
    exact, near = (studied(it=one) for one in (EXACT, off_by(0.13)))
    assert [one.correctness().right["it"] for one in (exact, near)] == ["unsure"] * 2
    assert "unsure" in str(exact.verdict())
    assert_trustworthy(exact, "it", repeatable=None)
    assert exact.correctness().right["it"] == "yes"
    with pytest.raises(AssertionError, match="Right: an error of"):
        assert_trustworthy(near, "it", repeatable=None)


@pytest.mark.parametrize(
    "explainer", [SmoothGrad(samples=16, sigma=1), LIME(samples=64), SHAP(background=16)]
)
def test_seed_noise_is_one_number_and_is_what_seeds_do(explainer):
    def run(seed):
        return xw.evaluate(network(6), X[:40], {"it": explainer}, seed=seed, progress=False)

    studies = [run(seed) for seed in range(12)]
    units = X[:40].std(axis=0) if explainer.unit == "slope" else 1
    runs = np.array([one.attributions["it"] * units for one in studies])
    due = np.sqrt(runs.var(axis=0, ddof=1).sum() / (runs**2).mean(axis=0).sum())
    noise, sweep = studies[0].correctness().noise["it"], studies[0].sample_sweep()
    assert noise == pytest.approx(due, rel=0.5)
    assert studies[0].sampling_noise().relative_to_size["it"] == noise
    assert sweep[sweep.in_use].relative_to_size.iloc[-1] == noise


def test_a_number_for_repeatable_is_still_the_share_that_stays():
    study = xw.evaluate(network(6), X, [LIME(samples=40)])
    stays = 1 - study.correctness().noise["lime"] ** 2
    assert_trustworthy(study, "lime", right=None, repeatable=stays - 0.002)
    with pytest.raises(AssertionError, match="Repeatable"):
        assert_trustworthy(study, "lime", right=None, repeatable=stays + 0.002)


def test_the_verdict_names_a_cap():
    verdict = xw.evaluate(network(6), X[:20], [SmoothGrad(sigma=1, tolerance=1e-4)]).verdict()
    assert any("stopped at its cap" in one and "samples=" in one for one in verdict.notes)


def test_an_old_score_is_not_shown_as_an_error(tmp_path):
    study = xw.load(SAVED / "version-2-network.xaiw")
    table = study.correctness()
    assert table.score.notna().all()
    assert table[["error", "error_low", "error_high", "reasons"]].isna().all(axis=None)
    assert "not an error" in study.verdict().sentences[0]
    study.report(tmp_path / "page.html")
    assert "a score of 1.000" in (tmp_path / "page.html").read_text()
    again = xw.load(SAVED / "version-2-network.xaiw", model=_saved_network())
    assert again.correctness().error.max() < 0.01


def _saved_network():
    model = torch.nn.Linear(3, 1, bias=False, dtype=torch.float64)
    model.weight.data = torch.tensor([[2.0, -1.0, 0.5]], dtype=torch.float64)
    return torch.nn.Sequential(model)


def test_a_large_model_gets_few_probes(monkeypatch):
    def calls(weights):
        model, sizes = linear_module(WEIGHTS), []
        model.unused = torch.nn.Parameter(torch.zeros(weights))
        study = xw.evaluate(model, X, {"it": X * WEIGHTS}, claims={"it": "shap"}, cache=False)
        with monkeypatch.context() as patch:
            patch.setattr(correctness, "_SECONDS", 1)
            patch.setattr(Model, "chosen", lambda *a: sizes.append(len(a[1])) or chosen(*a))
            study.correctness()
        return sum(sizes)

    chosen = Model.chosen
    assert 0 < calls(5_000_000) < 7000 < calls(1)


def test_reason_codes_go_by_standard_errors_with_no_rerun(tmp_path):
    study = xw.evaluate(network(6), X, [LIME(samples=64)], progress=False)
    study.save(tmp_path / "study.xaiw")
    codes = study.reason_codes("lime")
    assert 0.05 < codes.trusted.mean() < 0.95
    loaded = xw.load(tmp_path / "study.xaiw")
    assert loaded.reason_codes("lime", sign="both").equals(study.reason_codes("lime", sign="both"))
    # Only the model can tell whether a slope is for or against the row's outcome.
    assert not loaded.reason_codes("lime").trusted.any()
    assert study.reason_codes("lime", X + 1e-9).trusted.tolist() == codes.trusted.tolist()


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize("distance", ["cosine", "rank", "top-2"])
def test_a_distance_with_no_unit_ignores_the_units_of_slopes(distance):
    def changes(units):
        study = xw.evaluate(
            lambda rows: wavy(rows / units),
            X[:30] * units,
            [LIME(samples=64)],
            distance=distance,
            scale=None,
        )
        return study.worst_pairs("lime", np.inf, k=435).sort_values(["i", "j"]).change.to_numpy()

    np.testing.assert_allclose(changes(10.0 ** np.arange(6)), changes(np.ones(6)), atol=1e-6)
