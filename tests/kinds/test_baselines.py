"""Where zero lies far outside the data, contributions are measured from the mean."""

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits, load_sample_image
from torch import nn

import xaiwidgets as xw
from xaiwidgets._study.study import analysis_of
from xaiwidgets._views.wording import facts
from xaiwidgets.explainers import IntegratedGradients, Occlusion
from xaiwidgets.explainers._choice import from_recipe

RNG = np.random.default_rng(0)
NEAR = RNG.normal(size=200)
KELVIN = 290 + RNG.normal(size=200)
NAMES = ["ig", "deeplift", "occlusion"]
FAR = {
    "kelvin": KELVIN,
    "negative": -KELVIN,
    "tiny": 1e-6 * KELVIN,
    "years": RNG.integers(1990, 2025, 200),
    "constant": np.full(200, 7.0),
    "a failed sensor": np.where(np.arange(200) % 50, KELVIN, 0),
    "a huge outlier": np.where(np.arange(200), KELVIN, 1e5),
    "skewed": 1000 + RNG.lognormal(size=200),
}
NOT_FAR = {
    "standardised": RNG.normal(size=200),
    "shares": RNG.random(200),
    "incomes": RNG.lognormal(10, 1, 200),
    "counts": RNG.poisson(3, 200),
    "zeros": np.zeros(200),
    "a flag that is nearly always set": np.arange(200) > 1,
}


def summing(X):
    layer = nn.Linear(X[0].size, 1, dtype=torch.float64)
    nn.init.ones_(layer.weight)
    nn.init.zeros_(layer.bias)
    return nn.Sequential(nn.Flatten(), layer)


def evaluate(X, explainers=NAMES, **options):
    return xw.evaluate(summing(X), X, explainers, progress=False, cache=False, **options)


def says_mean(study):
    record = analysis_of(study).record
    said = {"zero lies far" in text for text in (study.methods(), *facts(record, record.data)[:1])}
    (only,) = said
    return only


@pytest.mark.parametrize("case", [*FAR, *NOT_FAR])
def test_one_far_column_moves_the_baseline_to_the_mean_of_the_reference(case):
    known = np.column_stack([NEAR, (FAR | NOT_FAR)[case]])
    study = evaluate(known[:20], reference=known, scale="standard")
    expected = known[:20] - (known.mean(axis=0) if case in FAR else 0)
    for name in NAMES:
        np.testing.assert_allclose(study.attributions[name], expected, atol=1e-7)
    assert says_mean(study) == (case in FAR)


def test_missing_numbers_do_not_hide_a_far_column():
    X = np.column_stack([NEAR, np.where(np.arange(200) % 2, KELVIN, np.nan)])
    study = xw.evaluate(lambda rows: np.nan_to_num(rows[:, 1], nan=290), X, ["occlusion"])
    expected = X[1::2, 1] - np.nanmean(X[:, 1])
    np.testing.assert_allclose(study.attributions["occlusion"][1::2, 1], expected)


def test_a_given_zero_stays_and_so_does_that_of_input_x_gradient():
    X = np.column_stack([NEAR, KELVIN])[:20]
    study = evaluate(
        X, [IntegratedGradients(baseline=0), Occlusion(baseline=0), "input_x_gradient"]
    )
    for found in study.attributions.values():
        np.testing.assert_allclose(found, X)
    assert not says_mean(study)
    assert "from zero by definition" in study.methods()


@pytest.mark.parametrize("rows", [60, 1])
def test_a_channel_in_kelvin_does_not_lead(rows):
    X = np.random.default_rng(1).normal(size=(rows, 12, 2)) + np.array([0, 290])
    study = evaluate(X, axes=("time", "channel"), neighbours=2, r=0.1)
    by_channel = X - X.mean(axis=(0, 1))
    by_step = X - X.mean(axis=0) if rows > 1 else by_channel
    by_window = by_channel.reshape(rows, 6, 2, 2).sum(axis=2).repeat(2, axis=1)
    for name, expected in zip(NAMES, [by_step, by_step, by_window], strict=True):
        np.testing.assert_allclose(study.attributions[name], expected, atol=1e-9)
    assert says_mean(study)


def test_several_inputs_start_from_the_mean():
    class Both(nn.Module):
        def forward(self, dose, heat):
            return dose.sum(1) + heat.sum(1)

    X = torch.tensor(NEAR[:20, None]), torch.tensor(KELVIN[:40].reshape(20, 2))
    study = xw.evaluate(Both(), X, ["ig", "occlusion"], progress=False)
    for _, heat in study.attributions.values():
        np.testing.assert_allclose(heat, X[1] - X[1].mean(0), atol=1e-4)


def test_one_row_with_no_reference_has_only_zero_to_start_from():
    study = evaluate(np.array([[1.0, 290]]), ["ig"], neighbours=2, r=0.1)
    np.testing.assert_allclose(study.attributions["ig"], [[1, 290]])
    assert "zero baseline" in study.methods()


