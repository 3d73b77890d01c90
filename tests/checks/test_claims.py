"""What other libraries' explainers are known to compute, and what `claims=` declares."""

from functools import partial

import captum.attr as ca
import numpy as np
import pandas as pd
import pytest
import shap
import torch
from lime.lime_image import LimeImageExplainer
from lime.lime_tabular import LimeTabularExplainer
from references import network, normal_rows, predict
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression

import xaiwidgets as xw
from xaiwidgets.explainers import SHAP, Explainer, IntegratedGradients

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*built on its own model"),
]

X, NET = normal_rows(12, 3), network(3)
START, STARTS = torch.tensor([[1.0, -1, 0.5]]), torch.tensor(X[:4] + 1, dtype=torch.float32)
GIVEN = "Shapley values against a given background"
WEIGHTS = np.array([1.0, -2, 3])


def linear(rows):
    return np.asarray(rows) @ WEIGHTS


def judged(model, rows, explainer, **options):
    study = xw.evaluate(model, rows, {"it": explainer}, cache=False, progress=False, **options)
    return study.correctness().loc["it"]


def assert_answers(found, question, least=0.95):
    assert (found.question, found.note.startswith("Not judged")) == (question, False)
    assert found.score > least
    assert found.error_low < np.sqrt(1 - least)  # so its scale is right too


def assert_not_judged(found, reason):
    assert np.isnan(found.score)
    assert reason in found.note


def tunnel(model):
    return ca.NoiseTunnel(ca.Saliency(model))


@pytest.mark.parametrize(
    ("kind", "options", "question"),
    [
        (ca.IntegratedGradients, {}, "path from zero"),
        (ca.IntegratedGradients, {"baselines": START}, "path from a given baseline"),
        (ca.IntegratedGradients, {"baselines": 0.7}, "path from a given baseline"),
        (ca.Saliency, {}, "size of the gradient"),
        (ca.Saliency, {"abs": False}, "gradient"),
        (tunnel, {"nt_samples": 500, "stdevs": 0.5, "abs": False}, "slope over 0.5"),
        (tunnel, {"nt_samples": 500}, "size of the slope over 1"),
        (ca.InputXGradient, {}, "input × gradient"),
        (ca.GradientShap, {"baselines": STARTS, "n_samples": 900}, "path from a given background"),
        (ca.ShapleyValueSampling, {"baselines": START, "n_samples": 25}, GIVEN),
        (ca.KernelShap, {"n_samples": 60, "perturbations_per_eval": 60}, GIVEN),
        (ca.FeatureAblation, {"baselines": START}, "effect of hiding a feature"),
        (ca.Occlusion, {}, "effect of hiding a feature"),
    ],
)
def test_captum_methods_answer_their_questions(kind, options, question):
    assert_answers(judged(NET, X, partial(kind(NET).attribute, **options)), question)


@pytest.mark.parametrize(
    "explainer",
    [
        ca.DeepLift(NET),
        ca.NoiseTunnel(ca.IntegratedGradients(NET)),
        partial(tunnel(NET).attribute, nt_type="vargrad"),
        partial(ca.Occlusion(NET).attribute, sliding_window_shapes=(2,), strides=1),
        partial(ca.GradientShap(NET).attribute, baselines=lambda: STARTS),
        partial(ca.LayerConductance(NET, NET[0]).attribute, attribute_to_layer_input=True),
        ca.LayerIntegratedGradients(NET, NET[4]),
        shap.DeepExplainer(NET[:5], STARTS),
        LimeTabularExplainer(X, random_state=0),
        "deeplift",
    ],
)
def test_methods_that_define_their_own_quantity_are_not_judged(explainer):
    assert_not_judged(judged(NET, X[:4], explainer), "claims no quantity")


