import numpy as np
import pretrained
import pytest
import torch
import transformers
from captum import attr
from references import import_quantus
from scipy.ndimage import sobel
from skimage import data, transform
from torch import nn

import xaiwidgets as xw
from xaiwidgets._metrics.maps import rank_correlation
from xaiwidgets.explainers import SHAP, GradCAM, Occlusion
from xaiwidgets.neighbours import Perturbed

quantus = import_quantus()
pytestmark = pytest.mark.filterwarnings("ignore:X looks like a slice")
RNG = np.random.default_rng(0)
MASKS = np.zeros((10, 40, 40), bool)
for mask, (top, left) in zip(MASKS, RNG.integers(0, 28, (10, 2)), strict=True):
    mask[top : top + 12, left : left + 12] = True
X = (
    0.1 * RNG.random((10, 3, 40, 40)) + MASKS[:, None] * RNG.uniform(0.5, 1, (10, 3, 1, 1))
).astype("f4")


def finder():
    """Its second output rises with bright patches."""
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, 2, 1),
        nn.ReLU(),
        nn.Conv2d(8, 8, 3, 2, 1),
        nn.ReLU(inplace=True),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(8, 2),
    )
    optimiser = torch.optim.Adam(model.parameters(), 0.03)
    rows, labels = torch.tensor(np.vstack([X % 0.1, X])), torch.arange(20) // 10
    for _ in range(40):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(rows), labels).backward()
        optimiser.step()
    return model.eval()


MODEL = finder()


def evaluate(explainers, model=MODEL, rows=X, **options):
    return xw.evaluate(model, rows, explainers, progress=False, **options)


def by_captum(forward, layer, rows, target):
    maps = attr.LayerGradCam(forward, layer).attribute(torch.as_tensor(rows), target=target)
    return (
        attr.LayerAttribution.interpolate(maps, rows.shape[2:], "bilinear")
        .detach()
        .numpy()
        .repeat(3, 1)
    )


@pytest.mark.parametrize(("given", "layer"), [(None, 2), ("1", 1), (MODEL[0], 0)])
def test_grad_cam_equals_captum(given, layer):
    found = evaluate([GradCAM(layer=given)]).attributions["gradcam"]
    np.testing.assert_allclose(found, by_captum(MODEL, MODEL[layer], X, 1), atol=1e-6)


@pytest.mark.parametrize(
    ("layer", "message"), [("9", "no layer '9'"), ("6", "no maps"), (nn.ReLU(), "no part")]
)
def test_a_bad_layer_is_named(layer, message):
    with pytest.raises(ValueError, match=message):
        evaluate([GradCAM(layer=layer)])


def test_grad_cam_finds_the_tokens_of_a_transformer():
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    model = transformers.ViTForImageClassification(
        transformers.ViTConfig(**sizes, image_size=40, patch_size=8)
    )
    study = evaluate(["gradcam"], model)
    assert "1.layernorm_before" in study.methods()
    assert study.attributions["gradcam"].std(axis=(2, 3)).all()


@pytest.mark.slow
def test_grad_cam_finds_the_cat_for_a_real_resnet():
    name = pretrained.require(pretrained.RESNET)
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    photos = np.array([transform.resize(one(), (224, 224)) for one in (data.chelsea, data.coffee)])
    rows = ((photos - 0.45) / 0.225).transpose(0, 3, 1, 2).astype("f4")
    study = evaluate(["gradcam"], model, rows, cache=False)
    assert "cat" in study.by_row("gradcam", np.inf).predicted[0]
    targets = model(torch.tensor(rows)).logits.argmax(1)
    expected = by_captum(lambda x: model(x).logits, model.resnet.encoder.stages[-1], rows, targets)
    np.testing.assert_allclose(study.attributions["gradcam"], expected, atol=1e-4)


def test_occlusion_by_window_equals_captum():
    expected = attr.Occlusion(MODEL).attribute(torch.tensor(X), (3, 8, 20), (3, 8, 20), target=1)
    study = evaluate([Occlusion(window=(8, 20))])
    np.testing.assert_allclose(study.attributions["occlusion"], expected, atol=1e-5)
    assert study.correctness().score["occlusion"] > 0.999


