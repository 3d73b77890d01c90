"""Sampled explainers reach their tolerance, and their standard errors cover the truth."""

import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from references import network, normal_rows, predict, shapley_values
from scipy.special import expit
from scipy.stats import norm
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsClassifier

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, ImageLIME, SmoothGrad
from xaiwidgets.explainers._trees import patterns

ALL = normal_rows(150, 7)
X = ALL[:6]
SCORE = ALL @ np.linspace(-1, 2, 7) + ALL[:, 0] * ALL[:, 1] * ALL[:, 2]


def curved(rows):
    return expit(rows @ np.linspace(-1, 2, 7) + rows[:, 0] * rows[:, 1] * rows[:, 2])


def evaluate(model, rows, explainer, **options):
    options = {"reference": ALL, "cache": False, "progress": False} | options
    return xw.evaluate(model, rows, {"it": explainer}, **options)


def brute_force(call, rows=X, background=ALL):
    return np.array([shapley_values(call, row, background) for row in rows])


def error(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)


def coverage(model, explainer, truth, rows=X, seeds=24, **options):
    covered = []
    for seed in range(seeds):
        study = evaluate(model, rows, explainer, seed=seed, **options)
        found, errors = study.to_frame("it"), study.standard_errors("it")
        if "attribution" in found:
            found, errors = found["attribution"], errors["attribution"]
        covered.append(np.abs(found.to_numpy() - truth) <= 1.96 * errors.to_numpy())
    return np.mean(covered)


def probability(model):
    model.fit(ALL, SCORE > 0)
    return model, lambda rows: model.predict_proba(rows)[:, 1]


MODELS = {
    "a curve": lambda: (curved, curved),
    "a product": lambda: (lambda rows: rows[:, 0] * rows[:, 1:].sum(axis=1) ** 2,) * 2,
    "nearest rows": lambda: probability(KNeighborsClassifier(9)),
    "a booster": lambda: probability(xgboost.XGBClassifier(n_estimators=20, max_depth=4)),
}


@pytest.mark.parametrize("name", MODELS)
def test_default_shap_is_within_its_tolerance_of_the_whole_reference(name):
    model, call = MODELS[name]()
    truth, study = brute_force(call), evaluate(model, X, "shap")
    assert error(study.attributions["it"], truth) < 0.05
    np.testing.assert_allclose(study.attributions["it"].sum(axis=1), truth.sum(axis=1), atol=1e-5)
    assert "exact" not in study.methods().replace("the trees' exact values", "")
    finer = evaluate(model, X, SHAP(tolerance=0.02)).attributions["it"]
    assert error(finer, truth) < 0.025  # the tolerance is a standard error, and no bound


@pytest.mark.parametrize("name", MODELS)
def test_shaps_intervals_cover_brute_force(name):
    model, call = MODELS[name]()
    assert 0.92 <= coverage(model, SHAP(samples=256), brute_force(call), seeds=100) <= 0.98


@pytest.mark.parametrize("as_trees", [False, True])
def test_shaps_intervals_cover_flags_that_few_rows_of_the_reference_have(as_trees):
    generator = np.random.default_rng(0)
    table = generator.normal(size=(2000, 8))
    table[:, 4:] = generator.random((2000, 4)) < [0.002, 0.004, 0.01, 0.02]

    def flagged(rows):
        plain = rows[:, :4] @ [1, -1, 0.5, 1] + rows[:, 0] * rows[:, 1]
        return expit(plain + 2 * (rows[:, 4:] * rows[:, :4]).sum(axis=1))

    model = call = flagged
    if as_trees:
        model = xgboost.XGBClassifier(n_estimators=20, max_depth=4, min_child_weight=0)
        model.fit(table, flagged(table) > generator.random(2000))

        def call(rows):
            return model.predict_proba(rows)[:, 1]

    truth = brute_force(call, table[:6], table)
    assert 0.92 <= coverage(model, SHAP(), truth, table[:6], 60, reference=table) <= 0.98


def test_the_intervals_of_a_deep_forest(monkeypatch):
    monkeypatch.setattr(patterns, "_MOST_NODES", 0)
    model = RandomForestRegressor(10, random_state=0).fit(ALL, SCORE)
    assert 0.92 <= coverage(model, SHAP(samples=32), brute_force(model.predict)) <= 0.98


def test_every_coalition_against_a_drawn_background_is_a_sample():
    assert 0.92 <= coverage(curved, SHAP(background=40), brute_force(curved), seeds=60) <= 0.98
    assert "exact" not in evaluate(curved, X, SHAP(background=40)).methods()