def test_a_baseline_for_each_channel_is_spread_over_the_image():
    model = torch.nn.Sequential(torch.nn.Flatten(), network(48))
    explainer = partial(ca.IntegratedGradients(model).attribute, baselines=START.view(1, 3, 1, 1))
    assert_answers(judged(model, normal_rows(6, 3, 4, 4), explainer), "path from a given baseline")


def test_a_noise_tunnel_moves_constant_columns_too():
    explainer = partial(tunnel(NET).attribute, nt_samples=2000, stdevs=2.0, abs=False)
    assert_answers(judged(NET, X * [0.1, 0, 0], explainer), "slope over 2")


def test_an_explainer_of_the_logits_is_not_called_wrong_about_probabilities():
    logits = network(3, activation=torch.nn.ReLU)[:5]
    for explainer in (ca.IntegratedGradients(logits), shap.GradientExplainer(logits, STARTS)):
        assert_not_judged(judged(logits, 5 * X, explainer, output="probability"), 'output="logit"')

    rows = normal_rows(60, 3)
    trees = GradientBoostingClassifier(n_estimators=10, learning_rate=1, random_state=0)
    trees.fit(rows, rows.sum(axis=1) > 1.5)
    explainer = shap.TreeExplainer(trees, rows[:5])
    found = judged(trees, rows, explainer)
    assert found.score > 0.9 or 'output="logit"' in found.note
    squashed = judged(lambda x: np.sin(trees.decision_function(x)), rows, explainer)
    assert_not_judged(squashed, "its own model's output")
    assert_answers(judged(trees, rows, explainer, output="logit"), GIVEN)


FRAME = pd.DataFrame(normal_rows(40, 3) * [1, 2, 3] + [5, 0, -5], columns=list("abc"))
SHUFFLED = FRAME[["c", "a", "b"]]
FOREST = RandomForestRegressor(3, random_state=0).fit(FRAME, FRAME.a * FRAME.b + FRAME.c)
LINE = LinearRegression().fit(FRAME, linear(FRAME))


def forest(rows):
    return FOREST.predict(pd.DataFrame(rows, columns=FRAME.columns))


@pytest.mark.parametrize(
    ("model", "build", "question"),
    [
        (FOREST, lambda: shap.TreeExplainer(FOREST, FRAME[:3]), GIVEN),
        (FOREST, lambda: shap.TreeExplainer(FOREST, FRAME), "Shapley values"),
        (FOREST, lambda: shap.KernelExplainer(forest, FRAME[:3]), GIVEN),
        (FOREST, lambda: shap.KernelExplainer(forest, shap.kmeans(FRAME, 3)), GIVEN),
        (LINE, lambda: shap.LinearExplainer(LINE, FRAME[:3]), GIVEN),
    ],
)
def test_shap_objects_keep_their_background_in_another_column_order(model, build, question):
    rows = SHUFFLED[: 40 if question != GIVEN else 8]
    assert_answers(judged(model, rows, build()), question, 0.98)


def test_expected_gradients_from_shap():
    explainer = partial(
        shap.GradientExplainer(NET, STARTS, batch_size=900).shap_values, nsamples=900
    )
    assert_answers(judged(NET, X[:4], explainer, target=0), "path from a given background")


def test_tree_shap_without_a_background_is_right_or_else_not_judged():
    rows = normal_rows(200, 3)
    twins = rows[:, :1] + 0.02 * rows
    for values in (rows, twins):
        trees = RandomForestRegressor(3, max_depth=4, max_features=1 + 2 * (values is rows))
        trees.set_params(random_state=0).fit(values, values.sum(axis=1))
        found = judged(trees, values, shap.TreeExplainer(trees))
        assert found.score > 0.9 or "background" in found.note
    apart = judged(trees, normal_rows(30, 3) + 3 * np.eye(3)[0], shap.TreeExplainer(trees))
    assert_not_judged(apart, "background")


