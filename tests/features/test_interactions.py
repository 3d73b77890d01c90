"""Interactions against their definition, and against closed forms."""

from itertools import combinations, product
from math import comb

import lightgbm
import numpy as np
import pandas as pd
import pytest
from references import normal_rows
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

import xaiwidgets as xw

X = normal_rows(60, 4)
Y = X[:, 0] * X[:, 1] + np.sign(X[:, 1] * X[:, 2] * X[:, 3]) + X[:, 3]


def by_definition(output, rows, background, player_of=(0, 1, 2, 3)):
    """`output` takes (rows, background, columns). Return each pair's mean size."""
    players = max(player_of) + 1
    worth = {
        mask: output(np.where(np.array(mask)[list(player_of)], rows[:, None], background)).mean(
            axis=1
        )
        for mask in product((0, 1), repeat=players)
    }
    return {
        (i, j): np.abs(
            sum(
                (-1) ** (mask[i] + mask[j])
                * value
                / comb(players - 2, sum(mask) - mask[i] - mask[j])
                for mask, value in worth.items()
            )
        ).mean()
        / (players - 1)
        for i, j in combinations(range(players), 2)
    }


def flat(predict):
    return lambda points: predict(points.reshape(-1, points.shape[-1])).reshape(points.shape[:2])


def strengths(study, name="shap"):
    table, place = study.interactions(name), list(study.to_frame(name)).index
    return {
        (place(one.first), place(one.second)): one.strength for one in table.itertuples()
    }, table


@pytest.mark.parametrize("case", ["plain", "reference", "background", "groups", "gaps"])
def test_trees_are_exact(case):
    rows = np.where(normal_rows(60, 4)[::-1] > 1, np.nan, X) if case == "gaps" else X
    model = lightgbm.LGBMRegressor(n_estimators=12, min_child_samples=2, verbose=-1).fit(rows, Y)
    others = rows[:17] + 0.3 if case in ("reference", "background") else rows
    explainer = xw.explainers.SHAP(background=others if case == "background" else None)
    options = {"reference": {"reference": others}, "groups": {"groups": {"g": [1, 2]}}}.get(
        case, {}
    )
    found, table = strengths(xw.evaluate(model, rows, [explainer], cache=False, **options))
    players = (0, 1, 1, 2) if case == "groups" else (0, 1, 2, 3)
    assert found == pytest.approx(
        by_definition(flat(model.booster_.predict), rows, others, players)
    )
    assert table.attrs == {"exact": True, "rows": 60}
    assert table["strength"].is_monotonic_decreasing


def test_a_forest_explains_each_rows_own_class():
    model = RandomForestClassifier(5, max_depth=5, random_state=0).fit(X, np.digitize(Y, [-1, 1]))

    def own_class(points):
        shares = model.predict_proba(points.reshape(-1, 4)).reshape(60, 60, 3)
        return shares[np.arange(60), :, model.predict(X)]

    found, _ = strengths(xw.evaluate(model, X, ["shap"], target="predicted", cache=False))
    assert found == pytest.approx(by_definition(own_class, X, X))


def test_sampled_intervals_hold_the_definition():
    def model(rows):
        return np.tanh(rows[:, 0] + rows[:, 1] * rows[:, 2]) + 0.3 * rows[:, 0] * rows[:, 3]

    found, table = strengths(xw.evaluate(model, X, ["lime"], cache=False), "lime")
    truth = by_definition(flat(model), X, X)
    assert found == pytest.approx({pair: one for pair, one in truth.items() if one > 1e-9}, 0.1)
    assert table["low"].lt(own := [truth[pair] for pair in found]).all()
    assert table["high"].gt(own).all()


def test_a_product_is_found_among_many_features():
    rows = normal_rows(150, 50)

    def model(rows):
        return rows.sum(axis=1) + 2 * rows[:, 41] * rows[:, 7]

    found, _ = strengths(xw.evaluate(model, rows, ["occlusion"], cache=False), "occlusion")
    first, second = (rows - rows.mean(axis=0))[:, [7, 41]].T
    closed = 2 * np.abs(first * second + (first * second).mean()).mean()
    assert found == pytest.approx({(7, 41): closed}, 0.1)


@pytest.mark.parametrize(
    "model",
    [
        lambda rows: np.sin(rows).sum(axis=1),
        lambda rows: (1000 + np.exp(rows).astype(np.float32)).sum(axis=1),
        lambda rows: np.exp(rows).astype(np.float32).sum(axis=1) / np.float64(3),
        GradientBoostingRegressor(max_depth=1).fit(X, Y),
    ],
)
def test_an_additive_model_has_none(model):
    study = xw.evaluate(model, X, ["shap"], cache=False)
    assert study.interactions("shap").empty
    assert "No pair" in xw.plots.interactions(study).texts[0].get_text()


def test_many_categories_are_coloured_by_how_they_tilt_the_curve():
    rows = pd.DataFrame({"size": normal_rows(180, 1)[:, 0], "town": np.resize([*"abcdefghi"], 180)})
    slopes = dict(zip("abcdefghi", [9, 1, 5] * 3, strict=True))
    study = xw.evaluate(lambda X: X["size"] * X["town"].map(slopes), rows, ["shap"], cache=False)
    key = xw.plots.dependence(study, "size").get_legend().get_texts()
    assert [slopes[one.get_text().removesuffix(" and 2 more")] for one in key] == [1, 5, 9]


def test_they_need_the_model_and_a_count():
    with pytest.raises(ValueError, match="needs the model"):
        xw.Study(pd.DataFrame(X), {"a": X}).interactions("a")
    with pytest.raises(ValueError, match="k must"):
        xw.evaluate(lambda rows: rows.sum(axis=1), X, ["shap"]).interactions("shap", 0)
