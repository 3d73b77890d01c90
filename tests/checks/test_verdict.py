import numpy as np
import pytest
from references import linear_module, network, normal_rows

import xaiwidgets as xw

X = normal_rows(150, 3)
WEIGHTS = np.array([1.0, -2.0, 0.5])


def wavy(rows):
    return np.sin(9 * rows) @ WEIGHTS


# Of an additive model, each feature's Shapley value is its own term less that term's mean.
EXACT = (np.sin(9 * X) - np.sin(9 * X).mean(axis=0)) * WEIGHTS


def with_error(share, seed=1):
    """Return attributions that hold this share of the exact ones."""
    error = normal_rows(*X.shape, seed=seed)
    error -= EXACT * np.vdot(error, EXACT) / np.vdot(EXACT, EXACT)
    return EXACT + error * np.linalg.norm(EXACT) / np.linalg.norm(error) * np.sqrt(1 / share - 1)


@pytest.mark.parametrize("name", ["xor", "iris", "iris_petals"])
def test_the_defaults_are_right_on_the_examples(name):
    model, rows, _ = xw.examples.load(name)
    study = xw.evaluate(model, rows)
    table, verdict = study.correctness(), study.verdict()
    assert (table["right"] == "yes").all()
    assert (table["high"] - table["low"] <= 0.15).all()
    assert verdict.best == {question: [name] for name, question in table["question"].items()}
    assert not verdict.uninformative
    change = study.steadiness()["change"]
    assert verdict.steadiest[0] == change.idxmin()
    assert len(verdict.sentences) == 4
    assert f"it changes {change[verdict.lead]:.0%}" in verdict.sentences[2]


@pytest.mark.slow
def test_the_digits_are_judged_and_what_is_noisy_is_named():
    model, rows, _ = xw.examples.load("mnist")
    study = xw.evaluate(model, rows[:100])
    table, verdict = study.correctness(), study.verdict()
    assert (table["high"] - table["low"] <= 0.2).all()
    # What these get wrong is sampling error, which a second seed measures in another way.
    np.testing.assert_allclose(table["score"], 1 - table["noise"] ** 2, atol=0.06)
    assert "ig" in verdict.ranking[0]
    assert table.loc["lime", "right"] == "no"
    assert "stopped at the cap: raise samples" in verdict.sentences[1]


def test_a_right_explanation_of_a_rough_model_beats_smooth_wrong_ones():
    explainers = {
        "rows": X,
        "flat": X * 0 + 1,
        "half": EXACT + X,
        "exact": EXACT,
        "negated": -EXACT,
    }
    verdict = xw.evaluate(wavy, X, explainers).verdict()
    assert verdict.ranking == [["exact"], ["half"]]
    assert verdict.reasons == dict.fromkeys(
        ["rows", "flat", "negated"], "matches no question checked"
    )
    assert (verdict.best, verdict.steadiest) == ({"Shapley values": ["exact"]}, ["exact"])
    assert verdict.sentences[0].startswith("Prefer exact for what each feature adds")
    # An array cannot be nudged, and the nearest rows are no evidence of a rough model.
    assert "between nearest rows" in verdict.sentences[2]
    assert "rough" not in " ".join([*verdict.sentences, *verdict.notes])
    assert xw.Study(X, explainers).verdict().ranking[0] == ["rows"]  # as locality would have it


@pytest.mark.parametrize(
    ("share", "ranking"), [(0.998, [{"other", "exact"}]), (0.94, [{"exact"}, {"other"}])]
)
def test_a_lead_too_small_to_matter_is_a_tie(share, ranking):
    study = xw.evaluate(wavy, X, {"other": with_error(share), "exact": EXACT})
    assert list(map(set, study.verdict().ranking)) == ranking
    assert study.correctness().loc["other", "score"] == pytest.approx(share, abs=0.01)


def test_stability_breaks_no_tie_and_sets_nothing_aside():
    verdict = xw.evaluate(linear_module(WEIGHTS), X).verdict()
    assert list(map(set, verdict.ranking)) == [{"ig", "smoothgrad", "lime", "shap"}]
    assert set(verdict.steadiest) == {"smoothgrad", "lime"}
    assert "are the steadiest" in verdict.notes[0]


def test_a_noisy_explainer_is_told_from_a_rough_model():
    few = xw.explainers.SmoothGrad(samples=1, sigma=1, shared_draws=False)
    verdict = xw.evaluate(network(3), X, [few, "ig"]).verdict()
    assert verdict.sentences[1].startswith("SmoothGrad is noisy")
    assert verdict.sentences[1].endswith("raise samples.")
    assert "rough" not in str(verdict)
    assert verdict.steadiest == ["ig"]


def test_what_all_rows_share_does_not_make_an_explanation_right():
    far = X + np.array([12, -5, 9])  # so that the path from zero is nearly the same for every row
    exact = far * WEIGHTS
    blind = {"shuffled": exact[::-1], "mean": np.tile(exact.mean(axis=0), (len(X), 1))}
    study = xw.evaluate(lambda rows: rows @ WEIGHTS, far, blind | {"shap": "shap"})
    assert (study.correctness()["score"] > 0.95).all()
    verdict = study.verdict()
    assert verdict.reasons == dict.fromkeys(blind, "blind to the row")
    assert (verdict.ranking, verdict.steadiest) == ([["shap"]], ["shap"])


