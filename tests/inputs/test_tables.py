import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from references import BruteForce, linear_module, network, normal_rows, predict, shapley_values
from scipy.spatial.distance import pdist
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP

CITY_EFFECT = {"Oslo": 0.0, "Lima": 2.0, "Pune": -1.0}


def people(rows=45):
    generator = np.random.default_rng(0)
    columns = {
        "age": generator.integers(20, 70, rows),
        "city": np.resize(list(CITY_EFFECT), rows),
        "income": generator.normal(4e4, 1e4, rows),
        "plan": pd.Categorical(generator.choice(["b", "a"], rows), categories=["unused", "b", "a"]),
        "floor": generator.integers(1, 4, rows),
    }
    return pd.DataFrame(columns, index=pd.Index([f"p{k}" for k in range(rows)], name="who"))


def pipeline(table):
    columns = make_column_transformer(
        (StandardScaler(), ["income", "age"]), (OneHotEncoder(), ["city", "plan", "floor"])
    )
    labels = np.where((table["age"] > 45) ^ (table["city"] == "Lima"), "stays", "leaves")
    return make_pipeline(columns, LogisticRegression()).fit(table, labels)


def assert_same(study, expected, atol=1e-12):
    assert study.attributions.keys() == expected.attributions.keys()
    for name, values in expected.attributions.items():
        np.testing.assert_allclose(study.attributions[name], values, rtol=0, atol=atol)
    assert study.median_distance == pytest.approx(expected.median_distance)


@settings(max_examples=8)
@given(rows=st.integers(2, 12), width=st.integers(1, 5), seed=st.integers(0, 99))
def test_every_container_gives_the_same_numbers_and_is_left_alone(rows, width, seed):
    X, model = normal_rows(rows, width, seed=seed), network(width, seed=seed)
    names = [f"c{k}" for k in range(width)]
    options = {"cache": False, "scale": "standard"}
    expected = xw.evaluate(model, X, **options)
    for same in [
        X.tolist(),
        np.asfortranarray(X),
        torch.tensor(X, requires_grad=True),
        pd.DataFrame(X, index=range(rows, 0, -1), columns=names),
        pl.DataFrame(X, schema=names, orient="row"),
    ]:
        assert_same(xw.evaluate(model, same, **options), expected)
        after = same.detach() if isinstance(same, torch.Tensor) else same
        np.testing.assert_array_equal(np.array(after), normal_rows(rows, width, seed=seed))
    assert X.flags.writeable


def test_mixed_numeric_types_equal_floats_and_keep_their_names():
    table = pd.DataFrame(
        {
            "float": [0.5, 1.5, 0.25, 2.0],
            "int": [1, 2, 3, 1],
            "flag": [True, False, True, True],
            "nullable": pd.array([2, 0, 1, 1], dtype="Int64"),
        },
        index=list("wxyz"),
    )
    for model in (network(4), lambda rows: np.tanh(np.asarray(rows) @ [1, -1, 2, 0.5])):
        study = xw.evaluate(model, table)
        assert_same(study, xw.evaluate(model, table.to_numpy(dtype=float)))
    frame, worst = study.to_frame("lime"), study.worst_pairs("lime")
    assert frame.index.equals(table.index)
    assert frame.columns.equals(table.columns)
    assert list(worst["index_i"]) == list(table.index[worst["i"]])


