"""Dates and free text in a table reach the model as they are, and get their Shapley values."""

import json
import zipfile

import catboost
import numpy as np
import pandas as pd
import polars as pl
import pytest
from by_definition import assert_shapley, shapley_values
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore")

RANDOM = np.random.default_rng(0)
AMOUNT = RANDOM.normal(size=16)
SPANS = pd.Series(pd.to_timedelta(RANDOM.integers(0, 400 * 86400 * 10**6, 16), unit="us"))
WHEN = pd.Timestamp("2024-01-01") + SPANS
GAPS = WHEN.mask(np.arange(16) % 5 == 1)
PARIS = GAPS.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
COLUMNS = {
    "microseconds": WHEN,
    "nanoseconds": GAPS.astype("datetime64[ns]"),
    "seconds": WHEN.astype("datetime64[s]").mask(AMOUNT > 1, pd.Timestamp("9999-12-31 23:59:59")),
    "zone": PARIS,
    "offset": PARIS.dt.tz_convert("+05:30"),
    "arrow": PARIS.astype("timestamp[us, tz=Europe/Paris][pyarrow]"),
    "arrow dates": WHEN.dt.date.astype("date32[pyarrow]"),
    "dates": (WHEN - pd.Timedelta(days=30_000)).dt.date,
    "times": WHEN.dt.time,
    "durations": GAPS - WHEN[0],
    "months": GAPS.dt.to_period("M"),
    "text": GAPS.dt.strftime("%Y-%m-%d"),
    "day first": WHEN.dt.strftime("%d.%m.%Y %H:%M"),
    "month names": WHEN.dt.strftime("%d %b %Y").mask(WHEN.dt.month == 5, "01 Jun 2024"),
    "text with a zone": WHEN.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
}
WORDS = ["late", "broken", "fine", "quick", "rude", "cheap"]
NOTES = [f"{' '.join(RANDOM.choice(WORDS, 3))} order {k}" for k in range(16)]


def digits(rows):
    """Any change to how a value is written changes the answer."""
    sums = [sum(map(ord, str(one))) % 7 if pd.notna(one) else -3 for one in rows["when"].to_list()]
    return np.array(sums) * (2 + rows["amount"].to_numpy())


@pytest.mark.parametrize("name", COLUMNS)
def test_a_date_reaches_the_model_as_it_was(name, tmp_path):
    X = pd.DataFrame({"amount": AMOUNT, "when": COLUMNS[name]})

    def model(rows):
        assert rows["when"].dtype == X["when"].dtype
        return digits(rows)

    study = assert_shapley(model, X, digits, scale="standard")
    reasons = study.reason_codes("shap", k=2).query("feature == 'when'").dropna(subset="value")
    assert reasons["value"].tolist() == X["when"][reasons["row"]].tolist() != []
    study.save(tmp_path / "study.xaiw")
    loaded = xw.load(tmp_path / "study.xaiw", model=model)
    np.testing.assert_allclose(loaded.explain(X[:3], "shap"), study.attributions["shap"][:3])
    pd.testing.assert_frame_equal(loaded.reason_codes("shap"), study.reason_codes("shap"))


@pytest.mark.parametrize("name", ["nanoseconds", "zone", "dates", "times", "durations", "text"])
def test_polars_keeps_its_dtypes(name):
    X = pd.DataFrame({"amount": AMOUNT, "when": COLUMNS[name]})
    table = pl.from_pandas(X)

    def model(rows):
        assert rows.schema == table.schema
        return digits(rows)

    expected = shapley_values(lambda rows: digits(pl.from_pandas(rows)), X)
    found = xw.evaluate(model, table, ["shap", "lime"]).attributions["shap"]
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("name", ["zone", "text", "dates"])
def test_slopes_and_distances_count_days(name):
    X = pd.DataFrame({"amount": AMOUNT, "when": COLUMNS[name]}).dropna()

    def days(rows):
        start = pd.Timestamp(0, tz="UTC")
        return ((pd.to_datetime(rows["when"], utc=True) - start) / pd.Timedelta(days=1)).to_numpy()

    study = xw.evaluate(lambda rows: 3 * days(rows), X, ["lime"], scale=None)
    np.testing.assert_allclose(study.to_frame("lime")["when"], 3, rtol=0.01)
    as_numbers = xw.Study(X.assign(when=days(X)), {"same": X.assign(when=1.0)}, scale=None)
    assert study.median_distance == pytest.approx(as_numbers.median_distance)


