import pandas as pd
import pytest

import xaiwidgets as xw

X = pd.DataFrame({"age": [20.0, 30, 40, 50] * 5, "job": ["a", "b"] * 10})


def model(rows):
    return rows["age"] / 10 + rows["job"].map({"a": 0, "b": 0, "c": 5, "d": -5}).astype(float)


def test_rows_with_unseen_categories_never_get_each_others_values():
    study = xw.evaluate(model, X, ["shap"], reference=X, scale="standard", progress=False)
    for age, job, expected in [(25, "c", [-1, 5]), (45, "c", [1, 5]), (45, "d", [1, -5])]:
        found = study.explain({"age": age, "job": job}, "shap")
        assert found.iloc[0].tolist() == pytest.approx(expected)


def test_a_negative_value_is_doubted_where_the_reference_has_none():
    study = xw.evaluate(model, X, ["shap"], reference=X, scale="standard", progress=False)
    assert "'age' is never near" in study.reason_codes("shap", {"age": -1, "job": "a"}).doubt[0]