def test_the_intervals_of_coalitions_against_a_given_background():
    truth = brute_force(curved, background=ALL[50:55])
    assert 0.92 <= coverage(curved, SHAP(background=ALL[50:55], samples=60), truth) <= 0.98


TEXTS = ["one two three four five six seven eight nine ten", "a bb ccc dd e ffff gg h iii jj k"]


def lengths(texts):
    return np.array([np.tanh(len(text) / 12 - 2) * (1 + text.count("e")) for text in texts])


@pytest.mark.parametrize("kind", [SHAP, LIME])
def test_the_intervals_of_words(kind):
    whole = evaluate(lengths, TEXTS, kind(samples=2048), reference=None, neighbours=None)
    assert not whole.standard_errors("it")["attribution"].any()
    truth, pairs = whole.to_frame("it")["attribution"].to_numpy(), xw.neighbours.Pairs([(0, 1)])
    options = {"rows": TEXTS, "seeds": 40, "reference": None, "neighbours": pairs}
    assert 0.92 <= coverage(lengths, kind(samples=200), truth, **options) <= 0.98


def sines(rows):
    return torch.sin(3 * rows).sum(dim=1)


@pytest.mark.parametrize(
    ("explainer", "sigma"),
    [(SmoothGrad(samples=64), 0.25), (LIME(samples=512), (1 + 1 / (0.5625 * 7)) ** -0.5)],
)
def test_the_intervals_of_slopes_cover_the_closed_form(explainer, sigma):
    truth = 3 * np.cos(3 * X) * np.exp(-((3 * sigma * ALL.std(axis=0)) ** 2) / 2)
    assert 0.92 <= coverage(sines, explainer, truth, torch.tensor(X), seeds=40) <= 0.98


STEEP = 8 * np.linspace(-1, 2, 7)


def steep(rows):
    return torch.sigmoid(rows @ torch.tensor(STEEP))


def steep_slopes(rows, sigma):
    """The margin is Gaussian under the noise, so the mean gradient is one integral."""
    margins = np.linspace(-80, 80, 4001)
    density = norm.pdf(
        margins, (rows @ STEEP)[:, None], sigma * np.hypot.reduce(STEEP * ALL.std(0))
    )
    return np.outer(density @ (expit(margins) * expit(-margins)) * 0.04, STEEP)


SATURATED = ALL[(ALL @ STEEP < -12) & (ALL @ STEEP > -40)][:12]


@pytest.mark.parametrize("backend", ["batched", "captum"])
def test_smoothgrad_finds_the_gradient_of_each_saturated_row(backend):
    rows, truth = torch.tensor(SATURATED), steep_slopes(SATURATED, 0.25)
    found = evaluate(steep, rows, SmoothGrad(samples=1024, backend=backend)).attributions["it"]
    assert np.ptp(np.log10(truth[:, -1])) > 4
    np.testing.assert_allclose(found, truth, rtol=0.15)


def test_smoothgrads_intervals_cover_saturated_rows():
    rows, truth = torch.tensor(SATURATED), steep_slopes(SATURATED, 0.25)
    assert 0.92 <= coverage(steep, SmoothGrad(samples=64), truth, rows, seeds=80) <= 0.98


def test_smoothgrads_errors_allow_for_a_kink_that_no_draw_met():
    rows, sigma = np.zeros((2, 7)), 0.25 * ALL[:, 2].std()
    rows[:, 2] = -2.2 * sigma, -2.6 * sigma

    def hinge(z):
        return z[:, 0] + 20 * z[:, 2].relu()

    studies = [evaluate(hinge, torch.tensor(rows), "smoothgrad", seed=k) for k in range(20)]
    found = np.array([one.attributions["it"][:, 2] for one in studies])
    errors = np.array([one.standard_errors("it").iloc[:, 2] for one in studies])
    assert np.mean(np.abs(found - 20 * norm.cdf(rows[:, 2] / sigma)) <= 1.96 * errors) >= 0.9


def test_smoothgrad_is_not_led_to_where_the_model_is_undefined():
    rows = torch.tensor([[1.2], [1.3]], dtype=torch.float64)
    study = evaluate(lambda z: z.sqrt().sum(1), rows, "smoothgrad", reference=ALL[:, :1])
    np.testing.assert_allclose(study.attributions["it"], 0.5 / rows.sqrt(), rtol=0.05)