def test_new_rows_are_read_as_instants():
    X = pd.DataFrame({"amount": AMOUNT, "when": PARIS})
    study = xw.evaluate(digits, X, ["shap"])
    for row in (X.iloc[0], dict(X.iloc[0]), X[:1].assign(when=PARIS.dt.tz_convert("Asia/Tokyo"))):
        np.testing.assert_allclose(study.explain(row, "shap"), study.attributions["shap"][:1])
    for wrong in (WHEN[0], 2024, "soon"):
        with pytest.raises(TypeError, match="'when'"):
            study.explain(X[:1].assign(when=wrong), "shap")
    assert study.to_shap("shap").display_data[0, 1] == str(PARIS[0])


@pytest.mark.parametrize("form", ["{a:02}/{b:02}/2024", "{a}/{b}/2024"])
def test_dates_in_no_clear_format_are_categories(form):
    X = pd.DataFrame(
        {"amount": AMOUNT, "when": [form.format(a=1 + k % 9, b=1 + k // 9) for k in range(16)]}
    )
    with pytest.warns(UserWarning, match="'when' holds dates.*categories"):
        assert_shapley(digits, X, digits)


def parts(rows):
    when = rows["when"].dt
    return np.column_stack([when.month, when.dayofweek, when.day == WHEN[7].day])


def test_trees_are_exact_behind_parts_of_a_date_and_words():
    X = pd.DataFrame({"amount": AMOUNT, "when": WHEN, "note": NOTES})
    steps = (FunctionTransformer(parts), ["when"]), (TfidfVectorizer(), "note")
    forest = RandomForestRegressor(10, random_state=0)
    model = make_pipeline(make_column_transformer(*steps, remainder="passthrough"), forest)
    model.fit(X, WHEN.dt.month + AMOUNT + 5 * X["note"].str.count("late"))
    study = assert_shapley(model, X, model.predict)
    assert "exact, from the trees" in study.methods()


def test_catboost_with_text_features():
    X = pd.DataFrame({"amount": AMOUNT, "note": NOTES})
    options = {
        "dictionaries": [{"dictionary_id": "Word", "occurrence_lower_bound": "1"}],
        "allow_writing_files": False,
    }
    options |= {"feature_calcers": ["BoW"], "verbose": 0, "thread_count": 1}
    model = catboost.CatBoostClassifier(10, text_features=["note"], **options)
    model.fit(X, X["note"].str.contains("late"))
    assert_shapley(model, X, lambda rows: model.predict_proba(rows)[:, 1])


def complaints(rows):
    return rows["note"].str.count("late|3").to_numpy(float) * (2 + rows["amount"].to_numpy())


@pytest.mark.parametrize("notes", [NOTES, [None, *NOTES[1:]], [f"a.org/{k}" for k in range(16)]])
def test_text_that_the_model_reads_is_one_player(notes):
    def model(rows):
        return complaints(rows.fillna({"note": ""}))

    X = pd.DataFrame({"amount": AMOUNT, "note": notes})
    assert_shapley(model, X, model)


@pytest.mark.parametrize("ids", [NOTES, [f"user-{k}" for k in range(16)]])
def test_text_that_the_model_does_not_read_is_an_id(ids):
    X = pd.DataFrame({"amount": AMOUNT, "user": ids})
    forest = RandomForestRegressor(2).fit(X[["amount"]], AMOUNT)
    for model in (forest, lambda rows: rows["amount"].to_numpy()):
        with pytest.raises(ValueError, match=r"'user'.*unique ID.*set_index"):
            xw.evaluate(model, X)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("where", ["reference", "background"])
def test_a_file_holds_no_text_of_other_rows(where, dtype, tmp_path):
    whole = pd.DataFrame({"amount": AMOUNT, "note": NOTES}).astype({"note": dtype})
    known = {"reference": whole} if where == "reference" else {}
    shap = xw.explainers.SHAP(background=None if known else whole)
    study = xw.evaluate(complaints, whole[:6], [shap, "occlusion"], **known)
    study.save(tmp_path / "study.xaiw")
    with zipfile.ZipFile(tmp_path / "study.xaiw") as file:
        held = b"".join(map(file.read, file.namelist()))
    assert [json.dumps(one).encode() in held for one in NOTES] == [True] * 6 + [False] * 10
    loaded = xw.load(tmp_path / "study.xaiw", model=complaints, **known)
    new = whole[6:8].assign(note=["late again, and late", NOTES[0].upper() if known else "fine"])
    np.testing.assert_allclose(loaded.explain(new, "occlusion"), study.explain(new, "occlusion"))