def patches(side):
    photo = load_sample_image("china.jpg") / 1020 + 0.7
    return np.array([photo[200 : 200 + side, k : k + side] for k in range(0, 600, 30)])


@pytest.mark.parametrize(
    "made",
    [
        lambda: patches(8),
        lambda: patches(16)[..., 0],
        lambda: patches(16)[..., 0].reshape(20, -1),
        lambda: patches(16).reshape(20, -1),
        lambda: patches(16).transpose(0, 3, 1, 2).reshape(20, -1),
        lambda: (load_digits().data[:40] - 5) / 6,
        lambda: np.random.default_rng(0).uniform(0.8, 1, (20, 2, 3, 3, 3)),
    ],
    ids=["colour", "grey", "flat", "flat colour", "flat planes", "normalised digits", "volumes"],
)
def test_pictures_keep_zero(made):
    X = made()
    study = evaluate(X, ["ig"])
    np.testing.assert_allclose(study.attributions["ig"], X, atol=1e-9)


def test_maps_in_several_units_have_their_own_noise_and_start_from_the_mean():
    spreads = np.array([5, 0.001, 300])[:, None, None]
    X = (60 + np.random.default_rng(0).normal(size=(20, 3, 6, 6))) * spreads
    study = evaluate(X, ["ig", "saliency"], scale="standard")
    np.testing.assert_allclose(study.attributions["ig"], X - X.mean(axis=0), atol=1e-7)
    np.testing.assert_allclose(study.attributions["saliency"][0, :, 0, 0], X.std(axis=(0, 2, 3)))


def test_the_verdict_and_a_claim_ask_for_the_path_from_the_mean():
    X = np.column_stack([NEAR, KELVIN])[:40]
    explainers = {name: name for name in NAMES} | {"mine": X - X.mean(axis=0), "from zero": X}
    table = evaluate(X, explainers, claims={"mine": "ig"}).correctness().drop("deeplift")
    assert (table.score > 0.99).all()
    assert table.question["ig"] == table.question["mine"] == "path from the mean"
    assert table.question["from zero"] == "path from zero"


@pytest.mark.parametrize("earlier", [False, True])
def test_a_loaded_study_keeps_its_baseline(tmp_path, earlier):
    X = np.column_stack([NEAR, KELVIN])[:20]
    from_zero = [IntegratedGradients(baseline=0), Occlusion(baseline=0)]
    study = evaluate(X, from_zero if earlier else NAMES)
    if earlier:  # its recipes named no baseline, or None
        methods = analysis_of(study).record.methods
        methods["ig"].recipe["baseline"] = None
        del methods["occlusion"].recipe["baseline"]
    study.save(tmp_path / "study.xaiw")
    loaded = xw.load(tmp_path / "study.xaiw", model=summing(X))
    for name in study.attributions:
        expected = X[:2] + 1 - (0 if earlier else X.mean(axis=0))
        np.testing.assert_allclose(loaded.explain(X[:2] + 1, name), expected, atol=1e-9)


def test_a_row_does_not_depend_on_its_batch():
    known = np.column_stack([NEAR, KELVIN])
    rows = np.vstack([known[:1], RNG.normal(size=(19, 2))])  # zero is among these
    for X in (rows, rows[:1]):
        study = evaluate(X, reference=known)
        for name in NAMES:
            np.testing.assert_allclose(study.attributions[name][0], known[0] - known.mean(axis=0))


def test_a_recipe_holds_the_mean_itself():
    known = np.column_stack([NEAR, KELVIN])
    record = analysis_of(evaluate(known[:20], reference=known)).record
    for name, method in record.methods.items():
        again = evaluate(known[:20], {name: from_recipe(method.recipe, record.data)})
        np.testing.assert_allclose(again.attributions[name], known[:20] - known.mean(axis=0))


@pytest.mark.parametrize("unit", [1, 300, 5000])
def test_the_default_steps_find_a_threshold_in_raw_units(unit):
    class Threshold(nn.Module):
        def forward(self, rows):
            return torch.tanh(rows[:, 0] - 0.3 * unit)

    X = unit * np.random.default_rng(0).random((20, 2))
    found = xw.evaluate(Threshold(), X, ["ig"], cache=False).attributions["ig"]
    expected = np.tanh(X[:, 0] - 0.3 * unit) + np.tanh(0.3 * unit)
    np.testing.assert_allclose(found[:, 0], expected, rtol=0.06, atol=1e-4)


def test_a_weak_channel_in_kelvin_is_no_reason():
    class Forecast(nn.Module):
        def forward(self, x):
            return x[:, -1, 0] + 0.05 * (x[:, -1, 1] - 290)

    X = np.random.default_rng(0).normal(size=(60, 12, 2)) + np.array([0, 290])
    study = xw.evaluate(Forecast(), X, NAMES, axes=("time", "channel"), scale="standard")
    for name in NAMES:
        first, second = study.to_frame(name, by="channel").abs().mean()
        assert first > 10 * second
