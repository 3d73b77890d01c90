import threading

import numpy as np
import pytest
import torch
from references import network, normal_rows, predict

import xaiwidgets as xw
from xaiwidgets._study.background import BackgroundRun
from xaiwidgets._study.options import Options
from xaiwidgets._study.plan import Plan

X = normal_rows(30, 3)


class Gate:
    """An explainer that holds the run until the test lets it go."""

    random = False

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, model, X):
        self.reached.set()
        assert self.opened.wait(60)
        return X


def held(model, before=(), after=("lime",)):
    gate, seen = Gate(), []
    run = BackgroundRun(
        Plan(model, X, [*before, gate, *after], Options(cache=False), background=True),
        on_analysis=lambda analysis: seen.append(list(analysis.record.attributions)),
        on_progress=lambda *_: None,
        on_end=lambda _: None,
    )
    run.start()
    assert gate.reached.wait(60)
    return run, gate, seen


def test_studies_arrive_as_explainers_finish():
    run, gate, seen = held(network(3), before=["ig"])
    assert seen == [[], ["ig"]]
    gate.opened.set()
    assert list(run.wait().attributions) == seen[-1] == ["ig", "Gate", "lime"]


def test_cancelling_keeps_what_had_finished():
    run, gate, _ = held(network(3), before=["ig"])
    run.job.stop()
    gate.opened.set()
    study = run.wait()
    assert "ig" in study.attributions
    assert "cancelled" in study.skipped["lime"]


@pytest.mark.parametrize("wrapped", [False, True], ids=["module", "function of a module"])
def test_retraining_meanwhile_does_not_reach_the_study(wrapped):
    net = network(3)
    model = (lambda Z: predict(net, Z)) if wrapped else net
    expected = xw.evaluate(model, X, ["lime"], cache=False).attributions["lime"]
    run, gate, _ = held(model)
    with torch.no_grad():
        net[0].weight.neg_()
    gate.opened.set()
    np.testing.assert_array_equal(run.wait().attributions["lime"], expected)


def test_a_change_that_cannot_be_copied_away_stops_the_run():
    settings = {"gain": 1.0}
    run, gate, _ = held(lambda Z: np.sin(settings["gain"] * Z[:, 0]))
    settings["gain"] = 2.0
    gate.opened.set()
    with pytest.raises(RuntimeError, match="changed while it was being explained"):
        run.wait()


def test_the_next_cell_keeps_its_own_random_numbers():
    def noise(model, X):
        return np.random.normal(size=X.shape)

    run, gate, _ = held(network(3), after=[noise, "lime"])
    np.random.seed(5)
    gate.opened.set()
    found = run.wait().attributions["noise"]
    assert np.random.random() == np.random.RandomState(5).random()
    np.testing.assert_array_equal(found, xw.evaluate(network(3), X, [noise]).attributions["noise"])