def test_an_explanation_is_matched_or_else_not_judged():
    assert_answers(judged(LINE, FRAME, shap.LinearExplainer(LINE, FRAME)(FRAME)), "Shapley values")
    background = FRAME[:3] + 20
    explanation = shap.LinearExplainer(LINE, background)(FRAME)
    assert_not_judged(judged(LINE, FRAME, explanation), "claims=")
    claims = {"it": SHAP(background=background)}
    assert_answers(judged(LINE, FRAME, explanation, claims=claims), GIVEN)


@pytest.mark.parametrize(("around", "place"), [(True, ""), (False, ", nearer the mean")])
def test_lime_without_bins_is_a_slope_where_it_samples(around, place):
    explainer = LimeTabularExplainer(
        X, discretize_continuous=False, sample_around_instance=around, random_state=0
    )
    found = judged(lambda x: x[:, 0] ** 2 + np.sin(x[:, 1]) + x[:, 2], X, explainer)
    assert_answers(found, f"slope over 0.79 SD{place}", 0.98)


def test_lime_built_on_other_rows_or_for_images_is_not_judged():
    explainer = LimeTabularExplainer(X + 5, discretize_continuous=False, random_state=0)
    assert_not_judged(judged(lambda x: (x**2).sum(axis=1), X, explainer), "built on rows")
    for_images = partial(LimeImageExplainer(random_state=0).explain_instance, num_samples=20)
    found = judged(lambda x: x.sum(axis=(1, 2)), normal_rows(3, 8, 8), for_images)
    assert_not_judged(found, "claims no quantity")


class Products(Explainer):
    def explain_row(self, model, row, rng):
        return row * WEIGHTS


@pytest.mark.parametrize("explainer", [X * WEIGHTS, lambda model, rows: rows * WEIGHTS, Products()])
def test_claims_decide_the_question_on_a_model_with_no_gradients(explainer):
    def claiming(claim):
        return judged(linear, X, explainer, claims={"it": claim})

    assert_answers(judged(linear, X, explainer), "path from zero", 0.999)
    assert_answers(claiming("Integrated Gradients"), "path from zero", 0.999)
    assert_not_judged(claiming(None), "claims no quantity")
    mine, truth = (X * WEIGHTS).ravel(), ((X - 2) * WEIGHTS).ravel()
    share = (mine @ truth) ** 2 / (mine @ mine) / (truth @ truth)
    assert claiming(IntegratedGradients(baseline=2.0)).score == pytest.approx(share)


def test_a_declared_claim_leaves_no_excuse():
    explanation = shap.LinearExplainer(LINE, FRAME[:3] + 20)(FRAME)
    assert judged(LINE, FRAME, explanation, claims={"it": "shap"}).high < 0.5


def test_a_path_through_text_is_not_judged():
    rows = pd.DataFrame({"size": X[:, 0], "colour": list("ab") * 6})
    found = judged(lambda frame: frame["size"].to_numpy(), rows, X[:, :2], claims={"it": "ig"})
    assert found.note == "Not judged: a line between two categories passes through no real one."


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ("shap", "must be a dict"),
        ({"other": "shap"}, "key of claims"),
        ({"it": "shapp"}, "claims.*shapp"),
        ({"it": X}, "must be a name"),
        ({"it": Products()}, "must be a name"),
        ({"it": SHAP}, "is a class"),
        ({"it": IntegratedGradients(baseline=np.zeros(5))}, "baseline"),
        ({"it": SHAP(background=np.zeros((2, 5)))}, "background"),
        ({"it": "image_lime"}, "needs images"),
    ],
)
def test_a_bad_claim_is_refused_before_anything_is_explained(claims, words):
    calls = []
    with pytest.raises((TypeError, ValueError), match=words):
        judged(linear, X, lambda model, rows: calls.append(rows), claims=claims)
    assert not calls


def test_a_claim_for_a_skipped_explainer_does_no_harm():
    study = xw.evaluate(lambda rows: predict(NET, rows), X, claims={"ig": "shap"}, cache=False)
    assert study.correctness().index.tolist() == ["lime", "shap"]
