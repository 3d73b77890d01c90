import numpy as np
import pytest
from references import linear_module, network, normal_rows, predict
from scipy.stats import kstest

import xaiwidgets as xw
from xaiwidgets._engine import chunks
from xaiwidgets._metrics.perturbation import ball_offsets
from xaiwidgets.explainers import SHAP

X = normal_rows(30, 3)


@pytest.mark.parametrize("p", [1, 2, 5, np.inf])
def test_points_are_uniform_in_the_ball(p):
    generator = np.random.default_rng(0)
    points, cube = ball_offsets((4000, 3), p, generator), generator.uniform(-1, 1, (40_000, 3))
    inside = cube[np.linalg.norm(cube, ord=p, axis=1) <= 1]
    assert kstest(np.linalg.norm(points, ord=p, axis=1) ** 3, "uniform").pvalue > 0.01
    assert kstest(points[:, 0], inside[:, 0]).pvalue > 0.01


@pytest.mark.parametrize("p", [1, 2])
def test_scores_come_from_each_rows_worst_point(p):
    seen = []

    def cubes(model, rows):
        seen.append(rows)
        return rows**3

    model = network(3).double()
    study = xw.evaluate(model, X, [cubes], neighbours=7, r=0.01, p=p)
    points = seen[-1].reshape(8, 30, 3)[1:]
    distances = np.linalg.norm(points - X, ord=p, axis=2)
    assert 0.009 < distances.max() <= 0.01
    ratios = np.linalg.norm(points**3 - X**3, ord=p, axis=2) / distances
    worst = ratios.max(axis=0)
    np.testing.assert_allclose(study.local_lipschitz("cubes"), worst)
    np.testing.assert_allclose(study.average_sensitivity("cubes"), ratios.mean(axis=0))
    assert study.normalised_astuteness("cubes") == pytest.approx(1 - worst.mean() / worst.max())
    assert study.astuteness("cubes", 2) == np.mean(worst <= 2) == study.intervals(2).iloc[0, 0]
    assert study.worst_pairs("cubes", k=3)["i"].tolist() == np.argsort(-worst)[:3].tolist()
    moved = predict(model, points.reshape(-1, 3)).reshape(7, 30, 3) - predict(model, X)
    own = (np.linalg.norm(moved, ord=p, axis=2) / distances).max(axis=0)
    np.testing.assert_allclose(study.local_lipschitz("model"), own)
    assert "7 sampled neighbours" in repr(study)


def test_tiny_radii_measure_the_explainer_and_not_its_sampler():
    rows = normal_rows(6, 14)
    rows[:, 0] = 1  # constant in the data, but not in the ball
    study = xw.evaluate(
        network(14).double(),
        rows,
        ["smoothgrad", "lime", SHAP(samples=100)],
        neighbours=4,
        target=0,
    )
    small, smaller = (study.summary(r)["max_ratio"] for r in (1e-3, 1e-6))
    np.testing.assert_allclose(smaller, small, rtol=0.02)


def test_a_single_image():
    weights, image = normal_rows(36), normal_rows(1, 36, seed=1)
    study = xw.evaluate(linear_module(np.sign(weights)), image, neighbours=5, r=0.5)
    assert list(study.attributions) == ["ig", "smoothgrad", "lime"]
    np.testing.assert_allclose(study.summary()["max_ratio"], [1, 0, 0], atol=1e-9)
    assert "too few rows" in str(study.verdict())


def test_radii_are_cached_and_saved(tmp_path, monkeypatch):
    study = xw.evaluate(network(3), X, ["ig"], neighbours=3)
    expected = study.summary([0.25, study.median_distance])
    monkeypatch.setattr(chunks, "explain_chunk", None)
    again = xw.evaluate(network(3), X, ["ig"], neighbours=3)
    np.testing.assert_allclose(again.summary(0.25), expected.loc[0.25], rtol=1e-12)
    study.save(tmp_path / "study")
    loaded = xw.load(tmp_path / "study")
    assert loaded.summary([0.25, study.median_distance]).equals(expected)
    with pytest.raises(ValueError, match=r"needs the model.*r = 0\.25"):
        loaded.summary(0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"r": 1}, "needs neighbours="),
        ({"neighbours": 0}, "neighbours must be"),
        ({"neighbours": 3, "r": 0}, "r must be above 0"),
        ({"neighbours": 3, "explainers": {"mine": X}}, "'mine' is a fixed array"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        xw.evaluate(network(3), X, **options)