def test_smoothgrad_keeps_plain_draws_for_a_row_whose_search_the_model_refuses():
    def guarded(z):
        if (z < 0).any():
            raise ValueError("negative")
        return z.square().sum(1)

    rows = torch.tensor([[1.2], [9.0]], dtype=torch.float64)
    study = evaluate(guarded, rows, SmoothGrad(samples=64), reference=ALL[:, :1] + 9)
    np.testing.assert_allclose(study.attributions["it"], 2 * rows)


def test_limes_errors_allow_for_a_jump_that_no_sample_met():
    def step(rows):
        return (rows[:, 0] > 1.5) * 1.0

    width, rows = (1 + 1 / (0.5625 * 7)) ** -0.5 * ALL[:, 0].std(), np.zeros((2, 7))
    rows[:, 0] = 1.5 - 4 * width, 1.5
    study = evaluate(step, rows, LIME(samples=512))
    found, errors = study.attributions["it"][:, 0], study.standard_errors("it").to_numpy()[:, 0]
    assert found[0] == 0
    assert norm.pdf(4) / width < 1.96 * errors[0] < errors[1]


def test_image_limes_intervals_cover_the_effects_of_a_product():
    tiles, images = np.kron(np.arange(4).reshape(2, 2), np.ones((2, 2))), np.ones((2, 4, 4))
    images[1] *= 0.9

    def product(rows):
        return rows[:, ::2, ::2].prod(axis=(1, 2))

    # Under a flat kernel, each other tile shows half of the time.
    explainer = ImageLIME(segments=tiles, fill=0, sigma=1e6, samples=400)
    truth = product(images)[:, None] / 8
    assert 0.92 <= coverage(product, explainer, truth, images, 60, reference=None) <= 0.98


def test_a_superpixel_counts_as_one_reason_and_k_is_named_as_the_limit():
    tiles, images = np.kron(np.arange(4).reshape(2, 2), np.ones((2, 2))), np.ones((3, 4, 4))
    images[1:] *= [[[0.9]], [[0.8]]]

    def judged(**settings):
        explainer = ImageLIME(segments=tiles, fill=0, **settings)
        return evaluate(
            lambda z: np.tanh((z * 2**tiles).sum((1, 2)) / 99), images, explainer, reference=None
        )

    assert judged().correctness().loc["it", "reasons"] == 1
    assert "raise k" in str(judged(k=1).verdict())


@pytest.mark.parametrize("kind", [SHAP, LIME, SmoothGrad])
def test_the_count_follows_the_tolerance_and_not_the_batch(kind):
    model = network(7, activation=torch.nn.ReLU).double()
    study, loose = (evaluate(model, ALL[:40], kind(tolerance=one)) for one in (0.01, 0.5))
    sizes = [np.linalg.norm(one.standard_errors("it")) for one in (study, loose)]
    assert sizes[0] < 0.8 * sizes[1]
    for rows in (slice(3, 4), predict(model, ALL[:40]).argmax(axis=1) == 0):
        alone = evaluate(model, ALL[:40][rows], kind(tolerance=0.01)).attributions["it"]
        np.testing.assert_allclose(alone, study.attributions["it"][rows], atol=1e-12)


def test_samples_caps_the_work_and_that_is_said():
    calls = []

    def counted(rows):
        calls.append(len(rows))
        return np.sin(5 * rows.prod(axis=1))

    study = evaluate(counted, ALL, SHAP(samples=50))
    assert sum(calls) < 1.05 * 20 * 50 * len(ALL)
    assert "the cap" in study.methods()
    assert "the cap" not in evaluate(curved, X, SHAP(samples=10**7)).methods()


def test_a_feature_that_the_model_ignores_gets_zero():
    found = evaluate(lambda rows: curved(rows * (np.arange(7) != 4)), X, "shap").attributions["it"]
    assert not found[:, 4].any()


def test_errors_are_zero_where_exact_and_unknown_for_a_function(tmp_path):
    table = pd.DataFrame(ALL[:30, :3] * [1, 10, 100], columns=list("abc"))
    explainers = ["shap", "lime", "occlusion", lambda model, rows: rows]
    study = xw.evaluate(lambda rows: np.sin(rows.prod(axis=1)), table, explainers, scale="standard")
    for name in ("shap", "occlusion"):
        pd.testing.assert_frame_equal(study.standard_errors(name), 0 * study.to_frame(name).abs())
    with pytest.raises(ValueError, match="no standard errors"):
        study.standard_errors("function")
    study.save(tmp_path / "study.xaiw")
    loaded = xw.load(tmp_path / "study.xaiw").standard_errors("lime")
    pd.testing.assert_frame_equal(loaded, study.standard_errors("lime"))
    assert loaded.mean().max() < 3 * loaded.mean().min()  # all count for one standard deviation
