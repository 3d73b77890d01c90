"""Only pictures are read as pictures."""

import numpy as np
import pytest
from scipy.ndimage import zoom
from sklearn.datasets import load_digits, load_sample_image

import xaiwidgets as xw
from xaiwidgets._study.study import analysis_of

RNG = np.random.default_rng(0)
PHOTO = load_sample_image("china.jpg")[..., 1].astype(float)
DIGITS = zoom(load_digits().images[:200], (1, 2, 2), order=1)


def noise(*shape):
    return RNG.normal(size=(20, *shape))


def read(X, **options):
    return analysis_of(xw.Study(X, {"mine": X}, **options)).record.data


SERIES = {
    "two channels": (noise(12, 2), "time"),
    "channels first": (noise(3, 50), "channel"),
    "many walks": (noise(200, 32).cumsum(axis=1), "time"),
    "square walks": (noise(16, 16).cumsum(axis=1), "time"),
    "walks scaled to 0 to 1": (0.5 + noise(12, 20).cumsum(axis=2) / 50, "channel"),
    "all in kelvin": (noise(16, 12) + 290, "time"),
    "returns": (noise(20, 10) / 100, "time"),
    "unlike spreads": (noise(24, 12) * np.logspace(-2, 2, 12), "time"),
    "one channel in kelvin": (noise(24, 12) + 290 * (np.arange(12) == 3), "time"),
    "more channels than steps": (noise(6, 12) * np.logspace(-2, 2, 12), "time"),
    "square, in several units": (noise(10, 10) * np.logspace(-2, 2, 10), "time"),
}


@pytest.mark.parametrize("case", SERIES)
def test_what_may_be_a_series_needs_its_axes(case):
    X, first = SERIES[case]
    with pytest.raises(ValueError, match=rf'axes=\("{first}", .* or axes=\("height", "width"\)'):
        read(X)
    assert read(X, axes=("height", "width")).kind == "images"


@pytest.mark.parametrize(
    "X",
    [
        DIGITS,
        load_digits().images,
        load_digits().images[:3],
        load_digits().images[load_digits().target == 1],
        np.where(DIGITS > 8, DIGITS, 0).reshape(200, -1),
        (DIGITS - 5) / 1.5,
        np.array([PHOTO[k : k + 32, :128] for k in range(0, 300, 30)]),
        np.array([200 * PHOTO[k : k + 32, :32] for k in range(0, 300, 30)]),
        noise(8, 8),
        noise(12, 16),
    ],
)
def test_pictures_need_no_axes(X):
    assert read(X).kind == "images"


@pytest.mark.parametrize(
    "X",
    [
        RNG.poisson(0.3, (40, 400)),
        np.maximum(noise(1024), 0),
        np.eye(256)[RNG.integers(256, size=40)],
        np.maximum(noise(256).cumsum(axis=1), 0),
    ],
    ids=["word counts", "activations", "one-hot", "rainfall"],
)
def test_a_square_number_of_columns_makes_no_picture(X):
    assert read(X).kind == "table"


def test_axes_say_where_the_channels_of_an_image_are():
    X = noise(4, 6, 3)
    assert read(X, axes=("height", "width", "channel")).picture == (4, 6, 3, False)
    assert read(X, axes=("channel", "height", "width")).picture == (6, 3, 4, True)
    with pytest.raises(ValueError, match="For images, axes must be"):
        read(X, axes=("height", "width"))
