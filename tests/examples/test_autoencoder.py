import numpy as np
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio

import xaiwidgets as xw
from xaiwidgets.examples import Gaussian, load, psnr


@pytest.mark.parametrize("a", [0.3, -3])
def test_the_gaussians_constant_is_its_steepest_slope(a):
    x = torch.linspace(-10, 10, 200_001, dtype=torch.float64)
    values = Gaussian(a)(x).numpy()

    np.testing.assert_allclose(values, np.exp(-(x.numpy() ** 2) / (2 * a * a)), atol=1e-13)
    steepest = np.abs(np.diff(values)).max() / 1e-4
    assert Gaussian(a).lipschitz_constant == pytest.approx(steepest, rel=1e-6)


@pytest.mark.parametrize(("a", "error"), [(0, ValueError), (np.nan, ValueError), ("1", TypeError)])
def test_a_gaussian_needs_a_width(a, error):
    with pytest.raises(error, match="finite number other than 0"):
        Gaussian(a)


def test_a_module_is_copied_between_the_layers_and_bounded():
    mine = Gaussian(0.5)
    model, X, _ = load("iris_petals", depth=2, activation=mine, rows=60)
    layers = xw.evaluate(model, X, [], cache=False).layers()

    assert X.shape == (60, 2)
    assert model[1] is not mine
    assert mine.training
    upper = layers["lipschitz_upper"].to_numpy()
    assert upper[1] / upper[0] == pytest.approx(2 / np.sqrt(np.e), rel=1e-4)


def test_the_sharp_autoencoder_beats_the_distorted_one_and_the_mean_image():
    quality = {}
    for activation in ["sharp", "distorted"]:
        model, X, _ = load("mnist_autoencoder", activation=activation, rows=800)
        copies = model(torch.from_numpy(X).float()).detach().numpy()
        assert copies.shape == X.shape
        quality[activation] = psnr(X, copies).mean()

    mean_image = psnr(X, np.broadcast_to(X.mean(axis=0), X.shape)).mean()
    assert quality["sharp"] > max(quality["distorted"], mean_image) + 1


def test_psnr_matches_scikit_image():
    originals, copies = np.random.default_rng(0).uniform(0, 255, (2, 3, 4, 4)).astype(np.uint8)
    expected = [peak_signal_noise_ratio(*pair) for pair in zip(originals, copies, strict=True)]

    np.testing.assert_allclose(psnr(originals, copies.reshape(3, 16), peak=255), expected)
    assert np.isposinf(psnr(originals, originals)).all()
    with pytest.raises(ValueError, match="same rows"):
        psnr(originals, copies[:2])


def test_more_rows_than_there_are_is_refused():
    with pytest.raises(ValueError, match="at most 150"):
        load("iris", rows=151)
