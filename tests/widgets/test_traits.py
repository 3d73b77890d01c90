import subprocess
import sys
import threading

import ipywidgets
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from widgets import cases
from widgets.reading import finished, part

X = cases.rows()


def test_starting_values_do_not_wait_for_an_explainer(explore):
    explorer = explore(cases.model, X, {"gate": cases.Gate()})
    assert explorer.r == pytest.approx(np.median(pdist(X)), rel=1e-12)
    assert 0.85 < cases.Truth(X, "model", np.inf).within(explorer.lam) / len(pdist(X)) < 0.99
    assert explorer.selection == []
    status = part(explorer, "status", lambda status: status["names"])
    assert (status["state"], status["names"], status["waiting"]) == ("running", ["model"], ["gate"])
    cases.Gate.opened.set()
    np.testing.assert_array_equal(explorer.study.attributions["gate"], X**2)
    assert finished(explorer)["names"] == ["gate", "model"]


def test_state_is_sent_without_waiting_and_an_early_value_is_kept(explore):
    study = cases.study(X)
    with study._analysis.space.memory.finding_median:
        explorer = explore(study)
        assert not {"r", "lam"} & set(explorer.get_state())
        explorer.r = 0.75
    finished(explorer)
    state = explorer.get_state()
    assert state["r"] == 0.75
    assert state["lam"] == explorer.lam > 0


def test_the_study_is_always_the_same_object(explore):
    given = cases.study(X)
    assert explore(given).study is given
    explorer = explore(cases.model, X, {"smooth": cases.smooth})
    assert explorer.study is explorer.study


def test_values_given_to_explore(explore):
    explorer = explore(cases.study(X), r=np.float32(0.5), lam=3)
    finished(explorer)
    assert (explorer.r, explorer.lam) == (0.5, 3.0)
    assert type(explorer.lam) is float


@pytest.mark.parametrize("name", ["r", "lam"])
@pytest.mark.parametrize(
    ("value", "error"),
    [(-1, ValueError), (np.nan, ValueError), (np.inf, ValueError), ("1", TypeError)],
)
def test_bad_limits_are_refused(explore, name, value, error):
    with pytest.raises(error, match=f"{name} must be a finite number"):
        explore(cases.study(X), **{name: value})
    explorer = explore(cases.study(X), **{name: 1})
    with pytest.raises(error, match=f"{name} must be a finite number"):
        setattr(explorer, name, value)
    assert getattr(explorer, name) == 1


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (np.array([5, 2, 5]), [5, 2]),
        (range(2), [0, 1]),
        ({7, 3}, [3, 7]),
        (np.arange(80) >= 78, [78, 79]),
        (np.array([]), []),
    ],
)
def test_selection_becomes_a_list_of_positions(explore, given, kept):
    explorer = explore(cases.study(X))
    explorer.selection = given
    assert explorer.selection == kept
    assert all(type(row) is int for row in explorer.selection)


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ([80], ValueError),
        ([-1], ValueError),
        ([0.5], TypeError),
        (3, TypeError),
        ([True], TypeError),
    ],
)
def test_bad_selections_are_refused(explore, given, error):
    with pytest.raises(error, match="selection must"):
        explore(cases.study(X)).selection = given


def test_links_to_an_ordinary_slider(explore):
    explorer, slider = explore(cases.study(X)), ipywidgets.FloatSlider()
    ipywidgets.link((explorer, "r"), (slider, "value"))
    assert slider.value == explorer.study.median_distance
    slider.value = 0.3
    assert explorer.r == 0.3
    explorer.set_state({"r": 2})
    assert slider.value == 2


def test_an_error_in_an_observer_is_shown_in_the_widget(explore):
    explorer = explore(cases.study(X))
    explorer.observe(lambda change: 1 / 0, "selection")
    with pytest.raises(ZeroDivisionError):
        explorer.set_state({"selection": [1]})
    assert "ZeroDivisionError" in part(explorer, "problem")
    explorer.set_state({"lam": 1})
    assert part(explorer, "problem") is None


def test_a_failed_explainer_leaves_the_others(explore):
    status = finished(explore(cases.model, X, {"broken": cases.broken, "smooth": cases.smooth}))
    assert (status["state"], status["names"]) == ("done", ["smooth", "model"])
    (skipped,) = status["skipped"]
    assert "'broken'" in skipped
    assert "luck" in skipped


def test_a_failed_run_is_shown_and_raised(explore):
    explorer = explore(cases.model, X, {"broken": cases.broken})
    status = finished(explorer)
    assert status["state"] == "failed"
    assert "luck" in status["error"]
    with pytest.raises(ValueError, match="luck"):
        _ = explorer.study


def test_cancel_keeps_what_has_finished(explore):
    explainers = {"smooth": cases.smooth, "gate": cases.Gate(), "rough": cases.rough}
    explorer = explore(cases.model, X, explainers)
    part(explorer, "status", lambda status: "smooth" in status["names"])
    explorer.cancel()
    cases.Gate.opened.set()
    status = finished(explorer)
    assert status["state"] == "cancelled"
    assert "'rough' did not finish" in status["skipped"][-1]
    assert "smooth" in explorer.study.attributions
    assert "rough" in explorer.study.skipped


def test_close_ends_every_thread(explore):
    finished(explore(cases.study(X)))  # starts any pool that all studies share
    before = set(threading.enumerate())
    explorer = explore(cases.model, X, {"gate": cases.Gate(), "rough": cases.rough}, r=0.777)
    part(explorer, "typed:model")
    explorer.close()
    cases.Gate.opened.set()
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()
    assert "rough" not in explorer.study.attributions


def test_panels_are_chosen_by_name(explore):
    explorer = explore(cases.study(X), panels=["scores", "curves"])
    assert finished(explorer)["panels"] == ["scores", "curves"]
    with pytest.raises(ValueError, match=r"'worst_pairs'.*got 'pie'"):
        explore(cases.study(X), panels=["pie"])
    with pytest.raises(TypeError, match="panels must be a list"):
        explore(cases.study(X), panels="scores")


def test_misplaced_arguments_are_refused(explore):
    with pytest.raises(TypeError, match="'p' cannot change it"):
        explore(cases.study(X), p=1)
    with pytest.raises(TypeError, match="needs the rows"):
        explore(cases.model)


def test_importing_loads_no_heavy_library():
    code = "import sys, xaiwidgets; xaiwidgets.explore; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "anywidget" in loaded
    assert not {"torch", "shap", "captum", "lime", "matplotlib"} & set(loaded)
