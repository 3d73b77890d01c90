import numpy as np
import pytest
import torch
from references import BruteForce, linear_module, network, normal_rows, predict
from scipy.stats import spearmanr

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, SmoothGrad

X = normal_rows(300, 4)
MODEL = network(4).double()
OUTPUTS = predict(MODEL, X)
CLASSES = OUTPUTS.argmax(axis=1)


@pytest.fixture(scope="module")
def study():
    return xw.evaluate(MODEL, X, ["ig", "lime"], y=np.where(X[:, 0] > 0, "up", "down"))


def test_controls_are_noise_and_the_rows_themselves(study):
    table = study.summary(controls=True)
    assert table.loc["control: identity", "locality"] == pytest.approx(BruteForce(X, X).locality)
    assert table.loc["control: noise", "locality"] == pytest.approx(1, abs=0.03)


def test_several_radii_equal_each_alone(study):
    table = study.summary([2, 0.8])
    for r in (0.8, 2):
        np.testing.assert_allclose(table.loc[r], study.summary(r))


def test_parts_of_the_data(study):
    truth = BruteForce(X, study.attributions["ig"])
    same = CLASSES[:, None] == CLASSES
    for by, part, members in [
        ("class", "2", np.broadcast_to(CLASSES[:, None] == 2, same.shape)),
        ("label", "up", np.broadcast_to(X[:, :1] > 0, same.shape)),
        ([5, 9], "selected", np.broadcast_to(np.isin(np.arange(300), [5, 9])[:, None], same.shape)),
        ("border", "within a class", same),
        ("border", "across classes", ~same),
    ]:
        ratios, scores = truth.matrix[members].compressed(), study.breakdown(by).loc[(part, "ig")]
        np.testing.assert_allclose(
            scores[["neighbours", "mean_ratio", "max_ratio"]],
            [len(ratios), ratios.mean(), ratios.max()],
        )
    everything = study.breakdown(np.ones(300, dtype=bool)).loc[("selected", "ig")]
    assert everything["locality"] == pytest.approx(truth.locality)
    with pytest.raises(ValueError, match="positions from 0 to 299"):
        study.breakdown([300])
    with pytest.raises(ValueError, match="needs classes"):
        xw.Study(X, {"e": X}).breakdown()


def test_rows_come_with_their_margins(study):
    table = study.by_row("ig")
    np.testing.assert_allclose(table["margin"], -np.diff(-np.sort(-OUTPUTS), axis=1)[:, 0])
    np.testing.assert_array_equal(table["local_lipschitz"], study.local_lipschitz("ig"))


def test_the_feature_that_jumps_carries_the_change():
    psi = 0.01 * X
    psi[:, 2] = np.sign(X[:, 0])
    table = xw.Study(X, {"e": psi}).feature_changes("e")
    assert table.index[0] == "x2"
    assert table["share_of_change"].iloc[0] > 0.999
    np.testing.assert_allclose(table.sum(), 1)


def test_agreement_equals_spearman():
    a, b = normal_rows(2, 300, 4, seed=1)
    table = xw.Study(X, {"a": a, "b": b, "flipped": -3 * a}).agreement(k=2)
    np.testing.assert_allclose(table.loc[("a", "flipped")], 1)
    pairs = list(zip(np.abs(a), np.abs(b), strict=True))
    expected = [
        np.mean([u.argmax() == v.argmax() for u, v in pairs]),
        np.mean([len(set(u.argsort()[2:]) & set(v.argsort()[2:])) / 2 for u, v in pairs]),
        np.mean([spearmanr(u, v).statistic for u, v in pairs]),
    ]
    np.testing.assert_allclose(table.loc[("a", "b")], expected)


def test_agreement_puts_slopes_in_one_unit():
    rows = np.sign(X) * [1, 10, 100, 1000]
    study = xw.evaluate(linear_module([4, 0.8, 0.02, 0.001]), rows, ["ig", "lime"], scale=None)
    np.testing.assert_allclose(study.agreement().loc[("ig", "lime")], 1)


def test_sampling_noise_is_the_change_between_seeds():
    explainers = ["ig", SmoothGrad(samples=4), SHAP(background=3)]
    table = xw.evaluate(MODEL, X, explainers, seed=5).sampling_noise(seeds=2, rows=range(50))
    assert list(table.index) == ["smoothgrad", "shap"]
    runs = [xw.evaluate(MODEL, X, explainers, seed=seed).attributions for seed in (5, 6)]
    for name in table.index:
        first, second = (run[name][:50] for run in runs)
        change = np.linalg.norm(first - second, axis=1).mean()
        assert table.loc[name, "seed_change"] == pytest.approx(change)
    tops = [np.abs(run["shap"][:50]).argmax(axis=1) for run in runs]
    assert table.loc["shap", "top_feature_changes"] == np.mean(tops[0] != tops[1])


def test_the_sweep_finds_a_count_that_is_enough():
    rows = torch.tensor(X[:40])
    sweep = xw.evaluate(MODEL, rows, [LIME(samples=200)]).sample_sweep(tolerance=0.08)
    lime = sweep.loc[("lime", "samples")]
    assert list(lime.index) == [12, 50, 200, 800]
    assert lime["relative_to_size"].is_monotonic_decreasing
    enough = xw.evaluate(MODEL, rows, [LIME(samples=int(lime["enough"].iloc[0]))])
    assert enough.sampling_noise().loc["lime", "relative_to_size"] < 0.1


def test_checks_that_need_the_model_say_so():
    study = xw.Study(X, {"e": X})
    for check in (study.faithfulness, study.sampling_noise, study.field_metrics, study.layers):
        with pytest.raises(ValueError, match="needs the model"):
            check()