def test_coarse_rounding_does_not_make_an_exact_gradient_wrong():
    exact = {"gradient": np.tile(WEIGHTS, (len(X), 1))}
    study = xw.evaluate(lambda rows: (rows @ WEIGHTS + 1e6).astype(np.float32), X, exact)
    assert study.correctness().loc["gradient", "score"] > 0.98


def test_it_says_when_a_few_rows_decide_the_score():
    verdict = xw.evaluate(
        lambda rows: 1 / (1 + np.exp(-40 * rows @ WEIGHTS)), X, [xw.explainers.LIME(sigma=0.01)]
    ).verdict()
    assert any("rows hold 90%" in note and "logit" in note for note in verdict.notes)


def test_only_a_setting_that_can_rise_is_named():
    verdict = xw.evaluate(network(3), X, [xw.explainers.SHAP(background=1)]).verdict()
    assert verdict.sentences[1].endswith(": raise background.")


def test_too_few_steps_are_named():
    verdict = xw.evaluate(network(3), 6 * X, [xw.explainers.IntegratedGradients(steps=1)]).verdict()
    assert verdict.sentences[0].startswith("No explainer can be recommended")
    assert verdict.sentences[1].endswith("raise steps.")


def test_what_claims_nothing_is_not_judged_and_not_wrong():
    study = xw.evaluate(
        network(3), X, {"deeplift": "deeplift", "ig": "ig", "a {b}": X}, claims={"a {b}": None}
    )
    verdict = study.verdict()
    assert (verdict.ranking, verdict.uninformative) == ([["ig"]], ["a {b}"])
    assert verdict.sentences[1].startswith("DeepLIFT is not judged")
    assert "a {b} is not judged" in verdict.sentences[1]
    assert "fails the weaker checks" in verdict.sentences[1]
    assert study.correctness()["score"].isna().tolist() == [True, False, True]


def test_a_model_that_never_moves_judges_nobody():
    verdict = xw.evaluate(lambda rows: np.ones(len(rows)), X, {"a": X, "b": EXACT}).verdict()
    assert (verdict.ranking, verdict.steadiest) == ([["a", "b"]], [])
    assert "not judged" in verdict.sentences[1]


def test_a_few_rows_can_be_nudged_but_have_no_regions():
    verdict = xw.evaluate(network(3), X[:4], ["ig"]).verdict()
    assert (verdict.ranking, verdict.steadiest) == ([["ig"]], ["ig"])
    assert "too few rows" in verdict.sentences[3]


def test_a_nudge_shows_a_rough_model():
    verdict = xw.evaluate(lambda rows: np.sin(40 * rows).sum(axis=1), X, ["shap"]).verdict()
    assert "SHAP is unsteady" in verdict.sentences[2]
    assert "The model is rough for SHAP" in verdict.notes[0]


def test_the_radius_moves_no_sentence():
    study = xw.evaluate(wavy, X, {"exact": EXACT, "other": with_error(0.7)})
    near, everything = study.verdict(0.1 * study.median_distance), study.verdict(np.inf)
    assert (near.ranking, near.sentences) == (everything.ranking, everything.sentences)


def test_a_saved_study_gives_the_same_answers(tmp_path):
    study = xw.evaluate(network(3), X, {"shap": "shap", "rows": X, "deeplift": "deeplift"})
    study.save(tmp_path / "study")
    loaded = xw.load(tmp_path / "study")
    assert loaded.verdict() == study.verdict()
    assert loaded.correctness().equals(study.correctness())
    with pytest.raises(ValueError, match="needs the model"):
        xw.Study(X, {"rows": X}).correctness()


def test_an_explorer_checks_a_random_model_without_moving_the_global_generator():
    def jittery(rows):
        return rows @ WEIGHTS + 0.01 * np.random.normal(size=len(rows))

    before = np.random.get_state()[1].copy()
    with pytest.warns(UserWarning, match="answers differently"):
        explorer = xw.explore(jittery, X, ["lime"])
    study = explorer.study
    explorer.close()
    np.testing.assert_array_equal(np.random.get_state()[1], before)
    assert study.correctness().loc["lime", "score"] > 0.99


def test_a_radius_that_is_not_local_does_not_make_a_linear_model_rough():
    rows = normal_rows(200, 50)
    study = xw.evaluate(linear_module(np.ones(50)), rows, ["ig"])
    verdict = study.verdict()
    assert study.summary().locality["ig"] > 0.9
    assert "rough" not in " ".join(verdict.sentences + verdict.notes)
    assert "is not local" in " ".join(verdict.notes)


def test_a_module_with_no_weights_cannot_fail_for_ignoring_them():
    import torch

    class Formula(torch.nn.Module):
        def forward(self, rows):
            return rows.sin().sum(dim=1)

    table = xw.evaluate(Formula(), X, ["saliency"]).faithfulness()
    assert table["randomised_similarity"].isna().all()
