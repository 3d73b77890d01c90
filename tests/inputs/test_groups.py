"""Any columns are one player with groups=, and still count one by one in distances."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import torch
from references import network
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

import xaiwidgets as xw

RANDOM = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RANDOM.normal(size=(16, 4)) * [1, 2, 3, 1], columns=list("abcd"))
MIXED = NUMBERS.assign(a=RANDOM.choice(["u", "v"], 16), c=NUMBERS["c"].mask(NUMBERS["d"] > 0.5))
GROUPS, PLAYERS = {"ac": ["c", "a"]}, [["a", "c"], ["b"], ["d"]]


def product(X):
    return (X["a"] * X["b"] * X["c"] + X["d"]).to_numpy()


def of_mixed(X):
    return product(X.assign(a=1.0 + (X["a"] == "u"), c=X["c"].fillna(5)))


def shapley(model, X, row):
    found = np.zeros(3)
    for order in permutations(range(3)):
        points = X
        for player in order:
            joined = points.assign(**X.loc[row, PLAYERS[player]])
            found[player] += (model(joined).mean() - model(points).mean()) / 6
            points = joined
    return found


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (product, NUMBERS),
        (of_mixed, MIXED),
        (LinearRegression().fit(NUMBERS, product(NUMBERS)), NUMBERS),
        (RandomForestRegressor(3, random_state=0).fit(NUMBERS, product(NUMBERS)), NUMBERS),
    ],
)
def test_shap_equals_brute_force_and_distances_count_columns(model, X):
    study = xw.evaluate(model, X, ["shap"], groups=GROUPS, scale="standard")
    assert list(study.to_frame("shap")) == ["ac", "b", "d"]
    for row in (0, 5):
        due = shapley(getattr(model, "predict", model), X, row)
        np.testing.assert_allclose(study.attributions["shap"][row], due, atol=1e-6)
    assert study.median_distance == xw.Study(X, {"e": NUMBERS}, scale="standard").median_distance


def test_it_is_judged_saved_and_named_in_reasons(tmp_path):
    names = ["shap", "lime", "occlusion"]
    study = xw.evaluate(
        of_mixed, MIXED[:12], names, reference=MIXED, groups=GROUPS, scale="standard"
    )
    assert (study.correctness()["score"] > 0.9).all()
    reason = study.reason_codes("shap").query("feature == 'ac'").iloc[0]
    assert list(reason["value"]) == ["a", "c"]
    assert reason["value"]["a"] == MIXED.loc[reason["row"], "a"]
    study.save(tmp_path / "study")
    assert xw.load(tmp_path / "study").summary().equals(study.summary())


@pytest.mark.parametrize("neighbours", [3, xw.neighbours.Worst(4), xw.neighbours.Perturbed()])
def test_grouped_columns_are_nudged(neighbours):
    X, halves = torch.tensor(NUMBERS.to_numpy()).float(), {"first": [0, 1], "last": [2, 3]}
    grouped, apart = (
        xw.evaluate(network(4), X, ["ig"], groups=groups, neighbours=neighbours)
        for groups in (halves, None)
    )
    sums = apart.attributions["ig"].reshape(-1, 2, 2).sum(axis=2)
    np.testing.assert_allclose(grouped.attributions["ig"], sums, atol=1e-6)
    np.testing.assert_allclose(grouped.local_lipschitz("model"), apart.local_lipschitz("model"))