@pytest.mark.parametrize("library", [False, True], ids=["batched", "library"])
def test_a_pipeline_gets_its_own_dtypes_and_real_categories(library):
    table, fitted = people(12), pipeline(people())
    explainers = [LIME(backend="lime"), SHAP(backend="shap")] if library else None
    study = xw.evaluate(fitted, table, explainers, scale="standard", target="leaves")
    assert list(study.attributions) == ["lime", "shap"]
    assert study.attributions["shap"].shape == table.shape
    # The encoder would have refused any other category, and the column of floors is one too.
    assert study._analysis.record.data.categories.keys() == {1, 3, 4}

    def probability(cells):
        return fitted.predict_proba(pd.DataFrame(cells, columns=table.columns))[:, 0]

    cells = table.to_numpy()
    truth = shapley_values(probability, cells[3], cells)
    np.testing.assert_allclose(study.attributions["shap"][3], truth, atol=1e-10)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_function_gets_tables_like_the_users(kind):
    source = people()
    table = source[["age", "city", "plan"]]
    if kind is pl.DataFrame:
        table = pl.DataFrame({name: table[name].tolist() for name in table})
        table = table.with_columns(pl.col("plan").cast(pl.Enum(["unused", "b", "a"])))

    def model(rows):
        assert type(rows) is kind
        assert list(rows.dtypes)[1:] == list(table.dtypes)[1:]
        assert set(rows["plan"].to_list()) <= {"a", "b"}
        return 0.1 * rows["age"].to_numpy() + [CITY_EFFECT[city] for city in rows["city"].to_list()]

    study = xw.evaluate(model, table, ["lime", "occlusion", "lime_defaults"], scale="standard")
    effect = source["city"].map(CITY_EFFECT).to_numpy(dtype=float)
    expected = np.column_stack(
        [np.full(45, 0.1 * source["age"].std(ddof=0)), effect - 1 / 3, 0 * effect]
    )
    np.testing.assert_allclose(study.attributions["lime"], expected, atol=0.12)
    np.testing.assert_allclose(study.attributions["occlusion"][:, 1], effect, atol=1e-12)
    np.testing.assert_array_equal(np.sign(study.attributions["lime_defaults"][:3, 1]), [-1, 1, -1])


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
def test_a_category_counts_as_one_mismatch(p):
    table = people()[["age", "city", "income"]]
    numbers = table[["age", "income"]] / table[["age", "income"]].std(ddof=0)
    gaps = [pdist(numbers[[name]]) for name in numbers]
    gaps.append(pdist(pd.factorize(table["city"])[0][:, None], "hamming"))
    study = xw.Study(table, {"e": normal_rows(45, 3)}, p=p, scale="standard")
    assert study.median_distance == pytest.approx(np.median(np.linalg.norm(gaps, ord=p, axis=0)))


def test_groups_fold_one_hot_columns_into_one_feature():
    table = people()[["city"]].assign(size=normal_rows(45))
    hot = pd.get_dummies(table).iloc[:, [1, 0, 2, 3]]
    weights = np.array([CITY_EFFECT.get(name[5:], 3.0) for name in hot])
    groups = {"city": [name for name in hot if name != "size"]}
    explainers = ["ig", "smoothgrad", SHAP(background=hot), "lime"]
    study = xw.evaluate(linear_module(weights), hot, explainers, groups=groups, scale=None)
    effect, size = table["city"].map(CITY_EFFECT).to_numpy(dtype=float), table["size"].to_numpy()
    assert list(study.to_frame("ig")) == ["city", "size"]
    expected = {
        "ig": (effect, 3 * size),
        "smoothgrad": (effect - 1 / 3, 3 + 0 * size),
        "shap": (effect - 1 / 3, 3 * (size - size.mean())),
        "lime": (effect - 1 / 3, 3 + 0 * size),
    }
    for name, columns in expected.items():
        slack = 0.12 if name == "lime" else 1e-9
        np.testing.assert_allclose(study.attributions[name], np.column_stack(columns), atol=slack)
    assert study.median_distance == pytest.approx(
        xw.Study(table, {"e": table[["size"] * 2].to_numpy()}, scale=None).median_distance
    )

    def strict(rows):
        assert (rows[groups["city"]].sum(axis=1) == 1).all()
        assert rows[groups["city"]].isin([0, 1]).all(axis=None)
        return rows.to_numpy() @ weights

    assert not xw.evaluate(strict, hot, ["lime", "shap", "occlusion"], groups=groups).skipped


