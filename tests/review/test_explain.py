"""`Study.explain`, and `load` with the model."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from scipy.sparse import csr_matrix
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients

same = pd.testing.assert_frame_equal


@pytest.fixture(scope="module")
def pipeline(loans):
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["home"]),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    return make_pipeline(encode, LogisticRegression()).fit(*loans)


@pytest.mark.parametrize("output", ["logit", "probability"])
@pytest.mark.parametrize("explainer", ["shap", "lime", LIME(samples=64, shared_draws=False)])
def test_new_rows_get_what_a_study_of_them_would(loans, studied, output, explainer):
    options = {"explainers": {"it": explainer}, "output": output}
    study, later = (studied(rows=slice(k, k + 20), **options) for k in (600, 800))
    new = loans[0][800:820]
    same(study.explain(new, "it"), later.to_frame("it"), atol=1e-7)
    same(study.explain(new[3:4], "it"), later.to_frame("it")[3:4], atol=1e-7)


def test_one_row_may_come_in_any_form(loans, study):
    new = loans[0][[*reversed(loans[0].columns)]].assign(defaulted=1)[801:802]
    expected = study.explain(loans[0][801:802], "shap").to_numpy()
    for form in (new, new.iloc[0], new.iloc[0].to_dict(), [new.iloc[0].to_dict()]):
        np.testing.assert_array_equal(study.explain(form, "shap"), expected)


def test_without_a_reference_a_row_gets_the_draws_of_its_twin():
    model, X, _ = xw.examples.load("iris")
    study = xw.evaluate(model, X, scale="standard", progress=False)
    for name in study.attributions:
        held = study.to_frame(name).to_numpy()
        np.testing.assert_array_equal(study.explain(X, name), held)
        np.testing.assert_allclose(
            study.explain(X[70] * (1 + 1e-6), name)[:1], held[70:71], atol=1e-3
        )


@pytest.mark.filterwarnings("ignore:Column")
def test_a_feature_that_never_varied_counts_in_a_new_row():
    X = np.column_stack([np.random.default_rng(0).normal(size=(15, 2)), np.ones(15)])
    study = xw.evaluate(lambda X: X @ [1.0, 2, 3], X, ["shap"], progress=False)
    expected = np.array([1.0, 2, 3]) * ([0, 0, 5] - X.mean(axis=0))
    np.testing.assert_allclose(study.explain([0, 0, 5], "shap"), [expected])


def test_an_unseen_category_or_gap_reaches_the_model(loans, pipeline, studied):
    study = studied(pipeline, [SHAP(background=loans[0][:30])], slice(600, 630))
    new = loans[0][800:803].astype({"home": str}).assign(home=["boat", "own", "own"])
    new.loc[new.index[1], "debt"] = np.nan
    gains = pipeline.decision_function(new) - pipeline.decision_function(loans[0][:30]).mean()
    np.testing.assert_allclose(study.explain(new, "shap").sum(axis=1), gains)


def test_what_the_model_refuses_is_named(loans, studied):
    strict = make_column_transformer((OneHotEncoder(), ["home"]), (StandardScaler(), ["debt"]))
    model = make_pipeline(strict, LogisticRegression()).fit(*loans)
    study = studied(model, rows=slice(600, 620))
    with pytest.raises(ValueError, match="'boat' to column 'home'"):
        study.explain(loans[0][800:801].assign(home="boat"), "shap")
    with pytest.raises(ValueError, match="no column 'debt'"):
        study.explain(loans[0][800:801].drop(columns="debt"), "shap")


def test_a_function_explains_new_rows_and_an_array_does_not():
    X = np.random.default_rng(0).normal(size=(12, 2))
    explainers = {"twice": lambda model, X: 2 * X, "fixed": X}
    study = xw.evaluate(lambda X: X.sum(axis=1), X, explainers, progress=False)
    assert study.explain([1, 3], "twice").to_numpy().tolist() == [[2, 6]]
    with pytest.raises(ValueError, match="holds only its results"):
        study.explain([1, 3], "fixed")


def test_classes_given_by_row_cannot_be_carried_over():
    model, X, y = xw.examples.load("iris")
    with pytest.raises(ValueError, match="given for each"):
        xw.evaluate(model, X, ["ig"], target=y, progress=False).explain(X[0] + 1, "ig")


def reloaded(study, folder, model):
    study.save(folder / "study.xaiw", reference=True)
    return xw.load(folder / "study.xaiw", model=model)


def test_a_loaded_study_needs_its_model_for_new_rows_alone(loans, study, booster, tmp_path):
    bare, new = reloaded(study, tmp_path, None), loans[0][800:830]
    same(bare.explain(loans[0][610:612], "shap"), study.to_frame("shap")[10:12])
    with pytest.raises(ValueError, match=r"xw\.load\(path, model="):
        bare.explain(new, "shap")
    back = reloaded(bare, tmp_path, booster)
    same(back.explain(new, "shap"), study.explain(new, "shap"))
    same(back.reason_codes("shap", new), study.reason_codes("shap", new))


def test_another_model_is_refused(study, fit, tmp_path):
    with pytest.raises(ValueError, match="not the one that was studied"):
        reloaded(study, tmp_path, fit(slice(500)))


def test_a_model_that_differs_only_off_the_rows_is_refused(tmp_path):
    X = np.repeat(np.linspace(1, 2, 20)[:, None], 2, axis=1)
    study = xw.evaluate(lambda X: X[:, 0], X, ["lime"], progress=False)
    with pytest.raises(ValueError, match="points near the rows"):
        reloaded(study, tmp_path, lambda X: X[:, 1])


@pytest.mark.parametrize("form", ["tensor", "sparse", "polars", "text", "codes"])
def test_the_model_comes_back_to_the_form_that_it_took(form, loans, pipeline, tmp_path):
    X, explainers = loans[0][:40], ["lime", SHAP(background=loans[0][:5])]
    numbers = np.random.default_rng(0).normal(size=(40, 3)).clip(0)
    options = {"scale": "standard"}
    if form == "tensor":
        model, X, _ = xw.examples.load("iris")
        X, options = torch.as_tensor(X[::4]), {"output": "logit"}
        explainers = [IntegratedGradients(baseline=X[0]), "smoothgrad", "occlusion"]
    elif form == "sparse":
        X, explainers = csr_matrix(numbers), ["shap"]
        ridge = Ridge().fit(X, numbers[:, 0])

        def model(rows):
            return ridge.predict(rows.tocsr())
    elif form == "polars":
        X, explainers = pl.DataFrame({"a": numbers[:, 0], "b": ["x", "y"] * 20}), ["shap"]

        def model(rows):
            return rows.select(pl.col("a") * (pl.col("b") == "x")).to_numpy()
    elif form == "text":
        model, X = pipeline, X.astype({"home": object})
    else:
        X = X.assign(home=pd.Categorical(X.home, ["rent", "boat", "parents", "own"], True))

        def model(rows):
            return rows.home.cat.codes * rows.debt

    study = xw.evaluate(model, X[:30], explainers, progress=False, **options)
    back = reloaded(study, tmp_path, model)
    for name in study.attributions:
        same(back.explain(X[30:], name), study.explain(X[30:], name))


def test_a_file_of_version_1_refuses_a_stranger():
    path = next((Path(__file__).parents[1] / "study" / "saved").glob("version-1-*"))
    with pytest.raises(ValueError, match=r"studied|from arrays"):
        xw.load(path, model=lambda X: np.zeros(len(X)))


def test_rows_in_the_place_of_the_name_are_named(study, loans):
    rows = loans[0][:2]
    for call in (lambda: study.explain("shap", rows), lambda: study.reason_codes(rows)):
        with pytest.raises(ValueError, match=r"'shap'.*DataFrame.*order of the arguments"):
            call()


def test_new_rows_may_be_a_dataset_or_a_loader():
    X = torch.randn(26, 3, generator=torch.Generator().manual_seed(0))
    study = xw.evaluate(torch.nn.Linear(3, 1), X[:20], ["ig"], cache=False)
    rows = torch.utils.data.TensorDataset(X[20:], torch.zeros(6))
    for given in (rows, torch.utils.data.DataLoader(rows, batch_size=4)):
        pd.testing.assert_frame_equal(study.explain(given, "ig"), study.explain(X[20:], "ig"))
