import numpy as np
import pytest
import torch

import xaiwidgets as xw
from xaiwidgets._study.study import analysis_of
from xaiwidgets.explainers import Occlusion
from xaiwidgets.neighbours import Perturbed

SPREADS = np.array([900, 0.02, 1])
X = 5 + np.random.default_rng(0).normal(size=(30, 20, 3)) * SPREADS
WEIGHTS = np.linspace(0, 1, 20)[:, None] / SPREADS
AXES = ("time", "channel")


def linear(rows):
    return (rows * WEIGHTS).sum(axis=(1, 2))


def evaluate(model=linear, rows=X, explainers=("lime",), **options):
    options = {"axes": AXES, "scale": "standard"} | options
    return xw.evaluate(model, rows, explainers, progress=False, **options)


def test_each_channel_has_its_own_noise_and_scale():
    seen = []
    study = evaluate(lambda rows: seen.append(rows) or linear(rows), cache=False)
    widest = max(seen, key=len)
    np.testing.assert_allclose(widest[:1000].std(axis=0).mean(axis=0), SPREADS, rtol=0.1)
    spreads = X.std(axis=(0, 1))
    np.testing.assert_allclose(study.attributions["lime"][0], WEIGHTS * spreads, atol=1e-6)


def test_either_order_of_axes_gives_the_same():
    one = evaluate(explainers=[Occlusion(window=5)])
    other = evaluate(
        lambda rows: linear(rows.swapaxes(1, 2)),
        X.swapaxes(1, 2),
        [Occlusion(window=5)],
        axes=AXES[::-1],
    )
    drops = ((X - X.mean(axis=(0, 1))) * WEIGHTS).reshape(30, 4, 5, 3).sum(axis=2).repeat(5, axis=1)
    np.testing.assert_allclose(one.attributions["occlusion"], drops, atol=1e-9)
    np.testing.assert_allclose(other.attributions["occlusion"].swapaxes(1, 2), drops, atol=1e-9)
    for study in (one, other):
        by_window = study.to_frame("occlusion", by="window")
        np.testing.assert_allclose(by_window["steps 2–3"], drops[:, 2:4].sum(axis=(1, 2)))
        np.testing.assert_allclose(study.to_frame("occlusion", by="channel"), drops.sum(axis=1))


def test_a_long_series_gets_shap_by_window():
    rows = np.random.default_rng(1).normal(size=(12, 2100, 2))
    study = evaluate(lambda rows: rows[:, :210, 1].sum(axis=1), rows, ["shap"])
    expected = rows[:, :210, 1].sum(axis=1) - 210 * rows[..., 1].mean()
    np.testing.assert_allclose(study.to_frame("shap", by="window")["steps 0–209"], expected)
    assert study.correctness().score["shap"] > 0.99


@pytest.mark.parametrize("order", [1, -1])
def test_a_shift_keeps_the_lags_in_place_and_never_wraps(order):
    class Newest(torch.nn.Module):
        def forward(self, rows):
            return rows[:, -1, 0] if order == 1 else rows[:, 0, -1]

    rows = X if order == 1 else X.swapaxes(1, 2)
    study = evaluate(
        Newest(), rows, ["smoothgrad"], axes=AXES[::order], neighbours=Perturbed("shift")
    )
    assert study.summary().max_ratio["smoothgrad"] == 0
    assert "moved back" not in study.methods()
    copies = analysis_of(study).pairs.made["copies"].reshape(rows.shape)
    expected = np.concatenate([X[:, :1], X[:, :-1]], axis=1)
    np.testing.assert_array_equal(copies if order == 1 else copies.swapaxes(1, 2), expected)


def test_a_channel_that_decides_the_distances_is_named():
    with pytest.warns(UserWarning, match="Channel 0 decides"):
        evaluate(scale=None, explainers=["occlusion"])


@pytest.mark.parametrize("axes", [("time", "sensor"), ("row", "time", "channel"), "time"])
def test_bad_axes_are_named(axes):
    with pytest.raises(ValueError, match="axes"):
        evaluate(axes=axes)


def test_it_works_everywhere(works_everywhere):
    study = evaluate(explainers=["occlusion", "lime"], neighbours=Perturbed())
    assert study.reason_codes("occlusion").feature.str.fullmatch(r"channel \d, steps \S+").all()
    works_everywhere(study, linear)
