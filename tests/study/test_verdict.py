import numpy as np
import pytest
from references import linear_module, normal_rows

import xaiwidgets as xw

X = normal_rows(150, 3)


@pytest.fixture(scope="module", params=["iris", "xor", "breast_cancer"])
def example(request):
    return xw.examples.load(request.param)


def test_tiers_hold_what_the_data_cannot_separate():
    explainers = {
        "wavy": np.sin(1.5 * X),
        "smooth": X,
        "nearly": X + 1e-3 * normal_rows(150, 3, seed=1),
    }
    explainers |= {"flat": X * 0 + 2, "noise": normal_rows(150, 3, seed=2)}
    verdict = xw.Study(X, explainers).verdict()
    assert [set(tier) for tier in verdict.ranking] == [{"smooth", "nearly"}, {"wavy"}]
    assert verdict.reasons == {"flat": "constant", "noise": "no better than noise"}
    assert verdict.uninformative == ["flat", "noise"]
    assert "would have picked flat" in str(verdict)
    assert "Faithfulness was not checked" in str(verdict)


@pytest.mark.parametrize("rows", [10, 40, 200])
def test_noise_never_wins(rows):
    generator = np.random.default_rng(1)
    noises = {f"normal {k}": generator.normal(size=(rows, 2)) for k in range(25)}
    noises |= {f"heavy {k}": generator.standard_t(2, size=(rows, 2)) for k in range(25)}
    verdict = xw.Study(normal_rows(rows, 2), noises).verdict()
    assert verdict.ranking == []
    assert "No explainer can be recommended" in str(verdict)


def test_the_real_explainers_are_faithful_and_blind_ones_are_not(example):
    model, rows, _ = example
    mixed = rows @ normal_rows(rows.shape[1], rows.shape[1], seed=3) / rows.std() / rows.shape[1]
    blind = {
        "rows": rows,
        "squares": rows**2,
        "smooth": np.sin(mixed),
        "noise": normal_rows(*rows.shape, seed=4),
    }
    real = ["ig", "smoothgrad", "lime", "shap"]
    study = xw.evaluate(model, rows, {name: name for name in real} | blind)
    table, verdict = study.faithfulness(), study.verdict()
    assert list(table.index[table["faithful"]]) == real
    assert set(blind) <= set(verdict.uninformative)
    assert verdict.reasons["rows"] == "no more faithful than chance"
    assert verdict.ranking


def test_a_far_baseline_is_named_as_the_likely_cause():
    model, rows, _ = xw.examples.load("iris")
    from_mean = xw.explainers.IntegratedGradients(baseline="mean")
    verdict = xw.evaluate(model, rows, {"zero": "ig", "mean": from_mean}, target=2).verdict()
    assert (verdict.ranking, verdict.uninformative) == ([["mean"]], ["zero"])
    assert 'try baseline="mean"' in str(verdict)


@pytest.mark.parametrize(("steepness", "saturated"), [(1, False), (1e6, True)])
def test_saturated_probabilities_are_named_where_nothing_is_recommended(steepness, saturated):
    def model(rows):
        return (1 + np.tanh(steepness * rows[:, 0])) / 2

    study = xw.evaluate(model, normal_rows(40, 2), {"flat": np.ones((40, 2))})
    assert ('try output="logit"' in str(study.verdict())) == saturated


def test_rescaling_changes_nothing(example):
    model, rows, _ = example
    found = xw.evaluate(model, rows).attributions
    plain, rescaled = (
        xw.evaluate(
            model, rows, {name: found[name] * k for name, k in zip(found, factors, strict=True)}
        )
        for factors in ([1, 1, 1, 1], [1e-9, 3, 1e9, 0.01])
    )
    assert str(rescaled.verdict()) == str(plain.verdict())
    np.testing.assert_allclose(
        rescaled.faithfulness()["faithfulness"], plain.faithfulness()["faithfulness"]
    )
    assert plain.faithfulness()["faithful"].all()  # with their units unknown


def test_a_linear_model_is_explained_perfectly_in_either_unit():
    model = linear_module([1.0, -2.0, 0.5]).float()
    study = xw.evaluate(model, X * [1, 5, 2] + 3, scale="standard")
    scores = study.faithfulness()["faithfulness"]
    np.testing.assert_allclose(scores[["ig", "smoothgrad", "lime"]], 1, atol=1e-6)
    assert scores["shap"] > 0.85  # the trials draw other references than its background
    assert study.verdict().reasons == {"smoothgrad": "constant", "lime": "constant"}


def test_a_saved_study_gives_the_same_verdict(example, tmp_path):
    model, rows, _ = example
    study = xw.evaluate(model, rows, {"shap": "shap", "rows": rows})
    study.save(tmp_path / "study")
    assert xw.load(tmp_path / "study").verdict() == study.verdict()


def test_one_corrupted_row_is_named():
    psi = np.sin(X)
    psi[17] += 50
    assert "hangs on the pairs of row 17" in str(xw.Study(X, {"a": X, "b": psi}).verdict())


def test_no_verdict_without_near_and_far_pairs():
    study = xw.Study(X, {"<b>": X})
    assert "every pair is near" in str(study.verdict(r=np.inf))
    with pytest.warns(UserWarning, match="smallest distance"):
        assert study.verdict(r=0).ranking == []
    assert "Prefer &lt;b&gt;" in study.verdict()._repr_html_()
