"""What-if, the waterfall, and rows unlike any real ones."""

import numpy as np
import pandas as pd
import pytest
from references import normal_rows
from scipy.special import softmax

import xaiwidgets as xw


def houses(rows=600):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"area": generator.uniform(50, 250, rows), "age": generator.normal(size=rows)})
    X["rooms"] = X["area"] / 30 + generator.normal(0, 0.3, rows)
    X["home"] = generator.choice(["own", "rent"], rows)
    return X.rename(index="house {}".format)


def price(X):
    return 2 * X["area"] + 30 * X["rooms"] - 20 * X["age"].fillna(5) + 50 * (X["home"] == "own")


@pytest.fixture(scope="module")
def study():
    return xw.evaluate(price, houses(), ["shap"], scale="standard", cache=False)


def test_an_additive_model_moves_by_the_changed_terms(study):
    X, changes = houses(), {"age": None, "home": "own", "area": 100}
    row = int(np.argmax(X["home"] == "rent"))
    table, old = study.what_if(row, changes, "shap"), X.iloc[row]
    moves = [2 * (100 - old["area"]), -20 * (5 - old["age"]), 0, 50]
    np.testing.assert_allclose(table["before"], study.to_frame("shap").iloc[row])
    np.testing.assert_allclose(table["after"] - table["before"], moves, atol=1e-8)
    before = price(X).iloc[row]
    assert table.attrs["outputs"] == pytest.approx((before, before + sum(moves)))
    same = study.what_if(row, {}, "shap")
    assert same["after"].equals(same["before"].rename("after"))


def test_it_is_marked_when_the_row_leaves_the_data(study):
    small = int(houses()["area"].argmin())
    assert study.what_if(small, {"age": 0.1}, "shap").attrs["doubt"] == ""
    assert "never near" in study.what_if(small, {"area": 5000}, "shap").attrs["doubt"]
    assert "such a 'rooms'" in study.what_if(small, {"area": 240}, "shap").attrs["doubt"]


@pytest.mark.parametrize(
    ("row", "changes", "said"),
    [
        (0, {"Area": 1}, "Did you mean 'area'"),
        (0, {"home": "rnt"}, "Did you mean 'rent'"),
        (0, {"area": "big"}, "'area' must be a finite number"),
        (0, {"area": np.inf}, "'area' must be a finite number"),
        (0, {"area": [1, 2]}, "one value"),
        (0, {"area": None}, "For the changed row"),
        (0, ["area"], "must map"),
        (600, {}, "from 0 to 599"),
        ("house 7", {}, "'house 7' is at 7"),
    ],
)
def test_a_mistake_names_the_way_out(study, row, changes, said):
    with pytest.raises((TypeError, ValueError), match=said):
        study.what_if(row, changes, "shap")


def test_a_row_keeps_its_class_when_the_prediction_flips():
    X = normal_rows(40, 3)
    study = xw.evaluate(lambda rows: softmax(rows, axis=1), X, ["shap"], target="predicted")
    own, new = X[0].argmax(), X[0].copy()
    new[own] = -5
    table = study.what_if(0, {f"x{own}": -5}, "shap")
    assert table.attrs["outputs"] == pytest.approx((softmax(X[0])[own], softmax(new)[own]))
    assert table["after"].sum() == pytest.approx(
        softmax(new)[own] - softmax(X, axis=1)[:, own].mean()
    )


def test_dates_one_hot_columns_and_groups_can_be_changed():
    X = pd.DataFrame(
        {"a": [1, 0] * 10, "b": [0, 1] * 10, "c": np.arange(20.0), "d": np.arange(20) % 3}
    )
    X["sold"] = pd.date_range("2020-01-01", periods=20)

    def model(X):
        return 3 * X["b"] + X["c"] * X["d"] + X["sold"].dt.day

    study = xw.evaluate(model, X, ["shap"], groups={"kind": ["a", "b"], "both": ["c", "d"]})
    table = study.what_if(2, {"kind": "b", "d": 5, "sold": "2020-01-10"}, "shap")
    assert table.attrs["outputs"] == (7, 23)
    np.testing.assert_allclose(table["after"] - table["before"], [3, 6, 7])
    with pytest.raises(ValueError, match="Change its columns: 'c', 'd'"):
        study.what_if(2, {"both": 1}, "shap")
    assert xw.plots.dependence(study, "sold").get_xticklabels()[0].get_text() == "2020-01-01"


