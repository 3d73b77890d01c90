import numpy as np
import pytest

import xaiwidgets as xw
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


def test_a_series_is_noticed_without_axes():
    with pytest.warns(UserWarning, match=r'looks like series.*axes=\("time", "channel"\)'):
        evaluate(axes=None, explainers=["occlusion"])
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
