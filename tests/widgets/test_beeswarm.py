"""The beeswarm's lanes, as the browser gets them and as a figure draws them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from widgets import cases
from widgets.reading import finished, part

import xaiwidgets as xw
from xaiwidgets._widgets.explorer.payloads import thinning

X = cases.rows(60, 6)
SIZES = np.array([1, 5, 0.1, 20, 0, 2])


def swarm(explorer, name):
    finished(explorer)
    found = part(explorer, f"series:{name}")["swarm"]
    if found:
        low, high = found["extent"]
        for lane in found["lanes"]:
            lane["at"] = low + (high - low) * (lane["places"] / 65535)
    return found


def test_lanes_go_by_mean_size_and_dots_stand_at_their_attributions(explore):
    found = swarm(explore(xw.Study(X, {"one": X * SIZES})), "one")
    assert [lane["feature"] for lane in found["lanes"]] == [3, 1, 5, 0, 2, 4]
    for lane in found["lanes"]:
        np.testing.assert_allclose(lane["at"], (X * SIZES)[:, lane["feature"]], atol=2e-3)
        assert (np.argsort(lane["shades"]) == np.argsort(X[:, lane["feature"]])).all()
    assert len(set(found["lanes"][-1]["offsets"])) == 60  # equal attributions do not stack


@pytest.mark.parametrize("scale", [None, "standard"])
def test_a_slope_counts_for_one_standard_deviation(explore, scale):
    rows, weights = X * [1, 1000, 1, 0.01, 1, 1], np.array([1, 0.005, 0, 30, 2, 0])
    lime = {"lime": xw.explainers.LIME(samples=200)}
    explorer = explore(lambda rows: rows @ weights, rows, lime, scale=scale, panels=["vectors"])
    found = swarm(explorer, "lime")
    assert [lane["feature"] for lane in found["lanes"][:4]] == [1, 4, 0, 3]
    for lane in found["lanes"][:4]:
        wanted = (weights * rows.std(axis=0))[lane["feature"]]
        np.testing.assert_allclose(lane["at"], wanted, rtol=0.05)


def test_categories_are_named_by_their_pull_and_missing_numbers_are_grey(explore):
    levels = np.array(list("abcdef") * 10)
    frame = pd.DataFrame({"kind": levels, "age": np.where(X[:, 0] > 1, np.nan, X[:, 1])})
    effects = pd.Series(levels).map({"a": 0, "b": 9, "c": -4, "d": 0.1, "e": -8, "f": 3})
    study = xw.Study(frame, {"one": np.column_stack([effects, X[:, 2]])})
    kind, age = swarm(explore(study), "one")["lanes"]
    assert kind["levels"] == ["e", "c", "f", "b"]
    assert kind["shades"][:6].tolist() == [0, 4, 2, 0, 1, 3]
    assert ((age["shades"] == 0) == (X[:, 0] > 1)).all()


@pytest.mark.parametrize(("features", "usual"), [(2, False), (4, False), (5, True), (80, True)])
def test_it_is_the_default_from_five_features(explore, features, usual):
    explorer = explore(cases.study(cases.rows(20, features)))
    found = swarm(explorer, "smooth")
    assert (found["usual"], len(found["lanes"])) == (usual, min(features, 12))
    assert swarm(explorer, "model") is None
    assert xw.plots.vectors(explorer.study, ax=Figure().subplots()).yaxis_inverted() == usual


def test_a_group_of_columns_is_not_coloured_by_one_of_them(explore):
    frame, groups = pd.DataFrame(X, columns=list("abcdef")), {"ab": ["a", "b"]}
    explorer = explore(
        lambda rows: 9 * rows["a"] + rows["c"],
        frame,
        ["occlusion"],
        groups=groups,
        panels=["vectors"],
    )
    group, number, *_ = swarm(explorer, "occlusion")["lanes"]
    assert (group["levels"], len(set(group["shades"]))) == (["several columns"], 1)
    assert len(set(number["shades"])) == 60


def test_images_have_none(explore):
    study = cases.study(cases.images(10, 8))
    assert swarm(explore(study), "smooth") is None
    with pytest.raises(ValueError, match="rows of a table"):
        xw.plots.vectors(study, kind="beeswarm")


def test_a_thinned_study_keeps_the_rows_of_its_worst_pairs(explore, monkeypatch):
    monkeypatch.setattr(thinning, "_MOST_WHOLE_ROWS", 10)
    monkeypatch.setattr(thinning, "_DRAWN_ROWS", 2)
    found = swarm(explore(cases.study(X)), "smooth")
    assert set(cases.Truth(X, "smooth").worst(1)[0]) <= set(found["rows"])
    lane = found["lanes"][0]
    np.testing.assert_allclose(lane["at"], np.tanh(X)[found["rows"], lane["feature"]], atol=1e-4)


def test_the_figure_follows_the_view_and_draws_the_worst_pair_as_two_lines(explore):
    explorer = explore(cases.study(X), panels=["vectors"], lam=0.01)
    ax = next(one for one in explorer.figure().axes if one.yaxis_inverted())
    order = [int(label.get_text()[1:]) for label in ax.get_yticklabels()]
    lines = sorted(list(line.get_xdata()) for line in ax.lines if len(line.get_xdata()) == 6)
    pair = np.tanh(X)[cases.Truth(X, "smooth").worst(1)[0]]
    np.testing.assert_allclose(lines, sorted(pair[:, order].tolist()))
    explorer.view = {"vectors": "arrows"}
    assert not any(one.yaxis_inverted() for one in explorer.figure().axes)
