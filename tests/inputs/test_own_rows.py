"""The model answers for the rebuilt rows as it does for the user's, or the error says why not."""

import numpy as np
import pandas as pd
import pytest
from by_definition import assert_shapley
from references import network, normal_rows
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import xaiwidgets as xw

TABLE = pd.DataFrame(normal_rows(40, 3), columns=list("abc"))


def with_gaps(**rows):
    table = TABLE.copy()
    for name, row in rows.items():
        table.loc[row, name] = np.nan
    return table


def test_an_estimator_that_keeps_no_names_still_gets_the_table():
    class ByName:
        n_features_in_ = 3

        def predict(self, X):
            rows = X[list("abc")].to_numpy() if hasattr(X, "columns") else X
            return rows[:, 0] * rows[:, 1] + 3 * rows[:, 2]

    assert_shapley(ByName(), TABLE.iloc[:8, ::-1], ByName().predict)


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (lambda X: X["a"] + X.index % 7, TABLE.set_axis(range(3, 43))),
        (
            lambda X: (X / 255 if X.dtype == np.uint8 else X).mean(axis=(1, 2)),
            np.arange(250, dtype=np.uint8).reshape(10, 5, 5),
        ),
    ],
)
def test_a_model_that_reads_more_than_the_values_is_refused(model, X):
    with pytest.raises(ValueError, match=r"answers differently for row 0 of X.*X\.astype\(float\)"):
        xw.evaluate(model, X)


@pytest.mark.parametrize("row", [0, 31])
@pytest.mark.parametrize(
    ("model", "how"),
    [
        (Ridge().fit(TABLE, TABLE["a"]), "raises ValueError"),
        (network(3), "returns NaN"),
        (lambda X: X["a"] * X["b"], "returns NaN"),
    ],
)
def test_a_missing_value_that_the_model_cannot_take_is_named(model, how, row):
    message = rf"holds NaN.* column 'b', first at row {row}, .*{how}.*imputer"
    with pytest.raises(ValueError, match=f"X {message}"):
        xw.evaluate(model, with_gaps(b=[row, 35]))
    with pytest.raises(ValueError, match=f"reference {message}"):
        xw.evaluate(model, TABLE, reference=with_gaps(b=[row, 35]))


def test_a_column_that_is_imputed_is_not_blamed():
    columns = make_column_transformer((SimpleImputer(), ["a"]), remainder="passthrough")
    model = make_pipeline(columns, Ridge()).fit(TABLE, TABLE.sum(axis=1))
    assert_shapley(model, with_gaps(a=[0, 5])[:8], model.predict)
    with pytest.raises(ValueError, match=r"column 'c', first at row 5\b.*same goes for 'b'\."):
        xw.evaluate(model, with_gaps(a=[0, 5], b=20, c=5))


def test_a_missing_category_that_the_model_cannot_take_is_named():
    table = TABLE.assign(kind=["x", "y"] * 19 + ["x", None])
    with pytest.raises(ValueError, match="column 'kind', first at row 39"):
        xw.evaluate(lambda X: X["a"] + X["kind"].map({"x": 0, "y": 1}), table)