@pytest.mark.parametrize("dtype", [object, "category", "string"])
@pytest.mark.parametrize("target", [0, "predicted"])
def test_a_column_of_free_text_takes_a_new_text(dtype, target):
    X = pd.DataFrame(normal_rows(30, 2), columns=["a", "b"])
    X["note"] = pd.Series([f"row {k} is fine" + "!" * (k % 3) for k in range(30)], dtype=dtype)

    def model(rows):
        shouts = rows["note"].astype(str).str.count("!")
        return softmax(np.column_stack([shouts, rows["a"], rows["b"]]), axis=1)

    study = xw.evaluate(model, X, ["shap"], target=target, cache=False)
    row = int(np.argmax(model(X).argmax(axis=1) > 0))  # the new text changes its class
    own = model(X)[row].argmax() if target else target
    table = study.what_if(row, {"note": "quite new!!!!!"}, "shap")
    after = model(X.iloc[[row]].assign(note="quite new!!!!!"))[0, own]
    assert table.attrs["outputs"] == pytest.approx((model(X)[row, own], after))
    assert table["after"].sum() == pytest.approx(after - model(X)[:, own].mean())
    drawn = xw.plots.what_if(study, row, {"note": "quite new!!!!!"})
    assert any("quite new" in one.get_text() for one in drawn.get_yticklabels())


def test_a_waterfall_leads_from_the_mean_output_to_the_rows(study):
    bars, outputs = xw.plots.what_if(study, 3).patches, price(houses())
    starts, ends = np.array([(bar.get_x(), bar.get_x() + bar.get_width()) for bar in bars]).T
    np.testing.assert_allclose([*starts, outputs.iloc[3]], [outputs.mean(), *ends])
    X = normal_rows(30, 3)
    unrelated = xw.plots.what_if(xw.Study(X, {"a": X}, outputs=X[:, 0]), 3)
    assert {bar.get_x() for bar in unrelated.patches} == {0}


def notes(study):
    return [note for note in study.verdict().notes if "unlike any real" in note]


def test_the_verdict_names_columns_whose_values_never_meet(study, tmp_path):
    (note,) = notes(study)
    assert "'area' with 'rooms'" in note
    study.save(tmp_path / "study.xaiw")
    assert notes(xw.load(tmp_path / "study.xaiw")) == [note]
    assert not notes(xw.evaluate(price, houses(), ["shap"], groups="correlated", scale="standard"))


def test_the_share_of_impossible_rows_has_its_closed_form():
    # Two copies of a flag are taken from different rows a third of the time, and then half differ.
    X = np.column_stack([np.arange(400) % 2, np.arange(400) % 2, normal_rows(400, 1)])
    (note,) = notes(xw.evaluate(lambda rows: rows.sum(axis=1), X, ["shap"]))
    assert float(note.partition(": ")[2].partition("%")[0]) == pytest.approx(100 / 6, abs=2.5)


def test_nothing_is_said_of_independent_or_unused_columns():
    X = normal_rows(1500, 6)
    assert not notes(xw.evaluate(lambda rows: rows.sum(axis=1), X, ["shap"]))
    X[:, 1] = X[:, 0]
    assert not notes(xw.evaluate(lambda rows: rows[:, 1:].sum(axis=1), X, ["shap"]))


def groups(X):
    study = xw.Study(X, {"a": np.ones(X.shape)}, groups="correlated")
    return sorted(study.importance("a").attrs["groups"].values())


@pytest.mark.parametrize("rows", [150, 3000])
def test_correlated_groups_take_curves_categories_gaps_and_one_hot_columns(rows):
    Z = normal_rows(rows, 12)
    X = pd.DataFrame(
        {"a": Z[:, 0], "b": Z[:, 1], "a2": -Z[:, 0] + 0.3 * Z[:, 2], "b2": Z[:, 1] ** 2}
    )
    X = X.assign(c=Z[:, 3], c2=np.where(Z[:, 3] > 0, "high", "low"), weak=Z[:, 0] + 2 * Z[:, 4])
    X = X.assign(d=np.where(Z[:, 5] > 0, np.nan, Z[:, 6]), d2=Z[:, 5] > 0, same=1.0, free=Z[:, 7])
    X = X.join(pd.get_dummies(Z[:, 8:].argmax(axis=1), prefix="k"))
    flags = [f"k_{k}" for k in range(4)]
    assert groups(X) == [["a", "a2"], ["b", "b2"], ["c", "c2"], ["d", "d2"], flags]


@pytest.mark.parametrize("rows", [8, 30, 200])
def test_chance_makes_no_group(rows):
    assert groups(normal_rows(rows, 40)) == []


def test_other_words_and_very_wide_tables_are_refused():
    with pytest.raises(TypeError, match='or be "correlated"'):
        xw.Study(houses(), {"a": np.ones((600, 4))}, groups="corelated")
    with pytest.raises(ValueError, match="Name the groups yourself"):
        groups(normal_rows(5, 501))
