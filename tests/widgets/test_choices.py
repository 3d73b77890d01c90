"""The header's menus, and what the explorer's background work must not disturb."""

import threading

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from widgets import cases
from widgets.reading import finished, part

import xaiwidgets as xw

X = cases.rows()


def for_quantus(model, inputs, targets):
    return np.tanh(inputs) * (1 + targets[:, None])


@pytest.mark.parametrize(
    ("explainer", "offered"),
    [
        ("lime", ["target", "output"]),
        (for_quantus, ["target"]),
        (cases.smooth, []),
        (np.tanh(X), []),
    ],
)
def test_a_choice_is_offered_only_if_every_explainer_would_follow_it(explore, explainer, offered):
    menus = part(explore(cases.model, X, {"one": explainer}), "choices")["menus"]
    assert [menu["option"] for menu in menus] == [*offered, "neighbours", "distance", "p", "scale"]


def test_an_observer_may_read_the_study_when_the_norm_moves_r(explore):
    explorer, seen, called = explore(cases.model, X, {"one": cases.smooth}), [], threading.Event()
    finished(explorer)

    def observer(change):
        seen.extend([change.new, explorer.study.median_distance])
        called.set()

    explorer.observe(observer, "r")
    explorer._hear({"choose": "p", "position": 0})
    assert called.wait(60)
    assert seen == pytest.approx([np.median(pdist(X, "cityblock"))] * 2)


@pytest.mark.parametrize("moved", [False, True])
def test_lambda_follows_the_output_unless_it_was_moved(explore, moved):
    explorer = explore(cases.model, X, ["lime"], lam=0.123 if moved else None)
    finished(explorer)
    explorer._hear({"choose": "output", "position": 1})
    assert "logit" in repr(explorer.study)
    explorer._errands.submit(lambda: None).result(60)
    logit = explore(cases.model, X, ["lime"], output="logit")
    assert explorer.lam == (0.123 if moved else logit.lam)


def test_a_refused_value_from_the_browser_is_not_kept(explore):
    explorer = explore(cases.study(X))
    with pytest.raises(ValueError, match="from 0 to 79"):
        explorer.set_state({"selection": [80]})
    assert explorer.selection == []


def test_a_check_never_draws_from_the_global_generator_behind_a_cell(explore):
    threads = set()

    def noisy(model, rows):
        threads.add(threading.current_thread())
        return np.tanh(rows) + np.random.normal(size=rows.shape) / 100

    before = np.random.get_state()[1].copy()
    explorer = explore(cases.model, X, {"noisy": noisy})
    explorer._hear({"check": {"kind": "noise", "r": 1.5}})
    assert "result" in part(explorer, "check:noise")
    assert threads == {threading.current_thread()}
    np.testing.assert_array_equal(np.random.get_state()[1], before)


def test_the_figure_draws_a_costly_check_only_as_it_was_run(explore):
    explorer = explore(cases.model, X, {"one": cases.smooth}, panels=["scores", "field_metrics"])

    def drawn():
        artists = explorer.figure().findobj(lambda artist: hasattr(artist, "get_text"))
        return " ".join(artist.get_text() for artist in artists)

    assert "noisy copies" not in drawn()
    explorer._hear({"check": {"kind": "field_metrics", "samples": 3, "noise": 0.02}})
    part(explorer, "check:field_metrics")
    assert "3 noisy copies of each row, ±0.02" in drawn()


def choose(explorer, option, label):
    (menu,) = (one for one in part(explorer, "choices")["menus"] if one["option"] == option)
    explorer._hear({"choose": option, "position": menu["items"].index(label)})
    study = explorer.study
    explorer._errands.submit(lambda: None).result(60)
    return study


@pytest.mark.parametrize("from_a_study", [False, True])
def test_another_neighbourhood_or_distance_explains_nothing_again(explore, from_a_study):
    calls = []

    def counted(model, rows):
        calls.append(len(rows))
        return np.tanh(rows)

    given = cases.model, X, {"one": counted}
    options = {"cache": False, "embed": np.sin}
    explorer = (
        explore(xw.evaluate(*given, **options)) if from_a_study else explore(*given, **options)
    )
    finished(explorer)
    explorer.lam, before = 123, len(calls)
    choose(explorer, "neighbours", "5 nearest")
    assert explorer.lam == 123
    found = choose(explorer, "distance", "Top 1").summary()
    assert len(calls) == before
    nearest = xw.neighbours.Nearest(5)
    fresh = explore(*given, **options, neighbours=nearest, distance="top-1")
    pd.testing.assert_frame_equal(found, fresh.study.summary())
    assert (explorer.r, explorer.lam) == (fresh.r, fresh.lam)


@pytest.mark.parametrize(
    ("option", "label", "setting"),
    [("distance", "Cosine", "cosine"), ("p", "L1", 1), ("output", "Logit", "logit")],
)
def test_sampled_points_are_measured_again_after_any_choice(explore, option, label, setting):
    explorer = explore(cases.model, X[:12], ["occlusion"], neighbours=2)
    finished(explorer)
    fresh = xw.evaluate(cases.model, X[:12], ["occlusion"], neighbours=2, **{option: setting})
    pd.testing.assert_frame_equal(choose(explorer, option, label).summary(), fresh.summary())


def test_only_the_neighbours_that_can_be_had_are_offered(explore):
    study = xw.Study(X[:6], {"one": X[:6]}, neighbours=xw.neighbours.Pairs([(0, 1)]))
    own, *others = part(explore(study), "choices")["menus"][0]["items"]
    assert own == "Given pairs"
    assert others == ["All pairs", "1 nearest", "5 nearest"]