def test_scaling_changes_distances_and_slopes_but_not_the_models_input():
    X, weights = normal_rows(40, 2) * [15, 2e4] + [40, 5e4], np.array([0.1, 1e-4])
    with pytest.warns(UserWarning, match="'x1' decides the distances.*scale=\"standard\""):
        xw.evaluate(linear_module(weights), X, ["ig"], scale=None)
    study = xw.evaluate(linear_module(weights), X, scale="standard")
    np.testing.assert_allclose(study.attributions["ig"], weights * X)
    for name in ("lime", "smoothgrad"):
        np.testing.assert_allclose(study.attributions[name], [weights * X.std(axis=0)] * 40)
    truth = BruteForce(X / X.std(axis=0), weights * X)
    assert study.summary().loc["ig", "mean_ratio"] == pytest.approx(truth.ratios.mean())


def test_columns_are_matched_by_name():
    table = people()
    fitted, shuffled = pipeline(table), table[table.columns[::-1]]
    expected = xw.evaluate(fitted, table, ["shap"], scale="standard").to_frame("shap")
    found = xw.evaluate(fitted, shuffled, ["shap"], scale="standard").to_frame("shap")
    pd.testing.assert_frame_equal(found[table.columns], expected, atol=1e-10)
    with pytest.raises(ValueError, match="X lacks 'income'"):
        xw.evaluate(fitted, table.drop(columns="income"))
    with pytest.raises(ValueError, match="X has 'extra'"):
        xw.evaluate(fitted, table.assign(extra=1.0))
    given_in_any_order = xw.Study(table, {"e": found.iloc[::-1]}, scale="standard")
    pd.testing.assert_frame_equal(given_in_any_order.to_frame("e"), expected, atol=1e-10)


def test_a_constant_column_and_duplicate_rows():
    X = normal_rows(20, 3)
    X[:, 1], X[7] = 0.1, X[2]
    X[7, 1] = 0.1
    study = xw.evaluate(network(3), X, scale="standard")
    assert np.isfinite(study.summary().to_numpy()).all()
    assert (study.summary()["duplicate_pairs"] == 1).all()
    assert not study.attributions["lime"][:, 1].any()
    assert not study.attributions["shap"][:, 1].any()
    gains = predict(network(3), X) - predict(network(3), X).mean(axis=0)
    chosen = gains[np.arange(20), predict(network(3), X).argmax(axis=1)]
    np.testing.assert_allclose(study.attributions["shap"].sum(axis=1), chosen, atol=1e-5)


def with_column(values, name="odd"):
    return pd.DataFrame({"a": np.arange(12.0), name: values}, index=list("abcdefghijkl"))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.empty((0, 2)), "two distinct rows are needed.*no rows"),
        (pd.DataFrame({"a": []}), "two distinct rows are needed"),
        (np.ones((1, 2)), "two distinct rows are needed.*one row"),
        (np.ones((5, 2)), "two distinct rows are needed.*identical"),
        (np.empty((5, 0)), "no columns"),
        ([[1, 2], [3]], "differ in shape"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
        (np.array([[0, 1], [2, np.inf]]), "infinity in column 1, first at row 1"),
        (with_column(["1,5", "2,25"] * 6), "'odd'.*numbers as text.*'1,5'.*pd.to_numeric"),
        (with_column(["1.5", "?", "3"] * 4), "'odd'.*numbers as text"),
        (with_column(["12 %", "$1,000.50"] * 6), "'odd'.*numbers as text"),
        (with_column([1.5, "n/a"] * 6), "'odd'.*mixed"),
        (with_column(range(12), "customer_id"), "'customer_id'.*unique ID"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "several columns named 'a'"),
    ],
)
def test_bad_data_is_refused_before_the_model_runs(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        xw.evaluate(lambda rows: pytest.fail("the model ran"), X)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([[0, 1]], "must map a feature's name"),
        ({"g": [0, 9]}, "names 9, which is not a column"),
        ({"g": [0, 1], "h": [1]}, "'x1' twice"),
    ],
)
def test_bad_groups_name_their_cause(groups, message):
    X = np.array([[1, 0, 0.5], [0, 1, 2]])
    with pytest.raises((ValueError, TypeError), match=message):
        xw.Study(X, {"e": X}, groups=groups)
