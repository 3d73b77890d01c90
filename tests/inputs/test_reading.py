import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal

import xaiwidgets as xw
from xaiwidgets._inputs.rows import read_rows
from xaiwidgets._study.options import Options
from xaiwidgets._study.plan import Plan


def gappy():
    columns = {
        "float": [0.5, np.nan, 2.0, 1.0],
        "nullable": pd.array([1.5, 2, None, 4], dtype="Float64"),
        "text": pd.Series(["b", None, "missing", "b"], dtype=object),
        "string": pd.array([None, "x", "y", "x"], dtype="string"),
        "category": pd.Categorical(["u", "v", "u", None], categories=["w", "v", "u"]),
    }
    return pd.DataFrame(columns)


def test_missing_values_go_back_as_they_came():
    data, form = read_rows(gappy())
    assert data.levels[2] == ["b", "missing", "missing"]
    assert data.missing_codes == {2: 2, 3: 2, 4: 2}
    assert np.argwhere(np.isnan(data.values)).tolist() == [[1, 0], [2, 1]]
    pd.testing.assert_frame_equal(form.restore(data.values), gappy())


def test_polars_keeps_null_and_nan_apart():
    kind = pl.Series(["u", None, "v"], dtype=pl.Enum(["w", "v", "u"]))
    X = pl.DataFrame({"a": [1.0, None, 2], "b": [np.nan, 1, 2], "c": ["x", "y", None], "d": kind})
    X = X.with_columns(e=pl.Series([None, 7, 3]))
    data, form = read_rows(X, encoded=["e"])
    assert_frame_equal(form.restore(data.values), X)


def test_images_may_not_have_missing_values():
    images = np.arange(32.0).reshape(2, 4, 4)
    with pytest.raises(ValueError, match="reference holds NaN"):
        read_rows(images, reference=np.where(images == 3, np.nan, images))
    with pytest.raises(ValueError, match="X holds NaN"):
        read_rows(np.where(images == 3, np.nan, images))


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_a_column_of_an_array_may_hold_codes(kind):
    X = kind([[0.5, 30], [1.5, 10], [2.5, np.nan], [3.5, 30]])
    data, form = read_rows(X, encoded=[1])
    assert data.levels == {1: ["30", "10", "missing"]}
    assert type(form.restore(data.values)) is type(X)
    np.testing.assert_array_equal(form.restore(data.values), X)
    np.testing.assert_array_equal(data.source.restore(data.values), X)


def test_the_reference_is_kept_by_a_changed_plan_and_a_saved_study(tmp_path):
    reference = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": ["y", "x", None, "y"]})
    X = pd.DataFrame({"b": ["z", "x", "w"], "a": [0.0, 1, 2]})

    def model(rows):
        return rows["a"].to_numpy() + rows["b"].isna().to_numpy()

    plan = Plan(model, X, ["occlusion"], Options(reference=reference))
    xw.evaluate(model, X, ["occlusion"], reference=reference).save(
        tmp_path / "study", reference=True
    )
    assert (
        Plan(model, X, ["occlusion"], Options(reference=reference[:3])).live._key != plan.live._key
    )
    reference.loc[0, "a"] = 99
    for analysis in (plan.changed(p=1).first, xw.load(tmp_path / "study")._analysis):
        data = analysis.record.data
        assert data.levels == {0: ["y", "x", "missing", "w", "z"]}
        assert data.missing_codes == {0: 2}
        np.testing.assert_array_equal(data.reference, [[0, 1], [1, 2], [2, 3], [0, 4]])