def test_shap_over_superpixels_equals_captum():
    labels = np.add.outer(np.arange(40) // 20 * 2, np.arange(40) // 25)
    study = evaluate([SHAP(segments=labels)], rows=X[:2])
    fill = torch.tensor(np.median(X[:2], axis=(2, 3), keepdims=True) + 0 * X[:2])
    values = attr.ShapleyValues(MODEL).attribute(
        torch.tensor(X[:2]), fill, 1, feature_mask=torch.tensor(labels)[None, None]
    )
    sizes = 3 * np.bincount(labels.ravel())[labels]
    np.testing.assert_allclose(study.attributions["shap"] * sizes, values, atol=1e-4)


def edges(model, rows):
    return np.abs(sobel(rows, 2)) + np.abs(sobel(rows, 3))


def test_spot_checks_over_superpixels_tell_right_from_wrong():
    right = evaluate(["shap"]).attributions["shap"]
    study = evaluate({"shap": "shap", "mirrored": right[..., ::-1]}, claims={"mirrored": "shap"})
    assert study.correctness().question["shap"] == "Shapley values of superpixels"
    assert (study.verdict().ranking, study.verdict().uninformative) == ([["shap"]], ["mirrored"])


def test_the_verdict_falls_back_on_the_weaker_checks():
    backwards = -evaluate(["gradcam"]).attributions["gradcam"]
    explainers = {"gradcam": "gradcam", "edges": edges, "backwards": backwards}
    verdict = evaluate(explainers, claims={"edges": None, "backwards": None}).verdict()
    assert (verdict.ranking, verdict.uninformative) == ([["gradcam"]], ["edges", "backwards"])
    assert "prefer Grad-CAM with care" in verdict.sentences[0]
    assert "weaker than spot checks" in verdict.sentences[0]
    assert "hardly changes when the model's weights are randomised" in verdict.sentences[1]


def test_the_checks_equal_those_of_quantus():
    values = RNG.normal(size=X.shape)
    study = evaluate({"noise": values, "saliency": "saliency", "edges": edges})
    given = {
        "model": MODEL,
        "x_batch": X,
        "y_batch": np.ones(10, int),
        "device": "cpu",
        "softmax": False,
    }
    quiet = {"disable_warnings": True, "normalise": False}
    found = study.field_metrics(samples=1, masks=MASKS, per_row=True).loc["noise"]
    np.testing.assert_allclose(
        found.sparseness, quantus.Sparseness(**quiet)(a_batch=values, **given), atol=1e-5
    )
    inside = quantus.AttributionLocalisation(**quiet)(
        a_batch=np.abs(values).sum(axis=1, keepdims=True), s_batch=MASKS[:, None], **given
    )
    np.testing.assert_allclose(found.localisation, inside)
    np.testing.assert_allclose(found.localisation_random, MASKS.mean(axis=(1, 2)))
    np.testing.assert_allclose(found.sparseness_random, np.sqrt(2) - 1, atol=0.02)

    # Quantus flips values of every channel, but wants a step that divides one channel.
    flipping = quantus.PixelFlipping(features_in_step=200, perturb_baseline=0.0, **quiet)
    curves = study.faithfulness(curves=True).loc["noise"]
    np.testing.assert_allclose(
        curves.deletion[1:], np.mean(flipping(a_batch=values, **given), 0)[2::3], atol=1e-4
    )
    backwards = np.mean(flipping(a_batch=-values, **given), 0)[2::3]
    np.testing.assert_allclose(curves.insertion[::-1][1:], backwards, atol=1e-4)

    flat = values.reshape(10, -1)
    ours = rank_correlation(flat, X.reshape(10, -1), np.ones(flat.shape, bool))
    theirs = [
        quantus.similarity_func.correlation_spearman(a, b.ravel())
        for a, b in zip(flat, X, strict=True)
    ]
    np.testing.assert_allclose(ours, theirs)
    alike = study.faithfulness().randomised_similarity
    assert np.isnan(alike["noise"])
    assert alike["edges"] == pytest.approx(1)
    assert abs(alike["saliency"]) < 0.3


def test_randomising_leaves_the_model_and_the_study_as_they_were():
    before = [one.clone() for one in MODEL.parameters()]
    study = evaluate(["saliency"], cache=False)
    study.faithfulness()
    assert all(map(torch.equal, before, MODEL.parameters()))
    again = study.explain(X[:1] + 1e-6, "saliency").to_numpy()
    np.testing.assert_allclose(again, study.to_frame("saliency")[:1], atol=1e-3)


def test_photographs_work_everywhere(works_everywhere):
    study = evaluate(None, neighbours=Perturbed("shift", "flip"))
    assert list(study.attributions) == ["gradcam", "shap"]
    assert study.verdict().sentences[0].startswith("Prefer SHAP for what each superpixel adds")
    works_everywhere(study, MODEL)
