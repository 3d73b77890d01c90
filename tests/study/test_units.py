"""Bounds and values keep to their own units, whatever else is done with a study."""

import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.figure import Figure

import xaiwidgets as xw
from xaiwidgets._study.rescaling import rescaled
from xaiwidgets._study.study import analysis_of, study_of
from xaiwidgets._study.training.run import Run

pytestmark = pytest.mark.filterwarnings("ignore:.*decides the distances")

X = np.random.default_rng(0).normal(size=(40, 3)) * [1, 50, 2]


@pytest.fixture
def linear():
    model = torch.nn.Sequential(torch.nn.Linear(3, 1))
    with torch.no_grad():
        model[0].weight.copy_(torch.tensor([[0.0, 3.0, 4.0]]))
    return model


@pytest.mark.parametrize("raw_first", [True, False])
def test_each_scale_has_its_own_lipschitz_bound(linear, raw_first):
    raw = xw.evaluate(linear, X, ["saliency"], scale=None, cache=False, progress=False)
    if raw_first:
        raw.layers()
    standard = study_of(rescaled(analysis_of(raw), "standard"))
    slope = np.linalg.norm([0, 3, 4] * X.std(axis=0))
    assert standard.layers()["lipschitz_upper"].iloc[-1] >= slope
    assert raw.layers()["lipschitz_upper"].iloc[-1] == pytest.approx(5, rel=1e-3)


def test_groups_change_no_bound_of_a_watched_model(linear):
    def measured(**options):
        run = Run(linear, X, ["saliency"], None, {"scale": None, **options})
        run.step({})
        return run.checkpoints[-1].network

    grouped, apart = measured(groups={"both": [0, 1]}), measured()
    assert 0 < grouped.lipschitz_lower <= 5
    assert grouped.lipschitz_lower == pytest.approx(apart.lipschitz_lower)


def test_the_inspector_writes_a_date_as_one():
    rows = pd.DataFrame({"day": pd.date_range("2021-03-01", periods=40), "size": X[:, 0]})
    study = xw.Study(rows, {"given": X[:, :2]})
    ax = xw.plots.inspector(study, rows=[4], ax=Figure().add_subplot())
    assert any("2021-03-05" in text.get_text() for text in ax.texts)
