"""Quantus and captum, fed the same perturbations, must give the same numbers."""

import captum.attr
import captum.metrics
import numpy as np
import pytest
import torch
from references import import_quantus, network, normal_rows, predict

import xaiwidgets as xw
from xaiwidgets._checks.field_metrics import perturbed
from xaiwidgets._engine import chunks

quantus = import_quantus()

X = normal_rows(25, 5).astype(np.float32)
MODEL = network(5).eval()
TARGETS = predict(MODEL, X).argmax(axis=1)
SAMPLES = 6


def gradients(model, inputs, targets, **options):
    rows = torch.tensor(inputs, dtype=torch.float32, requires_grad=True)
    return captum.attr.Saliency(model).attribute(rows, torch.tensor(targets), abs=False).numpy()


@pytest.fixture(scope="module")
def study():
    return xw.evaluate(MODEL, X, ["saliency"])


@pytest.mark.parametrize(
    ("column", "metric"),
    [
        ("max_sensitivity", quantus.MaxSensitivity),
        ("avg_sensitivity", quantus.AvgSensitivity),
        ("relative_input_stability", quantus.RelativeInputStability),
        ("relative_output_stability", quantus.RelativeOutputStability),
        ("relative_representation_stability", quantus.RelativeRepresentationStability),
    ],
)
def test_each_equals_quantus(study, column, metric):
    copies = iter(perturbed(study._analysis.live, np.arange(25), SAMPLES, 0.2).astype(np.float32))
    theirs = metric(
        nr_samples=SAMPLES, perturb_func=lambda arr, **options: next(copies), disable_warnings=True
    )(MODEL, X, TARGETS, explain_func=gradients, channel_first=True, softmax=True)
    ours = study.field_metrics(samples=SAMPLES, per_row=True).loc["saliency"]
    # Quantus gives up on a row if any perturbation changes its class; those are left out here.
    compared = np.isfinite(theirs)
    if "relative" in column:
        np.testing.assert_array_equal(compared, ours["prediction_changes"] == 0)
    assert compared.sum() > 15
    np.testing.assert_allclose(ours[column][compared], np.array(theirs)[compared], rtol=2e-3)


def test_max_sensitivity_equals_captum(study):
    copies = torch.tensor(
        perturbed(study._analysis.live, np.arange(25), 10, 0.02), dtype=torch.float32
    )
    theirs = captum.metrics.sensitivity_max(
        captum.attr.Saliency(MODEL).attribute,
        torch.tensor(X, requires_grad=True),
        perturb_func=lambda inputs: copies.transpose(0, 1).reshape(-1, 5).requires_grad_(),
        target=torch.tensor(TARGETS),
        abs=False,
    )
    ours = study.field_metrics(samples=10, noise=0.02, per_row=True)["max_sensitivity"]
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)


def test_the_noise_is_uniform_as_in_quantus(study):
    noise = perturbed(study._analysis.live, np.arange(25), 400, 0.2) - X
    np.testing.assert_allclose(
        np.quantile(noise, [0, 0.25, 0.5, 1]), [-0.2, -0.1, 0, 0.2], atol=3e-3
    )


def test_perturbations_are_explained_once(study, monkeypatch):
    first = study.field_metrics()
    monkeypatch.setattr(chunks, "explain_chunk", None)
    assert study.field_metrics().equals(first)
