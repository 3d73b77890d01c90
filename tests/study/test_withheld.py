"""A saved study holds no row beyond its own, and takes its reference back."""

import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import torch
import xgboost
from references import network, normal_rows
from sklearn.linear_model import Ridge

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore")

NUMBERS = normal_rows(120, 3)
RARE = "Tristan da Cunha"
TABLE = pd.DataFrame(NUMBERS, columns=list("abc")).assign(born=np.resize(["Oslo", "Lima"], 120))
TABLE.loc[[60, 90], "born"] = [RARE, "Apia"]
TABLE.loc[70, "b"] = np.nan


def score(rows):
    born = np.asarray(rows["born"].to_list(), dtype=str)
    return np.asarray(rows["a"]) * (1 + np.strings.str_len(born)) + np.asarray(rows["c"])


def boosted():
    declared = TABLE.astype({"born": "category"})
    model = xgboost.XGBRegressor(n_estimators=5, enable_categorical=True, min_child_weight=0)
    return model.fit(declared, score(TABLE)), declared, {}


def several(rows):
    return {
        "x": NUMBERS[rows],
        "id": np.where(np.arange(120) == 60, 987654321, 1 + np.arange(120) % 2)[rows, None],
    }


CASES = {
    "table": lambda: (score, TABLE, {}),
    "standardised": lambda: (score, TABLE, {"scale": "standard"}),
    "categories": boosted,
    "polars": lambda: (score, pl.DataFrame(TABLE.to_dict("list")), {}),
    "array": lambda: (Ridge().fit(NUMBERS, NUMBERS[:, 0]), NUMBERS, {}),
    "tensor": lambda: (network(3).double(), torch.tensor(NUMBERS), {"neighbours": 3}),
    "sparse": lambda: (
        Ridge().fit(NUMBERS, NUMBERS[:, 0]),
        scipy.sparse.csr_array(NUMBERS.clip(0)),
        {},
    ),
    "series": lambda: (lambda Z: Z[:, -1] * Z[:, 0], NUMBERS, {"axes": ("time",)}),
    "changed copies": lambda: (score, TABLE, {"neighbours": xw.neighbours.Perturbed()}),
}


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def others_in(path):
    held = contents(path)
    numbers = NUMBERS[20:].ravel()
    return sum(one.tobytes() in held or repr(float(one)).encode() in held for one in numbers)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.xaiw"


@pytest.mark.parametrize("name", CASES)
def test_the_reference_stays_out_and_comes_back(name, path):
    model, rows, options = CASES[name]()
    study = xw.evaluate(model, rows[:20], reference=rows, **options)
    study.save(path)
    assert others_in(path) == 0
    assert RARE.encode() not in contents(path)

    alone = xw.load(path)
    assert (alone.methods(), str(alone.verdict())) == (study.methods(), str(study.verdict()))
    pd.testing.assert_frame_equal(alone.summary(), study.summary())
    columns = ["row", "feature", "attribution"]
    pd.testing.assert_frame_equal(
        alone.reason_codes("lime")[columns], study.reason_codes("lime")[columns]
    )
    with pytest.raises(ValueError, match="reference=rows"):
        xw.load(path, model=model)
    alone.save(path)
    whole = xw.load(path, model=model, reference=rows)
    for label in study.attributions:
        expected = study.explain(rows[58:62], label)
        pd.testing.assert_frame_equal(whole.explain(rows[58:62], label), expected)


def test_the_ids_of_several_inputs(path):
    def model(given):
        return given["x"][:, 0] * (given["id"][:, 0] % 7)

    study = xw.evaluate(model, several(slice(20)), ["shap"], reference=several(slice(None)))
    study.save(path)
    assert others_in(path) == 0
    assert b"987654321" not in contents(path)
    assert xw.load(path).reason_codes("shap").shape == study.reason_codes("shap").shape
    whole, new = xw.load(path, model=model, reference=several(slice(None))), several(slice(59, 61))
    pd.testing.assert_frame_equal(whole.explain(new, "shap"), study.explain(new, "shap"))


@pytest.mark.parametrize(
    "other",
    [TABLE[:100], TABLE[::-1], TABLE.assign(a=TABLE["a"] + 1e-6), TABLE.replace(RARE, "Nuuk")],
    ids=["fewer", "reversed", "moved", "renamed"],
)
def test_another_reference_is_refused(other, path):
    xw.evaluate(score, TABLE[:20], ["shap"], reference=TABLE).save(path)
    with pytest.raises(ValueError, match="reference is not the one"):
        xw.load(path, model=score, reference=other)


def test_the_reference_is_kept_if_asked_for_or_if_it_is_the_rows_themselves(path):
    study = xw.evaluate(score, TABLE[:20], ["shap"], reference=TABLE)
    study.save(path, reference=True)
    assert others_in(path) > 290
    expected = study.explain(TABLE[60:61], "shap")
    pd.testing.assert_frame_equal(
        xw.load(path, model=score).explain(TABLE[60:61], "shap"), expected
    )
    xw.evaluate(score, TABLE[:20], ["shap"], reference=TABLE[:20]).save(path)
    assert len(xw.load(path, model=score).explain(TABLE[21:23], "shap")) == 2


def test_a_given_background_stays_out_too(path):
    explainers = [xw.explainers.SHAP(background=TABLE[30:50])]
    study = xw.evaluate(score, TABLE[:20], explainers, reference=TABLE)
    study.save(path)
    assert others_in(path) == 0
    whole = xw.load(path, model=score, reference=TABLE)
    np.testing.assert_allclose(whole.explain(TABLE[99:], "shap"), study.explain(TABLE[99:], "shap"))
    xw.evaluate(score, TABLE[:20], explainers).save(path)
    assert others_in(path) == 0
    with pytest.warns(UserWarning, match="reference=True"):
        xw.load(path, model=score)


def test_a_loaded_study_knows_which_of_its_rows_are_far_from_the_reference(path):
    rows = TABLE[:20].assign(a=np.where(np.arange(20) == 4, 50, NUMBERS[:20, 0]))
    xw.evaluate(score, rows, ["shap"], reference=TABLE).save(path)
    codes = xw.load(path).reason_codes("shap")
    assert set(codes["row"][codes["doubt"].str.contains("far from")]) == {4}
